// The contenders of a case are checked again and timed afresh, on one device, in rounds that visit each in
// turn. Fresh samples keep a lucky first one from winning, and the turns spread any drift over all of them.
#include "runtime/sweep/sweep_state.h"

#include "gen/base/clock.h"
#include "gen/base/memory.h"
#include "runtime/store/rank.h"
#include "runtime/sweep/statistics.h"

#include <math.h>

enum { MOST_CONTENDERS = 64, SAMPLES_A_TURN = 3, LEAST_ROUNDS = 2, MOST_ROUNDS = 33, MOST_LATE_FIELDS = 3 };

#define CONTENDING_MARGIN 1.02 // of the best time
#define LEAST_BUDGET_S 0.15
#define BUDGET_SHARE 0.1 // of the time that the case has taken
#define ALL_FIELDS 3     // budgets, for all the fields of one case

typedef struct {
    Entry *entries[MOST_CONTENDERS];
    Job *jobs[MOST_CONTENDERS]; // NULL once one needs no more samples
    size_t count;
    double budget_s;
    double best_high_us; // the top of the best final interval outside the field
} Field;

static bool is_timed_itself(const Result *result)
{
    return result->time_us > 0 && !*result->same_as;
}

static int by_standing(const void *a, const void *b)
{
    const Result *first = (*(Entry *const *)a)->result, *second = (*(Entry *const *)b)->result;
    if (first->status != second->status)
        return first->status == STATUS_OK ? -1 : 1;
    return (first->time_us > second->time_us) - (first->time_us < second->time_us);
}

static double fastest_sample(const Result *result)
{
    double fastest = INFINITY;
    for (size_t k = 0; k < result->sample_count; k++)
        fastest = fmin(fastest, result->samples_us[k]);
    return fastest;
}

// Once the best has been through the rounds, further fields take only those that would be called tied with it
// on their first few samples.
static void choose_field(const Study *study, bool time_left, Field *field)
{
    Entry **standing = memory_new(study->entry_count, sizeof(Entry *));
    size_t count = 0;
    for (size_t k = 0; k < study->entry_count; k++)
        if (is_timed_itself(study->entries[k].result))
            standing[count++] = &study->entries[k];
    qsort(standing, count, sizeof(Entry *), by_standing);
    const Result *best = count ? standing[0]->result : NULL;
    const bool best_is_final = count && standing[0]->retimed;
    field->best_high_us = best_is_final ? best->interval_us[1] : INFINITY;
    field->budget_s = best_is_final || !time_left ? 0 : field->budget_s;
    double cost_s = 0;
    for (size_t k = 0; k < count && field->count < MOST_CONTENDERS && (time_left || !best_is_final); k++) {
        const Result *result = standing[k]->result;
        const bool contends = rank_indistinct(result, best) ||
                              (!best_is_final && fastest_sample(result) <= best->time_us * CONTENDING_MARGIN);
        if (!contends || result->status != best->status || result->settled || standing[k]->retimed)
            continue;
        cost_s += 1e-6 * result->time_us * (LEAST_ROUNDS * SAMPLES_A_TURN + 1);
        if (field->count >= 2 && cost_s > fmax(2, 2 * field->budget_s))
            break;
        field->entries[field->count++] = standing[k];
    }
    free(standing);
}

static void retire(Sweep *sweep, Field *field, size_t k)
{
    if (field->jobs[k])
        job_free(sweep, field->jobs[k]);
    field->jobs[k] = NULL;
}

// `worker` is the process that last checked the contenders; a new one has to do so again.
static void take_turn(Sweep *sweep, Field *field, size_t k, bool first_turn, pid_t worker)
{
    Job *job = field->jobs[k];
    Result *result = job->result;
    const bool trusted = !first_turn && sweep->settings->clients[0].worker.pid == worker;
    json_object_update_new(job->request, json_pack("{s:i, s:b, s:f}", "samples", SAMPLES_A_TURN, "trusted",
                                                   trusted, "expected_us", result->time_us));
    dispatch_send(sweep, 0, job);
    while (sweep->clients[0].job && !sweep_stopped(sweep))
        sweep_step(sweep);
    if (sweep_stopped(sweep))
        return;
    if (first_turn)
        result->sample_count = 0;
    if (!json_object_get(job->reply, "cause")) {
        outcome_add_samples(sweep, job, job->reply);
        if (!field->entries[k]->readings)
            field->entries[k]->readings = json_incref(json_object_get(job->reply, "readings"));
        return;
    }
    outcome_set_fate(sweep, job, job->reply); // it was right once, and is not to be trusted
    result->sample_count = result->flags = 0;
    statistics_summarize(result);
    retire(sweep, field, k);
}

static bool retire_the_decided(Sweep *sweep, Field *field)
{
    double best_high_us = field->best_high_us;
    for (size_t k = 0; k < field->count; k++)
        if (field->entries[k]->result->time_us > 0)
            best_high_us = fmin(best_high_us, field->entries[k]->result->interval_us[1]);
    bool any_left = false;
    for (size_t k = 0; k < field->count; k++) {
        const Result *result = field->entries[k]->result;
        const size_t most =
            field->jobs[k] ? (size_t)data_integer(field->jobs[k]->variant.plan->json, "samples") : 0;
        if (statistics_narrow(result) || result->interval_us[0] > best_high_us * (1 + RANK_RESOLUTION) ||
            (most && result->sample_count >= most))
            retire(sweep, field, k);
        any_left |= field->jobs[k] != NULL;
    }
    return any_left;
}

static void gather_field(Sweep *sweep, Study *study, Field *field)
{
    for (size_t k = 0; k < field->count && !sweep_stopped(sweep); k++) {
        field->entries[k]->retimed = true;
        field->jobs[k] = job_start(sweep, JOB_FINAL, study, &field->entries[k]->point);
    }
    compile_pool_flush(sweep->settings->pool);
    for (size_t k = 0; k < field->count && !sweep_stopped(sweep); k++) {
        while (field->jobs[k] && (field->jobs[k]->units_pending || !sweep->tools) && !sweep_stopped(sweep))
            sweep_step(sweep);
        if (field->jobs[k] && field->jobs[k]->request)
            field->jobs[k]->result = field->entries[k]->result;
        else if (!sweep_stopped(sweep))
            retire(sweep, field, k);
    }
}

static void hold_rounds(Sweep *sweep, Study *study, Field *field)
{
    gather_field(sweep, study, field);
    const double end_s = clock_now_s() + field->budget_s;
    pid_t worker = 0;
    for (int round = 0; round < MOST_ROUNDS && !sweep_stopped(sweep); round++) {
        if (round >= LEAST_ROUNDS && (!retire_the_decided(sweep, field) || clock_now_s() > end_s))
            break;
        const pid_t at_start = sweep->settings->clients[0].worker.pid;
        for (size_t turn = 0; turn < field->count && !sweep_stopped(sweep); turn++) {
            const size_t k = round % 2 ? field->count - 1 - turn : turn;
            if (field->jobs[k])
                take_turn(sweep, field, k, round == 0, worker);
        }
        worker = at_start;
    }
    if (sweep_stopped(sweep))
        return; // a client may still hold a job; the sweep frees them all
    retire_the_decided(sweep, field);
    for (size_t k = 0; k < field->count; k++) {
        if (field->jobs[k])
            field->entries[k]->result->flags |= FLAG_NOISY;
        retire(sweep, field, k);
    }
}

// Brings those that share a contender's time up to date, and stores all as final. The contenders go last: a
// resumed run holds the rounds again only for those that are not yet stored as final.
static void settle(Sweep *sweep, const Study *study)
{
    json_t *retimed = json_object();
    for (size_t k = 0; k < study->entry_count; k++)
        if (study->entries[k].retimed)
            json_object_set_new(retimed, study->entries[k].result->id, json_integer((json_int_t)k));
    for (int contenders = 0; contenders < 2; contenders++) {
        for (size_t k = 0; k < study->entry_count; k++) {
            Result *result = study->entries[k].result;
            const json_t *place = json_object_get(retimed, result->same_as);
            if (study->entries[k].retimed != contenders || (result->settled && !place))
                continue;
            const Result *leader = place ? study->entries[json_integer_value(place)].result : NULL;
            if (leader)
                outcome_copy_time(result, leader);
            if (leader && leader->cause)
                result_set_outcome(result, leader->status, leader->cause,
                                   leader->reason); // it is the same code
            if (leader || study->entries[k].retimed)
                outcome_add_metrics(sweep, result, &study->entries[k].point, study->entries[k].readings);
            result->settled = !sweep_stopped(sweep);
            outcome_store(sweep, result);
        }
    }
    json_decref(retimed);
}

// A reused result may share the time of a variant that this run leaves out; the time is then its own.
static void adopt_orphans(const Study *study)
{
    json_t *present = json_object();
    for (size_t k = 0; k < study->entry_count; k++)
        json_object_set(present, study->entries[k].result->id, json_null());
    for (size_t k = 0; k < study->entry_count; k++)
        if (!json_object_get(present, study->entries[k].result->same_as))
            study->entries[k].result->same_as[0] = '\0';
    json_decref(present);
}

void finals_run(Sweep *sweep, Study *study)
{
    if (!sweep->settings->timed)
        return;
    const double start_s = clock_now_s();
    if (sweep->settings->resume)
        adopt_orphans(study);
    const double budget_s = fmax(LEAST_BUDGET_S, BUDGET_SHARE * (start_s - study->started_s));
    // Past the budget, a field is held only for a best that has merely been sampled, and only a few times.
    for (int late_fields = 0; late_fields < MOST_LATE_FIELDS && !sweep_stopped(sweep);) {
        const bool time_left = clock_now_s() - start_s < ALL_FIELDS * budget_s;
        Field field = {.budget_s = budget_s};
        choose_field(study, time_left, &field);
        if (!field.count)
            break;
        hold_rounds(sweep, study, &field);
        late_fields += !time_left;
    }
    settle(sweep, study);
    sweep->profile.finals_s += clock_now_s() - start_s;
}
