#include "runtime/session/destination.h"

#include "gen/base/file.h"
#include "gen/base/memory.h"

#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40, HEAD_BYTES = 512 };

// An earlier output is known by how it starts, or by its name if it is text. A table of numbers may be a
// kernel's include, so for CSV the name does not count.
static const struct {
    const char *option, *title, *start, *name;
} kinds[OUTPUT_KINDS] = {
    [OUTPUT_JSON] = {"json", "JSON", "{*([[:space:]])\"*", "*.json"},
    [OUTPUT_CSV] = {"csv", "Heddle's CSV", "?(\xEF\xBB\xBF)?(\")spec?(\")[,;]*", ""},
    [OUTPUT_T4] = {"t4", "JSON", "{*([[:space:]])\"*", "*.json"},
    [OUTPUT_JUNIT] = {"junit", "JUnit XML", "<[?]xml*<testsuite*", "*.xml"},
    [OUTPUT_HTML] = {"html", "HTML", "<!@(doctype|DOCTYPE) html*", "*.htm?(l)"},
    [OUTPUT_MARKDOWN] = {"markdown", "Markdown", "## *", "*.@(md|markdown)"},
};

static const char store_names[] = "@(results.db|*.db-wal|*.db-shm|*.db-journal)";
static const char source_names[] = "*.@(lua|in|cu|cuh|hip|c|cc|cpp|h|hpp|inc|inl|npy|py|sh)";

static bool matches(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

bool destination_is_standard(const char *path)
{
    return string_equal(path, "-") || string_equal(path, "/dev/stdout");
}

// Where a write to `path` would land, also through a link to a file that is not there yet.
static char *resolve(const char *path, int links_left)
{
    char target[PATH_MAX] = "", *folder = path_folder(path), *real = realpath(folder, NULL);
    const bool linked = links_left > 0 && readlink(path, target, sizeof target - 1) > 0;
    char *joined = path_join(real ? real : folder, linked ? target : path_name(path));
    char *resolved = linked ? resolve(joined, links_left - 1) : string_copy(joined);
    free(joined);
    free(real);
    free(folder);
    return resolved;
}

static bool holds_output(const char *path, OutputKind kind, bool has_one_name)
{
    char head[HEAD_BYTES + 1] = "";
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    const size_t length = fread(head, 1, HEAD_BYTES, file);
    fclose(file);
    if (!length)
        return has_one_name;
    return strlen(head) == length &&
           (matches(kinds[kind].start, head) || (has_one_name && matches(kinds[kind].name, path_name(path))));
}

static bool check_harmless(const char *path, const char *resolved, OutputKind kind, const Strings *inputs,
                           Error *error)
{
    struct stat status;
    if (matches(store_names, path_name(resolved)))
        return error_set(error, ERROR_USAGE, "%s is the place of a store, and is not written over", path);
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || string_starts(path, "/dev/std") ||
        string_starts(path, "/dev/fd/"))
        return true;
    for (size_t k = 0; k < inputs->count; k++)
        if (file_is_same(path, inputs->items[k]))
            return error_set(error, ERROR_USAGE, "%s is an input of this command, and is not written over",
                             path);
    if (matches(source_names, path_name(resolved)) || !holds_output(resolved, kind, status.st_nlink == 1))
        return error_set(
            error, ERROR_USAGE,
            "%s exists and is not %s, so it is not written over; name another file, or remove it first", path,
            kinds[kind].title);
    return true;
}

static bool check_writable(const char *path, Error *error)
{
    if (!*path || folder_exists(path) || string_ends(path, "/"))
        return error_set(error, ERROR_USAGE, "cannot write '%s': that names a folder, not a file", path);
    struct stat status;
    const bool in_place = lstat(path, &status) == 0 && !S_ISREG(status.st_mode);
    char *folder = path_folder(path);
    bool ok = folder_make(folder, error);
    if (ok && ((file_exists(path) && access(path, W_OK) != 0) || (!in_place && access(folder, W_OK) != 0)))
        ok = error_set(error, ERROR_USAGE, "cannot write %s: %s", path, strerror(errno));
    free(folder);
    return ok;
}

bool destinations_check(const Destinations *destinations, const Strings *inputs, Error *error)
{
    Strings places = {0};
    bool ok = true;
    for (OutputKind kind = 0; ok && kind < OUTPUT_KINDS; kind++) {
        const char *path = destinations->paths[kind];
        if (!path || string_equal(path, "/dev/null"))
            continue;
        const bool standard = destination_is_standard(path);
        ok = standard ||
             check_writable(path, error); // first, since the path may lead through folders that it makes
        char *place = standard ? string_copy("standard output") : resolve(path, MOST_LINKS);
        ok = (ok && (standard || check_harmless(path, place, kind, inputs, error))) ||
             error_prefix(error, "--%s", kinds[kind].option);
        for (size_t k = 0; ok && k < places.count; k++)
            if (string_equal(places.items[k], place))
                ok = error_set(error, ERROR_USAGE, "two outputs go to %s", standard ? place : path);
        strings_add(&places, place);
        free(place);
    }
    strings_free(&places);
    return ok;
}
