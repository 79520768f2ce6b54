// Launches the runtime's own kernels, on stream 0. `memory` is one of the buffer's device allocations.
#pragma once

#include "runtime/worker/check/buffer.h"

enum { MOST_LISTED = 1 << 16 };

// Takes the checker's own memory, and runs the kernels that must have run before they meet a gate.
bool tools_start(Checker *checker, Error *error);

hd_fill fill_for_kernel(const Fill *fill, const ElementType *type);

// Poisons the whole allocation, then fills the elements if `fill` is not NULL and says how.
bool tool_fill(const Checker *checker, const Buffer *buffer, Address memory, const Fill *fill, Error *error);

// Replaces all that L2 holds by clean lines.
bool tool_evict(const Checker *checker, Error *error);

// These wait. Reading takes the elements at `indices`, or with NULL, those from `first` on.
bool tool_read(const Checker *checker, const Buffer *buffer, Address memory, const uint64_t *indices,
               uint64_t first, size_t count, uint64_t *bits, Error *error);
bool tool_read_position(const Checker *checker, const Buffer *buffer, Address memory, uint64_t position,
                        uint64_t *bits, Error *error);
bool tool_write(const Checker *checker, const Buffer *buffer, Address memory, const Elements *elements,
                Error *error);

// These do not wait: each adds to the tally with its number, which tools_clear starts and tools_collect
// reads. After that, a tally's `earliest` is a place and not its complement.
bool tools_clear(const Checker *checker, size_t tallies, Error *error);
bool tool_add_checksum(const Checker *checker, const Buffer *buffer, Address memory, size_t tally,
                       Error *error);

// With an `expected` of 0, compares only what is no element, with poison. With `launches`, which counts this
// one, the tally after `tally` gets the checksum of `memory` first: while that is `golden`'s each time, which
// costs half as much to find out, nothing is compared.
bool tool_add_comparison(const Checker *checker, const Buffer *buffer, Address memory, Address expected,
                         const hd_allowance *allowance, unsigned launches, size_t tally, Error *error);
bool tool_add_rows(const Checker *checker, const Buffer *first_column, size_t tally, Error *error);
bool tools_collect(const Checker *checker, size_t tallies, hd_tally *totals, Error *error);

// These use tally 0, and wait.
bool tool_checksum(const Checker *checker, const Buffer *buffer, Address memory, uint64_t *checksum,
                   Error *error);

// The typical size of the non-zero elements below the ceiling; or 0.
bool tool_magnitude(const Checker *checker, const Buffer *buffer, Address memory, double ceiling,
                    double *magnitude, Error *error);

typedef struct {
    hd_view left, right; // with no memory: zeros on the left, poison on the right
    hd_sought sought;
    hd_allowance allowance;
    uint64_t valid;
} Finding;

// The same two sides of one buffer, under its own allowance.
Finding finding_in(const Buffer *buffer, Address left, Address right, hd_sought sought);

// Counts what is sought. With `listed`, also gives the indices of all of it, or of an even sample of about
// MOST_LISTED, in no order of place.
bool tool_find(const Checker *checker, const Finding *finding, hd_tally *found, Elements *listed,
               Error *error);
