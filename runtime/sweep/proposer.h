// Which variant is next: takes the cases in order, and asks the search for the points of each.
#pragma once

#include "runtime/sweep/case_state.h"

typedef struct {
    const SweepSettings *settings;
    Search *search;
    STAILQ_HEAD(, CaseState) cases; // unfinished; the devices are at the first, and compiling runs ahead
    CaseState *feeding;             // the last of them
    bool more_cases;
    Point next_case;
    double cases_left; // that are not yet open
    double started_s;
} Proposer;

void proposer_start(Proposer *proposer, const SweepSettings *settings);
void proposer_free(Proposer *proposer);

// A point is one of `feeding`. SEARCH_WAIT also says that all open cases are proposed, and the next must
// wait.
SearchStep proposer_next(Proposer *proposer, Candidates *candidates, Point *point, Error *error);

void proposer_close_case(Proposer *proposer); // the first
