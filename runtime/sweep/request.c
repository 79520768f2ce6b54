#include "runtime/sweep/sweep_state.h"

#include "gen/base/file.h"
#include "gen/base/memory.h"
#include "runtime/compile/arguments.h"

#include <string.h>

enum { FIRST_SAMPLES = 3 };

static const KernelInfo *kernel_of(const Job *job, const Step *step)
{
    return &job->units[step->unit].compiled->kernels[step->entry];
}

static bool all_arguments_fit(const Job *job, Error *error)
{
    const Plan *plan = job->variant.plan;
    const Steps lists[] = {plan->steps, plan->setup, plan->reference};
    Strings warnings = {0};
    bool ok = true;
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        for (size_t k = 0; ok && k < lists[list].count; k++) {
            const Step *step = &lists[list].items[k];
            ok = step->kind != STEP_LAUNCH ||
                 arguments_fit(step, plan->units[step->unit].entries.items[step->entry], kernel_of(job, step),
                               &warnings, error);
        }
    }
    strings_free(&warnings);
    return ok;
}

bool job_compiled_well(const Sweep *sweep, const Job *job, Result *verdict)
{
    for (size_t k = 0; k < job->unit_count; k++) {
        const Compiled *compiled = job->units[k].compiled;
        if (compiled->ok)
            continue;
        char *located = unit_locate(&job->variant.plan->units[k], compiled->reason);
        const bool own = *data_string(job_unit(job, k), "banner") != '\0';
        char *reason = string_format("%s%s", own ? "" : "the reference does not compile: ", located);
        result_set_outcome(verdict,
                           compiled->cause == CAUSE_UNSUPPORTED ? STATUS_SKIPPED : STATUS_COMPILE_ERROR,
                           compiled->cause, reason);
        free(reason);
        free(located);
        return false;
    }
    Error error;
    if (all_arguments_fit(job, &error))
        return true;
    error_prefix(&error, "%s", spec_facts(sweep->settings->spec)->args_place);
    result_set_outcome(verdict, STATUS_COMPILE_ERROR, CAUSE_ARGUMENTS, error.message);
    return false;
}

// A variant of several kernels reports the most that any of them needs.
void job_note_machine_code(Sweep *sweep, Job *job)
{
    Result *result = job->result;
    Hash code = {0};
    for (size_t k = 0; k < job->variant.plan->steps.count; k++) {
        const Step *step = &job->variant.plan->steps.items[k];
        if (step->kind != STEP_LAUNCH)
            continue;
        const KernelInfo *kernel = kernel_of(job, step);
        hash_add_string(&code, *kernel->code_hash.hex ? kernel->code_hash.hex : job->variant.id);
        result->registers = MAX(result->registers, kernel->registers);
        result->spill_bytes = MAX(result->spill_bytes, kernel->spill_bytes);
        if (kernel->shared_bytes >= 0)
            result->shared_bytes = MAX(result->shared_bytes, kernel->shared_bytes + (int)step->shared_bytes);
    }
    hash_add_string(&job->share_key, code.hex);
    if (data_flag(job->variant.plan->json, "link"))
        result_set_extra(result, "link", json_true());
    if (!*code.hex)
        return;
    json_object_set(sweep->codes, code.hex, json_null());
    result_set_extra(result, "code_hash", json_string(code.hex));
    const char *binary = job->units[0].compiled->binary, *out = sweep->settings->out;
    char *cache = path_join(out, "cache/");
    result->binary = string_starts(binary, cache) ? string_format("cache/%s", binary + strlen(cache))
                                                  : realpath(binary, NULL);
    free(cache);
}

static json_t *describe_modules(const Job *job)
{
    json_t *modules = json_array();
    for (size_t k = 0; k < job->unit_count; k++) {
        const Compiled *compiled = job->units[k].compiled;
        json_t *symbols = json_array();
        for (size_t entry = 0; entry < compiled->kernel_count; entry++)
            json_array_append_new(symbols, json_string(compiled->kernels[entry].symbol));
        json_array_append_new(modules, json_pack("{s:o, s:o, s:o}", "binary",
                                                 data_new_string(compiled->binary), "kernels", symbols,
                                                 "symbols", data_from_strings(&compiled->symbols)));
    }
    return modules;
}

json_t *job_request(const Sweep *sweep, const Job *job)
{
    const SweepSettings *settings = sweep->settings;
    const int most = (int)data_integer(job->variant.plan->json, "samples");
    const int usual = !settings->timed ? 0 : most ? MIN(most, FIRST_SAMPLES) : FIRST_SAMPLES;
    json_t *request = json_copy(job->variant.plan->json);
    json_object_del(request, "units");
    json_object_update_new(
        request, json_pack("{s:o, s:s, s:O, s:i, s:b, s:b, s:b, s:b, s:O*}", "modules", describe_modules(job),
                           "data_key", job->data_key.hex, "case", job->variant.case_values, "samples",
                           settings->samples ? (int)settings->samples : usual, "verify_repeats",
                           settings->samples > 0, "hot", settings->hot, "no_gate", settings->no_gate, "once",
                           settings->once, "trace", settings->trace));
    // Checking a transfer costs many times the transfer, and copies keep no state.
    const bool may_keep_state = settings->timed || data_flag(job_unit(job, 0), "alone");
    json_object_set_new(request, "check_again",
                        json_boolean(may_keep_state && !settings->trace && !data_flag(request, "link")));
    return request;
}
