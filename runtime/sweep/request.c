#include "runtime/sweep/sweep_state.h"

#include "gen/base/file.h"
#include "gen/base/memory.h"

#include <string.h>

enum { FIRST_SAMPLES = 3 };

static const json_t *kernel_of(const Job *job, const json_t *step)
{
    return json_array_get(job->units[data_integer(step, "unit")].compiled->kernels,
                          (size_t)data_integer(step, "entry"));
}

static bool is_launch(const json_t *step)
{
    return string_equal(data_string(step, "op"), "launch");
}

static size_t argument_bytes(const json_t *argument)
{
    return json_object_get(argument, "bytes")     ? strlen(data_string(argument, "bytes")) / 2
           : json_object_get(argument, "grid_of") ? sizeof(uint32_t)
                                                  : sizeof(uint64_t);
}

static bool arguments_fit(const Job *job, const json_t *step, Error *error)
{
    const json_t *arguments = json_object_get(step, "args");
    const json_t *sizes = json_object_get(kernel_of(job, step), "parameter_bytes");
    const json_t *entries = json_object_get(job_unit(job, (size_t)data_integer(step, "unit")), "entries");
    const char *entry = json_string_value(json_array_get(entries, (size_t)data_integer(step, "entry")));
    const int name_length = (int)strcspn(entry, "<"); // template arguments differ between variants
    if (sizes && json_array_size(sizes) != json_array_size(arguments))
        return error_set(error, ERROR_USAGE, "the kernel %.*s has %zu parameters, and is given %zu arguments",
                         name_length, entry, json_array_size(sizes), json_array_size(arguments));
    for (size_t k = 0; k < json_array_size(sizes); k++) {
        const json_t *argument = json_array_get(arguments, k);
        const size_t wanted = (size_t)json_integer_value(json_array_get(sizes, k));
        if (wanted != argument_bytes(argument))
            return error_set(
                error, ERROR_USAGE,
                "parameter %zu of the kernel %.*s has a size of %zu bytes, and the argument %s%s has %zu",
                k + 1, name_length, entry, wanted, data_string(argument, "name"),
                data_string(argument, "buffer"), argument_bytes(argument));
    }
    return true;
}

static bool all_arguments_fit(const Job *job, Error *error)
{
    const json_t *data = json_object_get(job->variant.plan->json, "data");
    const json_t *lists[] = {json_object_get(job->variant.plan->json, "steps"),
                             json_object_get(data, "setup"), json_object_get(data, "reference")};
    for (size_t list = 0; list < COUNT_OF(lists); list++)
        for (size_t k = 0; k < json_array_size(lists[list]); k++)
            if (is_launch(json_array_get(lists[list], k)) &&
                !arguments_fit(job, json_array_get(lists[list], k), error))
                return false;
    return true;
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
    error_prefix(&error, "%s", data_string(spec_facts(sweep->settings->spec), "args_place"));
    result_set_outcome(verdict, STATUS_COMPILE_ERROR, CAUSE_ARGUMENTS, error.message);
    return false;
}

static void take_most(int *most, const json_t *kernel, const char *name)
{
    if (json_object_get(kernel, name))
        *most = MAX(*most, (int)data_integer(kernel, name));
}

// A variant of several kernels reports the most that any of them needs.
void job_note_machine_code(Sweep *sweep, Job *job)
{
    Result *result = job->result;
    Hash code = {0};
    size_t index;
    json_t *step;
    json_array_foreach(json_object_get(job->variant.plan->json, "steps"), index, step)
    {
        if (!is_launch(step))
            continue;
        const json_t *kernel = kernel_of(job, step);
        const bool known = *data_string(kernel, "code_hash") != '\0';
        hash_add_string(&code, known ? data_string(kernel, "code_hash") : job->variant.id);
        take_most(&result->registers, kernel, "registers");
        take_most(&result->spill_bytes, kernel, "spill_bytes");
        if (json_object_get(kernel, "shared_bytes"))
            result->shared_bytes = MAX(result->shared_bytes, (int)(data_integer(kernel, "shared_bytes") +
                                                                   data_integer(step, "shared")));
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
        for (size_t entry = 0; entry < json_array_size(compiled->kernels); entry++)
            json_array_append(symbols, json_object_get(json_array_get(compiled->kernels, entry), "symbol"));
        json_array_append_new(modules,
                              json_pack("{s:o, s:o, s:O?}", "binary", data_new_string(compiled->binary),
                                        "kernels", symbols, "symbols", compiled->symbols));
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
