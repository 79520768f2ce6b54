#include "runtime/store/snapshot.h"

#include "gen/base/clock.h"
#include "gen/base/file.h"
#include "gen/base/memory.h"
#include "runtime/store/database.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

// In the order in which they are copied: a page reaches the database only after the log or the journal has
// what it takes to make that page right.
enum { DATABASE, LOG, JOURNAL, PARTS };
static const char *const suffixes[PARTS] = {"", "-wal", "-journal"};

// Each header changes whenever its file starts anew; the database's, with each commit that has no log.
enum { HEADER_BYTES = 32, FORMAT_BYTE = 18, FORMAT_WITH_LOG = 2, CHUNK_BYTES = 1 << 16, RETRY_MS = 5 };

struct Snapshot {
    sqlite3_vfs vfs;
    char name[32];
    Text parts[PARTS];
};

typedef struct {
    sqlite3_file base;
    Text *part;
} CopiedFile;

static Text *part_of(sqlite3_file *file)
{
    return ((CopiedFile *)file)->part;
}

static int copy_read(sqlite3_file *file, void *to, int bytes, sqlite3_int64 offset)
{
    const Text *part = part_of(file);
    const size_t present = MIN((size_t)bytes, part->length - MIN((size_t)offset, part->length));
    memset((char *)to + present, 0, (size_t)bytes - present);
    if (present)
        memcpy(to, part->data + offset, present);
    return present == (size_t)bytes ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
}

// SQLite writes to the copy when it takes back an unfinished commit, and to give a blank file its tables.
static int copy_write(sqlite3_file *file, const void *from, int bytes, sqlite3_int64 offset)
{
    Text *part = part_of(file);
    if ((size_t)offset > part->length + CHUNK_BYTES)
        return SQLITE_CORRUPT;
    while (part->length < (size_t)offset + (size_t)bytes)
        text_add(part, "", 1);
    memcpy(part->data + offset, from, (size_t)bytes);
    return SQLITE_OK;
}

static int copy_truncate(sqlite3_file *file, sqlite3_int64 bytes)
{
    part_of(file)->length = MIN(part_of(file)->length, (size_t)bytes);
    return SQLITE_OK;
}

static int copy_size(sqlite3_file *file, sqlite3_int64 *bytes)
{
    *bytes = (sqlite3_int64)part_of(file)->length;
    return SQLITE_OK;
}

static int give_zero(sqlite3_file *file)
{
    (void)file;
    return 0;
}

static int do_nothing(sqlite3_file *file, int how)
{
    (void)file, (void)how;
    return SQLITE_OK;
}

static int copy_is_reserved(sqlite3_file *file, int *reserved)
{
    *reserved = give_zero(file);
    return SQLITE_OK;
}

static int copy_control(sqlite3_file *file, int request, void *argument)
{
    (void)file, (void)request, (void)argument;
    return SQLITE_NOTFOUND;
}

static Text *part_named(sqlite3_vfs *vfs, const char *name)
{
    size_t part = PARTS - 1;
    while (part > DATABASE && !string_ends(name, suffixes[part]))
        part--;
    return &((Snapshot *)vfs)->parts[part];
}

static int copy_open(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags, int *granted)
{
    static const sqlite3_io_methods methods = {.iVersion = 1,
                                               .xClose = give_zero,
                                               .xRead = copy_read,
                                               .xWrite = copy_write,
                                               .xTruncate = copy_truncate,
                                               .xSync = do_nothing,
                                               .xFileSize = copy_size,
                                               .xLock = do_nothing,
                                               .xUnlock = do_nothing,
                                               .xCheckReservedLock = copy_is_reserved,
                                               .xFileControl = copy_control,
                                               .xSectorSize = give_zero,
                                               .xDeviceCharacteristics = give_zero};
    *(CopiedFile *)file = name ? (CopiedFile){{&methods}, part_named(vfs, name)} : (CopiedFile){0};
    if (granted)
        *granted = flags;
    return name ? SQLITE_OK : SQLITE_CANTOPEN;
}

static int copy_delete(sqlite3_vfs *vfs, const char *name, int sync)
{
    (void)sync;
    text_free(part_named(vfs, name));
    return SQLITE_OK;
}

static int copy_exists(sqlite3_vfs *vfs, const char *name, int flags, int *exists)
{
    (void)flags;
    *exists = part_named(vfs, name)->length > 0;
    return SQLITE_OK;
}

static int copy_full_name(sqlite3_vfs *vfs, const char *name, int room, char *full)
{
    (void)vfs, (void)name;
    snprintf(full, (size_t)room, "copy");
    return SQLITE_OK;
}

// Through SQLite, since closing any other descriptor of the file would drop the locks of a writer in this
// process. Where there is no log and locks work, the lock keeps a commit from spoiling the copy.
static bool read_database(const char *path, size_t most_bytes, Text *contents, Error *error)
{
    Store source = {.path = (char *)path};
    sqlite3_file *file = NULL;
    sqlite3_int64 size = 0;
    bool ok = database_connect(&source, SQLITE_OPEN_READONLY, "immutable=1", error) &&
              sqlite3_file_control(source.database, "main", SQLITE_FCNTL_FILE_POINTER, (void *)&file) == 0 &&
              file->pMethods->xFileSize(file, &size) == SQLITE_OK;
    for (char chunk[CHUNK_BYTES]; ok && contents->length < MIN((size_t)size, most_bytes);) {
        const size_t at = contents->length, bytes = MIN(MIN((size_t)size, most_bytes) - at, sizeof chunk);
        const int code = file->pMethods->xRead(file, chunk, (int)bytes, (sqlite3_int64)at);
        ok = code == SQLITE_OK || code == SQLITE_IOERR_SHORT_READ;
        text_add(contents, chunk, bytes);
        if (at == 0 && !string_equal(contents->data, DATABASE_MAGIC))
            break; // some other file, which may be huge
        if (at == 0 && bytes == sizeof chunk && chunk[FORMAT_BYTE] != FORMAT_WITH_LOG)
            file->pMethods->xLock(file, SQLITE_LOCK_SHARED);
    }
    if (!ok && file)
        error_set(error, ERROR_USAGE, "cannot read %s: %s", path, strerror(errno));
    sqlite3_close(source.database);
    return ok;
}

// One that is not there is empty.
static bool read_side_file(const char *path, size_t most_bytes, Text *contents, Error *error)
{
    FILE *file = fopen(path, "rbe");
    bool ok = file || errno == ENOENT;
    for (char chunk[CHUNK_BYTES]; file && ok && !feof(file) && contents->length < most_bytes;) {
        text_add(contents, chunk, fread(chunk, 1, MIN(sizeof chunk, most_bytes), file));
        ok = !ferror(file) || errno == ESTALE;
        most_bytes = ferror(file) ? 0 : most_bytes;
    }
    if (!ok)
        error_set(error, ERROR_USAGE, "cannot read %s: %s", path, strerror(errno));
    if (file)
        fclose(file);
    return ok;
}

static bool read_parts(const char *path, size_t most_bytes, Text parts[PARTS], Error *error)
{
    bool ok = true;
    for (size_t k = 0; ok && k < PARTS; k++) {
        char *name = string_format("%s%s", path, suffixes[k]);
        parts[k].length = 0;
        ok = (k == DATABASE ? read_database : read_side_file)(name, most_bytes, &parts[k], error);
        free(name);
    }
    return ok;
}

// While this stays the same, a writer has only added to the log or the journal, and to the database only what
// those account for.
static bool read_generation(const char *path, Hash *generation, Error *error)
{
    Text headers[PARTS] = {0};
    const bool ok = read_parts(path, HEADER_BYTES, headers, error);
    *generation = file_stamp(path);
    for (size_t k = 0; k < PARTS; k++) {
        hash_add(generation, headers[k].data, headers[k].length);
        text_free(&headers[k]);
    }
    return ok;
}

static bool copy_at_one_instant(const char *path, Text parts[PARTS], Error *error)
{
    for (const double deadline_s = clock_now_s() + DATABASE_PATIENCE_S; clock_now_s() < deadline_s;) {
        Hash before, after;
        if (!read_generation(path, &before, error) || !read_parts(path, SIZE_MAX, parts, error) ||
            !read_generation(path, &after, error))
            return false;
        if (string_equal(before.hex, after.hex))
            return true;
        sqlite3_sleep(RETRY_MS);
    }
    return error_set(error, ERROR_USAGE, "cannot read %s: it changes faster than it can be copied", path);
}

Snapshot *snapshot_take(const char *path, Error *error)
{
    Snapshot *snapshot = memory_new(1, sizeof *snapshot);
    snprintf(snapshot->name, sizeof snapshot->name, "%p", (void *)snapshot);
    snapshot->vfs = *sqlite3_vfs_find(NULL); // for its clock and its random numbers
    snapshot->vfs.zName = snapshot->name;
    snapshot->vfs.szOsFile = sizeof(CopiedFile);
    snapshot->vfs.xOpen = copy_open;
    snapshot->vfs.xDelete = copy_delete;
    snapshot->vfs.xAccess = copy_exists;
    snapshot->vfs.xFullPathname = copy_full_name;
    sqlite3_vfs_register(&snapshot->vfs, false);
    char *real = realpath(path, NULL); // the side files stand beside what a link leads to
    const bool ok = copy_at_one_instant(real ? real : path, snapshot->parts, error);
    free(real);
    if (!ok)
        snapshot_free(snapshot);
    return ok ? snapshot : NULL;
}

void snapshot_free(Snapshot *snapshot)
{
    if (!snapshot)
        return;
    sqlite3_vfs_unregister(&snapshot->vfs);
    for (size_t k = 0; k < PARTS; k++)
        text_free(&snapshot->parts[k]);
    free(snapshot);
}

const char *snapshot_vfs(const Snapshot *snapshot)
{
    return snapshot->name;
}
