#include "runtime/sweep/sweep_state.h"

#include "gen/base/clock.h"
#include "gen/base/memory.h"
#include "runtime/worker/expectation.h"

#include <math.h>
#include <stdio.h>

// --timeout is for the variant. The runtime's own work and the reference get at least this long.
enum { LEAST_OTHER_SECONDS = 120, MOST_DEATHS = 3 };

static bool is_running_variant(const LaneState *state)
{
    return string_equal(state->phase, "run");
}

static void enter_phase(const Sweep *sweep, LaneState *state, const char *phase)
{
    snprintf(state->phase, sizeof state->phase, "%s", phase);
    const double timeout_s = sweep->settings->timeout_s;
    state->deadline_s =
        clock_now_s() + (is_running_variant(state) ? timeout_s : fmax(timeout_s, LEAST_OTHER_SECONDS));
}

void dispatch_send(Sweep *sweep, size_t client, Job *job)
{
    sweep->failed |=
        !device_client_send(&sweep->settings->clients[client], sweep->tools, job->request, sweep->error);
    sweep->clients[client].job = job;
    enter_phase(sweep, &sweep->clients[client], "start");
}

void dispatch_ready(Sweep *sweep)
{
    const SweepSettings *settings = sweep->settings;
    Study *study = sweep->current;
    for (size_t client = 0; client < settings->client_count && sweep->tools && study; client++) {
        while (!sweep->clients[client].job && study->ready && !sweep_stopped(sweep)) {
            Job *job = study->ready;
            study->ready = job->next;
            if (outcome_foregone(sweep, job))
                continue;
            if (clock_now_s() > study->deadline_s && study->entry_count) {
                search_tell(sweep->search, &job->point, NAN); // --time is up, so it is never tried
                job_free(sweep, job);
            } else {
                if (!settings->no_share && json_object_get(study->leaders, job->share_key.hex))
                    json_object_update_new(job->request, json_pack("{s:b, s:i, s:b}", "shares", true,
                                                                   "samples", 0, "check_again", false));
                dispatch_send(sweep, client, job);
            }
        }
    }
}

// Takes the reference to the reply.
static void deliver(Sweep *sweep, size_t client, json_t *reply)
{
    Job *job = sweep->clients[client].job;
    sweep->clients[client].job = NULL;
    if (sweep->profile.first_trial_s == 0)
        sweep->profile.first_trial_s = clock_now_s() - sweep->started_s;
    if (job->kind == JOB_FINAL) {
        json_decref(job->reply);
        job->reply = reply;
        return;
    }
    outcome_of_reply(sweep, job, reply);
    json_decref(reply);
}

static json_t *fate_of_death(const LaneState *state, const char *status, const char *cause, const char *what)
{
    const bool preparing = string_equal(state->phase, "prepare");
    return json_pack(
        "{s:s, s:s, s:o, s:b}", "status", status, "cause", preparing ? "reference" : cause, "reason",
        json_sprintf("%s%s", preparing ? "while the data and the reference were made, " : "", what),
        "shared_fate", preparing);
}

// A worker that was killed from outside, or that died before the variant ran, is no verdict on the variant.
static void attend_death(Sweep *sweep, size_t client)
{
    LaneState *state = &sweep->clients[client];
    const WorkerEnd end = device_client_discard_worker(&sweep->settings->clients[client]);
    const bool from_outside = end.signal == SIGKILL || end.signal == SIGTERM;
    if ((from_outside || !is_running_variant(state)) &&
        ++state->job->deaths < (from_outside ? 10 * MOST_DEATHS : MOST_DEATHS)) {
        json_object_del(state->job->request, "trusted");
        dispatch_send(sweep, client, state->job);
        return;
    }
    if (string_equal(state->phase, "start")) {
        sweep->failed = !error_set(sweep->error, ERROR_MISSING,
                                   "the device worker keeps ending as it starts, with %s", end.text);
        return;
    }
    char *what = string_format("the device worker ended with %s", end.text);
    deliver(sweep, client, fate_of_death(state, "crashed", from_outside ? "killed" : "fault", what));
    free(what);
}

static void attend_time_out(Sweep *sweep, size_t client)
{
    const double timeout_s = sweep->settings->timeout_s;
    device_client_discard_worker(&sweep->settings->clients[client]);
    char *what = string_format(
        "it was still running after %g s, the limit of --timeout",
        is_running_variant(&sweep->clients[client]) ? timeout_s : fmax(timeout_s, LEAST_OTHER_SECONDS));
    deliver(sweep, client, fate_of_death(&sweep->clients[client], "timeout", "timeout", what));
    free(what);
}

void dispatch_attend(Sweep *sweep, size_t client, bool readable)
{
    LaneState *state = &sweep->clients[client];
    const int channel = sweep->settings->clients[client].worker.channel;
    if (!readable) {
        // This process may itself have been held up, by another client or by Ctrl-Z.
        if (clock_now_s() > state->deadline_s && !channel_ready(channel, 0))
            attend_time_out(sweep, client);
        return;
    }
    Text bytes = {0};
    json_t *message = channel_receive(channel, &bytes);
    if (!message) {
        attend_death(sweep, client);
    } else if (json_object_get(message, "phase")) {
        enter_phase(sweep, state, data_string(message, "phase"));
    } else if (json_object_get(message, "expect")) {
        sweep->failed |= !expectation_answer(sweep->settings->spec, &state->job->point, channel, message,
                                             &bytes, sweep->error);
        enter_phase(sweep, state, "prepare");
    } else if (json_object_get(message, "error")) {
        sweep->failed = !data_to_error(json_object_get(message, "error"), sweep->error);
    } else {
        if (data_flag(message, "fatal"))
            device_client_discard_worker(&sweep->settings->clients[client]);
        deliver(sweep, client, json_incref(message));
    }
    json_decref(message);
    text_free(&bytes);
}
