#include "runtime/store/current.h"

#include "gen/base/memory.h"
#include "runtime/store/history.h"

// A commit of one result costs three times its record. On a shared file system it takes milliseconds, and a
// reader needs a pause in which to copy the store.
static const double local_commit_interval_s = 0.02, shared_commit_interval_s = 0.5;

// Whether a file may hold `expect` or `metrics`. Any other acts through the plan, and so through a result's
// key.
static bool may_judge(const Dependency *dependency)
{
    return dependency->kind == DEPENDENCY_SPEC || dependency->kind == DEPENDENCY_TEMPLATE ||
           (string_ends(dependency->name, ".lua") && !string_starts(dependency->name, "layouts/"));
}

static bool is_spec(const Dependency *dependency)
{
    return dependency->kind == DEPENDENCY_SPEC;
}

// This run also records the present state of what only earlier ones read: that is how joining, and --resume
// before an import inside `expect` has happened, learn of an edit.
static bool may_be_resumed(const StoredRun *earlier, Spec *spec, const Run *run)
{
    const Fingerprint *then = &earlier->fingerprint, *now = spec_fingerprint(spec);
    if (!then->count || fingerprint_conflict(then, now, is_spec))
        return false;
    spec_look_again(spec, then);
    return !fingerprint_conflict(then, now, may_judge) &&
           string_equal(data_string(earlier->provenance, "heddle"), data_string(run->provenance, "heddle"));
}

bool store_begin_current(Store *store, Spec *spec, Run *run, Error *error)
{
    History history = {0};
    bool ok =
        database_begin(store, TRANSACTION_READ, error) && history_read(store, run->spec, &history, error);
    ok = database_end(store, ok, error) && store_begin(store, run, error);
    OpenRun *open = &store->open;
    if (ok) {
        run->provenance = run->provenance ? run->provenance : json_object();
        open->run = run;
        open->commit_interval_s = store->turn ? shared_commit_interval_s : local_commit_interval_s;
        open->fingerprint = spec_fingerprint(spec);
        open->outdated = memory_new(history.count, sizeof *open->outdated);
        for (size_t k = 0; k < history.count; k++)
            if (!may_be_resumed(&history.runs[k], spec, run))
                open->outdated[open->outdated_count++] = (uint64_t)history.runs[k].number;
        qsort(open->outdated, open->outdated_count, sizeof *open->outdated, order_u64);
    }
    history_free(&history);
    return ok;
}

static bool is_judged_by_spec(const Plan *plan)
{
    for (size_t k = 0; k < plan->buffer_count; k++)
        if (plan->buffers[k].expect)
            return true;
    for (size_t k = 0; k < plan->unit_count; k++)
        if (plan->units[k].plain && !plan->units[k].own)
            return true;
    return false;
}

static bool is_beside_plan(const Dependency *dependency)
{
    return dependency->kind != DEPENDENCY_SPEC && !string_starts(dependency->name, "layouts/");
}

static bool is_beside_plan_or_spec(const Dependency *dependency)
{
    return is_spec(dependency) || is_beside_plan(dependency);
}

static bool same_source(const Result *result, const Plan *plan)
{
    const char *stored = data_string(result->extra, "source_hash");
    char *source = *stored && plan->unit_count ? unit_source(plan->units) : NULL;
    const bool same = !source || string_equal(hash_string(source).hex, stored);
    free(source);
    return same;
}

char *result_change(const Run *run, const Result *result, Spec *spec, const Variant *variant)
{
    const Plan *plan = variant->plan;
    if (!string_equal(variant->id, result->id))
        return string_copy("id");
    if (!*result->fingerprint.hex)
        return same_source(result, plan) ? NULL : string_copy("source");
    Fingerprint then = fingerprint_decode(json_object_get(run->provenance, "fingerprint"));
    spec_look_again(spec, &then);
    const Dependency *edited = fingerprint_conflict(
        &then, spec_fingerprint(spec), is_judged_by_spec(plan) ? is_beside_plan_or_spec : is_beside_plan);
    char *change = edited ? string_copy(edited->label) : NULL;
    if (!change && !string_equal(plan_fingerprint(plan).hex, result->fingerprint.hex))
        change = string_copy("plan");
    fingerprint_free(&then);
    return change;
}
