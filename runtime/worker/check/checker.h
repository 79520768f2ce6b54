// The checker makes data, learns the right answer, and judges and times what a variant leaves. The device
// worker runs it, and so does an export's `main`. So this folder keeps to what C and C++ share, uses no
// library, and gives its static functions names of their own.
//
// A function that returns false has met a failure of the device or the reference. A wrong result is a
// Mismatch.
#pragma once

#include "gen/base/error.h"
#include "gen/base/memory.h"
#include "gen/plan_buffer.h"

#include <math.h>

#include "templates/runtime/view.h"

#define NEW(type, count) ((type *)memory_new(count, sizeof(type)))

typedef uint64_t Address;

// The runtime's own kernels: X(tool, file, entry), in the order of the files of templates/runtime/ that
// CHECKER_FILES lists. There are several so that they compile side by side.
#define CHECKER_FILES                                                                                        \
    "runtime/fill.cu.in", "runtime/find.cu.in", "runtime/verify.cu.in", "runtime/inspect.cu.in",             \
        "runtime/prepare.cu.in", "runtime/draw.cu.in"
#define CHECKER_TOOLS(X)                                                                                     \
    X(TOOL_FILL, 0, hd_runtime_fill)                                                                         \
    X(TOOL_FIND, 1, hd_runtime_find)                                                                         \
    X(TOOL_CHECKSUM, 2, hd_runtime_checksum)                                                                 \
    X(TOOL_COMPARE, 2, hd_runtime_compare)                                                                   \
    X(TOOL_ROWS, 3, hd_runtime_rows)                                                                         \
    X(TOOL_MAGNITUDE, 3, hd_runtime_magnitude)                                                               \
    X(TOOL_POISON, 4, hd_runtime_poison)                                                                     \
    X(TOOL_SCATTER, 4, hd_runtime_scatter)                                                                   \
    X(TOOL_UNPACK, 4, hd_runtime_unpack)                                                                     \
    X(TOOL_GATHER, 4, hd_runtime_gather)                                                                     \
    X(TOOL_EVICT, 4, hd_runtime_evict)                                                                       \
    X(TOOL_DRAW, 5, hd_runtime_draw)

#define TOOL_ENUMERATOR(tool, file, entry) tool,
typedef enum { CHECKER_TOOLS(TOOL_ENUMERATOR) TOOL_COUNT } Tool;

// Whose work the device is doing. Each has its own time limit, and is blamed for what goes wrong in it.
typedef enum { PHASE_START, PHASE_PREPARE, PHASE_RUN, PHASE_VERIFY } Phase;

typedef struct {
    // As in Device; the checker uses stream 0 and the events below CHECKER_EVENTS.
    bool (*allocate)(MemoryKind kind, uint64_t bytes, Address *address, Error *error);
    void (*release)(MemoryKind kind, Address address, uint64_t bytes);
    bool (*copy)(Address to, Address from, uint64_t bytes, unsigned stream, bool blocking, Error *error);
    bool (*set)(Address to, uint8_t value, uint64_t bytes, unsigned stream, Error *error);
    bool (*synchronize)(Error *error);
    bool (*record)(unsigned event, unsigned stream, Error *error);
    bool (*elapsed_us)(unsigned start_event, unsigned end_event, double *time_us, Error *error); // or NULL
    bool (*close_gate)(Error *error);                                                            // or NULL
    void (*open_gate)(void);

    bool (*launch)(Tool tool, unsigned blocks, unsigned threads, void **arguments, Error *error);
    void (*enter)(Phase phase); // called again to say that all is well

    unsigned multiprocessors; // 0 where threads run one after another, so that one should do all the work
    uint64_t l2_bytes;

    Address workspace, evictor; // set by tools_start
} Checker;

enum { CHECKER_EVENTS = 64 };
