// What a unit includes, as a hash for its cache key. No preprocessor runs: every #include counts, whatever
// #if surrounds it, so the hash covers at least what the compiler reads. It holds the names as they are
// written and the contents, never a folder or a time.
#pragma once

#include "gen/unit.h"

// `own_folders` are the compiler's. `memo` is an object of the caller's that saves reading a file twice.
Hash includes_hash(const Unit *unit, const Strings *own_folders, json_t *memo);

// The unit's options without those that name an include folder. The caller frees them.
Strings includes_other_options(const Unit *unit);
