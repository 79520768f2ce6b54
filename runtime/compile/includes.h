// What a unit includes, as a hash for its cache key. No preprocessor runs: every #include and __has_include
// counts, whatever #if surrounds it, so the hash covers at least what the compiler reads. It holds the names
// as they are written and the contents, never a folder or a time.
#pragma once

#include "gen/fingerprint.h"

// What a unit's includes lead to.
typedef struct {
    Hash hash;                  // empty if it includes nothing
    Fingerprint headers;        // the user's own, by path, with those that were looked for in vain
    KeySet library_macros;      // those that the compiler's own headers test or define
    KeySet library_definitions; // those that they define
} Reached;

// What has been read so far. It starts as `Includes includes = {0}`.
typedef struct {
    Fingerprint *fingerprint; // NULL, or a spec's, in which to record it too
    KeySet questions;         // each a list of names and folders
    Reached *answers;
} Includes;

// `own_folders` are the compiler's. The result holds until the next call.
const Reached *includes_follow(Includes *includes, const Unit *unit, const Strings *own_folders);
void includes_free(Includes *includes);

// The compiler reads the headers after they were hashed. If one has changed by the time that it is done, its
// binary must not be kept under their key.
bool includes_unchanged(const Fingerprint *headers, Error *error);

// The user's folders, in which the unit's includes are looked for first. The caller frees them.
Strings includes_folders(const Unit *unit);

// The macros that its options define, as NAME or NAME=VALUE. The caller frees them.
Strings includes_macros(const Unit *unit);

// The unit's options without those that name an include folder. The caller frees them.
Strings includes_other_options(const Unit *unit);
