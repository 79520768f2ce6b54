// A case has one answer: that of its first variant in the space's order, its standard. Variants that are
// asked another question, such as with inputs of another type, have a standard of their own: the first to be
// proposed.
#pragma once

#include "gen/base/key_set.h"
#include "runtime/sweep/candidate.h"

typedef struct {
    Point point;
    Hash data_key;
    Hash first_key;       // the data key before any other variant took its place
    Candidate *candidate; // NULL until a variant has to be compared with it
    bool failed;          // the next variant to ask takes its place
} Standard;

typedef struct {
    KeySet questions;
    Standard *items; // one for each question
    Candidate **all_made;
    size_t made_count;
} Standards;

// Looks for the case's first variant, though not for long.
void standards_seed(Standards *standards, Candidates *all, const Point *one_case);

// Makes a lowered variant the standard of its question, if that has none.
void standards_offer(Standards *standards, const Candidate *candidate);

// What else than the variant its flag `different-answer` depends on: empty if it has the standard's answer by
// construction. --set can change the standard.
Hash standards_key(const Standards *standards, const Candidate *candidate);

typedef struct {
    const Candidate *standard; // NULL if the candidate is sure to have its answer
    bool waiting;              // for the standard to compile
} Comparison;
bool standards_find(Standards *standards, Candidates *all, const Candidate *candidate, Comparison *comparison,
                    Error *error);

// For one that could not be run.
void standards_drop(Standards *standards, const Candidate *standard);

void standards_free(Standards *standards);
