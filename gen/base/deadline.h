// A time limit that does not count the time for which this process was suspended. Its owner looks at it
// several times a second, so a longer gap between two looks is a suspension, and counts as a short one.
#pragma once

#include "gen/base/clock.h"

#include <stdbool.h>

#define DEADLINE_LONGEST_GAP_S 0.25

typedef struct {
    double left_s, looked_s;
    double longest_gap_s; // an owner that looks less often raises it
} Deadline;

static inline Deadline deadline_after(double limit_s)
{
    return (Deadline){.left_s = limit_s, .looked_s = clock_now_s(), .longest_gap_s = DEADLINE_LONGEST_GAP_S};
}

// Call it at least every `longest_gap_s`; less often, the limit only gets longer. Safe in a handler.
static inline bool deadline_passed(Deadline *deadline)
{
    const double now_s = clock_now_s(), gap_s = now_s - deadline->looked_s;
    deadline->left_s -= gap_s < deadline->longest_gap_s ? gap_s : deadline->longest_gap_s;
    deadline->looked_s = now_s;
    return deadline->left_s <= 0;
}
