#include "runtime/worker/tools.h"

#include "gen/base/memory.h"

#include <math.h>

enum { BLOCK = 256, BLOCKS_AN_SM = 8, TALLIES = 512, WORD_BYTES = 16 };

const char *const tool_files[TOOL_FILES] = {"runtime/prepare.cu.in", "runtime/inspect.cu.in"};

const ToolSource tool_sources[TOOL_COUNT] = {
    [TOOL_POISON] = {0, "hd_runtime_poison"},   [TOOL_FILL] = {0, "hd_runtime_fill"},
    [TOOL_SCATTER] = {0, "hd_runtime_scatter"}, [TOOL_GATHER] = {0, "hd_runtime_gather"},
    [TOOL_EVICT] = {0, "hd_runtime_evict"},     [TOOL_CHECKSUM] = {1, "hd_runtime_checksum"},
    [TOOL_COMPARE] = {1, "hd_runtime_compare"}, [TOOL_MAGNITUDE] = {1, "hd_runtime_magnitude"},
    [TOOL_ROWS] = {1, "hd_runtime_rows"},
};

typedef struct {
    Address memory;
    uint64_t words;
    uint64_t first, stride, count;
    uint64_t poison_seed, poison_mask;
    unsigned element_bytes, kind;
} View;

bool tools_load(Rig *rig, const json_t *compiled, Error *error)
{
    const Device *device = rig->device;
    void *modules[TOOL_FILES] = {0}; // not the rig's, which come and go
    for (size_t tool = 0; tool < TOOL_COUNT; tool++) {
        const json_t *one = json_array_get(compiled, tool);
        void **module = &modules[tool_sources[tool].file];
        if ((!*module && !device->load(data_string(one, "binary"), module, error)) ||
            !device->find_kernel(*module, data_string(one, "symbol"), &rig->tools[tool], error))
            return false;
    }
    rig->evictor_bytes = 2 * (uint64_t)data_integer(rig->facts, "l2_bytes");
    if (!device->allocate(MEMORY_DEVICE, WORKSPACE_BYTES, &rig->workspace, error))
        return false;
    // It runs once here, since a kernel's first launch must not wait behind the gate.
    return !rig->evictor_bytes ||
           (device->allocate(MEMORY_DEVICE, rig->evictor_bytes, &rig->evictor, error) &&
            device->set(rig->evictor, 0, rig->evictor_bytes, 0, error) && tool_evict(rig, error));
}

static View view_of(const Buffer *buffer, Address memory)
{
    const uint64_t quiet_nans = buffer->type->format.bytes == 8   ? 0x7FF8000000000000ULL
                                : buffer->type->format.bytes == 4 ? 0x7FC000007FC00000ULL
                                                                  : 0x7E007E007E007E00ULL;
    uint64_t seed = buffer->pass + 1;
    for (const char *c = buffer->name; *c; c++)
        seed = (seed ^ (unsigned char)*c) * 0x100000001B3ULL;
    return (View){memory,
                  buffer->bytes / WORD_BYTES,
                  buffer_position(buffer, 0),
                  buffer->stride,
                  buffer->count,
                  seed,
                  element_is_float(buffer->type) ? quiet_nans : 0,
                  buffer->type->format.bytes,
                  (unsigned)(element_is_float(buffer->type)   ? 'f'
                             : buffer->type->format.is_signed ? 'i'
                                                              : 'u')};
}

// The host's copy of hd_poison, for messages.
uint64_t tool_poison_at(const Buffer *buffer, uint64_t position)
{
    const View view = view_of(buffer, 0);
    const uint64_t byte = position * view.element_bytes;
    const uint64_t z = (byte / WORD_BYTES + view.poison_seed) * 0x9E3779B97F4A7C15ULL, folded = z ^ z >> 29;
    const uint64_t half =
        (byte % WORD_BYTES < 8 ? folded : ~(folded << 17 | folded >> 47)) | view.poison_mask;
    return half >> 8 * (byte % 8) & ~0ULL >> (64 - 8 * view.element_bytes);
}

// The emulator runs one thread after another, so there one thread does all the work, in the order of memory.
static bool launch(Rig *rig, Tool tool, uint64_t work, void **arguments, Error *error)
{
    const uint64_t resident = BLOCKS_AN_SM * (uint64_t)data_integer(rig->facts, "sms");
    const unsigned blocks = (unsigned)MAX(1, MIN((work + BLOCK - 1) / BLOCK, resident));
    const bool serial = rig->backend->emulated;
    const Launch shape = {rig->tools[tool], {serial ? 1 : blocks, 1, 1}, {serial ? 1 : BLOCK, 1, 1}, 0, 0,
                          arguments};
    return rig->device->launch(&shape, error);
}

// The tallies stand at the start of the workspace.
static bool launch_and_tally(Rig *rig, Tool tool, uint64_t work, void **arguments, Tally *total, Error *error)
{
    Tally tallies[TALLIES];
    if (!rig->device->set(rig->workspace, 0, sizeof tallies, 0, error) ||
        !launch(rig, tool, work, arguments, error) ||
        !rig->device->copy((Address)tallies, rig->workspace, sizeof tallies, 0, true, error))
        return false;
    *total = (Tally){0};
    for (size_t k = 0; k < TALLIES; k++) {
        total->sum += tallies[k].sum;
        total->count += tallies[k].count;
        total->earliest = MAX(total->earliest, tallies[k].earliest);
    }
    total->earliest = ~total->earliest;
    return true;
}

bool tool_poison(Rig *rig, const Buffer *buffer, Error *error)
{
    View view = view_of(buffer, buffer->mirror);
    return launch(rig, TOOL_POISON, view.words, (void *[]){&view}, error);
}

bool tool_fill(Rig *rig, const Buffer *buffer, const ToolFill *fill, Error *error)
{
    View view = view_of(buffer, buffer->mirror);
    return launch(rig, TOOL_FILL, view.count, (void *[]){&view, (void *)fill}, error);
}

bool tool_scatter(Rig *rig, const Buffer *buffer, const void *packed, uint64_t start, size_t count, bool swap,
                  Error *error)
{
    View view = view_of(buffer, buffer->mirror), source = view_of(buffer, rig->workspace);
    unsigned swapped = swap;
    source.count = count;
    return rig->device->copy(rig->workspace, (Address)packed, count * buffer->type->format.bytes, 0, true,
                             error) &&
           launch(rig, TOOL_SCATTER, count, (void *[]){&view, &source, &start, &swapped}, error);
}

bool tool_gather(Rig *rig, const Buffer *buffer, Address from, uint64_t *positions_then_bits, size_t count,
                 Error *error)
{
    View view = view_of(buffer, from);
    for (size_t done = 0; done < count;) {
        uint64_t part = MIN(count - done, WORKSPACE_BYTES / sizeof(uint64_t));
        const Address slots = (Address)(positions_then_bits + done);
        if (!rig->device->copy(rig->workspace, slots, part * sizeof(uint64_t), 0, true, error) ||
            !launch(rig, TOOL_GATHER, part, (void *[]){&view, &rig->workspace, &part}, error) ||
            !rig->device->copy(slots, rig->workspace, part * sizeof(uint64_t), 0, true, error))
            return false;
        done += part;
    }
    return true;
}

bool tool_checksum(Rig *rig, const Buffer *buffer, Address from, uint64_t *checksum, Error *error)
{
    View view = view_of(buffer, from);
    Tally tally = {0};
    const bool ok =
        launch_and_tally(rig, TOOL_CHECKSUM, view.words, (void *[]){&view, &rig->workspace}, &tally, error);
    *checksum = tally.sum;
    return ok;
}

bool tool_compare(Rig *rig, const Buffer *buffer, Address from, const Comparison *how, Tally *bad,
                  Error *error)
{
    View view = view_of(buffer, from);
    return launch_and_tally(rig, TOOL_COMPARE, view.words, (void *[]){&view, (void *)how, &rig->workspace},
                            bad, error);
}

bool tool_magnitude(Rig *rig, const Buffer *buffer, Address from, double ceiling, double *magnitude,
                    Error *error)
{
    enum { EXPONENT_BIAS = 1023 };
    View view = view_of(buffer, from);
    view.count = buffer->valid;
    Tally tally = {0};
    const bool ok = launch_and_tally(rig, TOOL_MAGNITUDE, view.count,
                                     (void *[]){&view, &ceiling, &rig->workspace}, &tally, error);
    *magnitude =
        tally.count ? exp2(fmin((double)tally.sum / (double)tally.count - EXPONENT_BIAS + 1, 1023)) : 0;
    return ok;
}

bool tool_rows(Rig *rig, Buffer *const *columns, unsigned count, bool golden, uint64_t rows, uint64_t *hash,
               Error *error)
{
    View *views = memory_new(count, sizeof *views);
    for (unsigned k = 0; k < count; k++)
        views[k] = view_of(columns[k], golden ? columns[k]->golden : columns[k]->mirror);
    Address on_device = rig->workspace + TALLIES * sizeof(Tally);
    Tally tally = {0};
    const bool ok = rig->device->copy(on_device, (Address)views, count * sizeof *views, 0, true, error) &&
                    launch_and_tally(rig, TOOL_ROWS, rows,
                                     (void *[]){&on_device, &count, &rows, &rig->workspace}, &tally, error);
    free(views);
    *hash = tally.sum;
    return ok;
}

bool tool_evict(Rig *rig, Error *error)
{
    uint64_t words = rig->evictor_bytes / WORD_BYTES;
    const Launch shape = {rig->tools[TOOL_EVICT],
                          {(unsigned)((words + BLOCK - 1) / BLOCK), 1, 1},
                          {BLOCK, 1, 1},
                          0,
                          0,
                          (void *[]){&rig->evictor, &words}};
    return !words || rig->device->launch(&shape, error);
}
