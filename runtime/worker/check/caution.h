// What a variant that passes should still be flagged for: a check that would pass too much, and an answer
// that is not its case's.
#pragma once

#include "runtime/worker/check/dataset.h"

typedef struct {
    char text[400]; // "" if there is nothing to say
} Caution;

// Both are for after a variant has passed on `dataset`, whose buffers still hold what it left.

// Tries the check on zeros, and on the buffers as they began; and looks for a finite answer.
bool caution_weak_check(const Checker *checker, const Dataset *dataset, Caution *caution, Error *error);

// Compares the answer with that of `standard`, which has the same results and may be the same dataset. Where
// there is no answer, what the variant left stands for it, and the first such is adopted.
bool caution_different_answer(const Checker *checker, const Dataset *dataset, const Dataset *standard,
                              Caution *caution, Error *error);
