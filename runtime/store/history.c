#include "runtime/store/history.h"

#include "gen/base/memory.h"
#include "runtime/store/rank.h"

bool history_read(Store *store, const char *spec, History *history, Error *error)
{
    static const char sql[] = "SELECT record, number, (SELECT count(*) FROM results WHERE " DATABASE_IN_RUN(
        "number") ") FROM runs "
                  "WHERE ?1 IS NULL OR spec = ?1 ORDER BY started_us DESC, number DESC";
    sqlite3_stmt *row = database_prepare(store, sql, error);
    if (!row)
        return false;
    sqlite3_bind_text(row, 1, spec, -1, SQLITE_STATIC);
    json_t *record;
    int code;
    while ((code = sqlite3_step(row)) == SQLITE_ROW && (record = database_json(store, row, 0, error))) {
        const json_t *provenance = json_object_get(record, "provenance");
        history->runs = memory_grow(history->runs, history->count, sizeof *history->runs);
        history->runs[history->count++] =
            (StoredRun){sqlite3_column_int64(row, 1), sqlite3_column_int64(row, 2), record, provenance,
                        fingerprint_decode(json_object_get(provenance, "fingerprint"))};
    }
    if (code != SQLITE_DONE && code != SQLITE_ROW)
        database_fail(store, error);
    sqlite3_finalize(row);
    return code == SQLITE_DONE;
}

void history_free(History *history)
{
    for (size_t k = 0; k < history->count; k++) {
        json_decref(history->runs[k].record);
        fingerprint_free(&history->runs[k].fingerprint);
    }
    free(history->runs);
}

static bool read_results(Store *store, int64_t number, Run *run, Error *error)
{
    sqlite3_stmt *row = database_prepare(
        store, "SELECT " DATABASE_RESULT " FROM results WHERE " DATABASE_IN_RUN("?1") " ORDER BY place",
        error);
    if (!row)
        return false;
    sqlite3_bind_int64(row, 1, number);
    ValuePool pool = {0};
    Result *result;
    int code;
    while ((code = sqlite3_step(row)) == SQLITE_ROW && (result = database_result(store, row, &pool, error)))
        run_add(run, result);
    if (code != SQLITE_DONE && code != SQLITE_ROW)
        database_fail(store, error);
    value_pool_free(&pool);
    sqlite3_finalize(row);
    return code == SQLITE_DONE;
}

Run *history_run(Store *store, const StoredRun *stored, bool with_results, Error *error)
{
    Run *run = record_to_run(stored->record, error);
    if (!run) {
        error_prefix(error, "%s is damaged", store->path);
        return NULL;
    }
    run->extra = run->extra ? run->extra : json_object();
    if (!with_results || read_results(store, stored->number, run, error))
        return run;
    run_free(run);
    return NULL;
}

json_t *store_history(Store *store, const char *spec, Error *error)
{
    History history = {0};
    const bool ok =
        database_begin(store, TRANSACTION_READ, error) && history_read(store, spec, &history, error);
    json_t *records = database_end(store, ok, error) ? json_array() : NULL;
    for (size_t k = 0; records && k < history.count; k++) {
        const StoredRun *stored = &history.runs[k];
        json_object_set_new(stored->record, "run", json_integer(stored->number));
        json_object_set_new(stored->record, "stored", json_integer(stored->result_count));
        json_array_append(records, stored->record);
    }
    history_free(&history);
    return records;
}

bool store_load_run(Store *store, int64_t number, Runs *runs, Error *error)
{
    History history = {0};
    bool ok = database_begin(store, TRANSACTION_READ, error) && history_read(store, NULL, &history, error);
    size_t k = 0;
    while (k < history.count && history.runs[k].number != number)
        k++;
    if (ok && k == history.count)
        ok = error_set(error, ERROR_USAGE, "%s has no run %lld; `heddle report --history` lists its runs",
                       store->path, (long long)number);
    Run *run = ok && k < history.count ? history_run(store, &history.runs[k], true, error) : NULL;
    if (run) {
        run_rank(run);
        runs_add(runs, run);
    }
    history_free(&history);
    return database_end(store, run != NULL, error);
}
