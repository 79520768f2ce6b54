// A plan's `data` made real: filled buffers and the right answer, shared by the variants that agree on it.
#pragma once

#include "runtime/worker/verify.h"

enum { DATASET_MAX_PASSES = 4, DATASETS_KEPT = 6 };

typedef struct {
    json_t *request; // the one that made it, which its buffers point into
    Buffers passes[DATASET_MAX_PASSES];
    unsigned pass_count;
    const char *checked_by; // "reference", "expect", or NULL if nothing can be checked
    const char *unanswered; // an output whose `expect` could not be run, or NULL
    uint64_t trials;        // how many variants have run on it
} Dataset;

// The datasets of the case at hand, the most recently used first.
typedef struct {
    Dataset *kept[DATASETS_KEPT];
    size_t count;
} Datasets;

// Finds or makes the dataset of a request. If there is no room, the cause is "memory" and `*needed_bytes` is
// set; if the reference is at fault, "reference" or "expect".
Dataset *datasets_get(Rig *rig, Datasets *datasets, json_t *request, uint64_t *needed_bytes, Error *error);

// The free device memory, less some for modules, scratch buffers and the driver.
uint64_t datasets_room(const Rig *rig);

// Forgets them all, since a variant may have damaged them.
void datasets_clear(Rig *rig, Datasets *datasets);

// Fills the buffers of one pass again, and runs the set-up steps.
bool dataset_fill(Rig *rig, const Dataset *dataset, unsigned pass, Error *error);

// Whether the initial and golden copies are still as they were made: a wild write may land anywhere.
bool dataset_intact(Rig *rig, const Dataset *dataset, bool *intact, Error *error);
