// The rules for how far a float may be from the expected one. docs/measuring.md gives the reasons.
#pragma once

#include "gen/plan_buffer.h"

// Typical sizes of elements; each is 0 where there are none.
typedef struct {
    double answer;
    double lower_half; // of the answer's elements that are below its typical size
    double inputs;     // the largest among the float inputs
    uint64_t count;    // of the answer's elements
} Magnitudes;

// The size that stands for the answer. Sentinels such as -FLT_MAX take no part in it.
double tolerance_typical(const Magnitudes *magnitudes);

// Whether the answer is too few elements, or too mixed, to show the size of the terms that made it.
bool tolerance_needs_inputs(const Magnitudes *magnitudes);

Tolerance tolerance_default(const ElementType *type, const Magnitudes *magnitudes);

// For one-byte floats, a unit in the last place is too coarse to allow everywhere: only this many of `count`
// elements may be other than the expected bits.
uint64_t tolerance_most_inexact(const ElementType *type, uint64_t count);

// How far apart two answers may be and still be one: the same formula, spelt otherwise, rounds otherwise.
// Where nothing is `checked`, the variants' own orders of adding count too.
Tolerance tolerance_between(const ElementType *type, double typical, Tolerance given, bool checked);

// What errors are told as a share of, beside the expected value.
double tolerance_scale(double typical);

// Advice for a variant whose largest error is this share; "" if that is no near miss.
typedef struct {
    char text[160];
} Advice;
Advice tolerance_advice(const ElementType *type, double scale, double share);
