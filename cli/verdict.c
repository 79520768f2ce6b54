#include "cli/verdict.h"

#include "cli/command.h"
#include "cli/station.h"
#include "runtime/store/rank.h"

// A case that was skipped because of what its variants are is answered; one that had no room is not.
static bool case_failed(const Run *run, size_t first, size_t end, bool strict)
{
    bool any_ran = false, any_lost = false;
    for (size_t k = first; k < end; k++) {
        const Result *result = run->results[k];
        if (result->status == STATUS_WRONG || (strict && result_failed(result)))
            return true;
        any_ran |= result->status == STATUS_OK || result->status == STATUS_UNCHECKED;
        any_lost |= result_failed(result) || result->cause == CAUSE_MEMORY || result->cause == CAUSE_LIMIT;
    }
    return any_lost && !any_ran;
}

static bool only_arguments_failed(const Run *run)
{
    bool any = false;
    for (size_t k = 0; k < run->count; k++) {
        if (run->results[k]->status != STATUS_SKIPPED && run->results[k]->cause != CAUSE_ARGUMENTS)
            return false;
        any |= run->results[k]->status != STATUS_SKIPPED;
    }
    return any;
}

bool verdict_of_runs(const Options *options, bool strict, const Runs *runs, Error *error)
{
    if (station_interrupted) {
        const bool stored = runs->count && string_equal(options->line.items[1], "run") && !options->once;
        return error_set(error, (ErrorKind)(ERROR_SIGNALLED + station_interrupted), "interrupted%s",
                         stored ? "; the results so far are stored, and --resume goes on from them" : "");
    }
    bool failed = false;
    for (size_t r = 0; r < runs->count; r++) {
        const Run *run = runs->runs[r];
        if (only_arguments_failed(run))
            return error_set(error, ERROR_USAGE,
                             "the args of %s do not match its kernel, so nothing was launched", run->spec);
        if (json_object_get(run->extra, "stopped"))
            return error_set(
                error, ERROR_FAILED,
                "stopped after %zu variants of %s: a sample of the whole space fails in the same way",
                run->count, run->spec);
        for (size_t first = 0; first < run->count; first = run_case_end(run, first))
            failed |= case_failed(run, first, run_case_end(run, first), strict);
    }
    return !failed || command_failed(error);
}
