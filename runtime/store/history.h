// The runs that a store holds, without their results.
#pragma once

#include "runtime/store/database.h"

typedef struct {
    int64_t number, result_count;
    json_t *record;
    const json_t *provenance; // within the record, or NULL
    Fingerprint fingerprint;  // empty for a run of the first release
} StoredRun;

typedef struct {
    StoredRun *runs; // newest first
    size_t count;
} History;

// Within a transaction. `spec` may be NULL for all specs. Free the history even after an error.
bool history_read(Store *store, const char *spec, History *history, Error *error);
void history_free(History *history);

// The run, with or without its results.
Run *history_run(Store *store, const StoredRun *stored, bool with_results, Error *error);
