#include "runtime/sweep/sweep_state.h"

#include "gen/base/clock.h"
#include "gen/base/memory.h"
#include "runtime/sweep/statistics.h"

#include <math.h>
#include <string.h>

void outcome_store(Sweep *sweep, const Result *result)
{
    const double start_s = clock_now_s();
    if (sweep->settings->store && !sweep->failed)
        sweep->failed = !store_put(sweep->settings->store, result, sweep->error);
    sweep->profile.store_s += clock_now_s() - start_s;
}

// The rounds change a time later, and a resumed search takes the same path only if it is told the same.
static double time_for_search(const Sweep *sweep, Result *result)
{
    if (result->time_us <= 0 || sweep->settings->search.strategy != SEARCH_AUTO)
        return result->time_us > 0 ? result->time_us : NAN;
    if (!json_object_get(result->extra, "search_time_us"))
        result_set_extra(result, "search_time_us", json_real(round(1000 * result->time_us) / 1000));
    return data_number(result->extra, "search_time_us");
}

void outcome_finish(Sweep *sweep, Job *job)
{
    Result *result = job->result;
    Study *study = job->study;
    if (job->kind == JOB_FIRST) {
        job->result = NULL;
        sweep->placed = memory_grow(sweep->placed, sweep->run->count, sizeof *sweep->placed);
        sweep->placed[sweep->run->count] = (Placed){result, job->point};
        run_add(sweep->run, result);
        search_tell(sweep->search, &job->point, time_for_search(sweep, result));
        outcome_store(sweep, result);
    }
    if (job->kind == JOB_FIRST && (result->status == STATUS_OK || result->status == STATUS_UNCHECKED)) {
        study->entries = memory_grow(study->entries, study->entry_count, sizeof *study->entries);
        study->entries[study->entry_count++] =
            (Entry){result, job->point, false, json_incref(json_object_get(job->reply, "readings"))};
    }
    mistake_note(sweep, result, job->kind == JOB_PROBE);
    job_free(sweep, job);
}

// Memory is about proportional to the largest size among the case's values.
static void append_fitting_set(Text *text, const json_t *case_values, double needed_bytes, double free_bytes)
{
    static const char *const units[] = {"", "Ki", "Mi", "Gi"};
    const char *name, *largest = NULL;
    json_t *value;
    long long size = 1;
    json_object_foreach((json_t *)case_values, name, value)
    {
        if (json_integer_value(value) > size) {
            size = json_integer_value(value);
            largest = name;
        }
    }
    for (; size > 1 && needed_bytes > 0.95 * free_bytes; size /= 2)
        needed_bytes /= 2;
    size_t unit = 0;
    for (; size % 1024 == 0 && unit + 1 < COUNT_OF(units); unit++)
        size /= 1024;
    if (largest && needed_bytes <= free_bytes)
        text_printf(text, "; --set %s=%lld%s would fit", largest, size, units[unit]);
}

void outcome_set_fate(const Sweep *sweep, const Job *job, const json_t *reply)
{
    Result *result = job->result;
    Status status = 0;
    while (status + 1 < STATUS_COUNT && !string_equal(status_name(status), data_string(reply, "status")))
        status++;
    const Cause cause = cause_named(data_string(reply, "cause"));
    Text reason = {0};
    if (cause == CAUSE_EXPECT)
        text_printf(&reason, "%s: ", spec_facts(sweep->settings->spec)->expect_place);
    if (json_object_get(reply, "reason"))
        text_append(&reason, data_string(reply, "reason"));
    if (json_object_get(reply, "needed_bytes"))
        append_fitting_set(&reason, result->case_values, data_number(reply, "needed_bytes"),
                           data_number(reply, "free_bytes"));
    result_set_outcome(result, status, cause, reason.data);
    text_free(&reason);
    free(result->checked_by);
    result->checked_by = string_copy(json_string_value(json_object_get(reply, "checked_by")));
    if (json_object_get(reply, "mismatch"))
        result_set_extra(result, "mismatch", json_incref(json_object_get(reply, "mismatch")));
    if (status == STATUS_TIMEOUT)
        result_set_extra(result, "timeout_s", json_real(sweep->settings->timeout_s));
}

static void set_flags(const Sweep *sweep, const Job *job, const json_t *reply)
{
    const json_t *facts = sweep->settings->clients[0].facts;
    Result *result = job->result;
    const bool in_memory = !data_flag(job->variant.plan->json, "link") && result->bytes > 0;
    const double peak_gbps = data_number(facts, "peak_gbps");
    result->flags &= FLAG_THROTTLED;
    // Up to twice its size, L2 still holds a good part of what is read, or absorbs the last writes.
    if (in_memory && data_number(reply, "footprint_bytes") <= 2 * data_number(facts, "l2_bytes"))
        result->flags |= FLAG_FITS_CACHE;
    if (in_memory && peak_gbps > 0 && result_gbps(result) > peak_gbps)
        result->flags |= FLAG_ABOVE_PEAK;
    if (data_flag(reply, "throttled"))
        result->flags |= FLAG_THROTTLED;
}

void outcome_add_samples(Sweep *sweep, Job *job, const json_t *reply)
{
    const json_t *samples = json_object_get(reply, "samples");
    Result *result = job->result;
    if (!sweep->settings->timed || !json_array_size(samples))
        return;
    result->samples_us =
        memory_resize(result->samples_us, result->sample_count + json_array_size(samples), sizeof(float));
    for (size_t k = 0; k < json_array_size(samples); k++)
        result->samples_us[result->sample_count++] = (float)json_number_value(json_array_get(samples, k));
    statistics_summarize(result);
    set_flags(sweep, job, reply);
}

void outcome_copy_time(Result *follower, const Result *leader)
{
    free(follower->samples_us);
    follower->samples_us = memory_copy(leader->samples_us, leader->sample_count * sizeof(float));
    follower->sample_count = leader->sample_count;
    follower->flags = leader->flags;
    memcpy(follower->same_as, leader->id, sizeof follower->same_as);
    statistics_summarize(follower);
}

void outcome_add_metrics(Sweep *sweep, Result *result, const Point *point, const json_t *readings)
{
    if (!readings || sweep->failed || !spec_facts(sweep->settings->spec)->has_metrics)
        return;
    json_decref(result->metrics);
    result->metrics = spec_metrics(sweep->settings->spec, point, readings, result->time_us, sweep->error);
    sweep->failed |= !result->metrics;
}

bool outcome_foregone(Sweep *sweep, Job *job)
{
    const json_t *fate = json_object_get(job->study->fates, job->data_key.hex);
    if (fate) {
        outcome_set_fate(sweep, job, fate);
        outcome_finish(sweep, job);
    }
    return fate != NULL;
}

void outcome_of_reply(Sweep *sweep, Job *job, const json_t *reply)
{
    Study *study = job->study;
    Result *result = job->result;
    outcome_set_fate(sweep, job, reply);
    if (data_flag(reply, "shared_fate"))
        json_object_set(study->fates, job->data_key.hex, (json_t *)reply);
    const bool passed = result->status == STATUS_OK || result->status == STATUS_UNCHECKED;
    const json_t *leader = json_object_get(study->leaders, job->share_key.hex);
    if (passed && leader && data_flag(job->request, "shares"))
        outcome_copy_time(result, study->entries[json_integer_value(leader)].result);
    else if (passed)
        outcome_add_samples(sweep, job, reply);
    if (result->time_us > 0 && !leader)
        json_object_set_new(study->leaders, job->share_key.hex, json_integer((json_int_t)study->entry_count));
    if (result->time_us > 0 && data_number(reply, "occupancy") > 0)
        result_set_extra(result, "occupancy",
                         json_real(round(1000 * data_number(reply, "occupancy")) / 1000));
    const char *name;
    json_t *value;
    json_object_foreach(json_object_get(reply, "trace"), name, value)
        result_set_extra(result, name, json_incref(value));
    // A fixed number of samples, the user's or the plan's, leaves nothing for the rounds.
    result->settled = sweep->settings->samples ||
                      (data_integer(job->variant.plan->json, "samples") > 0 &&
                       data_integer(job->variant.plan->json, "samples") < STATISTICS_ENOUGH_SAMPLES);
    outcome_add_metrics(sweep, result, &job->point, json_object_get(reply, "readings"));
    job->reply = result->metrics && !result->settled ? json_incref((json_t *)reply) : NULL;
    sweep->run->summary.measured++;
    outcome_finish(sweep, job);
}
