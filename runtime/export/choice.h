// Which variants to export: the stored winners, and the point of a spec that each of them is.
#pragma once

#include "gen/spec.h"
#include "runtime/store/result.h"

// It borrows all that it points to.
typedef struct {
    const char *arch;
    const char *id; // or the start of one
    const Run *run; // the timed run on `arch` that holds `result`, or NULL
    const Result
        *result; // gives the values, so that what --set added to a run need not be typed again; or NULL
} Choice;

typedef struct {
    Choice *items;
    size_t count;
} Choices;

void choices_add(Choices *choices, Choice choice);

// Adds the best variant of each case on each architecture, from the newest run that has one. Results
// outside the overrides take no part.
void choices_add_winners(Choices *choices, const Runs *runs, const Overrides *overrides);

// A variant by its id, with what the runs know of it. A NULL `arch` takes that of the run, if there is one.
Choice choice_by_id(const Runs *runs, const char *id, const char *arch);

// Loads the spec, aims it at the choice's architecture, and finds the choice's point.
Spec *choice_locate(const Choice *choice, const SpecRequest *request, Point *point, Error *error);
