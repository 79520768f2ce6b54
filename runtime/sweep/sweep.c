// The loop. Each turn starts a few variants, collects what the compilers and the devices have finished, and
// waits only if none of that gave anything to do.
#include "runtime/sweep/sweep.h"

#include "gen/base/clock.h"
#include "gen/base/file.h"
#include "runtime/store/current.h"
#include "runtime/sweep/artifacts.h"
#include "runtime/sweep/collecting.h"
#include "runtime/sweep/early_stop.h"
#include "runtime/sweep/finals.h"
#include "runtime/sweep/first_trials.h"
#include "runtime/sweep/lowerers.h"
#include "runtime/sweep/proposer.h"
#include "runtime/sweep/variant_result.h"

#include <unistd.h>

enum { OPEN_A_CORE = 48, MOST_OPEN = 1024, STARTED_A_TURN = 4, IDLE_WAIT_MS = 100 };

// A build's batches must not depend on timing, so it flushes the pool only after this many variants.
enum { BUILD_STRETCH = 2048 };

typedef struct {
    SweepParts parts;
    Candidates candidates;
    Dispatcher dispatcher;
    Recorder recorder;
    Proposer proposer;
    Lowerers lowerers;
    Artifacts artifacts;
    EarlyStop early_stop;
    Finals finals; // of the first case, if its `state` is set
    Collecting collecting;

    Candidate *tools;
    size_t open, most_open, started; // first trials
    bool progressed;                 // in this turn
    double first_trial_s, finals_s, finals_started_s, wait_s, compile_wait_s;
} Sweep;

static bool is_build(const Sweep *sweep)
{
    return sweep->parts.settings->client_count == 0;
}

static bool is_stopped(const Sweep *sweep)
{
    return sweep->early_stop.certain || interrupt_signal;
}

// Ends a first trial or a spot check. `readings` may be NULL.
static bool finish(Sweep *sweep, Candidate *candidate, json_t *readings)
{
    const SweepParts *parts = &sweep->parts;
    const Result *result = candidate->result;
    CaseState *state = candidate->owner;
    bool ok = !result || early_stop_note(&sweep->early_stop, spec_space(parts->settings->spec), result,
                                         !state, parts->error);
    if (state && result && result->status <= STATUS_UNCHECKED)
        case_state_add_passed(state, candidate, result->metrics && !result->settled ? readings : NULL);
    if (state && result)
        ok = ok && recorder_add(&sweep->recorder, candidate, parts->error);
    else if (state)
        search_tell(sweep->proposer.search, &candidate->point, NAN);
    if (state) {
        state->open--;
        sweep->open--;
    }
    sweep->progressed = true;
    candidate_free(candidate);
    return ok;
}

static bool take_tools(Sweep *sweep)
{
    const size_t count = sweep->tools->variant.plan->unit_count;
    for (size_t file = 0; file < count; file++)
        if (!sweep->tools->units[file]->ok)
            return error_set(sweep->parts.error, ERROR_MISSING,
                             "the runtime's own kernels do not compile: %s",
                             sweep->tools->units[file]->reason);
    sweep->dispatcher.tools = modules_encode(sweep->tools->units, count);
    return true;
}

static bool take_compiled(Sweep *sweep, Candidate *candidate)
{
    sweep->progressed = true;
    if (candidate->kind == CANDIDATE_SUPPORT)
        return candidate != sweep->tools || take_tools(sweep);
    CaseState *state = candidate->owner;
    const bool well =
        candidate_compiled_well(&sweep->candidates, candidate, &sweep->recorder.warnings, candidate->result);
    if (well && state)
        recorder_note_machine_code(&sweep->recorder, candidate);
    if (is_build(sweep))
        return artifacts_write_binaries(&sweep->artifacts, candidate, sweep->parts.error) &&
               finish(sweep, candidate, NULL);
    if (!well || !state)
        return finish(sweep, candidate, NULL);
    STAILQ_INSERT_TAIL(&state->ready, candidate, queued);
    return true;
}

// `*answered` says that the candidate has its result already.
static bool prepare_for_device(Sweep *sweep, CaseState *state, Candidate *candidate, bool *answered)
{
    const SweepSettings *settings = sweep->parts.settings;
    standards_offer(&state->standards, candidate);
    candidate->result->key = standards_key(&state->standards, candidate);
    if (!variant_write_source(&candidate->variant, sweep->recorder.run->spec, settings->backend,
                              settings->out, candidate->result, sweep->parts.error) ||
        !recorder_recall(&sweep->recorder, &sweep->candidates, candidate, answered, sweep->parts.error))
        return false;
    *answered = *answered || first_trials_foregone(&sweep->parts, state, candidate);
    if (settings->once && !settings->trace && candidate->result->source) {
        char *path = path_join(settings->out, candidate->result->source);
        candidate_keep_lines(candidate, path);
        free(path);
    }
    return true;
}

// With no owner, the point is a spot check.
static bool start(Sweep *sweep, const Lowering *lowering)
{
    CaseState *state = lowering->owner;
    Candidate *candidate =
        candidate_new(&sweep->candidates, state ? CANDIDATE_FIRST_TRIAL : CANDIDATE_SPOT_CHECK,
                      &lowering->point, lowering->plan, sweep->parts.error);
    if (!candidate)
        return false;
    sweep->progressed = true;
    candidate->owner = state;
    candidate->place = lowering->place;
    bool answered = !candidate->variant.plan;
    if (!answered && sweep->parts.settings->lowered)
        sweep->parts.settings->lowered(sweep->parts.settings->context, &candidate->variant);
    if (state && !answered &&
        !(is_build(sweep) ? artifacts_write_sources(&sweep->artifacts, candidate, sweep->parts.error)
                          : prepare_for_device(sweep, state, candidate, &answered)))
        return false;
    if (answered || candidate->result->status == STATUS_SKIPPED)
        return finish(sweep, candidate, NULL);
    candidate_submit(&sweep->candidates, candidate);
    if (is_build(sweep) && ++sweep->started % BUILD_STRETCH == 0)
        compile_pool_flush(sweep->candidates.pool);
    return candidate->units_pending || take_compiled(sweep, candidate); // a plan of copies alone has no unit
}

static SearchStep propose(Sweep *sweep)
{
    Point point;
    if (sweep->open >= sweep->most_open || sweep->early_stop.pending)
        return SEARCH_WAIT;
    const SearchStep step = proposer_next(&sweep->proposer, &sweep->candidates, &point, sweep->parts.error);
    if (step == SEARCH_POINT) {
        sweep->proposer.feeding->open++;
        sweep->open++;
        lowerers_submit(&sweep->lowerers, &point, search_place(sweep->proposer.search),
                        sweep->proposer.feeding);
    }
    return step;
}

// Starts only a few, since a device may be waiting for its next. A part-filled batch waits for more units
// only while the devices have other work.
static bool feed(Sweep *sweep)
{
    EarlyStop *stop = &sweep->early_stop;
    while (stop->started < stop->spot_check_count)
        if (!start(sweep, &(Lowering){.point = stop->spot_checks[stop->started++]}))
            return false;
    SearchStep step = SEARCH_POINT;
    Lowering lowering;
    for (int started = 0; started < STARTED_A_TURN && !is_stopped(sweep); started++) {
        while (step == SEARCH_POINT && lowerers_have_room(&sweep->lowerers))
            step = propose(sweep);
        if (step == SEARCH_FAILED || !lowerers_take(&sweep->lowerers, &lowering))
            break;
        if (!start(sweep, &lowering))
            return false;
    }
    const CaseState *first = STAILQ_FIRST(&sweep->proposer.cases);
    const bool devices_are_fed = sweep->open >= sweep->most_open && first && !STAILQ_EMPTY(&first->ready);
    if (!sweep->lowerers.count &&
        (is_build(sweep) ? step == SEARCH_DONE : step != SEARCH_POINT && !devices_are_fed))
        compile_pool_flush(sweep->candidates.pool);
    return step != SEARCH_FAILED;
}

static bool collect_compiled(Sweep *sweep)
{
    bool ok = compile_pool_pump(sweep->candidates.pool, sweep->parts.error);
    for (Candidate *candidate; ok && (candidate = candidates_take(&sweep->candidates));)
        ok = take_compiled(sweep, candidate);
    return ok;
}

// A clock that stands while the collectors work.
static double finals_clock_s(const Sweep *sweep)
{
    return clock_now_s() - sweep->collecting.spent_s;
}

static bool end_finals(Sweep *sweep)
{
    const bool ok = finals_end(&sweep->finals);
    sweep->finals_s += finals_clock_s(sweep) - sweep->finals_started_s;
    sweep->finals = (Finals){0};
    sweep->progressed = true;
    return ok;
}

// Moves the first case on, through its first trials and its finals to its end.
static bool advance_case(Sweep *sweep)
{
    CaseState *state = STAILQ_FIRST(&sweep->proposer.cases);
    const bool was_collecting = sweep->collecting.visits.count > 0;
    if (!is_stopped(sweep) && !collecting_advance(&sweep->collecting))
        return false;
    sweep->progressed |= was_collecting && !sweep->collecting.visits.count;
    if (!state || is_stopped(sweep) || sweep->collecting.visits.count)
        return true;
    for (Candidate *finished = NULL; state->open;) {
        if (!first_trials_send(&sweep->parts, state, &finished) ||
            (finished && !finish(sweep, finished, NULL)))
            return false;
        if (!finished)
            return true;
    }
    if (!state->proposed_all)
        return true;
    if (!sweep->finals.state) {
        sweep->finals = finals_start(&sweep->parts, state);
        sweep->finals_started_s = finals_clock_s(sweep);
    }
    if (!finals_advance(&sweep->finals))
        return false;
    if (sweep->finals.stage == FINALS_PAUSED) {
        collecting_start_case(&sweep->collecting, state, BEFORE_ROUNDS);
        sweep->progressed = true;
    }
    if (sweep->finals.stage != FINALS_OVER)
        return true;
    const bool ok = end_finals(sweep);
    collecting_start_case(&sweep->collecting, state, AFTER_ROUNDS);
    proposer_close_case(&sweep->proposer);
    sweep->dispatcher.expectation.cases_left--;
    return ok;
}

static bool take_returned(Sweep *sweep, const Returned *returned)
{
    Candidate *candidate = returned->sent.candidate;
    sweep->progressed = true;
    if (sweep->first_trial_s == 0)
        sweep->first_trial_s = clock_now_s() - sweep->proposer.started_s;
    if (candidate->kind == CANDIDATE_SUPPORT)
        return sweep->collecting.visits.count ? collecting_take(&sweep->collecting, returned)
                                              : finals_take(&sweep->finals, returned);
    bool finished = false;
    return first_trials_take(&sweep->parts, candidate->owner, returned, &finished) &&
           (!finished || finish(sweep, candidate, returned->readings));
}

static bool attend_devices(Sweep *sweep)
{
    bool ok = true;
    for (size_t device = 0; device < sweep->parts.settings->client_count; device++) {
        for (bool more = true; ok && more && !is_stopped(sweep);) {
            Returned returned;
            ok = dispatcher_attend(&sweep->dispatcher, device, &returned, sweep->parts.error);
            more = returned.sent.candidate != NULL;
            ok = ok && (!more || take_returned(sweep, &returned));
            message_free(&returned.message);
        }
    }
    return ok;
}

static void wait_for_news(Sweep *sweep)
{
    const double start_s = clock_now_s();
    const double patience_s =
        sweep->lowerers.count ? INFINITY : proposer_pass_over_straggler(&sweep->proposer, &sweep->candidates);
    const size_t devices = sweep->parts.settings->client_count;
    struct pollfd watched[SWEEP_MAX_DEVICES + 1 + COMPILE_MAX_JOBS];
    dispatcher_watch(&sweep->dispatcher, watched);
    watched[devices] = lowerers_watch(&sweep->lowerers);
    poll(watched, devices + 1 + compile_pool_watch(sweep->candidates.pool, watched + devices + 1),
         (int)ceil(fmin(1e3 * patience_s, IDLE_WAIT_MS)));
    sweep->wait_s += clock_now_s() - start_s;
    sweep->compile_wait_s += devices && !sweep->dispatcher.devices[0].count ? clock_now_s() - start_s : 0;
}

static bool take_turn(Sweep *sweep)
{
    const SweepSettings *settings = sweep->parts.settings;
    sweep->progressed = false;
    if (!attend_devices(sweep) || !advance_case(sweep) || !feed(sweep) || !collect_compiled(sweep) ||
        !advance_case(sweep))
        return false;
    if (settings->progress)
        settings->progress(settings->context, sweep->recorder.run);
    if (!sweep->progressed && !is_stopped(sweep))
        wait_for_news(sweep);
    return !settings->store || store_tick(settings->store, sweep->parts.error);
}

static bool take_turns(Sweep *sweep)
{
    bool ok = true;
    while (ok && !is_stopped(sweep) &&
           (sweep->proposer.more_cases || !STAILQ_EMPTY(&sweep->proposer.cases) ||
            sweep->early_stop.pending || sweep->collecting.visits.count))
        ok = take_turn(sweep);
    return ok;
}

static bool begin(Sweep *sweep, const SweepSettings *settings, Run *run, Error *error)
{
    sweep->parts = (SweepParts){settings, &sweep->candidates, &sweep->dispatcher, &sweep->recorder, error};
    sweep->candidates = (Candidates){.spec = settings->spec, .pool = settings->pool};
    const bool started = proposer_start(&sweep->proposer, settings, run, error);
    sweep->recorder = recorder_start(settings, run, sweep->proposer.search);
    sweep->collecting = (Collecting){.parts = &sweep->parts, .proposer = &sweep->proposer};
    lowerers_start(&sweep->lowerers, settings, run->valid);
    sweep->dispatcher.settings = settings;
    sweep->dispatcher.expectation = (Expectation){settings->spec, sweep->proposer.cases_left, 0};
    sweep->artifacts =
        (Artifacts){.backend = settings->backend,
                    .out = settings->out,
                    .run = run,
                    .max_shared_bytes = data_integer(spec_target(settings->spec), "max_shared_bytes")};
    sweep->early_stop.ruled_out = is_build(sweep) || settings->only || early_stop_is_small(run->valid);
    const size_t cores = (size_t)MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);
    sweep->most_open = is_build(sweep)
                           ? 2 * BUILD_STRETCH
                           : MIN(cores * (settings->time_s > 0 ? OPEN_A_CORE / 8 : OPEN_A_CORE), MOST_OPEN);
    if (!started || is_build(sweep))
        return started;
    sweep->tools = candidate_for_tools(&sweep->candidates, settings->backend->emulated, error);
    if (sweep->tools)
        candidate_submit(&sweep->candidates, sweep->tools);
    return sweep->tools != NULL;
}

// A build's manifest must not depend on the clock, and counts only the variants' own units.
static void summarize(const Sweep *sweep, CompileCounts before)
{
    Run *run = sweep->recorder.run;
    run->summary.wall_s = clock_now_s() - sweep->proposer.started_s;
    if (is_build(sweep))
        return;
    const CompileCounts after = compile_pool_counts(sweep->candidates.pool);
    run->summary.compiled = after.compiled - before.compiled;
    run->summary.cache_hits = after.cache_hits - before.cache_hits;
    run_set_extra(run, "profile",
                  json_pack("{s:f, s:f, s:f, s:f, s:f, s:f, s:f}", "wait_s", sweep->wait_s, "compile_wait_s",
                            sweep->compile_wait_s, "first_trial_s", sweep->first_trial_s, "lower_s",
                            sweep->candidates.lower_s, "store_s", sweep->recorder.store_s, "finals_s",
                            sweep->finals_s, "collect_s", sweep->collecting.spent_s));
    if (sweep->early_stop.certain)
        run_set_extra(run, "stopped", json_string("every variant fails in the same way"));
}

bool sweep_run(const SweepSettings *settings, Run *run, Error *error)
{
    const CompileCounts before = compile_pool_counts(settings->pool);
    if (settings->store && !store_begin_current(settings->store, settings->spec, run, error))
        return false;
    compile_pool_record(settings->pool, spec_fingerprint(settings->spec));
    const double budget = settings->search.budget ? (double)settings->search.budget : run->valid;
    compile_pool_expect(settings->pool, settings->only ? 1 : MIN(run->valid, budget));
    Sweep *sweep = memory_new(1, sizeof *sweep);
    bool ok = begin(sweep, settings, run, error) && take_turns(sweep);
    if (ok && !is_stopped(sweep) && (settings->counters || settings->energy)) {
        collecting_start_run(&sweep->collecting);
        ok = take_turns(sweep);
    }
    collecting_end(&sweep->collecting);
    ok = ok || error->kind > ERROR_SIGNALLED;
    ok = ok && (!sweep->finals.state || end_finals(sweep));
    run->complete = ok && !is_stopped(sweep);
    summarize(sweep, before);
    lowerers_stop(&sweep->lowerers);
    dispatcher_close(&sweep->dispatcher);
    proposer_free(&sweep->proposer);
    candidates_free(&sweep->candidates);
    recorder_finish(&sweep->recorder);
    artifacts_free(&sweep->artifacts);
    early_stop_free(&sweep->early_stop);
    free(sweep);
    compile_pool_record(settings->pool, NULL);
    const CompilerInfo *other = compile_pool_about_host_code(settings->pool);
    if (other)
        run_set_extra(run, "host_code_compiler", json_string(other->version));
    Error later; // the first error is the one to report
    return (!settings->store || store_finish(settings->store, run, ok ? error : &later)) && ok;
}
