// One request to try a variant: check it, sample it, and compare its answer with its case's standard.
#pragma once

#include "runtime/worker/datasets.h"
#include "runtime/worker/variant_run.h"

// What outlives a trial.
typedef struct {
    Modules modules;
    Datasets datasets;
    Slabs slabs;
} TrialMemory;

// Sends the reply to a MESSAGE_TRIAL, or a MESSAGE_ERROR.
void trial_serve(TrialMemory *memory, const Message *request);
