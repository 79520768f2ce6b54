// A plan's buffer in the device worker: its memory, and what it must hold after a correct run.
#pragma once

#include "gen/spec.h"
#include "runtime/worker/rig.h"

enum { GUARD_BYTES = 64 << 10 };

typedef struct {
    const json_t *plan; // as docs/plans.md describes it
    const char *name;
    Role role;
    MemoryKind memory;
    const ElementType *type;
    uint64_t count, offset, stride;
    uint64_t bytes; // of the allocation, guard zones included
    unsigned pass;

    // Each is the start of a whole allocation, or 0.
    Address live;    // what the kernels get
    Address mirror;  // where the runtime's kernels see it: `live`, or a device copy of host memory
    Address initial; // what it holds before a run, unless that is poison or it never changes
    Address golden;  // what the reference left in it

    uint64_t checksum; // of an input; of `golden` for an output
    uint64_t initial_checksum;
    uint64_t valid;            // the elements that count in an output
    double absolute, relative; // the allowed error

    // What the spec's `expect` says, in rising order of index.
    uint64_t *expected_indices, *expected_bits;
    size_t expected_count;
} Buffer;

// The buffers that steps can name: those of one pass of a dataset, and a variant's scratch.
typedef struct {
    Buffer *items;
    size_t count;
} Buffers;

Buffer buffer_describe(const json_t *plan, unsigned pass);
bool buffer_is_result(const Buffer *buffer); // an output or an inout
bool buffer_keeps_initial(const Buffer *buffer);

// The device memory that buffer_allocate takes.
uint64_t buffer_device_bytes(const Buffer *buffer, bool with_golden);
bool buffer_allocate(Rig *rig, Buffer *buffer, bool with_golden, Error *error);
void buffer_release(Rig *rig, Buffer *buffer);

// Poisons the whole allocation, then fills the elements if the plan says how.
bool buffer_fill(Rig *rig, const Buffer *buffer, Error *error);

// Makes it what a run starts from. Inputs are left alone.
bool buffer_reset(Rig *rig, const Buffer *buffer, Error *error);

// Brings the mirror of host memory up to date.
bool buffer_pull(Rig *rig, const Buffer *buffer, Error *error);

// Where element `index` stands, in elements from the start of the allocation.
uint64_t buffer_position(const Buffer *buffer, uint64_t index);

// Reads elements of one of the buffer's device allocations: those at `indices`, or from `first` on if NULL.
bool buffer_read(Rig *rig, const Buffer *buffer, Address from, const uint64_t *indices, uint64_t first,
                 size_t count, uint64_t *bits, Error *error);

json_t *element_json(const ElementType *type, uint64_t bits);
Buffer *buffers_find(const Buffers *buffers, const char *name);
