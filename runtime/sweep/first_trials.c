#include "runtime/sweep/first_trials.h"

#include "gen/base/clock.h"
#include "runtime/sweep/outcome.h"
#include "runtime/sweep/statistics.h"

enum { FIRST_SAMPLES = 3 };

bool first_trials_foregone(const SweepParts *parts, CaseState *state, Candidate *candidate)
{
    const size_t data = case_state_data(state, candidate);
    const TrialReply *failure = state->data[data].failure;
    if (failure)
        outcome_set(parts->settings, candidate->variant.plan, failure, NULL, candidate->result);
    return failure != NULL;
}

static bool is_hand_written(const Plan *plan)
{
    return plan->unit_count && plan->units[0].alone;
}

// With no times, a user's own kernel still runs twice, since it may be right only once.
static unsigned samples_for(const SweepSettings *settings, const Plan *plan)
{
    if (settings->samples)
        return settings->samples;
    if (settings->timed)
        return plan->most_samples ? MIN(plan->most_samples, FIRST_SAMPLES) : FIRST_SAMPLES;
    return is_hand_written(plan) && !settings->trace;
}

// A trial queues behind others only where that cannot hurt: several devices would be loaded unevenly, --time
// would be overrun, and data that fails would be tried again.
static bool has_room(const SweepParts *parts, CaseState *state, size_t device, const Candidate *candidate)
{
    const size_t queued = parts->dispatcher->devices[device].count, data = case_state_data(state, candidate);
    return !queued ||
           (queued < DISPATCHER_DEPTH && parts->settings->client_count == 1 && parts->settings->time_s <= 0 &&
            state->data[data].made && dispatcher_may_queue(candidate));
}

static bool send_one(const SweepParts *parts, CaseState *state, size_t device, Candidate *candidate,
                     const Candidate *standard)
{
    const SweepSettings *settings = parts->settings;
    Leader *leader = case_state_leader(state, candidate);
    const bool follows = settings->timed && !settings->no_share &&
                         (leader->result || (leader->on_trial && settings->client_count == 1));
    Dispatched trial = {
        .candidate = candidate, .standard = standard, .settings = case_state_trial(state, settings)};
    trial.settings.samples = follows ? 0 : samples_for(settings, candidate->variant.plan);
    trial.settings.hand_written = is_hand_written(candidate->variant.plan);
    leader->on_trial = follows ? leader->on_trial : candidate;
    return dispatcher_send(parts->dispatcher, device, trial, parts->error);
}

bool first_trials_send(const SweepParts *parts, CaseState *state, Candidate **finished)
{
    const SweepSettings *settings = parts->settings;
    *finished = NULL;
    for (size_t device = 0; device < settings->client_count && parts->dispatcher->tools; device++) {
        for (Candidate *next; (next = STAILQ_FIRST(&state->ready)) && has_room(parts, state, device, next);) {
            Comparison comparison = {0};
            if (!settings->once && !settings->trace &&
                !standards_find(&state->standards, parts->candidates, next, &comparison, parts->error))
                return false;
            if (comparison.waiting)
                return true;
            STAILQ_REMOVE_HEAD(&state->ready, queued);
            const bool overtaken = clock_now_s() > state->deadline_s && state->passed_count;
            if (overtaken) {
                result_free(next->result);
                next->result = NULL;
            }
            *finished = overtaken || first_trials_foregone(parts, state, next) ? next : NULL;
            if (*finished)
                return true;
            if (!send_one(parts, state, device, next, comparison.standard))
                return false;
        }
    }
    return true;
}

static void take_time(const SweepParts *parts, const Returned *returned, Leader *leader)
{
    const TrialReply *reply = &returned->reply;
    const Plan *plan = returned->sent.candidate->variant.plan;
    Result *result = returned->sent.candidate->result;
    if (reply->sample_count) {
        statistics_add(result, returned->samples_us, reply->sample_count);
        outcome_flag_time(parts->settings, plan, reply, result);
        leader->result = leader->result ? leader->result : result;
    } else {
        outcome_share_time(result, leader->result);
    }
    if (reply->occupancy > 0)
        result_set_extra(result, "occupancy", json_real(round(1000 * reply->occupancy) / 1000));
}

// Whether the reply is the variant's own verdict, and whole.
static bool is_final(const SweepParts *parts, CaseState *state, const Returned *returned,
                     const Leader *leader)
{
    const TrialReply *reply = &returned->reply;
    if (reply->standard_failure == CAUSE_MEMORY && !reply->cause) {
        const char *warning = "some variants' answers were not compared with their case's first: the device "
                              "has no room for both";
        if (!strings_contain(&parts->recorder->warnings, warning))
            strings_add(&parts->recorder->warnings, warning);
    } else if (reply->standard_failure && reply->standard_failure != CAUSE_MEMORY) {
        standards_drop(&state->standards, returned->sent.standard);
        return false;
    }
    return !reply_passed(reply) || !parts->settings->timed || reply->sample_count || leader->result;
}

bool first_trials_take(const SweepParts *parts, CaseState *state, const Returned *returned, bool *finished)
{
    const SweepSettings *settings = parts->settings;
    const TrialReply *reply = &returned->reply;
    Candidate *candidate = returned->sent.candidate;
    const Plan *plan = candidate->variant.plan;
    Result *result = candidate->result;
    Leader *leader = case_state_leader(state, candidate);
    leader->on_trial = leader->on_trial == candidate ? NULL : leader->on_trial;
    *finished = is_final(parts, state, returned, leader);
    if (!*finished) {
        STAILQ_INSERT_HEAD(&state->ready, candidate, queued);
        return true;
    }
    const size_t place = case_state_data(state, candidate);
    DataState *data = &state->data[place];
    data->made = !reply->data_failed;
    data->revision = returned->device == 0 ? reply->revision : data->revision;
    if (reply->data_failed && !data->failure)
        data->failure = memory_copy(reply, sizeof *reply);
    outcome_set(settings, plan, reply, returned->sent.standard ? &returned->sent.standard->variant : NULL,
                result);
    if (reply_passed(reply) && settings->timed)
        take_time(parts, returned, leader);
    case_state_note_revision(result, reply_passed(reply) ? reply->revision : 0);
    const char *name;
    json_t *value;
    json_object_foreach(returned->trace, name, value) result_set_extra(result, name, json_incref(value));
    // A fixed number of samples, the user's or the plan's, leaves nothing for the rounds.
    result->settled =
        settings->samples || (plan->most_samples && plan->most_samples < STATISTICS_ENOUGH_SAMPLES);
    parts->recorder->run->summary.measured++;
    return outcome_add_metrics(settings->spec, &candidate->point, returned->readings, result, parts->error);
}
