// Chooses the sizes at which to trace a spec.
#pragma once

#include "gen/set.h"
#include "gen/space.h"

// A size is a case that `small` shrinks: each of its small values is below each of its full ones. Overrides
// each with one value, such that together they come to some dozens of whole tiles.
void sizes_to_trace(const Space *full, const Space *small, Overrides *sizes);
