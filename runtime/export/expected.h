// An export carries no Lua. Where a plan has no reference, its main compares with values that the spec's
// `expect` gave at the time of export, on the data that the main will make.
#pragma once

#include "gen/spec.h"

// Appends lines of "{PASS, BUFFER, INDEX, BITS},", in order: every element of a small output, and of a large
// one those that the checker asks for first. An output whose `expect` cannot be computed on the host is left
// out.
bool expected_values(Spec *spec, const Point *point, const Plan *plan, Text *lines, Error *error);
