#include "gen/base/file.h"
#include "gen/base/memory.h"
#include "gen/base/random.h"
#include "runtime/store/store.h"

#include <ftw.h>
#include <setjmp.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

enum { NOBODY = 65534 };

static Error error;

static int make_folder(void **state)
{
    char *folder = string_copy("/tmp/heddle é%3F?#-XXXXXX");
    *state = folder;
    return mkdtemp(folder) && chmod(folder, 0755) == 0 ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static int remove_folder(void **state)
{
    chmod(*state, 0755);
    const int failure = nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return failure;
}

static Result *numbered_result(int number, double time_us)
{
    Result *result = result_new();
    snprintf(result->id, sizeof result->id, "%016x", number);
    result->key = hash_string(result->id);
    result->case_values = json_pack("{s:i}", "n", 1024);
    result->axes = json_pack("{s:i}", "block", number);
    result->time_us = time_us;
    result->samples_us = memory_copy((float[]){(float)time_us, 0.25F}, 2 * sizeof(float));
    result->sample_count = 2;
    return result;
}

static bool put_numbered(Store *store, int number, double time_us)
{
    Result *result = numbered_result(number, time_us);
    const bool ok = store_put(store, result, &error);
    result_free(result);
    return ok;
}

static Store *begin(const char *folder, const char *spec)
{
    Store *store = store_open(folder, true, &error);
    Run *run = run_new(spec, "sm_90");
    const bool ok = store && store_begin(store, run, &error);
    run_free(run);
    if (!ok)
        store_close(store);
    return ok ? store : NULL;
}

// -1 if it cannot be read.
static long count_stored(const char *folder, const char *spec)
{
    Store *store = store_open(folder, false, &error);
    Runs runs = {0};
    long count = -1;
    if (store && store_load(store, spec, &runs, &error))
        count = runs.count ? (long)runs.runs[0]->count : 0;
    runs_free(&runs);
    store_close(store);
    return count;
}

static void assert_child_succeeds(pid_t child)
{
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void all_of_a_result_comes_back(void **state)
{
    Store *store = begin(*state, "x'); DROP TABLE runs; --");
    Result *result = numbered_result(7, 12.5), *found = NULL;
    result_set_outcome(result, STATUS_UNCHECKED, CAUSE_NONE, "a \"reason\"\nin two lines");
    result_name_cause(result, "cause");
    result->interval_us[0] = 12.25, result->interval_us[1] = 13;
    result->flags = FLAG_NOISY | FLAG_FITS_CACHE;
    result->settled = true;
    result->bytes = (uint64_t)1 << 40;
    result->registers = 0;
    result->metrics = json_pack("{s:[i, i], s:f}", "trace", 1, 2, "share", 0.9);
    result_set_extra(result, "occupancy", json_real(0.5));
    assert_true(store_put(store, result, &error));
    assert_true(store_find(store, &result->key, &found, &error));
    assert_string_equal(found->id, result->id);
    assert_string_equal(found->key.hex, result->key.hex);
    assert_string_equal(found->reason, result->reason);
    assert_true(found->status == STATUS_UNCHECKED && found->settled && found->flags == result->flags);
    assert_true(found->time_us == 12.5 && found->interval_us[0] == 12.25 && found->interval_us[1] == 13);
    assert_true(found->bytes == result->bytes && found->registers == 0 && found->spill_bytes == -1);
    assert_int_equal(found->sample_count, 2);
    assert_memory_equal(found->samples_us, result->samples_us, 2 * sizeof(float));
    assert_true(json_equal(found->metrics, result->metrics) && json_equal(found->extra, result->extra));
    assert_true(json_equal(found->axes, result->axes) && json_equal(found->case_values, result->case_values));
    result_free(found);
    const Hash other = hash_string("other");
    assert_true(store_find(store, &other, &found, &error));
    assert_null(found);
    result_free(result);
    store_close(store);
    assert_int_equal(count_stored(*state, "x'); DROP TABLE runs; --"), 1);
}

static void a_later_put_replaces_and_finish_keeps_extra(void **state)
{
    Store *store = begin(*state, "copy");
    assert_true(put_numbered(store, 1, 10) && put_numbered(store, 2, 20) && put_numbered(store, 1, 30));
    Run *run = run_new("copy", "sm_90");
    run->complete = true;
    run->extra = json_pack("{s:[{s:s}]}", "levels", "name", "L1");
    Runs runs = {0};
    assert_true(store_finish(store, run, &error));
    assert_true(store_load(store, NULL, &runs, &error));
    assert_int_equal(runs.runs[0]->count, 2);
    assert_true(runs.runs[0]->results[1]->time_us == 30 && runs.runs[0]->complete);
    assert_true(json_equal(runs.runs[0]->extra, run->extra));
    runs_free(&runs);
    run_free(run);
    store_close(store);
}

static void what_was_put_survives_a_kill(void **state)
{
    Random random = {1};
    for (int round = 0; round < 20; round++) {
        char *spec = string_format("round %d", round), mark;
        int ends[2];
        assert_int_equal(pipe(ends), 0);
        const pid_t child = fork();
        if (child == 0) {
            Store *store = begin(*state, spec);
            for (int k = 0; store && put_numbered(store, k, 5) && write(ends[1], "+", 1) == 1; k++) {
            }
            _exit(1);
        }
        close(ends[1]);
        usleep((useconds_t)random_below(&random, 20000));
        kill(child, SIGKILL);
        int status = 0;
        waitpid(child, &status, 0);
        assert_true(WIFSIGNALED(status));
        long acknowledged = 0;
        while (read(ends[0], &mark, 1) == 1)
            acknowledged++;
        close(ends[0]);
        const long stored = count_stored(*state, spec);
        if (acknowledged || !strstr(error.message, "there is no store"))
            assert_in_range(stored, acknowledged, acknowledged + 1);
        free(spec);
    }
}

static void writers_share_a_new_store(void **state)
{
    static const char *const specs[] = {"a", "b", "c", "d"};
    pid_t children[COUNT_OF(specs)];
    for (size_t w = 0; w < COUNT_OF(specs); w++) {
        children[w] = fork();
        if (children[w] != 0)
            continue;
        Store *store = begin(*state, specs[w]);
        bool ok = store != NULL;
        for (int k = 0; ok && k < 300; k++)
            ok = put_numbered(store, k, 5);
        store_close(store);
        _exit(ok ? 0 : fprintf(stderr, "%s\n", error.message));
    }
    for (size_t w = 0; w < COUNT_OF(specs); w++)
        assert_child_succeeds(children[w]);
    for (size_t w = 0; w < COUNT_OF(specs); w++)
        assert_int_equal(count_stored(*state, specs[w]), 300);
}

// Gives all results one new time in each commit, with no locks, until it is killed.
static void keep_rewriting(const char *folder, const char *journal_mode)
{
    char *path = path_join(folder, "results.db");
    for (int time_us = 1;; time_us++) {
        char *sql = string_format("PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = OFF; "
                                  "PRAGMA journal_mode = %s; PRAGMA cache_size = 1; "
                                  "UPDATE results SET record = json_set(record, '$.time_us', %d)",
                                  journal_mode, time_us);
        sqlite3 *database = NULL;
        sqlite3_open_v2(path, &database, SQLITE_OPEN_READWRITE, "unix-none");
        if (sqlite3_exec(database, sql, NULL, NULL, NULL) != SQLITE_OK)
            _exit(1);
        sqlite3_close(database);
        free(sql);
    }
}

static void a_reader_sees_whole_commits_without_locks(void **state)
{
    enum { RESULTS = 1000, READS = 40 };
    Store *store = begin(*state, "copy");
    for (int k = 0; k < RESULTS; k++)
        assert_true(put_numbered(store, k, 1));
    store_close(store);
    static const char *const journal_modes[] = {"WAL", "DELETE"};
    for (size_t mode = 0; mode < COUNT_OF(journal_modes); mode++) {
        const pid_t child = fork();
        if (child == 0)
            keep_rewriting(*state, journal_modes[mode]);
        bool whole = true;
        double time_us = 0;
        for (int changes = 0; whole && changes < READS;) {
            Runs runs = {0};
            store = store_open(*state, false, &error);
            whole = store && store_load(store, NULL, &runs, &error) && runs.runs[0]->count == RESULTS &&
                    runs.runs[0]->results[0]->time_us == runs.runs[0]->results[RESULTS - 1]->time_us &&
                    waitpid(child, NULL, WNOHANG) == 0;
            changes += whole && runs.runs[0]->results[0]->time_us != time_us;
            time_us = whole ? runs.runs[0]->results[0]->time_us : 0;
            runs_free(&runs);
            store_close(store);
        }
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
        assert_true(whole);
    }
}

// A limit on file size stands in for the full disk, which takes privileges to make.
static void no_room_is_an_error_and_loses_nothing(void **state)
{
    const pid_t child = fork();
    if (child == 0) {
        signal(SIGXFSZ, SIG_IGN);
        Store *store = begin(*state, "copy");
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){300000, 300000});
        int count = 0;
        while (store && put_numbered(store, count, 5))
            count++;
        const bool clear = strstr(error.message, "cannot write") && strstr(error.message, "File too large");
        store_close(store);
        _exit(!(clear && count > 0 && count_stored(*state, NULL) == count));
    }
    assert_child_succeeds(child);
    assert_true(count_stored(*state, NULL) > 0);
}

static void assert_reads_but_refuses_to_write(const char *folder, long count)
{
    assert_int_equal(chmod(folder, 0555), 0);
    const pid_t child = fork();
    if (child == 0) {
        const bool unprivileged = getuid() != 0 || setuid(NOBODY) == 0;
        const bool refused = !store_open(folder, true, &error) && strstr(error.message, "Permission denied");
        _exit(!(unprivileged && refused && count_stored(folder, NULL) == count));
    }
    assert_child_succeeds(child);
    assert_int_equal(chmod(folder, 0755), 0);
}

static void a_read_only_folder_is_readable(void **state)
{
    Store *store = begin(*state, "copy");
    assert_true(put_numbered(store, 1, 10));
    store_close(store);
    assert_reads_but_refuses_to_write(*state, 1);

    // A writer that never closed the store left its last results in the log.
    const pid_t child = fork();
    if (child == 0)
        _exit(!put_numbered(begin(*state, "copy"), 2, 10));
    assert_child_succeeds(child);
    assert_reads_but_refuses_to_write(*state, 2);
    char *index = path_join(*state, "results.db-shm");
    assert_int_equal(unlink(index), 0);
    assert_reads_but_refuses_to_write(*state, 2);
    free(index);
}

static void assert_refused_untouched(const char *folder, const char *sql, const char *message)
{
    char *path = path_join(folder, "results.db"), *log = path_join(folder, "results.db-wal");
    sqlite3 *database = NULL;
    sqlite3_open(path, &database);
    assert_int_equal(sqlite3_exec(database, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(database);
    Text before = {0}, after = {0};
    assert_true(file_read(path, 1 << 20, &before, &error));
    for (int writable = 0; writable < 2; writable++) {
        assert_null(store_open(folder, writable, &error));
        assert_non_null(strstr(error.message, message));
    }
    assert_true(file_read(path, 1 << 20, &after, &error));
    assert_int_equal(before.length, after.length);
    assert_memory_equal(before.data, after.data, before.length);
    assert_false(file_exists(log));
    text_free(&before);
    text_free(&after);
    free(path);
    free(log);
}

static void a_newer_or_foreign_database_is_refused_untouched(void **state)
{
    store_close(begin(*state, "copy"));
    assert_refused_untouched(*state, "PRAGMA user_version = 2", "schema version 2, from a newer Heddle");
    assert_refused_untouched(*state, "PRAGMA user_version = 0; PRAGMA application_id = 0",
                             "not a Heddle store");
}

#define IN_A_FOLDER(test) cmocka_unit_test_setup_teardown(test, make_folder, remove_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_A_FOLDER(all_of_a_result_comes_back),
        IN_A_FOLDER(a_later_put_replaces_and_finish_keeps_extra),
        IN_A_FOLDER(what_was_put_survives_a_kill),
        IN_A_FOLDER(writers_share_a_new_store),
        IN_A_FOLDER(a_reader_sees_whole_commits_without_locks),
        IN_A_FOLDER(no_room_is_an_error_and_loses_nothing),
        IN_A_FOLDER(a_read_only_folder_is_readable),
        IN_A_FOLDER(a_newer_or_foreign_database_is_refused_untouched),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
