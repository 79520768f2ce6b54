// Joins units into one program for the compiler.
#pragma once

#include "gen/unit.h"
#include "runtime/backend/compiler.h"

// Equal for the units that may share a program.
Hash program_family(const Unit *unit);

// Equal for the units whose messages from the compiler name the same paths.
Hash program_place(const Unit *unit);

bool program_needs_own(const Unit *unit); // whether the unit must have a program to itself

// A program that owns all that it points to. A unit that stands alone keeps its own names, so messages about
// it never depend on its place in a batch.
Program program_join(const Unit *const *units, size_t count, const char *target);
