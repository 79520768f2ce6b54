#include "runtime/store/result.h"

#include "gen/base/memory.h"

#include <string.h>

Result *result_new(void)
{
    Result *result = memory_new(1, sizeof *result);
    result->registers = result->spill_bytes = result->shared_bytes = -1;
    return result;
}

void result_free(Result *result)
{
    if (!result)
        return;
    json_decref(result->case_values);
    json_decref(result->axes);
    json_decref(result->metrics);
    json_decref(result->extra);
    free(result->other_cause);
    free(result->reason);
    free(result->checked_by);
    free(result->samples_us);
    counters_free(result->counters);
    limiter_free(&result->limiter);
    free(result->source);
    free(result->binary);
    free(result);
}

void result_set_outcome(Result *result, Status status, Cause cause, const char *reason)
{
    char *new_reason = string_copy(reason);
    free(result->reason);
    result->status = status;
    result->cause = cause;
    result->reason = new_reason;
}

void result_name_cause(Result *result, const char *name)
{
    free(result->other_cause);
    result->cause = cause_named(name);
    result->other_cause = result->cause == CAUSE_OTHER ? string_copy(name) : NULL;
}

const char *result_cause_name(const Result *result)
{
    return result->cause == CAUSE_OTHER && result->other_cause ? result->other_cause
                                                               : cause_name(result->cause);
}

void result_set_extra(Result *result, const char *name, json_t *value)
{
    if (!result->extra)
        result->extra = json_object();
    json_object_set_new(result->extra, name, value);
}

bool result_failed(const Result *result)
{
    return result->status >= STATUS_WRONG;
}

double result_gbps(const Result *result)
{
    return result->time_us > 0 ? (double)result->bytes / result->time_us * 1e-3 : 0;
}

double result_tflops(const Result *result)
{
    return result->time_us > 0 ? result->flops / result->time_us * 1e-6 : 0;
}

const char *status_name(Status status)
{
    static const char *const names[STATUS_COUNT] = {"ok",    "unchecked", "built",   "skipped",
                                                    "wrong", "crashed",   "timeout", "compile-error"};
    return names[status];
}

Run *run_new(const char *spec, const char *arch)
{
    Run *run = memory_new(1, sizeof *run);
    run->spec = string_copy(spec);
    run->arch = string_copy(arch);
    return run;
}

void run_add(Run *run, Result *result)
{
    run->results = memory_grow(run->results, run->count, sizeof(Result *));
    run->results[run->count++] = result;
}

void run_set_extra(Run *run, const char *name, json_t *value)
{
    if (!run->extra)
        run->extra = json_object();
    json_object_set_new(run->extra, name, value);
}

bool run_is_hot(const Run *run)
{
    return string_equal(data_string(json_object_get(run->provenance, "settings"), "cache"), "hot");
}

bool run_is_newer(const Run *a, const Run *b)
{
    return strcmp(data_string(a->provenance, "started"), data_string(b->provenance, "started")) > 0;
}

void run_free(Run *run)
{
    if (!run)
        return;
    for (size_t k = 0; k < run->count; k++)
        result_free(run->results[k]);
    free(run->results);
    free(run->spec);
    free(run->about);
    free(run->arch);
    json_decref(run->device);
    json_decref(run->provenance);
    json_decref(run->extra);
    free(run);
}

void runs_add(Runs *runs, Run *run)
{
    runs->runs = memory_grow(runs->runs, runs->count, sizeof(Run *));
    runs->runs[runs->count++] = run;
}

void runs_free(Runs *runs)
{
    for (size_t k = 0; k < runs->count; k++)
        run_free(runs->runs[k]);
    free(runs->runs);
    *runs = (Runs){0};
}
