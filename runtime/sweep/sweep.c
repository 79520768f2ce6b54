#include "runtime/sweep/sweep_state.h"

#include "gen/base/clock.h"
#include "gen/base/memory.h"
#include "runtime/store/current.h"
#include "runtime/store/rank.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

enum { JOBS_A_CORE = 48, MOST_JOBS = 1024, FED_AT_ONCE = 4, IDLE_WAIT_MS = 100 };

bool sweep_stopped(const Sweep *sweep)
{
    return sweep->failed || sweep->mistake.certain || *sweep->settings->interrupted;
}

static void open_study(Sweep *sweep)
{
    const SweepSettings *settings = sweep->settings;
    const Space *space = spec_space(settings->spec);
    Study *study = memory_new(1, sizeof *study);
    *study = (Study){.one_case = sweep->next_case, .leaders = json_object(), .fates = json_object()};
    const double now_s = study->started_s = clock_now_s();
    // What is left of --time is shared evenly among the cases that are left.
    study->deadline_s = settings->time_s > 0
                            ? now_s + fmax(sweep->started_s + settings->time_s - now_s, 0) / sweep->cases_left
                            : INFINITY;
    sweep->cases_left--;
    *(sweep->current ? &sweep->feeding->next : &sweep->current) = study;
    sweep->feeding = study;
    sweep->more_cases =
        (!settings->only || settings->in_every_case) && space_next_case(space, &sweep->next_case);
    if (!settings->only)
        sweep->failed |= !search_begin(sweep->search, &study->one_case, sweep->error);
}

static void close_study(Sweep *sweep)
{
    Study *study = sweep->current;
    sweep->current = study->next;
    sweep->feeding = sweep->current ? sweep->feeding : NULL;
    json_decref(study->leaders);
    json_decref(study->fates);
    for (size_t k = 0; k < study->entry_count; k++)
        json_decref(study->entries[k].readings);
    free(study->entries);
    free(study);
}

static SearchStep next_point(Sweep *sweep, Study *study, Point *point)
{
    const SweepSettings *settings = sweep->settings;
    if (!settings->only)
        return clock_now_s() > study->deadline_s && study->entry_count ? SEARCH_DONE
               : clock_now_s() > study->deadline_s + settings->timeout_s
                   ? SEARCH_DONE
                   : search_next(sweep->search, point, sweep->error);
    const Space *space = spec_space(settings->spec);
    bool valid = false;
    *point = *settings->only;
    memcpy(point->at, study->one_case.at, space->case_count * sizeof *point->at);
    study->proposed_all = true;
    return !space_valid(space, point, &valid, sweep->error) ? SEARCH_FAILED
           : valid                                          ? SEARCH_POINT
                                                            : SEARCH_DONE;
}

// Starts a few jobs; only a few, since a device may be waiting for its next. True if more could start at
// once.
static bool feed(Sweep *sweep)
{
    for (int fed = 0; fed < FED_AT_ONCE && !sweep_stopped(sweep); fed++) {
        Study *study = sweep->feeding;
        // Under --time a case's clock starts when the devices reach it.
        const bool may_open =
            sweep->more_cases && (!study || (study->proposed_all && sweep->settings->time_s <= 0));
        if (sweep->job_count >= sweep->window || sweep->mistake.probing)
            return false;
        if (may_open) {
            open_study(sweep);
            continue;
        }
        if (!study || study->proposed_all)
            return false;
        Point point;
        const SearchStep step = next_point(sweep, study, &point);
        if (step == SEARCH_WAIT)
            return false;
        sweep->failed |= step == SEARCH_FAILED;
        study->proposed_all |= step == SEARCH_DONE;
        if (step == SEARCH_POINT)
            job_start(sweep, JOB_FIRST, study, &point);
    }
    return true;
}

static bool collect_compiled(Sweep *sweep)
{
    CompilePool *pool = sweep->settings->pool;
    sweep->failed = sweep->failed || !compile_pool_pump(pool, sweep->error);
    bool any = false;
    void *tag;
    for (const Compiled *compiled; !sweep->failed && (compiled = compile_pool_take(pool, &tag)); any = true)
        job_unit_compiled(sweep, tag, compiled);
    return any;
}

static void wait_and_attend(Sweep *sweep, int timeout_ms)
{
    const SweepSettings *settings = sweep->settings;
    struct pollfd watched[SWEEP_MAX_DEVICES + COMPILE_MAX_JOBS];
    for (size_t k = 0; k < settings->client_count; k++)
        watched[k] =
            (struct pollfd){sweep->clients[k].job ? settings->clients[k].worker.channel : -1, POLLIN, 0};
    poll(watched,
         settings->client_count + compile_pool_watch(settings->pool, watched + settings->client_count),
         timeout_ms);
    for (size_t k = 0; k < settings->client_count && !sweep_stopped(sweep); k++)
        if (sweep->clients[k].job)
            dispatch_attend(sweep, k, watched[k].revents != 0);
}

static bool study_is_over(const Study *study)
{
    return study && study->proposed_all && !study->open_jobs;
}

void sweep_step(Sweep *sweep)
{
    const SweepSettings *settings = sweep->settings;
    const size_t finished = sweep->run->count;
    dispatch_ready(sweep);
    bool busy = feed(sweep);
    // A part-filled batch waits for more units only while the devices have other work.
    if (!busy && (sweep->job_count < sweep->window || !sweep->current || !sweep->current->ready))
        compile_pool_flush(settings->pool);
    busy |= collect_compiled(sweep);
    dispatch_ready(sweep);
    busy |= sweep->run->count != finished ||
            (study_is_over(sweep->current) && !sweep->clients[0].job && !sweep->job_count);
    if (!sweep_stopped(sweep))
        wait_and_attend(sweep, busy ? 0 : IDLE_WAIT_MS);
    sweep->failed = sweep->failed || (settings->store && !store_tick(settings->store, sweep->error));
    if (settings->progress)
        settings->progress(settings->context, sweep->run);
}

static Hash conditions_of(const SweepSettings *settings)
{
    json_t *device = json_copy(settings->clients[0].facts);
    json_object_del(device, "index");
    json_object_del(device, "uuid"); // a requeued job may get another card of the same kind
    json_t *conditions =
        json_pack("{s:o, s:b, s:b, s:b, s:i}", "device", device, "timed", settings->timed, "hot",
                  settings->hot, "no_gate", settings->no_gate, "samples", (int)settings->samples);
    Hash hash = data_hash(conditions);
    json_decref(conditions);
    // The text of the spec holds `expect` and `metrics`, which no plan does.
    hash_add_string(&hash, spec_facts(settings->spec)->hash);
    return hash;
}

static void begin(Sweep *sweep)
{
    const SweepSettings *settings = sweep->settings;
    const Space *space = spec_space(settings->spec);
    sweep->started_s = clock_now_s();
    sweep->search = search_new(space, &settings->search);
    sweep->more_cases = true;
    sweep->cases_left = 1;
    for (size_t d = 0; d < space->case_count; d++)
        sweep->cases_left *= (double)json_array_size(space->dimensions[d].values);
    if (settings->only && !settings->in_every_case)
        sweep->next_case = *settings->only;
    const size_t cores = (size_t)MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
    sweep->window = MIN(cores * (settings->time_s > 0 ? JOBS_A_CORE / 8 : JOBS_A_CORE), MOST_JOBS);
    sweep->conditions = conditions_of(settings);
    sweep->codes = json_object();
    job_start_tools(sweep);
}

static void summarize(Sweep *sweep, CompileCounts before)
{
    Run *run = sweep->run;
    const CompileCounts after = compile_pool_counts(sweep->settings->pool);
    run->summary.compiled = after.compiled - before.compiled;
    run->summary.cache_hits = after.cache_hits - before.cache_hits;
    run->summary.distinct = json_object_size(sweep->codes);
    run->summary.wall_s = clock_now_s() - sweep->started_s;
    run->extra = run->extra ? run->extra : json_object();
    json_object_set_new(run->extra, "profile",
                        json_pack("{s:f, s:f, s:f, s:f}", "first_trial_s", sweep->profile.first_trial_s,
                                  "lower_s", sweep->profile.lower_s, "store_s", sweep->profile.store_s,
                                  "finals_s", sweep->profile.finals_s));
    if (sweep->mistake.certain)
        json_object_set_new(run->extra, "stopped", json_string("every variant fails in the same way"));
}

// Variants finish in any order, and results with no time are ranked as they stand.
static int by_point(const void *a, const void *b)
{
    const Point *first = &((const Placed *)a)->point, *second = &((const Placed *)b)->point;
    size_t d = 0;
    while (d < SPACE_MAX_DIMENSIONS && first->at[d] == second->at[d])
        d++;
    return first->at[d] - second->at[d];
}

static void order_results(Sweep *sweep)
{
    if (sweep->placed)
        qsort(sweep->placed, sweep->run->count, sizeof *sweep->placed, by_point);
    for (size_t k = 0; sweep->placed && k < sweep->run->count; k++)
        sweep->run->results[k] = sweep->placed[k].result;
    free(sweep->placed);
}

static void end(Sweep *sweep)
{
    for (size_t k = 0; k < sweep->settings->client_count; k++)
        if (sweep->clients[k].job)
            device_client_discard_worker(&sweep->settings->clients[k]);
    while (sweep->jobs)
        job_free(sweep, sweep->jobs);
    while (sweep->current)
        close_study(sweep);
    search_free(sweep->search);
    json_decref(sweep->tools);
    json_decref(sweep->codes);
    free(sweep->mistake.reason);
}

bool sweep_run(const SweepSettings *settings, Run *run, Error *error)
{
    Sweep sweep = {.settings = settings, .run = run, .error = error};
    const CompileCounts before = compile_pool_counts(settings->pool);
    if (settings->store && !store_begin_current(settings->store, settings->spec, run, error))
        return false;
    compile_pool_record(settings->pool, spec_fingerprint(settings->spec));
    begin(&sweep);
    while (!sweep_stopped(&sweep) && (sweep.current || sweep.more_cases || sweep.job_count)) {
        if (!study_is_over(sweep.current)) {
            sweep_step(&sweep);
            continue;
        }
        finals_run(&sweep, sweep.current);
        if (!sweep_stopped(&sweep))
            close_study(&sweep);
        if (sweep.current)
            sweep.current->started_s = clock_now_s();
    }
    run->complete = !sweep_stopped(&sweep);
    summarize(&sweep, before);
    end(&sweep);
    compile_pool_record(settings->pool, NULL);
    order_results(&sweep);
    run_rank(run);
    Error later; // the first error is the one to report
    return (!settings->store || store_finish(settings->store, run, sweep.failed ? &later : error)) &&
           !sweep.failed;
}
