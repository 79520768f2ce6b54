#include "runtime/session/stored.h"

#include "gen/base/file.h"
#include "gen/base/key_set.h"
#include "gen/base/memory.h"
#include "runtime/report/figures.h"
#include "runtime/store/document.h"
#include "runtime/store/merge.h"

#include <string.h>

static bool is_present(const char *path)
{
    char *inside = path_join(path, "results.db");
    const bool found = *path && (file_exists(path) || file_exists(inside));
    free(inside);
    return found;
}

// A folder without a store may just share a spec's name.
static bool names_results(const char *word)
{
    return !string_ends(word, ".lua") &&
           (is_present(word) || strchr(word, '/') || string_ends(word, ".json") || string_ends(word, ".db"));
}

Stored stored_find(const char *out, const char *word)
{
    Stored stored = {0};
    char *name = string_copy(word ? word : ""), *mark = strrchr(name, '@');
    if (mark && mark[1] && !mark[1 + strspn(mark + 1, "0123456789")] && !file_exists(name) &&
        !folder_exists(name)) {
        stored.run = strtoll(mark + 1, NULL, 10);
        stored.run = stored.run ? stored.run : -1; // no run has the number 0
        *mark = '\0';
    }
    const bool named = names_results(name);
    stored.path = string_copy(named ? name : out);
    if (string_ends(name, ".lua"))
        name[strlen(name) - strlen(".lua")] = '\0';
    stored.spec = !named && *name ? string_copy(path_name(name)) : NULL;
    if (folder_exists(stored.path))
        stored.folder = string_copy(stored.path);
    else
        stored.folder = store_recognize(stored.path) ? path_folder(stored.path) : string_copy(out);
    if (!named && !folder_exists(stored.path)) { // so that the error speaks of a store
        free(stored.path);
        stored.path = path_join(out, "results.db");
    }
    free(name);
    return stored;
}

void stored_free(Stored *stored)
{
    free(stored->path);
    free(stored->spec);
    free(stored->folder);
}

static bool explain_nothing(Store *store, const Stored *stored, Error *error)
{
    json_t *history = store_history(store, NULL, error);
    KeySet seen = {0};
    Text specs = {0};
    for (size_t k = 0; k < json_array_size(history); k++) {
        const char *spec = data_string(json_array_get(history, k), "spec");
        if (key_set_add(&seen, spec, NULL))
            text_printf(&specs, "%s%s", specs.length ? ", " : "", spec);
    }
    if (specs.length && stored->spec)
        error_set(error, ERROR_USAGE, "%s has no results of '%s'; it has %s", stored->path, stored->spec,
                  specs.data);
    else if (history)
        error_set(error, ERROR_USAGE, "%s has no results yet; `heddle run SPEC` stores some", stored->path);
    text_free(&specs);
    key_set_free(&seen);
    json_decref(history);
    return false;
}

bool stored_load(const Stored *stored, Runs *runs, Error *error)
{
    const size_t before = runs->count;
    if (!stored->run && !store_recognize(stored->path) && !string_ends(stored->path, ".db"))
        return document_load(stored->path, NULL, runs, error) &&
               (runs->count > before || error_set(error, ERROR_USAGE, "%s holds no runs", stored->path));
    Store *store = store_open(stored->path, false, error);
    bool ok = store && (stored->run ? store_load_run(store, MAX(stored->run, 0), runs, error)
                                    : store_load(store, stored->spec, runs, error));
    if (ok && runs->count == before)
        ok = explain_nothing(store, stored, error);
    if (ok && stored->spec && !string_equal(runs->runs[before]->spec, stored->spec))
        ok = error_set(error, ERROR_USAGE, "run %lld is of '%s', not of '%s'", (long long)stored->run,
                       runs->runs[before]->spec, stored->spec);
    store_close(store);
    return ok;
}

bool stored_load_named(const char *out, const char *word, Runs *runs, Error *error)
{
    Stored stored = stored_find(out, word);
    const bool ok = stored_load(&stored, runs, error);
    stored_free(&stored);
    return ok;
}

bool stored_load_any(const char *out, const char *spec, Runs *runs, Error *error)
{
    char *path = path_join(out, "results.db");
    const bool present = file_exists(path);
    Store *store = present ? store_open(path, false, error) : NULL;
    const bool ok = !present || (store && store_load(store, spec, runs, error));
    store_close(store);
    free(path);
    return ok;
}

json_t *stored_history(const char *out, const char *word, Error *error)
{
    Stored stored = stored_find(out, word);
    Store *store = store_open(stored.path, false, error);
    json_t *history = store ? store_history(store, stored.spec, error) : NULL;
    store_close(store);
    stored_free(&stored);
    return history;
}

static bool merge_one(const Environment *environment, Store *into, const char *path)
{
    if (!is_present(path)) {
        notify(environment, NOTICE_PROBLEM, "missing: there is no store at %s", path);
        return true;
    }
    Error error = {0};
    Store *from = store_open(path, false, &error);
    MergeCounts counts;
    const bool ok = from && store_merge(into, from, &counts, &error);
    store_close(from);
    if (ok)
        notify(environment, NOTICE_OUTCOME, "%s: %s results, %s new", path,
               figure_count((double)counts.results).text, figure_count((double)counts.changed).text);
    else
        notify(environment, NOTICE_PROBLEM, "%s", error.message);
    return ok;
}

bool stored_merge(const Environment *environment, const Strings *paths, Runs *runs, size_t *refused,
                  Error *error)
{
    bool any = false;
    for (size_t k = 0; k < paths->count; k++)
        any |= is_present(paths->items[k]);
    if (!any)
        return error_set(error, ERROR_USAGE, "there is no store at %s%s", paths->items[0],
                         paths->count > 1 ? ", nor at any of the other paths" : "");
    Store *store = store_open(environment->out, true, error);
    for (size_t k = 0; store && k < paths->count; k++)
        *refused += !merge_one(environment, store, paths->items[k]);
    const bool ok = store && store_load(store, NULL, runs, error);
    store_close(store);
    return ok;
}
