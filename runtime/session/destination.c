#include "runtime/session/destination.h"

#include "gen/base/file.h"
#include "gen/base/memory.h"
#include "gen/fingerprint.h"

#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40, HEAD_BYTES = 512 };

static const char *const options[OUTPUT_KINDS] = {
    [OUTPUT_JSON] = "json",   [OUTPUT_CSV] = "csv",   [OUTPUT_T4] = "t4",
    [OUTPUT_JUNIT] = "junit", [OUTPUT_HTML] = "html", [OUTPUT_MARKDOWN] = "markdown"};

static const char store_names[] = "@(results.db|*.db-wal|*.db-shm|*.db-journal)";
static const char source_names[] =
    "@(Makefile|CMakeLists.txt|*.@(lua|in|cu|cuh|hip|c|cc|cpp|cxx|h|hh|hpp|hxx|inc|inl|ipp|tpp|def|ptx|py|sh|"
    "npy|npz|bin|raw))";

// How the earlier outputs start; a Markdown report may quote source.
static const char output_start[] = "@({*([[:space:]])\"|<[?!]|## )*";
static const char source_line[] =
    "?(*\n)@(#*( )@(include|define|pragma)|?(extern \"C\" )__@(global|device)__|return*( ){)*";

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

// What the start of a file shows it to be, if that is more than a log or an earlier output; or NULL.
static const char *precious_contents(const char *path)
{
    char head[HEAD_BYTES + 1] = "";
    FILE *file = fopen(path, "re");
    const size_t length = file ? fread(head, 1, HEAD_BYTES, file) : 0;
    if (file)
        fclose(file);
    for (size_t k = 0; k < length; k++)
        if ((unsigned char)head[k] < ' ' && (!head[k] || !strchr("\t\n\r\f\b\x1B", head[k])))
            return "binary data";
    if (strspn(head, "0123456789+-.,eEf \t\r\n") == length && strpbrk(head, "0123456789") &&
        strchr(head, ','))
        return "a table of numbers";
    return !matches(output_start, head) && matches(source_line, head) ? "source" : NULL;
}

static bool refuse_input(const char *path, Error *error)
{
    return error_set(error, ERROR_USAGE, "%s is an input, and is not written over", path);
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
            return refuse_input(path, error);
    const bool replaces_results =
        kind != OUTPUT_JSON && kind != OUTPUT_T4 && status.st_size && string_ends(resolved, ".json");
    const char *precious = matches(source_names, path_name(resolved)) ? "source or data"
                           : replaces_results                         ? "results to be read"
                                                                      : precious_contents(resolved);
    if (precious)
        return error_set(error, ERROR_USAGE,
                         "%s looks like %s, so it is not written over; name another file, or remove it first",
                         path, precious);
    if (status.st_size)
        fingerprint_watch(path, file_hash(path));
    return true;
}

bool destination_check_unread(const char *path, Error *error)
{
    return !fingerprint_has_met(path) || refuse_input(path, error);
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
             error_prefix(error, "--%s", options[kind]);
        for (size_t k = 0; ok && k < places.count; k++)
            if (string_equal(places.items[k], place))
                ok = error_set(error, ERROR_USAGE, "two outputs go to %s", standard ? place : path);
        strings_add(&places, place);
        free(place);
    }
    strings_free(&places);
    return ok;
}
