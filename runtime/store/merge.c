#include "runtime/store/merge.h"

#include "gen/base/file.h"
#include "gen/base/memory.h"
#include "runtime/store/database.h"

#include <string.h>
#include <unistd.h>

#define FILE_LIMIT_BYTES ((size_t)1 << 30)

enum { READ_RUNS, WRITE_RUN, FIND_RUN, READ_RESULTS, WRITE_RESULT, MOVE_FILE, STATEMENTS };

static const char *const statements[STATEMENTS] = {
    [READ_RUNS] = "SELECT uid, spec, started_us, updated_us, record, number FROM runs ORDER BY number",
    [WRITE_RUN] =
        "INSERT INTO runs (uid, spec, started_us, updated_us, record) VALUES (?, ?, ?, ?, ?) "
        "ON CONFLICT (uid) DO UPDATE SET updated_us = excluded.updated_us, record = excluded.record "
        "WHERE excluded.updated_us > updated_us",
    [FIND_RUN] = "SELECT number FROM runs WHERE uid = ?",
    [READ_RESULTS] =
        "SELECT place & 0xFFFFFFFF, id, key, stored_us, status, time_us, settled, samples, record, "
        "json_extract(record, '$.source'), json_extract(record, '$.binary') "
        "FROM results WHERE " DATABASE_IN_RUN("?1") " ORDER BY place",
    [WRITE_RESULT] =
        "INSERT INTO results (place, id, key, stored_us, status, time_us, settled, samples, record, run) "
        "VALUES ((?10 << 32) + ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10) ON CONFLICT (place) DO UPDATE SET "
        "key = excluded.key, stored_us = excluded.stored_us, status = excluded.status, "
        "time_us = excluded.time_us, settled = excluded.settled, samples = excluded.samples, "
        "record = excluded.record WHERE excluded.stored_us > stored_us",
    [MOVE_FILE] = "UPDATE results SET record = json_set(record, ?, ?) WHERE place = (? << 32) + ?",
};

typedef struct {
    Store *into, *from;
    char *into_folder, *from_folder;
    sqlite3_stmt *at[STATEMENTS];
    KeySet old_paths; // of the files that have been carried over
    Strings new_paths;
    int64_t run; // in `into`
    MergeCounts *counts;
    Error *error;
} Merge;

char *store_file(const char *folder, const char *relative)
{
    if (!relative || !*relative || *relative == '/' || string_starts(relative, "../") ||
        strstr(relative, "/../"))
        return NULL;
    return path_join(folder, relative);
}

// Sets `clash` if `to` holds something else already.
static bool copy_file(const char *from, const char *to, bool *clash, Error *error)
{
    if (link(from, to) == 0)
        return true;
    Text ours = {0}, theirs = {0};
    bool ok = file_read(from, FILE_LIMIT_BYTES, &theirs, error);
    if (ok && file_exists(to)) {
        ok = file_read(to, FILE_LIMIT_BYTES, &ours, error);
        *clash = ok && (ours.length != theirs.length || memcmp(ours.data, theirs.data, ours.length) != 0);
    } else if (ok) {
        ok = file_write(to, theirs.data, theirs.length, error);
    }
    text_free(&ours);
    text_free(&theirs);
    return ok;
}

// The file's path under the new folder: the same, unless that is taken. NULL on an error.
static char *carry_file(Merge *merge, const char *relative)
{
    char *from = store_file(merge->from_folder, relative), *place = string_copy(relative);
    bool ok = true, clash = from && file_exists(from);
    for (int attempt = 0; ok && clash; attempt++) {
        if (attempt) {
            free(place);
            place = string_format("merged/%d/%s", attempt, relative);
        }
        char *to = path_join(merge->into_folder, place);
        clash = false;
        ok = copy_file(from, to, &clash, merge->error);
        free(to);
    }
    free(from);
    if (!ok)
        free(place);
    return ok ? place : NULL;
}

static bool carry_field(Merge *merge, int column, const char *field)
{
    sqlite3_stmt *row = merge->at[READ_RESULTS], *move = merge->at[MOVE_FILE];
    const char *relative = (const char *)sqlite3_column_text(row, column);
    if (!relative)
        return true;
    size_t number;
    if (key_set_add(&merge->old_paths, relative, &number)) {
        char *carried = carry_file(merge, relative);
        if (!carried)
            return false;
        strings_add(&merge->new_paths, carried);
        free(carried);
    }
    const char *place = merge->new_paths.items[number];
    if (string_equal(place, relative))
        return true;
    sqlite3_bind_text(move, 1, field, -1, SQLITE_STATIC);
    sqlite3_bind_text(move, 2, place, -1, SQLITE_STATIC);
    sqlite3_bind_int64(move, 3, merge->run);
    sqlite3_bind_value(move, 4, sqlite3_column_value(row, 0));
    return database_step(merge->into, move, merge->error);
}

static void bind_columns(sqlite3_stmt *statement, sqlite3_stmt *row, int count)
{
    for (int k = 0; k < count; k++)
        sqlite3_bind_value(statement, k + 1, sqlite3_column_value(row, k));
}

static bool each_row(Merge *merge, sqlite3_stmt *rows, bool (*visit)(Merge *))
{
    int code = SQLITE_DONE;
    bool ok = true;
    while (ok && (code = sqlite3_step(rows)) == SQLITE_ROW)
        ok = visit(merge);
    ok = ok && (code == SQLITE_DONE || database_fail(merge->from, merge->error));
    sqlite3_reset(rows);
    return ok;
}

static bool merge_result(Merge *merge)
{
    sqlite3_stmt *write = merge->at[WRITE_RESULT];
    bind_columns(write, merge->at[READ_RESULTS], 9);
    sqlite3_bind_int64(write, 10, merge->run);
    if (!database_step(merge->into, write, merge->error))
        return false;
    merge->counts->results++;
    if (!sqlite3_changes(merge->into->database))
        return true;
    merge->counts->changed++;
    return carry_field(merge, 9, "$.source") && carry_field(merge, 10, "$.binary");
}

static bool merge_run(Merge *merge)
{
    sqlite3_stmt *row = merge->at[READ_RUNS], *find = merge->at[FIND_RUN];
    bind_columns(merge->at[WRITE_RUN], row, 5);
    bind_columns(find, row, 1);
    const bool ok = database_step(merge->into, merge->at[WRITE_RUN], merge->error) &&
                    (sqlite3_step(find) == SQLITE_ROW || database_fail(merge->into, merge->error));
    merge->run = ok ? sqlite3_column_int64(find, 0) : 0;
    sqlite3_reset(find);
    merge->counts->runs++;
    sqlite3_bind_int64(merge->at[READ_RESULTS], 1, sqlite3_column_int64(row, 5));
    return ok && each_row(merge, merge->at[READ_RESULTS], merge_result);
}

bool store_merge(Store *into, Store *from, MergeCounts *counts, Error *error)
{
    *counts = (MergeCounts){0};
    Merge merge = {.into = into,
                   .from = from,
                   .into_folder = path_folder(into->path),
                   .from_folder = path_folder(from->path),
                   .counts = counts,
                   .error = error};
    bool ok = database_begin(into, TRANSACTION_WRITE, error);
    for (size_t k = 0; ok && k < STATEMENTS; k++) {
        merge.at[k] =
            database_prepare(k == READ_RUNS || k == READ_RESULTS ? from : into, statements[k], error);
        ok = merge.at[k] != NULL;
    }
    ok = ok && each_row(&merge, merge.at[READ_RUNS], merge_run);
    for (size_t k = 0; k < STATEMENTS; k++)
        sqlite3_finalize(merge.at[k]);
    key_set_free(&merge.old_paths);
    strings_free(&merge.new_paths);
    free(merge.into_folder);
    free(merge.from_folder);
    return database_end(into, ok, error);
}
