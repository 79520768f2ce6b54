// One request to try a variant: check it, then time it.
//
// The request holds the plan's `data`, `scratch`, `steps` and `reads`, with `modules`, `data_key` and `case`,
// and:
//   samples       how many to take
//   hot, no_gate  as the options
//   trusted       this worker has just checked it, so only time it; `expected_us` is then its time so far
//   verify_repeats  check what the samples leave, too
//   check_again   after the samples, poison, run and check once more
//   once          launch it once and do nothing else
//   trace         settings for the device's trace
// The reply holds `status`, and what applies of `cause`, `reason`, `mismatch`, `checked_by`, `samples`,
// `readings`, `occupancy`, `throttled`, `footprint_bytes`, `trace`, `needed_bytes` and `free_bytes`.
// `shared_fate` says that every variant with this data would fare the same, and `fatal` that the worker
// must be replaced. A failure that is no variant's fault comes back as `error`.
#pragma once

#include "runtime/worker/dataset.h"

enum { TRIAL_MAX_SCRATCH = 64 };

// What outlives a request.
typedef struct {
    Datasets datasets;
    struct {
        Address start;
        uint64_t bytes;
    } slabs[TRIAL_MAX_SCRATCH]; // scratch memory, kept since allocating costs more than a check
} TrialMemory;

json_t *trial_run(Rig *rig, TrialMemory *memory, json_t *request);
