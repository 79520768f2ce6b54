// The store: results in SQLite, in `results.db` under --out. Several processes may write at once. One that
// only reads works on a copy in memory, made when it opens the store.
#pragma once

#include "runtime/store/result.h"

typedef struct Store Store;

// `path` is an --out folder or a database file. For writing, it is made if missing.
Store *store_open(const char *path, bool writable, Error *error);
void store_close(Store *store); // takes NULL too

// Whether `path` is a folder or an SQLite file, and so for store_open rather than a JSON reader.
bool store_recognize(const char *path);

// Starts a run from all but its results; the next two calls refer to it.
bool store_begin(Store *store, const Run *run, Error *error);

// Adds a result to the run, or replaces the one with its id, and commits it.
bool store_put(Store *store, const Result *result, Error *error);

// Brings all of the run but its results up to date: summary, `complete`, `extra`.
bool store_finish(Store *store, const Run *run, Error *error);

// The newest result of any run with this key, or NULL in `*found`. The caller frees it.
bool store_find(Store *store, const Hash *key, Result **found, Error *error);

// Appends the current results of each spec on each kind of device, ranked: its newest run, joined with the
// earlier runs and shards that measured the same thing (docs/results.md). `spec` may be NULL for all specs.
bool store_load(Store *store, const char *spec, Runs *runs, Error *error);

// Appends one run as it was stored, ranked. store_history gives the numbers.
bool store_load_run(Store *store, int64_t number, Runs *runs, Error *error);

// An array with each stored run's record, newest first, and in it `run` (its number) and `stored` (how many
// results it has).
json_t *store_history(Store *store, const char *spec, Error *error);
