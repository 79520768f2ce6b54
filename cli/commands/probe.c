// What to measure and what it means are both in Lua, in specs/probe/. This file runs the one and prints the
// other.
#include "cli/command.h"

#include "cli/output.h"
#include "cli/stored.h"
#include "cli/subject.h"
#include "cli/sweeping.h"
#include "cli/verdict.h"
#include "gen/base/memory.h"
#include "runtime/report/failures.h"
#include "runtime/report/printer.h"
#include "runtime/store/rank.h"
#include "runtime/store/record.h"

#define STAIRCASE_SPEC "latency"

typedef struct {
    const Options *options;
    Spec *host; // its sandbox runs the probe's Lua
    Runs runs;
} Probe;

static json_t *runs_as_data(const Runs *runs)
{
    json_t *list = json_array();
    for (size_t r = 0; r < runs->count; r++) {
        json_t *variants = json_array();
        for (size_t k = 0; k < runs->runs[r]->count; k++)
            json_array_append_new(variants, record_of_result(runs->runs[r]->results[k]));
        json_array_append_new(list,
                              json_pack("{s:s, s:o}", "spec", runs->runs[r]->spec, "variants", variants));
    }
    return list;
}

static json_t *ask(const Probe *probe, const char *entry, const json_t *device, int round, Error *error)
{
    json_t *sets = json_array();
    for (size_t k = 0; k < probe->options->set.count; k++)
        json_array_append_new(sets, data_new_string(probe->options->set.items[k]));
    json_t *request =
        json_pack("{s:o, s:o, s:i, s:o}", "runs", runs_as_data(&probe->runs), "device",
                  device ? json_deep_copy(device) : json_object(), "round", round, "sets", sets);
    json_t *answer = spec_call(probe->host, "probe/main", entry, request, error);
    json_decref(request);
    return answer;
}

static void print_table(const Printer *printer, const json_t *rows)
{
    Grid *grid = grid_new();
    for (size_t r = 0; r < json_array_size(rows); r++) {
        const json_t *row = json_array_get(rows, r);
        grid_row(grid, TONE_PLAIN);
        for (size_t k = 0; k < json_array_size(row); k++) {
            const json_t *cell = json_array_get(row, k);
            grid_cell(grid, data_string(cell, "heading"),
                      data_flag(cell, "number") ? ALIGN_RIGHT : ALIGN_LEFT, "%s", data_string(cell, "text"));
        }
    }
    printer_blank(printer);
    grid_print(grid, printer);
}

// Puts the hierarchy into the staircase's run, and prints it.
static bool conclude(const Probe *probe, Run *staircase, Error *error)
{
    json_t *answer = ask(probe, "conclude", staircase->device, 0, error);
    if (!answer)
        return false;
    staircase->extra = staircase->extra ? staircase->extra : json_object();
    json_object_set(staircase->extra, "levels", json_object_get(answer, "levels"));
    json_object_set(staircase->extra, "hierarchy", json_object_get(answer, "hierarchy"));

    const Printer printer = printer_new(output_terminal(probe->options), false);
    const char *name = data_string(staircase->device, "name");
    printer_line(&printer, TONE_STRONG, "The memory hierarchy of %s", *name ? name : staircase->arch);
    const json_t *tables = json_object_get(answer, "tables");
    for (size_t k = 0; k < json_array_size(tables); k++)
        print_table(&printer, json_array_get(tables, k));
    json_decref(answer);
    return true;
}

// Infers from results that are already there: those of the first device that has a staircase.
static bool probe_stored(Probe *probe, const char *word, Error *error)
{
    Stored stored = stored_find(probe->options, word);
    Runs all = {0};
    const bool ok = stored_load(&stored, &all, error);
    stored_free(&stored);
    Run *staircase = NULL;
    for (size_t k = 0; k < all.count && !staircase; k++)
        staircase = string_equal(all.runs[k]->spec, STAIRCASE_SPEC) ? all.runs[k] : NULL;
    for (size_t k = 0; k < all.count; k++) {
        if (staircase &&
            string_equal(data_string(all.runs[k]->device, "name"), data_string(staircase->device, "name")))
            runs_add(&probe->runs, all.runs[k]);
        else
            run_free(all.runs[k]);
    }
    free(all.runs);
    if (ok && !staircase)
        return error_set(error, ERROR_USAGE, "%s holds no results of the spec " STAIRCASE_SPEC, word);
    return ok && conclude(probe, staircase, error);
}

static bool holds(const Run *run, const char *id)
{
    for (size_t k = 0; k < run->count; k++)
        if (string_equal(run->results[k]->id, id))
            return true;
    return false;
}

// The sweeps of one spec become one run. Takes `part`.
static void gather(Runs *runs, Run *part)
{
    Run *whole = NULL;
    for (size_t k = 0; k < runs->count; k++)
        whole = string_equal(runs->runs[k]->spec, part->spec) ? runs->runs[k] : whole;
    if (!whole) {
        runs_add(runs, part);
        return;
    }
    for (size_t k = 0; k < part->count; k++) {
        if (holds(whole, part->results[k]->id))
            result_free(part->results[k]);
        else
            run_add(whole, part->results[k]);
    }
    part->count = 0;
    whole->total = whole->valid = (double)whole->count;
    whole->complete &= part->complete;
    whole->summary.compiled += part->summary.compiled;
    whole->summary.cache_hits += part->summary.cache_hits;
    whole->summary.measured += part->summary.measured;
    whole->summary.reused += part->summary.reused;
    whole->summary.wall_s += part->summary.wall_s;
    run_free(part);
    run_rank(whole);
}

static bool sweep(Probe *probe, Station *station, const json_t *wanted, Error *error)
{
    const json_t *sets = json_object_get(wanted, "sets");
    Options options = *probe->options;
    options.set = (Words){memory_new(json_array_size(sets), sizeof(char *)), json_array_size(sets)};
    for (size_t k = 0; k < options.set.count; k++)
        options.set.items[k] = json_string_value(json_array_get(sets, k));
    fprintf(stderr, "Measuring %s.\n", data_string(wanted, "about"));
    Runs parts = {0};
    const bool ok = sweeping_spec(station, &options, data_string(wanted, "spec"), NULL, &parts, error);
    for (size_t k = 0; k < parts.count; k++)
        gather(&probe->runs, parts.runs[k]);
    free(parts.runs);
    free(options.set.items);
    return ok;
}

static bool measure(Probe *probe, Station *station, Error *error)
{
    if (station->client_count > 1)
        return error_set(error, ERROR_USAGE, "probe measures one GPU, and --device names %zu",
                         station->client_count);
    bool ok = true, last = false;
    for (int round = 0; ok && !last; round++) {
        json_t *plan = ask(probe, "plan", station->clients[0].facts, round, error);
        const json_t *sweeps = json_object_get(plan, "sweeps");
        ok = plan != NULL;
        for (size_t k = 0; ok && k < json_array_size(sweeps) && !station_interrupted; k++)
            ok = sweep(probe, station, json_array_get(sweeps, k), error);
        last = data_flag(plan, "last") || station_interrupted;
        json_decref(plan);
    }
    return ok;
}

// As the newest run of its spec, from which reports take the levels.
static bool keep(Store *store, const Run *staircase, Error *error)
{
    bool ok = store_begin(store, staircase, error);
    for (size_t k = 0; ok && k < staircase->count; k++)
        ok = store_put(store, staircase->results[k], error);
    return ok && store_finish(store, staircase, error);
}

static bool any_failed(const Run *run)
{
    for (size_t k = 0; k < run->count; k++)
        if (result_failed(run->results[k]))
            return true;
    return false;
}

static bool probe_device(Probe *probe, Error *error)
{
    Station station;
    bool ok = station_open(&station, probe->options, STATION_RUN, error) && station_ready(&station, error) &&
              measure(probe, &station, error);
    Run *staircase = ok && probe->runs.count ? probe->runs.runs[0] : NULL;
    if (staircase)
        ok = conclude(probe, staircase, error) && keep(station.store, staircase, error);
    station_close(&station);
    const Printer printer = printer_new(output_terminal(probe->options), false);
    for (size_t k = 0; k < probe->runs.count; k++)
        if (probe->options->all || any_failed(probe->runs.runs[k]))
            failures_print(&printer, probe->runs.runs[k], probe->options->all);
    return ok;
}

static bool run(const Options *options, Error *error)
{
    Probe probe = {.options = options};
    const bool stored = options->words.count > 0;
    probe.host =
        output_check(options, error) ? subject_load(options, STAIRCASE_SPEC, false, true, error) : NULL;
    const bool ok =
        probe.host &&
        (stored ? probe_stored(&probe, options->words.items[0], error) : probe_device(&probe, error)) &&
        output_files(options, &probe.runs, error) &&
        (stored || verdict_of_runs(options, true, &probe.runs, error));
    runs_free(&probe.runs);
    spec_free(probe.host);
    return ok;
}

const Command command_probe = {"probe", "[RESULTS]", "Measure the memory hierarchy, or infer it from results",
                               0,       1,           run};
