// The SQLite file behind a Store: its schema, and what the store's own files share.
#pragma once

#include "gen/fingerprint.h"
#include "runtime/store/record.h"
#include "runtime/store/snapshot.h"
#include "runtime/store/store.h"

#include <sqlite3.h>

enum { DATABASE_PATIENCE_S = 120 };

#define DATABASE_MAGIC "SQLite format 3" // with its NUL, the start of every such file

// The run that is being written.
typedef struct {
    int64_t number;
    KeySet ids; // numbered by their places in the run

    struct Pending *pending; // put, and not yet committed
    size_t pending_count;
    double committed_s, commit_interval_s;

    // From store_begin_current to store_finish:
    const Run *run;
    Fingerprint *fingerprint;
    size_t stored_dependencies;

    uint64_t *outdated; // the numbers of the runs that store_find passes over, rising
    size_t outdated_count;
} OpenRun;

struct Store {
    sqlite3 *database;
    char *path;
    bool writable;
    Snapshot *snapshot; // a reader's
    char *turn;         // a writer's link (sharing.h); NULL on a local disk
    bool has_turn;
    sqlite3_stmt *put, *find;
    OpenRun open;
};

// The SQL condition for the results of a run.
#define DATABASE_IN_RUN(number) "place BETWEEN " number " << 32 AND (" number " << 32) + 0xFFFFFFFF"

// The columns that database_result reads, in its order.
#define DATABASE_RESULT "record, key, settled, samples"

// `query` is that of an SQLite URI.
bool database_connect(Store *store, int flags, const char *query, Error *error);
void database_close(Store *store); // frees it, with no regard for the open run

// Sets the error from the connection's last failure, and returns false.
bool database_fail(Store *store, Error *error);

// Every use of a writer's connection stands between these two. The second commits if `ok`, else rolls back,
// and returns whether all went well.
typedef enum { TRANSACTION_READ, TRANSACTION_WRITE } Transaction;
bool database_begin(Store *store, Transaction kind, Error *error);
bool database_end(Store *store, bool ok, Error *error);

bool database_execute(Store *store, const char *sql, Error *error);
sqlite3_stmt *database_prepare(Store *store, const char *sql, Error *error);

// Runs a statement that gives no rows, and resets it.
bool database_step(Store *store, sqlite3_stmt *statement, Error *error);

json_t *database_json(Store *store, sqlite3_stmt *row, int column, Error *error);
Result *database_result(Store *store, sqlite3_stmt *row, ValuePool *pool, Error *error);
