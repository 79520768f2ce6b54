// One variant before the checker: its scratch buffers and its steps, as an Operation.
#pragma once

#include "runtime/worker/bound_steps.h"
#include "runtime/worker/check/judge.h"

// Scratch memory, kept between variants since allocating costs more than a check.
typedef struct {
    Address starts[PLAN_MAX_BUFFERS];
    uint64_t bytes[PLAN_MAX_BUFFERS];
} Slabs;

typedef struct {
    Judge judge;
    Operation operation;
    Binder binder;
    BoundSteps steps; // bound to the pass that ran last
    bool bound_first_pass;

    const json_t *trace_settings; // if set, the first pass's first launch is traced
    json_t *trace;
} VariantRun;

// `run` must stay where it is. Free it even after an error.
bool variant_run_start(VariantRun *run, DeviceContext *context, Modules *modules, Slabs *slabs,
                       const Runnable *variant, Dataset *dataset, Error *error);
void variant_run_free(VariantRun *run);

// As judge_sample. Where kernels keep state in __device__ variables, an application's launches would carry it
// along, and so do as many launches here; the timed ones then each start from the state that the check did.
bool variant_run_sample(VariantRun *run, const Sampling *sampling, Error *error);
