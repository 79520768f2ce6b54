// Overrides: values that take the place of those of a spec's cases and axes, as --set gives them.
#pragma once

#include "gen/base/data.h"

typedef struct {
    char *name;
    json_t *values; // a non-empty array of numbers, strings or booleans, without repeats
    char *text;     // as the user typed it, or NULL
    bool stands_in; // for the full case, as the values of `small` do
} Override;

// At most one for each name. It starts as `Overrides overrides = {0}`, and owns its items.
typedef struct {
    Override *items;
    size_t count;
} Overrides;

// Each of these replaces an earlier override of the same name.
Override *overrides_put(Overrides *overrides, const char *name, json_t *values); // takes the reference
void overrides_pin(Overrides *overrides, const json_t *values);                  // an object of single values
void overrides_extend(Overrides *overrides, const Overrides *more);

// Adds NAME=VALUES, where VALUES is a list of words, numbers (4, 0.5, 64Mi, 2^20, 2^32+5) and ranges (1..8,
// 64..1024:64).
Override *overrides_parse(Overrides *overrides, const char *text, Error *error);

const Override *overrides_find(const Overrides *overrides, const char *name); // NULL if there is none
void overrides_free(Overrides *overrides);
