// The right answer for one pass: the reference's, a saved one, or what `expect` says.
#pragma once

#include "runtime/worker/check/mismatch.h"

// Outputs up to this many elements get all of `expect`, if time allows.
enum { EXPECT_IN_FULL = 1 << 20 };

// A spec's `expect`, which is Lua and lives elsewhere.
typedef struct {
    // Fills `bits` for the first of `indices`, as many as time allows, and lowers `count` to that number.
    bool (*ask)(void *context, const Buffers *buffers, size_t place, bool beside_answer, Elements *elements,
                Error *error);
    void *context;
} Oracle;

// The indices that `expect` is asked for first: both ends, then the rest of a small output, or a seeded one
// from each of 4,096 equal parts of a large one. Any start of the list is spread over the whole.
Elements answer_sample(uint64_t valid);

// Once the buffers are filled and the reference, if there is one, has run: gives every result its `golden`,
// `answer`, `valid` and `allowance`. The cause of an error is CAUSE_REFERENCE or CAUSE_EXPECT if either is at
// fault.
bool answer_learn(const Checker *checker, const Buffers *buffers, bool has_reference, const Oracle *oracle,
                  Error *error);

// Takes what a variant left in a result whose answer is not whole, as the answer wherever none is known.
bool answer_adopt(const Checker *checker, const Buffers *buffers, size_t place, Error *error);

// The same for just some elements, which `expect` gave.
bool answer_correct(const Checker *checker, Buffer *buffer, const Elements *elements, Error *error);
