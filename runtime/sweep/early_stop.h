// A mistake in the source or the spec fails every variant alike, and should not take a whole sweep to find.
// But the first variants may just be a bad corner of the space. So when they all fail alike, spot checks that
// cover the pairs of axis values, in the first and the last case, are compiled; the sweep stops only if those
// fail alike too.
#pragma once

#include "gen/space.h"
#include "runtime/store/result.h"

typedef struct {
    bool ruled_out; // set it at the start where every variant should get its status
    char *reason;   // with which every variant so far has failed
    size_t failures;

    Point *spot_checks; // for the sweep to compile, once
    size_t spot_check_count, started, pending;
    bool certain;
} EarlyStop;

// Notes the result of a variant or of a spot check.
bool early_stop_note(EarlyStop *stop, const Space *space, const Result *result, bool is_spot_check,
                     Error *error);

// Whether a space of this many variants is simply finished.
bool early_stop_is_small(double variants);

void early_stop_free(EarlyStop *stop);
