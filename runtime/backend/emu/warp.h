// A warp's lanes, and the two ways in which they meet: in a collective that names them by a mask, and by
// standing at the same place in the code. Nothing here switches fibers; lanes are only marked ready.
#pragma once

#include "runtime/backend/emu/fiber.h"
#include "runtime/backend/emu/module.h"

enum { PLACE_DEPTH = 24 };

// The return addresses that lead to a point in a kernel, innermost first, as offsets in the module.
typedef struct {
    unsigned depth;
    uint32_t calls[PLACE_DEPTH];
} Place;

typedef struct {
    Fiber *fiber; // NULL until it first waits
    uint3 index;
    int operation; // of the collective that it waits in
    uint64_t mask, value, result;
    unsigned source_lane;
    Place place;
    unsigned awaited_phases[HD_EMU_GROUPS];
} Lane;

// Each live lane is running, at the block's barrier, or in exactly one of the other masks.
typedef struct {
    Lane *lanes;
    uint64_t live, ready, collecting, converging, sleeping;
    uint64_t parked; // at the barrier of a cluster or the grid
} Warp;

// NOLINTBEGIN(bugprone-macro-parentheses): `lane` is a name to declare
#define FOR_EACH_LANE(lane, mask)                                                                            \
    for (uint64_t lane##_rest = (mask), lane = 0;                                                            \
         lane##_rest && (lane = (uint64_t)__builtin_ctzll(lane##_rest), true);                               \
         lane##_rest &= lane##_rest - 1)
// NOLINTEND(bugprone-macro-parentheses)

// Finishes the collective that `lane` waits in, if every live lane of its mask is there.
void warp_try_collective(Warp *warp, unsigned lane);

void place_find(Place *place, void *frame, Span code);
int place_compare(const Place *a, const Place *b); // below 0 if `a` comes first in the code

// Makes ready the converging lanes that are furthest behind, and gives each their mask as its result.
// Where code lies in the source's order, that joins the sides of a branch where a GPU joins them.
void warp_release_hindmost(Warp *warp);
