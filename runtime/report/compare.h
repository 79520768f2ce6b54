// Two sets of results, joined by variant id.
#pragma once

#include "runtime/report/table.h"

typedef struct {
    size_t timed;   // variants with a time on both sides
    size_t tripped; // those slower by more than the limit, and those that passed and now fail or do not run
} CompareTotals;

// Gives each variant of `after` a `verdict` and the old figures, and each run a `comparison`, in their
// `extra`. What only `before` has is moved to runs of its own at the end of `after`. `limit` is a share, or
// negative for none.
CompareTotals compare_runs(Runs *before, Runs *after, double limit);

// Prints a run that compare_runs has marked.
void compare_print(FILE *file, const Run *run, const TableOptions *options);
