// From a word on the command line to stored results: a JSON file, a store, an --out folder, or a spec's name
// in the store under --out. `@N` after a store or a spec, or alone, picks run N of `heddle report --history`.
#pragma once

#include "runtime/session/environment.h"

typedef struct {
    char *path;   // the JSON file or the store
    char *spec;   // NULL for all
    char *folder; // where the results' relative paths start
    int64_t run;  // 0 for the current results
} Stored;

Stored stored_find(const char *out, const char *word); // a NULL word is all that --out holds
void stored_free(Stored *stored);

// Appends ranked runs. Finding none is an error.
bool stored_load(const Stored *stored, Runs *runs, Error *error);

// The same from a word.
bool stored_load_named(const char *out, const char *word, Runs *runs, Error *error);

// Appends the current results of a spec under `out`. Having no store or no results is no error.
bool stored_load_any(const char *out, const char *spec, Runs *runs, Error *error);

// What store_history gives for the store or the spec that a word names.
json_t *stored_history(const char *out, const char *word, Error *error);

// Joins stores into the one under --out, and appends what that then holds. A store that cannot be read does
// not keep the others out: it gets a notice, and counts in `refused`.
bool stored_merge(const Environment *environment, const Strings *paths, Runs *runs, size_t *refused,
                  Error *error);
