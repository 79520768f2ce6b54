// Writing to the store, and finding one result in it.
#include "runtime/store/database.h"

#include "gen/base/clock.h"
#include "gen/base/memory.h"
#include "runtime/store/current.h"

#include <string.h>
#include <time.h>

// A result as its row of the table will have it.
typedef struct Pending {
    size_t place;
    char id[17];
    Hash key;
    int64_t stored_us;
    Status status;
    double time_us;
    bool settled;
    float *samples_us;
    size_t sample_count;
    char *record;
} Pending;

static int64_t now_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

// Takes the record, and drops from it a field that follows from the ranking.
static char *record_text(json_t *record, const char *derived)
{
    json_object_del(record, derived);
    char *text = json_dumps(record, JSON_COMPACT | record_digits(record));
    json_decref(record);
    return text;
}

// `sql` takes the run's number, spec, the time and its record.
static bool write_run(Store *store, const char *sql, const Run *run, Error *error)
{
    sqlite3_stmt *statement = database_prepare(store, sql, error);
    if (!statement)
        return false;
    sqlite3_bind_int64(statement, 1, store->open.number);
    sqlite3_bind_text(statement, 2, run->spec, -1, SQLITE_STATIC);
    sqlite3_bind_int64(statement, 3, now_us());
    sqlite3_bind_text(statement, 4, record_text(record_of_run(run), "findings"), -1, free);
    const bool ok = database_step(store, statement, error);
    sqlite3_finalize(statement);
    return ok;
}

static bool update_run(Store *store, const Run *run, Error *error)
{
    OpenRun *open = &store->open;
    if (open->fingerprint) {
        json_object_set_new(run->provenance, "fingerprint", fingerprint_json(open->fingerprint));
        open->stored_dependencies = open->fingerprint->count;
    }
    return write_run(store,
                     "UPDATE runs SET updated_us = max(?3, updated_us + 1), record = ?4 WHERE number = ?1",
                     run, error);
}

static bool write_result(Store *store, const Pending *result, Error *error)
{
    if (!store->put)
        store->put = database_prepare(
            store,
            "INSERT INTO results (run, id, key, stored_us, status, time_us, settled, samples, record, place) "
            "VALUES (?, ?, ?, ?, ?, nullif(?, 0), ?, ?, ?, (?1 << 32) + ?) ON CONFLICT (place) DO UPDATE SET "
            "key = excluded.key, stored_us = max(excluded.stored_us, stored_us + 1), "
            "status = excluded.status, time_us = excluded.time_us, settled = excluded.settled, "
            "samples = excluded.samples, record = excluded.record",
            error);
    sqlite3_stmt *put = store->put;
    if (!put)
        return false;
    sqlite3_bind_int64(put, 1, store->open.number);
    sqlite3_bind_text(put, 2, result->id, -1, SQLITE_STATIC);
    sqlite3_bind_text(put, 3, result->key.hex, -1, SQLITE_STATIC);
    sqlite3_bind_int64(put, 4, result->stored_us);
    sqlite3_bind_text(put, 5, status_name(result->status), -1, SQLITE_STATIC);
    sqlite3_bind_double(put, 6, result->time_us);
    sqlite3_bind_int(put, 7, result->settled);
    sqlite3_bind_blob64(put, 8, result->samples_us, result->sample_count * sizeof(float), SQLITE_STATIC);
    sqlite3_bind_text(put, 9, result->record, -1, SQLITE_STATIC);
    sqlite3_bind_int64(put, 10, (int64_t)result->place);
    return database_step(store, put, error);
}

// Commits what is pending, and with it `run` unless that is NULL.
static bool commit(Store *store, const Run *run, Error *error)
{
    OpenRun *open = &store->open;
    if (!run && open->fingerprint && open->fingerprint->count > open->stored_dependencies)
        run = open->run;
    const bool several = run || store->turn || open->pending_count > 1; // one statement commits itself
    bool ok = (!several || database_begin(store, TRANSACTION_WRITE, error)) &&
              (!run || update_run(store, run, error));
    for (size_t k = 0; k < open->pending_count; k++) {
        ok = ok && write_result(store, &open->pending[k], error);
        free(open->pending[k].samples_us);
        free(open->pending[k].record);
    }
    free(open->pending);
    open->pending = NULL;
    open->pending_count = 0;
    ok = several ? database_end(store, ok, error) : ok;
    open->committed_s = clock_now_s();
    return ok;
}

static bool close_run(Store *store, Error *error)
{
    store->open.fingerprint = NULL;
    const bool ok = !store->open.pending_count || commit(store, NULL, error);
    key_set_free(&store->open.ids);
    free(store->open.outdated);
    store->open = (OpenRun){0};
    return ok;
}

bool store_begin(Store *store, const Run *run, Error *error)
{
    const bool ok = close_run(store, error) && database_begin(store, TRANSACTION_WRITE, error) &&
                    write_run(store,
                              "INSERT INTO runs (uid, spec, started_us, updated_us, record) "
                              "VALUES (lower(hex(randomblob(16))), ?2, ?3, ?3, ?4)",
                              run, error);
    if (!database_end(store, ok, error))
        return false;
    store->open.number = sqlite3_last_insert_rowid(store->database);
    return true;
}

bool store_tick(Store *store, Error *error)
{
    return !store->open.pending_count ||
           clock_now_s() < store->open.committed_s + store->open.commit_interval_s ||
           commit(store, NULL, error);
}

bool store_put(Store *store, const Result *result, Error *error)
{
    OpenRun *open = &store->open;
    if (open->fingerprint && !fingerprint_holds(open->fingerprint, error))
        return false;
    const size_t sample_bytes = result->sample_count * sizeof(float);
    Pending pending = {.key = result->key,
                       .stored_us = now_us(),
                       .status = result->status,
                       .time_us = result->time_us,
                       .settled = result->settled,
                       .samples_us =
                           result->samples_us ? memory_copy(result->samples_us, sample_bytes) : NULL,
                       .sample_count = result->sample_count,
                       .record = record_text(record_of_result(result), "tied")};
    memcpy(pending.id, result->id, sizeof pending.id);
    key_set_add(&open->ids, result->id, &pending.place);
    open->pending = memory_grow(open->pending, open->pending_count, sizeof *open->pending);
    open->pending[open->pending_count++] = pending;
    return store_tick(store, error);
}

bool store_finish(Store *store, const Run *run, Error *error)
{
    const bool ok = commit(store, run, error);
    store->open.fingerprint = NULL;
    return ok;
}

void store_close(Store *store)
{
    Error ignored; // store_finish is the one to report on the last results
    if (!store)
        return;
    close_run(store, &ignored);
    database_close(store);
}

// The index is made at the first need: it doubles the cost of storing a result, and most stores are never
// searched.
static bool prepare_find(Store *store, Error *error)
{
    static const char sql[] =
        "SELECT " DATABASE_RESULT ", run FROM results WHERE key = ? ORDER BY stored_us DESC, place DESC";
    const bool ok =
        database_begin(store, TRANSACTION_WRITE, error) &&
        database_execute(store, "CREATE INDEX IF NOT EXISTS results_by_key ON results (key)", error) &&
        (store->find = database_prepare(store, sql, error));
    return database_end(store, ok, error);
}

static bool is_outdated(const OpenRun *open, uint64_t run)
{
    return open->outdated && bsearch(&run, open->outdated, open->outdated_count, sizeof run, order_u64);
}

bool store_find(Store *store, const Hash *key, Result **found, Error *error)
{
    *found = NULL;
    if (!store->find && !prepare_find(store, error))
        return false;
    if (!database_begin(store, TRANSACTION_READ, error))
        return database_end(store, false, error);
    sqlite3_bind_text(store->find, 1, key->hex, -1, SQLITE_STATIC);
    int code;
    while ((code = sqlite3_step(store->find)) == SQLITE_ROW &&
           is_outdated(&store->open, (uint64_t)sqlite3_column_int64(store->find, 4))) {
    }
    if (code == SQLITE_ROW) {
        ValuePool pool = {0};
        *found = database_result(store, store->find, &pool, error);
        value_pool_free(&pool);
    } else if (code != SQLITE_DONE) {
        database_fail(store, error);
    }
    sqlite3_reset(store->find);
    return database_end(store, code == SQLITE_DONE || *found, error);
}
