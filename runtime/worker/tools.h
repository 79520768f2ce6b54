// Launches the runtime's own kernels (templates/runtime/), on stream 0. Those that find something out wait
// for it.
#pragma once

#include "runtime/worker/buffer.h"

enum { WORKSPACE_BYTES = 4 << 20 };

// The files of the kernels, and for each tool its file and its entry.
enum { TOOL_FILES = 2 };
extern const char *const tool_files[TOOL_FILES];
typedef struct {
    unsigned file;
    const char *entry;
} ToolSource;
extern const ToolSource tool_sources[TOOL_COUNT];

// `compiled` has, for each tool, its `binary` and its `symbol`.
bool tools_load(Rig *rig, const json_t *compiled, Error *error);

typedef struct {
    uint64_t seed;
    int64_t lo_integer, hi_integer;
    double lo, hi;
    unsigned kind, whole;
} ToolFill;

typedef struct {
    uint64_t sum, count;
    uint64_t earliest; // a position; in the kernels, its complement
} Tally;

typedef enum { MODE_EXACT = 'e', MODE_CLOSE = 'c', MODE_BITS = 'b', MODE_WRITTEN = 'w' } CompareMode;

typedef struct {
    Address expected; // 0: only what lies outside the elements is compared, with poison
    uint64_t valid;
    double absolute, relative;
    CompareMode mode;
} Comparison;

// These write to the buffer's mirror.
bool tool_poison(Rig *rig, const Buffer *buffer, Error *error);
bool tool_fill(Rig *rig, const Buffer *buffer, const ToolFill *fill, Error *error);
bool tool_scatter(Rig *rig, const Buffer *buffer, const void *packed, uint64_t start, size_t count, bool swap,
                  Error *error);

// These read `from`, one of the buffer's device allocations.
bool tool_gather(Rig *rig, const Buffer *buffer, Address from, uint64_t *positions_then_bits, size_t count,
                 Error *error);
bool tool_checksum(Rig *rig, const Buffer *buffer, Address from, uint64_t *checksum, Error *error);
bool tool_compare(Rig *rig, const Buffer *buffer, Address from, const Comparison *how, Tally *bad,
                  Error *error);
bool tool_magnitude(Rig *rig, const Buffer *buffer, Address from, double ceiling, double *magnitude,
                    Error *error); // of the non-zero elements below the ceiling; or 0

// A hash of the first `rows` rows of some buffers, in any order; of their golden copies, or their mirrors.
bool tool_rows(Rig *rig, Buffer *const *columns, unsigned count, bool golden, uint64_t rows, uint64_t *hash,
               Error *error);

// The bits of the poison at a position.
uint64_t tool_poison_at(const Buffer *buffer, uint64_t position);

// Replaces all that L2 holds by clean lines.
bool tool_evict(Rig *rig, Error *error);
