#include "runtime/sweep/sweep_state.h"

#include "gen/base/clock.h"
#include "gen/base/file.h"
#include "gen/base/memory.h"
#include "runtime/sweep/variant_result.h"
#include "runtime/worker/tools.h"

#include <string.h>

json_t *job_unit(const Job *job, size_t index)
{
    return json_array_get(json_object_get(job->variant.plan->json, "units"), index);
}

static Job *job_new(Sweep *sweep, JobKind kind, Study *study)
{
    Job *job = memory_new(1, sizeof *job);
    *job = (Job){.kind = kind, .study = study, .later = sweep->jobs};
    if (sweep->jobs)
        sweep->jobs->earlier = job;
    sweep->jobs = job;
    sweep->job_count += kind != JOB_FINAL;
    if (kind == JOB_FIRST)
        study->open_jobs++;
    return job;
}

void job_free(Sweep *sweep, Job *job)
{
    *(job->earlier ? &job->earlier->later : &sweep->jobs) = job->later;
    if (job->later)
        job->later->earlier = job->earlier;
    sweep->job_count -= job->kind != JOB_FINAL;
    if (job->kind == JOB_FIRST)
        job->study->open_jobs--;
    if (job->kind != JOB_FINAL)
        result_free(job->result);
    variant_free(&job->variant);
    json_decref(job->request);
    json_decref(job->reply);
    free(job->units);
    free(job);
}

static void submit(Sweep *sweep, Job *job)
{
    job->units_pending = job->unit_count = job->variant.plan->unit_count;
    job->units = memory_new(job->unit_count, sizeof *job->units);
    for (size_t k = 0; k < job->unit_count; k++) {
        job->units[k].job = job;
        compile_pool_submit(sweep->settings->pool, &job->variant.plan->units[k], &job->units[k]);
    }
}

void job_start_tools(Sweep *sweep)
{
    Job *job = job_new(sweep, JOB_TOOLS, NULL);
    Plan *plan = job->variant.plan = memory_new(1, sizeof(Plan));
    plan->units = memory_new(TOOL_FILES, sizeof(Unit));
    for (unsigned file = 0; file < TOOL_FILES; file++) {
        Unit *unit = &plan->units[plan->unit_count++];
        if (!spec_render(sweep->settings->spec, tool_files[file], unit, sweep->error)) {
            sweep->failed = true;
            return;
        }
        unit->alone = true;
        if (sweep->settings->clients[0].backend->emulated)
            strings_add(&unit->options, "-O2");
        for (size_t tool = 0; tool < TOOL_COUNT; tool++)
            if (tool_sources[tool].file == file)
                strings_add(&unit->entries, tool_sources[tool].entry);
    }
    submit(sweep, job);
}

static void finish_tools(Sweep *sweep, Job *job)
{
    size_t taken[TOOL_FILES] = {0};
    sweep->tools = json_array();
    for (size_t tool = 0; tool < TOOL_COUNT && !sweep->failed; tool++) {
        const unsigned file = tool_sources[tool].file;
        const Compiled *compiled = job->units[file].compiled;
        sweep->failed =
            !compiled->ok && !error_set(sweep->error, ERROR_MISSING,
                                        "the runtime's own kernels do not compile: %s", compiled->reason);
        const char *symbol = compiled->ok ? compiled->kernels[taken[file]++].symbol : "";
        json_array_append_new(sweep->tools, json_pack("{s:o, s:s}", "binary",
                                                      data_new_string(compiled->binary), "symbol", symbol));
    }
    job_free(sweep, job);
}

static void hash_json(Hash *hash, const json_t *value)
{
    hash_add_string(hash, data_hash(value).hex);
}

// The data key covers what the buffers and the right answer depend on; the result's key, all that its verdict
// and its time do.
static void make_keys(Sweep *sweep, Job *job)
{
    const json_t *plan = job->variant.plan->json, *data = json_object_get(plan, "data");
    hash_add_string(&job->data_key, spec_facts(sweep->settings->spec)->hash);
    hash_json(&job->data_key, data);
    hash_json(&job->data_key, job->variant.case_values);
    Hash key = sweep->conditions;
    for (size_t k = 0; k < json_array_size(json_object_get(plan, "units")); k++) {
        const Hash unit_key = compile_pool_key(sweep->settings->pool, &job->variant.plan->units[k]);
        const bool own = *data_string(job_unit(job, k), "banner") != '\0';
        hash_add_string(own ? &key : &job->data_key, unit_key.hex);
    }
    static const char *const fields[] = {"steps", "scratch", "bytes"};
    job->share_key = job->data_key;
    for (size_t k = 0; k < COUNT_OF(fields); k++)
        hash_json(&job->share_key, json_object_get(plan, fields[k]));
    hash_add_string(&key, job->share_key.hex);
    hash_add_string(&key, job->variant.id);
    if (job->result)
        job->result->key = key;
}

// Takes the stored result in place of the job's, if it is one that another attempt would only repeat.
static bool reuse(Sweep *sweep, Job *job)
{
    Result *stored = NULL;
    sweep->failed |= !store_find(sweep->settings->store, &job->result->key, &stored, sweep->error);
    const bool had_less_time = stored && stored->status == STATUS_TIMEOUT &&
                               data_number(stored->extra, "timeout_s") < sweep->settings->timeout_s;
    const bool compiler_gave_out = stored && stored->status == STATUS_COMPILE_ERROR &&
                                   (stored->cause == CAUSE_TIMEOUT || stored->cause == CAUSE_CRASH);
    if (!stored || had_less_time || compiler_gave_out || stored->cause == CAUSE_MEMORY ||
        stored->cause == CAUSE_KILLED || (*stored->same_as && sweep->settings->no_share)) {
        result_free(stored);
        return false;
    }
    // The labels are this run's: they order the results, and --set may have added a default to them.
    Result *fresh = job->result;
    json_t *labels[2] = {stored->case_values, stored->axes};
    stored->case_values = fresh->case_values;
    stored->axes = fresh->axes;
    fresh->case_values = labels[0];
    fresh->axes = labels[1];
    result_free(fresh);
    job->result = stored;
    sweep->run->summary.reused++;
    outcome_finish(sweep, job);
    return true;
}

// A profiler shows source lines from the file that the binary names, so the unit becomes that file.
static void keep_line_information(const Sweep *sweep, Job *job)
{
    json_t *unit = job_unit(job, 0);
    if (!job->result->source)
        return;
    char *source = unit_source(job->variant.plan->units),
         *path = path_join(sweep->settings->out, job->result->source);
    char *absolute = realpath(path, NULL);
    json_object_update_new(unit, json_pack("{s:o, s:o, s:[], s:s, s:b, s:b}", "text", data_new_string(source),
                                           "name", data_new_string(absolute ? absolute : path), "preludes",
                                           "origins", "", "line_info", true, "alone", true));
    unit_free(job->variant.plan->units);
    job->variant.plan->units[0] = unit_decode(unit);
    job->variant.plan->units[0].line_info = true;
    free(absolute);
    free(path);
    free(source);
}

static void compiled_all(Sweep *sweep, Job *job);

Job *job_start(Sweep *sweep, JobKind kind, Study *study, const Point *point)
{
    const SweepSettings *settings = sweep->settings;
    const double start_s = clock_now_s();
    Job *job = job_new(sweep, kind, study);
    job->point = *point;
    bool ok = spec_lower(settings->spec, point, &job->variant, sweep->error);
    if (ok && kind != JOB_FINAL)
        job->result = variant_result(&job->variant);
    if (ok && kind == JOB_FIRST)
        ok = variant_write_source(&job->variant, sweep->run->spec, settings->clients[0].backend,
                                  settings->out, job->result, sweep->error);
    sweep->failed |= !ok;
    if (ok && job->variant.plan)
        make_keys(sweep, job);
    sweep->profile.lower_s += clock_now_s() - start_s;
    if (!ok)
        return NULL;
    if (!job->variant.plan) {
        outcome_finish(sweep, job);
        return NULL;
    }
    if (kind == JOB_FIRST && settings->resume && settings->store && reuse(sweep, job))
        return NULL;
    if (kind == JOB_FIRST && outcome_foregone(sweep, job))
        return NULL;
    if (settings->once)
        keep_line_information(sweep, job);
    submit(sweep, job);
    Job *kept = kind == JOB_FINAL ? job : NULL;
    if (!job->units_pending)
        compiled_all(sweep, job); // a plan of copies alone
    return kept;
}

static void compiled_all(Sweep *sweep, Job *job)
{
    if (job->kind == JOB_TOOLS) {
        finish_tools(sweep, job);
    } else if (job->kind == JOB_FINAL) {
        Result *verdict = result_new();
        job->request = job_compiled_well(sweep, job, verdict) ? job_request(sweep, job) : NULL;
        result_free(verdict);
    } else if (!job_compiled_well(sweep, job, job->result) || job->kind == JOB_PROBE) {
        outcome_finish(sweep, job);
    } else {
        job_note_machine_code(sweep, job);
        job->request = job_request(sweep, job);
        Study *study = job->study;
        *(study->ready ? &study->last_ready->next : &study->ready) = job;
        study->last_ready = job;
    }
}

void job_unit_compiled(Sweep *sweep, JobUnit *unit, const Compiled *compiled)
{
    unit->compiled = compiled;
    if (--unit->job->units_pending == 0)
        compiled_all(sweep, unit->job);
}
