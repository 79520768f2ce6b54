#include "runtime/session/verdict.h"

#include "runtime/store/rank.h"

#include <stdlib.h>

static bool any_ran(const Run *run, size_t first, size_t end)
{
    for (size_t k = first; k < end; k++)
        if (run->results[k]->status == STATUS_OK || run->results[k]->status == STATUS_UNCHECKED)
            return true;
    return false;
}

// A case that was skipped because of what its variants are is answered; one that had no room is not.
static bool case_failed(const Run *run, size_t first, size_t end, Demand demand)
{
    bool any_lost = false;
    for (size_t k = first; k < end; k++) {
        const Result *result = run->results[k];
        if (result->status == STATUS_WRONG || (demand >= DEMAND_NO_FAILURE && result_failed(result)))
            return true;
        any_lost |= result_failed(result) || result->cause == CAUSE_MEMORY || result->cause == CAUSE_LIMIT;
    }
    return any_lost && !any_ran(run, first, end);
}

static bool all_skipped(const Run *run, size_t first, size_t end)
{
    for (size_t k = first; k < end; k++)
        if (run->results[k]->status != STATUS_SKIPPED)
            return false;
    return end > first;
}

static bool refuse_skipped(const Run *run, size_t first, size_t end, Error *error)
{
    for (size_t k = first; k < end; k++)
        result_set_extra(run->results[k], "gate", json_string("every variant of its case was skipped"));
    if (*error->message)
        return false;
    char *label = end - first < run->count ? data_pairs(run->results[first]->case_values) : string_copy("");
    error_set(error, ERROR_FAILED, "every variant of %s%s%s was skipped, so nothing was checked%s", run->spec,
              *label ? " with " : "", label, *label ? " there" : "");
    free(label);
    return false;
}

static const char *strict_fault(const Result *result)
{
    if (result->status == STATUS_SKIPPED)
        return "--strict refuses a variant that was skipped";
    if (result->status == STATUS_UNCHECKED)
        return "--strict refuses a variant that is unchecked";
    if (result->flags & FLAG_DIFFERENT_ANSWER)
        return "--strict refuses a variant that is flagged different-answer";
    return result->flags & FLAG_WEAK_CHECK ? "--strict refuses a variant that is flagged weak-check" : NULL;
}

static bool all_checked(const Run *run, Error *error)
{
    bool ok = true;
    for (size_t k = 0; k < run->count; k++) {
        const char *fault = result_failed(run->results[k]) ? NULL : strict_fault(run->results[k]);
        if (!fault)
            continue;
        result_set_extra(run->results[k], "gate", json_string(fault));
        ok = !*error->message &&
             error_set(error, ERROR_FAILED, "%s, such as %s of %s", fault, run->results[k]->id, run->spec);
    }
    return ok;
}

static bool only_arguments_failed(const Run *run)
{
    for (size_t k = 0; k < run->count; k++)
        if (run->results[k]->status != STATUS_SKIPPED && run->results[k]->cause != CAUSE_ARGUMENTS)
            return false;
    return run->count && !all_skipped(run, 0, run->count);
}

static bool judge_run(Demand demand, const Run *run, Error *error)
{
    if (only_arguments_failed(run))
        return error_set(error, ERROR_USAGE,
                         "the args of %s do not match its kernel, so nothing was launched", run->spec);
    if (json_object_get(run->extra, "stopped"))
        return error_set(
            error, ERROR_FAILED,
            "stopped after %zu variants of %s: a sample of the whole space fails in the same way", run->count,
            run->spec);
    bool ok = demand < DEMAND_ALL_CHECKED || all_checked(run, error);
    // The variants of a case that do run may all be in other shards.
    const bool whole_cases = !json_object_get(run->provenance, "shard");
    if (!run->count && whole_cases)
        return error_set(error, ERROR_FAILED, "the rules of %s left no variant to try", run->spec);
    if (all_skipped(run, 0, run->count) && (whole_cases || demand >= DEMAND_EVERY_CASE))
        return refuse_skipped(run, 0, run->count, error);
    for (size_t first = 0, end; first < run->count; first = end) {
        end = run_case_end(run, first);
        const bool failed = case_failed(run, first, end, demand);
        ok &= !failed;
        if ((failed || (demand >= DEMAND_EVERY_CASE && whole_cases)) && all_skipped(run, first, end))
            ok = refuse_skipped(run, first, end, error);
    }
    return ok;
}

bool verdict_of_runs(Demand demand, const Runs *runs, Error *error)
{
    *error = (Error){.kind = ERROR_FAILED};
    bool ok = true;
    for (size_t r = 0; r < runs->count; r++)
        ok &= judge_run(demand, runs->runs[r], error);
    return ok;
}
