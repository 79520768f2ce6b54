// Takes samples of a variant's time; docs/measuring.md gives the method and its reasons.
#pragma once

#include "runtime/worker/steps.h"

typedef struct {
    unsigned samples;
    bool hot, no_gate;
    double expected_us; // a rough time of one run, to keep each wait short
} Timing;

// The steps must have run once already. Appends microseconds to `samples`; a device with no clock only
// repeats the steps.
bool timing_sample(Rig *rig, const BoundSteps *steps, const Buffers *buffers, const Timing *timing,
                   json_t *samples, Error *error);
