// A plan's `data` made real: filled buffers and the right answer, for each pass. The variants that agree on
// `data` share it.
#pragma once

#include "runtime/worker/check/answer.h"

// The plan's set-up or reference steps. Running them ends with a wait.
typedef struct {
    bool (*run)(void *context, const Buffers *buffers, Error *error); // NULL if there are none
    void *context;
} Routine;

typedef struct {
    const PlanBuffer *buffers;
    size_t buffer_count;
    unsigned passes;
    Routine setup, reference;
    Oracle oracle;
    bool unjudged; // for a profiler: no answer is learnt, and no reference runs
} Recipe;

typedef enum { CHECKED_BY_NOTHING, CHECKED_BY_REFERENCE, CHECKED_BY_EXPECT } CheckedBy;

typedef struct {
    Recipe recipe; // what it points to must outlive the dataset
    Buffer *storage;
    Buffers passes[PLAN_MAX_PASSES];
    CheckedBy checked_by;
    const char *unanswered; // an output whose `expect` could not be run, or NULL
    uint64_t revision;      // see agreement.h; 0 where every answer is whole
} Dataset;

// Touches no device. Returns the device memory that dataset_make will take.
uint64_t dataset_describe(Dataset *dataset, const Recipe *recipe);

// Release the dataset even after an error.
bool dataset_make(const Checker *checker, Dataset *dataset, Error *error);
void dataset_release(const Checker *checker, Dataset *dataset);

// Fills the buffers of one pass again, and runs the set-up steps.
bool dataset_fill(const Checker *checker, const Dataset *dataset, unsigned pass, Error *error);

// Whether the initial and golden copies are still as they were made: a wild write may land anywhere.
bool dataset_intact(const Checker *checker, const Dataset *dataset, bool *intact, Error *error);
