// A plan's buffer on the device: its memory, and what it must hold after a correct run.
#pragma once

#include "runtime/worker/check/checker.h"

enum { GUARD_BYTES = 64 << 10 };

// What a result's `golden` holds.
typedef enum {
    ANSWER_NONE,    // nothing that is known to be right; once `adopted`, what the first variant left
    ANSWER_SAMPLED, // what `expect` has said; once `adopted`, the rest as a variant left it
    ANSWER_WHOLE,
} Answer;

// Some elements of a buffer.
typedef struct {
    uint64_t *indices, *bits;
    size_t count;
} Elements;

typedef struct {
    const PlanBuffer *plan;
    unsigned pass;
    uint64_t bytes; // of each allocation, guard zones included
    hd_dimension dimensions[PLAN_MAX_RANK];
    unsigned rank; // 0 if one stride describes it

    // Each is the start of a whole allocation, or 0.
    Address live;    // what the kernels get
    Address mirror;  // where the runtime's kernels see it: `live`, or a device copy of host memory
    Address initial; // what it holds before a run, unless that is poison or it never changes
    Address golden;
    Address dimensions_on_device;

    uint64_t checksum; // of an input; of `golden` for a result
    uint64_t initial_checksum;

    Answer answer;
    bool from_expect, adopted;
    bool often_same; // the last launches left just the bits of `golden`
    Elements known;  // of a sampled answer
    uint64_t valid;  // the elements that count
    double typical;  // the size of the answer's elements
    hd_allowance allowance;

    // For the first of the unordered results that share a count: all their views, and the hash of their rows.
    Address columns;
    unsigned column_count;
    uint64_t rows_hash;
} Buffer;

// The buffers that steps can name, in the plan's order: those of one pass, then a variant's scratch.
typedef struct {
    Buffer *items[2 * PLAN_MAX_BUFFERS];
    size_t count;
} Buffers;

Buffer buffer_describe(const PlanBuffer *plan, unsigned pass);

// The view of one of its allocations for a kernel, and the view for the host's own arithmetic.
hd_view buffer_view(const Buffer *buffer, Address memory);
hd_view buffer_layout(const Buffer *buffer);

uint64_t buffer_position(const Buffer *buffer, uint64_t index);
uint64_t buffer_span_bytes(const Buffer *buffer); // from the base that kernels get, to the last element's end

static inline bool buffer_is_result(const Buffer *buffer)
{
    return role_is_result(buffer->plan->role);
}

// Whether `other` is an unordered result with the same count as `buffer`, or that buffer itself.
bool buffer_in_table(const Buffer *buffer, const Buffer *other);

// The device memory that buffer_allocate takes.
uint64_t buffer_device_bytes(const Buffer *buffer, bool with_golden);
bool buffer_allocate(const Checker *checker, Buffer *buffer, bool with_golden, Error *error);
void buffer_release(const Checker *checker, Buffer *buffer);

// Bring host memory and its mirror up to date with one another.
bool buffer_push(const Checker *checker, const Buffer *buffer, Error *error);
bool buffer_pull(const Checker *checker, const Buffer *buffer, Error *error);

void elements_free(Elements *elements);
