#include "runtime/sweep/artifacts.h"

#include "gen/base/file.h"
#include "gen/base/memory.h"

#include <string.h>

// Archives and CI services refuse the colon of "gfx90a:xnack+" in a path.
static char *path_in_out(const Run *run, const char *name)
{
    char *path = string_format("kernels/%s/%s/%s", run->spec, run->arch, name);
    for (char *colon = path; (colon = strchr(colon, ':'));)
        *colon = '_';
    return path;
}

// A file that is already right keeps its time, so that what depends on it is not built again.
static bool write_changed(const Artifacts *artifacts, const char *name, const char *bytes, size_t length,
                          Error *error)
{
    char *path = path_join(artifacts->out, name);
    Text old = {0};
    Error absent;
    const bool same = file_read(path, length, &old, &absent) && old.length == length &&
                      memcmp(old.data, bytes, length) == 0;
    const bool ok = same || file_write(path, bytes, length, error);
    text_free(&old);
    free(path);
    return ok;
}

// The first unit's file has a field of its own; with several, all are listed too. Takes the paths.
static void note_files(Result *result, char **first, const char *list, Strings *paths)
{
    *first = string_copy(paths->count ? paths->items[0] : NULL);
    if (paths->count > 1)
        result_set_extra(result, list, data_from_strings(paths));
    strings_free(paths);
}

bool artifacts_write_sources(Artifacts *artifacts, Candidate *candidate, Error *error)
{
    const Plan *plan = candidate->variant.plan;
    Result *result = candidate->result;
    if (!steps_launch_any(&plan->steps)) {
        result_set_outcome(result, STATUS_SKIPPED, CAUSE_NO_KERNEL,
                           "it launches no kernel, so there is nothing to build");
        return true;
    }
    result_set_outcome(result, STATUS_BUILT, CAUSE_NONE, NULL);
    Strings paths = {0};
    bool ok = true;
    for (size_t k = 0; ok && k < plan->unit_count; k++) {
        plan->units[k].alone |= !plan->units[k].own;
        if (!plan->units[k].own)
            continue;
        const char *extension = artifacts->backend->source_extension;
        char *name = k ? string_format("%s.%zu.%s", result->id, k, extension)
                       : string_format("%s.%s", result->id, extension);
        char *path = path_in_out(artifacts->run, name), *source = unit_source(&plan->units[k]);
        ok = write_changed(artifacts, path, source, strlen(source), error);
        strings_add(&paths, path);
        free(source);
        free(path);
        free(name);
    }
    note_files(result, &result->source, "sources", &paths);
    return ok;
}

static bool write_binary(Artifacts *artifacts, const char *cached, Strings *paths, Error *error)
{
    char *path = path_in_out(artifacts->run, path_name(cached));
    Text bytes = {0};
    const bool ok = !key_set_add(&artifacts->binaries, path, NULL) ||
                    (file_read(cached, SIZE_MAX, &bytes, error) &&
                     write_changed(artifacts, path, bytes.data, bytes.length, error));
    strings_add(paths, path);
    text_free(&bytes);
    free(path);
    return ok;
}

static void count_unit(Artifacts *artifacts, const Compiled *unit)
{
    char *identity = string_format("%p", (const void *)unit);
    if (key_set_add(&artifacts->units, identity, NULL))
        ++*(unit->cached ? &artifacts->run->summary.cache_hits : &artifacts->run->summary.compiled);
    free(identity);
}

static void skip_if_too_large(const Artifacts *artifacts, Result *result)
{
    if (result->status != STATUS_BUILT || result->shared_bytes <= artifacts->max_shared_bytes)
        return;
    char *reason =
        string_format("%d bytes of static and dynamic shared memory are over the device's limit of %lld",
                      result->shared_bytes, (long long)artifacts->max_shared_bytes);
    result_set_outcome(result, STATUS_SKIPPED, CAUSE_LIMIT, reason);
    free(reason);
}

bool artifacts_write_binaries(Artifacts *artifacts, const Candidate *candidate, Error *error)
{
    const Plan *plan = candidate->variant.plan;
    Result *result = candidate->result;
    skip_if_too_large(artifacts, result);
    Strings paths = {0}, symbols = {0};
    int load_bytes = 0, store_bytes = 0;
    bool ok = true;
    for (size_t u = 0; ok && u < plan->unit_count && plan->units[u].own; u++) {
        const Compiled *unit = candidate->units[u];
        count_unit(artifacts, unit);
        ok = result->status != STATUS_BUILT || write_binary(artifacts, unit->binary, &paths, error);
        for (size_t k = 0; k < unit->kernel_count; k++) {
            strings_add(&symbols, unit->kernels[k].symbol);
            load_bytes = MAX(load_bytes, unit->kernels[k].load_bytes);
            store_bytes = MAX(store_bytes, unit->kernels[k].store_bytes);
        }
    }
    if (result->status == STATUS_BUILT) {
        result_set_extra(result, "load_bytes", json_integer(load_bytes));
        result_set_extra(result, "store_bytes", json_integer(store_bytes));
        result_set_extra(result, "symbols", data_from_strings(&symbols));
    }
    note_files(result, &result->binary, "binaries", &paths);
    strings_free(&symbols);
    return ok;
}

void artifacts_free(Artifacts *artifacts)
{
    key_set_free(&artifacts->binaries);
    key_set_free(&artifacts->units);
}
