// A unit as one text, with the user's own headers written in place of their #include lines.
#pragma once

#include "gen/unit.h"

// Headers that are in none of the unit's folders are a library's, and stay included. The caller frees it.
char *flatten_unit(const Unit *unit, Error *error);
