// A unit as one text, with the user's own headers written in place of their #include lines.
#pragma once

#include "gen/unit.h"

// Headers that are in none of the unit's folders are a library's, and stay included. The caller frees it.
// `obstacle` says why the text may not be what the compiler read, after "This source"; or it is empty.
char *flatten_unit(const Unit *unit, const char **obstacle, Error *error);
