#include "runtime/backend/emu/warp.h"

#include "gen/base/memory.h"

// What a shuffle reads from a lane that takes no part. A GPU leaves it undefined.
static const uint64_t garbage = 0x7B7B7B7B7B7B7B7BULL;

static uint64_t combine(int operation, uint64_t a, uint64_t b)
{
    switch (operation) {
    case HD_EMU_ADD:
        return a + b;
    case HD_EMU_MIN:
        return (uint64_t)MIN((int64_t)a, (int64_t)b);
    case HD_EMU_MAX:
        return (uint64_t)MAX((int64_t)a, (int64_t)b);
    case HD_EMU_AND:
        return a & b;
    case HD_EMU_XOR:
        return a ^ b;
    default:
        return a | b;
    }
}

static uint64_t common_result(const Lane *lanes, uint64_t members, int operation)
{
    uint64_t result = 0;
    FOR_EACH_LANE(k, members)
    {
        const uint64_t value = operation == HD_EMU_BALLOT ? lanes[k].value << k : lanes[k].value;
        result = members & ((1ULL << k) - 1) ? combine(operation, result, value) : value;
    }
    return result;
}

static uint64_t lanes_holding(const Lane *lanes, uint64_t members, uint64_t value)
{
    uint64_t equal = 0;
    FOR_EACH_LANE(k, members)
    equal |= (uint64_t)(lanes[k].value == value) << k;
    return equal;
}

void warp_try_collective(Warp *warp, unsigned lane)
{
    Lane *lanes = warp->lanes;
    const uint64_t members = lanes[lane].mask & warp->live;
    const int operation = lanes[lane].operation;
    if (members & ~warp->collecting)
        return;
    FOR_EACH_LANE(k, members)
    if ((lanes[k].mask & warp->live) != members || lanes[k].operation != operation)
        return;

    const uint64_t common = operation == HD_EMU_SHUFFLE ? 0 : common_result(lanes, members, operation);
    FOR_EACH_LANE(k, members)
    {
        const unsigned source = lanes[k].source_lane;
        if (operation == HD_EMU_SHUFFLE)
            lanes[k].result = members >> source & 1 ? lanes[source].value : garbage;
        else
            lanes[k].result =
                operation == HD_EMU_MATCH ? lanes_holding(lanes, members, lanes[k].value) : common;
    }
    warp->collecting &= ~members;
    warp->ready |= members;
}

// On x86-64 and AArch64 alike, a frame starts with the caller's frame and the return address.
__attribute__((no_sanitize("address"))) void place_find(Place *place, void *frame, Span code)
{
    place->depth = 0;
    for (void **at = frame; place->depth < PLACE_DEPTH; at = at[0]) {
        const uintptr_t offset = (uintptr_t)at[1] - (uintptr_t)code.start;
        if (offset >= code.bytes)
            break;
        place->calls[place->depth++] = (uint32_t)offset;
    }
}

int place_compare(const Place *a, const Place *b)
{
    for (unsigned k = 1; k <= MIN(a->depth, b->depth); k++)
        if (a->calls[a->depth - k] != b->calls[b->depth - k])
            return a->calls[a->depth - k] < b->calls[b->depth - k] ? -1 : 1;
    return (int)a->depth - (int)b->depth;
}

void warp_release_hindmost(Warp *warp)
{
    const Place *hindmost = &warp->lanes[__builtin_ctzll(warp->converging)].place;
    uint64_t group = 0;
    FOR_EACH_LANE(k, warp->converging)
    {
        const int order = place_compare(&warp->lanes[k].place, hindmost);
        if (order < 0) {
            hindmost = &warp->lanes[k].place;
            group = 0;
        }
        group |= (uint64_t)(order <= 0) << k;
    }
    FOR_EACH_LANE(k, group)
    warp->lanes[k].result = group;
    warp->converging &= ~group;
    warp->ready |= group;
}
