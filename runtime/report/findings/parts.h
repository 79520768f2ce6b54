// What the files of this folder share. Each writes one family of findings, and findings.c picks those to
// show.
#pragma once

#include "runtime/report/ceiling.h"
#include "runtime/report/design.h"
#include "runtime/report/findings.h"
#include "runtime/report/measure.h"

#define FINDINGS_LEAST_HIDDEN 1.05 // a tie that is this much slower is told as within the noise

// A finding's claim to one of the places in the terminal, from the strongest.
typedef enum {
    CLAIM_LEAD,
    CLAIM_TRUST, // the results may not mean what they seem to
    CLAIM_HIGH,
    CLAIM_MIDDLE,
    CLAIM_LOW,
    CLAIM_NONE, // it is for the JSON and the page
} Claim;

typedef struct {
    const Run *run;
    Measure measure;
    Design all, winners; // the variants that compete, and the best of each case
    json_t *list;
    Claim *claims; // by finding
} Findings;

// Appends a finding with the text, which it empties, and the fields, which it takes.
void findings_add(Findings *findings, const char *kind, Claim claim, Text *text, json_t *fields);

// The variants that stand apart from their case, by place in `all`.
typedef struct {
    bool *is_odd;
    bool *in_crowd; // the others of its case are all alike
    size_t count;
    bool rest_alike; // the others are so close that no axis is worth a word
} Odd;

Odd odd_find(const Design *design);
void odd_free(const Odd *odd);

void add_winners(Findings *findings, const Odd *odd);
bool add_trends(Findings *findings); // whether those that claim a place cover every case
void add_range(Findings *findings, Claim claim);
void add_compromise(Findings *findings);
void add_odd(Findings *findings, const Odd *odd);
void add_costs(Findings *findings);
size_t costs_base(const Design *design,
                  size_t best); // the point whose changes they tell, in this winner's case
void add_untried(Findings *findings);
void add_alternatives(Findings *findings);
void add_traps(Findings *findings, const Design *design, const Odd *odd); // `design` lacks the odd ones
void add_means(Findings *findings, const Design *design);
void add_cautions(Findings *findings);

// Phrases, in phrases.c. A `size` is a difference of two points' costs.
Figure phrase_ratio(double size);
json_t *phrase_ratio_value(double size);
Figure phrase_level(const Factor *factor, size_t level);
const char *phrase_separator(size_t place, size_t count);    // before each item of "a, b and c"
const char *phrase_separator_or(size_t place, size_t count); // and of "a, b or c"
json_t *phrase_example(const Point *fast, const Point *slow);

// Appends "name=value name=value" for the point's case names, or its axes, that vary.
void phrase_values(Text *text, const Design *design, size_t point, bool of_case);
