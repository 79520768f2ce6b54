#include "cli/sweeping.h"

#include "cli/output.h"
#include "cli/progress.h"
#include "cli/subject.h"
#include "cli/verdict.h"
#include "gen/base/memory.h"
#include "gen/base/version.h"

#include <math.h>
#include <time.h>

static json_t *provenance(const Options *options, const SweepSettings *settings, const CompilerInfo *compiler)
{
    static const char *const strategies[] = {"exhaustive", "random", "auto", "pairs"};
    json_t *command = json_array(), *sets = json_array();
    for (size_t k = 0; k < options->line.count; k++)
        json_array_append_new(command, data_new_string(options->line.items[k]));
    for (size_t k = 0; k < options->set.count; k++)
        json_array_append_new(sets, data_new_string(options->set.items[k]));
    char started[32];
    struct tm parts;
    strftime(started, sizeof started, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&(time_t){time(NULL)}, &parts));
    const json_t *facts = spec_facts(settings->spec);
    char *path = realpath(data_string(facts, "path"), NULL);
    json_t *record = json_pack(
        "{s:o, s:o, s:s, s:s, s:s, s:o, s:s, s:{s:s, s:b, s:b, s:i, s:f}, s:{s:s, s:I, s:I}}", "command",
        command, "set", sets, "started", started, "heddle", HEDDLE_VERSION, "compiler", compiler->version,
        "spec_path", data_new_string(path), "spec_hash", data_string(facts, "hash"), "settings", "cache",
        settings->hot ? "hot" : "cold", "gate", !settings->no_gate, "share", !settings->no_share, "samples",
        (int)settings->samples, "timeout_s", settings->timeout_s, "search", "strategy",
        strategies[settings->search.strategy], "seed", (json_int_t)settings->search.seed, "budget",
        (json_int_t)settings->search.budget);
    free(path);
    if (options->shard.count)
        json_object_set_new(
            record, "shard",
            json_pack("{s:i, s:i}", "index", (int)options->shard.index, "count", (int)options->shard.count));
    return record;
}

static double expected_variants(const SweepSettings *settings, const Run *run)
{
    const Space *space = spec_space(settings->spec);
    double cases = 1;
    for (size_t d = 0; d < space->case_count; d++)
        cases *= (double)json_array_size(space->dimensions[d].values);
    if (settings->only)
        return settings->in_every_case ? cases : 1;
    const double share = ceil(run->valid / MAX(settings->search.shard_count, 1));
    return settings->search.budget ? fmin(share, cases * (double)settings->search.budget) : share;
}

// An id from a full-size run names a case that `small` has replaced; its axes are then tried in the small
// cases.
static bool find_by_id(const Station *station, const Options *options, const char *name,
                       SweepSettings *settings, Point *point, Error *error)
{
    settings->only = point;
    if (spec_find(settings->spec, options->id, point, error))
        return true;
    Error ignored;
    Spec *full = station_is_small(station) ? subject_load(options, name, false, true, &ignored) : NULL;
    settings->in_every_case = full && spec_set_target(full, settings->clients[0].facts, &ignored) &&
                              spec_find(full, options->id, point, &ignored);
    spec_free(full);
    return settings->in_every_case;
}

static SweepSettings settings_for(const Station *station, const Options *options, const DeviceGroup *group,
                                  Spec *spec)
{
    const bool timed = station->kind == STATION_RUN && station->backend->device->elapsed_us && !options->once;
    const char *cache = options->cache ? options->cache : data_string(spec_facts(spec), "cache");
    return (SweepSettings){
        .spec = spec,
        .pool = station->pool,
        .clients = group->clients,
        .client_count = group->count,
        .store = station->store,
        .out = options->out,
        .search = subject_search(options, timed ? SEARCH_AUTO : SEARCH_PAIRS),
        .time_s = options->time_s,
        .timeout_s = options->timeout_s,
        .timed = timed,
        .samples = (unsigned)options->samples,
        .hot = string_equal(cache, "hot"),
        .no_gate = options->no_gate,
        .no_share = options->no_share,
        .resume = options->resume,
        .once = options->once,
        .interrupted = &station_interrupted,
    };
}

static bool sweep_group(Station *station, const Options *options, const char *name, SweepSettings chosen,
                        Runs *runs, Error *error)
{
    SweepSettings *settings = &chosen;
    json_t *facts = settings->clients[0].facts;
    const char *arch = data_string(facts, "arch");
    Point only;
    if (!spec_set_target(settings->spec, facts, error) ||
        (options->id && !find_by_id(station, options, name, settings, &only, error)))
        return false;
    Run *run = subject_run(settings->spec, arch, error);
    const CompilerInfo *compiler = run ? compile_pool_about(station->pool, error) : NULL;
    if (!compiler ||
        !compile_pool_target(station->pool, station->kind == STATION_TRACE ? "emu:lockstep" : arch, error) ||
        (options->once && expected_variants(settings, run) > 1 &&
         !error_set(error, ERROR_USAGE,
                    "--once launches one variant: choose it with --id, or narrow the space with --set"))) {
        run_free(run);
        return false;
    }
    runs_add(runs, run);
    run->device = json_incref(facts);
    run->provenance = provenance(options, settings, compiler);
    Progress progress = progress_start(expected_variants(settings, run), options->time_s);
    settings->progress = progress_show;
    settings->context = &progress;
    const bool ok = sweep_run(settings, run, error);
    progress_clear(&progress);
    if (run->complete || !ok || station_interrupted)
        return ok;
    // The pool still holds the units of the sweep that stopped early.
    compile_pool_free(station->pool);
    station->pool = subject_pool(station->options, station->backend, false, error);
    return station->pool != NULL;
}

static void warn_of_large_cases(const Space *space)
{
    enum { SLOW_TO_EMULATE = 1 << 24 };
    for (size_t d = 0; d < space->case_count; d++) {
        const Dimension *dimension = &space->dimensions[d];
        const long long last =
            json_integer_value(json_array_get(dimension->values, json_array_size(dimension->values) - 1));
        if (last >= SLOW_TO_EMULATE)
            fprintf(
                stderr,
                "%s=%lld may be slow on the emulator; the spec's `small`, or --set, gives a smaller size.\n",
                dimension->name, last);
    }
}

bool sweeping_spec(Station *station, const Options *options, const char *name, json_t *trace, Runs *runs,
                   Error *error)
{
    Spec *spec = subject_load(options, name, station_is_small(station), true, error);
    bool ok = spec && station_ready(station, error);
    if (ok && station->backend->emulated)
        warn_of_large_cases(spec_space(spec));
    for (size_t k = 0; ok && k < station->group_count && !station_interrupted; k++) {
        SweepSettings settings = settings_for(station, options, &station->groups[k], spec);
        settings.trace = trace;
        ok = sweep_group(station, options, name, settings, runs, error);
    }
    spec_free(spec);
    return ok;
}

// A mistake in the last spec should not show only after the others have run for an hour.
static bool all_specs_load(const Station *station, const Options *options, Error *error)
{
    for (size_t k = 1; k < options->words.count; k++) {
        Spec *spec = subject_load(options, options->words.items[k], station_is_small(station), true, error);
        spec_free(spec);
        if (!spec)
            return false;
    }
    return true;
}

static bool any_results(const Runs *runs)
{
    for (size_t k = 0; k < runs->count; k++)
        if (runs->runs[k]->count)
            return true;
    return false;
}

bool sweeping_command(const Options *options, StationKind kind, Error *error)
{
    if (!output_check(options, error))
        return false;
    Station station;
    Runs runs = {0};
    bool ok = station_open(&station, options, kind, error) && all_specs_load(&station, options, error);
    for (size_t k = 0; ok && k < options->words.count && !station_interrupted; k++)
        ok = sweeping_spec(&station, options, options->words.items[k], NULL, &runs, error);
    for (size_t k = 0; k < station.client_count; k++)
        worker_kill(&station.clients[k].worker); // they end while the results are printed
    Error later;
    if (ok || any_results(&runs))
        ok = output_results(options, &runs, ok ? error : &later) && ok;
    station_close(&station);
    ok = ok && verdict_of_runs(options, kind == STATION_CHECK || options->strict, &runs, error);
    runs_free(&runs);
    return ok;
}
