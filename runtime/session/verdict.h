// Whether the runs of a command are good enough for exit status 0.
#pragma once

#include "runtime/store/result.h"

// Under each demand a `wrong` variant fails, and so does a whole run in which none ran.
typedef enum {
    DEMAND_ANSWERS,     // failed variants are expected, if one of their case ran
    DEMAND_NO_FAILURE,  // no variant fails
    DEMAND_EVERY_CASE,  // and each case has one that ran
    DEMAND_ALL_CHECKED, // and each variant is `ok`, under a check that means something
} Demand;

// A variant that misses the demand without having failed gets the extra field `gate`, which says why. The
// error has no message where the results speak for themselves.
bool verdict_of_runs(Demand demand, const Runs *runs, Error *error);
