#include "runtime/store/database.h"

#include "gen/base/clock.h"
#include "gen/base/file.h"
#include "gen/base/memory.h"
#include "runtime/store/sharing.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SCHEMA_VERSION = 1, APPLICATION_ID = 0x4865646C /* "Hedl" */, STEPS_A_RENEWAL = 10000 };

// `results` has no index beside its key, so that storing a result writes one page.
static const char schema[] =
    "CREATE TABLE runs (\n"
    "  number INTEGER PRIMARY KEY,\n"
    "  uid TEXT NOT NULL UNIQUE,    -- the same in every store that the run is merged into\n"
    "  spec TEXT NOT NULL,\n"
    "  started_us INTEGER NOT NULL, -- since 1970\n"
    "  updated_us INTEGER NOT NULL,\n"
    "  record TEXT NOT NULL         -- the run's JSON, without its variants\n"
    ");\n"
    "CREATE TABLE results (\n"
    "  place INTEGER PRIMARY KEY,   -- run * 2^32 + the result's place in its run\n"
    "  run INTEGER NOT NULL REFERENCES runs,\n"
    "  id TEXT NOT NULL,\n"
    "  key TEXT NOT NULL,           -- a hash of all that the result depends on\n"
    "  stored_us INTEGER NOT NULL,\n"
    "  status TEXT NOT NULL,\n"
    "  time_us REAL,\n"
    "  settled INTEGER NOT NULL,\n"
    "  samples BLOB,                -- microseconds, as little-endian 32-bit floats\n"
    "  record TEXT NOT NULL         -- the variant's JSON\n"
    ");\n";

// SQLite keeps the system's reason for a failed write, such as a quota, with the file and not the connection.
static int system_failure(sqlite3 *database)
{
    int failure = 0;
    sqlite3_file *log = NULL;
    if ((sqlite3_errcode(database) & 0xFF) != SQLITE_IOERR)
        return sqlite3_system_errno(database);
    sqlite3_file_control(database, "main", SQLITE_FCNTL_JOURNAL_POINTER, (void *)&log);
    if (log && log->pMethods)
        log->pMethods->xFileControl(log, SQLITE_FCNTL_LAST_ERRNO, &failure);
    if (!failure)
        sqlite3_file_control(database, "main", SQLITE_FCNTL_LAST_ERRNO, &failure);
    return failure ? failure : sqlite3_system_errno(database);
}

bool database_fail(Store *store, Error *error)
{
    const int code = sqlite3_errcode(store->database) & 0xFF, system = system_failure(store->database);
    const char *reason = sqlite3_errmsg(store->database);
    if (code == SQLITE_NOTADB)
        return error_set(error, ERROR_USAGE, "%s is not a Heddle store", store->path);
    if (code == SQLITE_CORRUPT)
        return error_set(error, ERROR_USAGE, "%s is damaged; `sqlite3 FILE .recover` saves what is left",
                         store->path);
    if (code == SQLITE_FULL || (code == SQLITE_IOERR && system == ENOSPC))
        reason = "the disk is full";
    else if (code == SQLITE_READONLY)
        reason = "it is read-only";
    else if (code == SQLITE_BUSY)
        reason = "another process keeps it locked";
    else if ((code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && system)
        reason = strerror(system);
    return error_set(
        error, ERROR_USAGE, "cannot %s %s: %s%s", store->writable ? "write" : "read", store->path, reason,
        store->open.number ? "; the results stored so far are safe, and --resume goes on from them" : "");
}

bool database_execute(Store *store, const char *sql, Error *error)
{
    return sqlite3_exec(store->database, sql, NULL, NULL, NULL) == SQLITE_OK || database_fail(store, error);
}

sqlite3_stmt *database_prepare(Store *store, const char *sql, Error *error)
{
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(store->database, sql, -1, &statement, NULL) != SQLITE_OK)
        database_fail(store, error);
    return statement;
}

bool database_step(Store *store, sqlite3_stmt *statement, Error *error)
{
    const bool ok = sqlite3_step(statement) == SQLITE_DONE || database_fail(store, error);
    sqlite3_reset(statement);
    return ok;
}

static int renew_turn(void *store)
{
    turn_renew(((Store *)store)->turn);
    return 0;
}

static bool take_turn(Store *store, Error *error)
{
    if (store->turn && !store->has_turn)
        store->has_turn = turn_take(store->turn, DATABASE_PATIENCE_S, error);
    return !store->turn || store->has_turn;
}

static void end_turn(Store *store)
{
    if (store->has_turn)
        turn_end(store->turn);
    store->has_turn = false;
}

bool database_begin(Store *store, Transaction kind, Error *error)
{
    return take_turn(store, error) &&
           database_execute(store, kind == TRANSACTION_WRITE ? "BEGIN IMMEDIATE" : "BEGIN", error);
}

bool database_end(Store *store, bool ok, Error *error)
{
    ok = ok && database_execute(store, "COMMIT", error);
    if (!ok)
        sqlite3_exec(store->database, "ROLLBACK", NULL, NULL, NULL);
    end_turn(store);
    return ok;
}

json_t *database_json(Store *store, sqlite3_stmt *row, int column, Error *error)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    json_t *value = json_loads(text ? text : "", 0, NULL);
    if (json_is_object(value))
        return value;
    json_decref(value);
    error_set(error, ERROR_USAGE, "%s is damaged: a record is not a JSON object", store->path);
    return NULL;
}

Result *database_result(Store *store, sqlite3_stmt *row, ValuePool *pool, Error *error)
{
    json_t *record = database_json(store, row, 0, error);
    Result *result = record ? record_to_result(record, pool, error) : NULL;
    if (record && !result)
        error_prefix(error, "%s is damaged", store->path);
    json_decref(record);
    if (!result)
        return NULL;
    const char *key = (const char *)sqlite3_column_text(row, 1);
    snprintf(result->key.hex, sizeof result->key.hex, "%s", key ? key : "");
    result->settled = sqlite3_column_int(row, 2) != 0;
    const void *samples = sqlite3_column_blob(row, 3);
    result->sample_count = (size_t)sqlite3_column_bytes(row, 3) / sizeof(float);
    if (result->sample_count)
        result->samples_us = memory_copy(samples, result->sample_count * sizeof(float));
    return result;
}

// As a URI, so that no name has a meaning of its own to SQLite, and `query` can choose how it is opened.
bool database_connect(Store *store, int flags, const char *query, Error *error)
{
    Text uri = {0};
    text_append(&uri, store->path[0] == '/' ? "file://" : "file:./");
    for (const char *c = store->path; *c; c++)
        text_printf(&uri, strchr("%?#", *c) ? "%%%02X" : "%c", (unsigned char)*c);
    text_printf(&uri, "?%s", query);
    sqlite3_close(store->database);
    const int code = sqlite3_open_v2(uri.data, &store->database, flags | SQLITE_OPEN_URI, NULL);
    text_free(&uri);
    if (code != SQLITE_OK)
        return database_fail(store, error);
    sqlite3_busy_timeout(store->database, DATABASE_PATIENCE_S * 1000);
    return true;
}

typedef struct {
    int application, version;
    bool blank;
} Identity;

static bool identify(Store *store, Identity *identity, Error *error)
{
    sqlite3_stmt *row =
        database_prepare(store,
                         "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) "
                         "FROM pragma_application_id, pragma_user_version",
                         error);
    const bool ok = row && (sqlite3_step(row) == SQLITE_ROW || database_fail(store, error));
    if (ok) {
        *identity = (Identity){sqlite3_column_int(row, 0), sqlite3_column_int(row, 1), false};
        identity->blank = !identity->application && !identity->version && sqlite3_column_int(row, 2) == 0;
    }
    sqlite3_finalize(row);
    return ok;
}

static bool accept_identity(Store *store, const Identity *identity, Error *error)
{
    if (identity->blank || (identity->application == APPLICATION_ID && identity->version == SCHEMA_VERSION))
        return true;
    sqlite3_db_config(store->database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    if (identity->application != APPLICATION_ID || identity->version < SCHEMA_VERSION)
        return error_set(error, ERROR_USAGE, "%s is not a Heddle store", store->path);
    return error_set(
        error, ERROR_USAGE,
        "%s has schema version %d, from a newer Heddle; this one knows version %d and has left it "
        "untouched. Upgrade, or use another --out",
        store->path, identity->version, SCHEMA_VERSION);
}

// A first look that takes no lock and makes no side file, so that a refused store is left just as it was.
static bool accept_at_a_glance(Store *store, Error *error)
{
    Identity identity;
    Error ignored;
    const bool seen = database_connect(store, SQLITE_OPEN_READONLY, "immutable=1", &ignored) &&
                      identify(store, &identity, &ignored);
    return !seen || accept_identity(store, &identity, error);
}

// A commit survives the death of the process without a sync; a power cut may take the last few. Folding the
// log into the file does sync, so it waits until the log is 32 MB long.
static const char local_mode[] = "PRAGMA page_size = 2048; PRAGMA journal_mode = WAL; "
                                 "PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 16000";

// This folds in a log that an earlier writer left. The exclusive lock goes with the next read.
static const char shared_mode[] = "PRAGMA page_size = 2048; PRAGMA journal_mode = TRUNCATE; "
                                  "PRAGMA locking_mode = NORMAL; SELECT count(*) FROM sqlite_master";

// SQLite does not wait for a rival while it changes the journal mode.
static bool choose_journal(Store *store, Error *error)
{
    const double deadline_s = clock_now_s() + DATABASE_PATIENCE_S;
    while (!database_execute(store, store->turn ? shared_mode : local_mode, error)) {
        if (sqlite3_errcode(store->database) != SQLITE_BUSY || clock_now_s() > deadline_s)
            return false;
        sqlite3_sleep(5);
    }
    *error = (Error){0};
    return true;
}

static bool create_schema(Store *store, Error *error)
{
    char *stamp =
        string_format("PRAGMA application_id = %d; PRAGMA user_version = %d", APPLICATION_ID, SCHEMA_VERSION);
    Identity identity;
    bool ok = database_begin(store, TRANSACTION_WRITE, error) && identify(store, &identity, error);
    if (ok && identity.blank) // else a rival was first
        ok = database_execute(store, schema, error) && database_execute(store, stamp, error);
    free(stamp);
    return database_end(store, ok, error);
}

static bool connect_writer(Store *store, Disk disk, Error *error)
{
    const char *query = disk == DISK_WITHOUT_LOCKS ? "vfs=unix-none" : "";
    if (!database_connect(store, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, query, error))
        return false;
    if (disk != DISK_LOCAL) {
        store->turn = string_format("%s-writer", store->path);
        sqlite3_progress_handler(store->database, STEPS_A_RENEWAL, renew_turn, store);
    }
    return true;
}

static bool open_copy(Store *store, Identity *identity, Error *error)
{
    store->snapshot = snapshot_take(store->path, error);
    char *query = store->snapshot ? string_format("vfs=%s", snapshot_vfs(store->snapshot)) : NULL;
    const bool ok =
        query && database_connect(store, SQLITE_OPEN_READWRITE, query, error) &&
        database_execute(store, "PRAGMA locking_mode = EXCLUSIVE; PRAGMA temp_store = MEMORY", error) &&
        identify(store, identity, error) && accept_identity(store, identity, error);
    free(query);
    return ok;
}

static bool open_to_write(Store *store, Error *error)
{
    char *folder = path_folder(store->path);
    bool ok = accept_at_a_glance(store, error) && folder_make(folder, error);
    if (ok && (access(folder, W_OK) != 0 || (file_exists(store->path) && access(store->path, W_OK) != 0)))
        ok = error_set(error, ERROR_USAGE, "cannot write %s: %s; choose another --out", store->path,
                       strerror(errno));
    ok = ok && connect_writer(store, disk_of(folder), error) && take_turn(store, error);
    free(folder);
    Identity identity;
    // Only an exclusive connection opens a log without shared memory.
    ok = ok && (!store->turn || database_execute(store, "PRAGMA locking_mode = EXCLUSIVE", error)) &&
         identify(store, &identity, error) && accept_identity(store, &identity, error) &&
         choose_journal(store, error) && (!identity.blank || create_schema(store, error));
    end_turn(store);
    return ok;
}

static bool open_to_read(Store *store, Error *error)
{
    if (!file_exists(store->path))
        return error_set(error, ERROR_USAGE, "there is no store at %s; `heddle run` makes one", store->path);
    // A writer that died before its first commit leaves a blank file, which holds no runs.
    Identity identity;
    return open_copy(store, &identity, error) && (!identity.blank || create_schema(store, error));
}

Store *store_open(const char *path, bool writable, Error *error)
{
    Store *store = memory_new(1, sizeof *store);
    const bool named = !folder_exists(path) && (file_exists(path) || string_ends(path, ".db"));
    store->path = named ? string_copy(path) : path_join(path, "results.db");
    store->writable = writable;
    if (writable ? open_to_write(store, error) : open_to_read(store, error))
        return store;
    database_close(store);
    return NULL;
}

void database_close(Store *store)
{
    sqlite3_finalize(store->put);
    sqlite3_finalize(store->find);
    if (store->snapshot && store->database)
        sqlite3_db_config(store->database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sqlite3_close(store->database);
    snapshot_free(store->snapshot);
    free(store->turn);
    free(store->path);
    free(store);
}

bool store_recognize(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) // a pipe can be read only once
        return folder_exists(path);
    char start[16] = "";
    FILE *file = fopen(path, "rbe");
    const bool read = file && fread(start, sizeof start, 1, file) == 1;
    if (file)
        fclose(file);
    return read && memcmp(start, DATABASE_MAGIC, sizeof start) == 0;
}
