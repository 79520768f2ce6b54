// What is wrong in a buffer, and where, in words.
#pragma once

#include "runtime/worker/check/buffer.h"

// It starts zeroed. Once there is one, nothing more is looked at.
typedef struct {
    Cause cause; // CAUSE_MISMATCH, _UNWRITTEN, _OUT_OF_BOUNDS or _INPUT_CHANGED; else CAUSE_NONE
    char reason[640];
    size_t buffer; // its place

    bool located;
    long long index; // outside the elements, it counts from the buffer's base
    uint64_t got, expected, count;
} Mismatch;

typedef struct {
    uint64_t position, got, expected;
    uint64_t count; // how many elements are wrong
} Difference;

void mismatch_at(const Buffers *buffers, size_t place, const Difference *difference, Mismatch *mismatch);

// For one that has no place; and more words for either kind.
void mismatch_in(size_t place, Cause cause, Mismatch *mismatch);
void mismatch_add(Mismatch *mismatch, const char *format, ...) PRINTF_LIKE(2);
