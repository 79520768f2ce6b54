// heddle probe: the memory hierarchy, measured or inferred from results.
#include "runtime/probe/probe.h"
#include "cli/command.h"
#include "cli/output.h"
#include "runtime/report/failures.h"
#include "runtime/session/verdict.h"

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

static bool any_failed(const Run *run)
{
    for (size_t k = 0; k < run->count; k++)
        if (result_failed(run->results[k]))
            return true;
    return false;
}

static void print(const Options *options, const Probe *probe, bool measured)
{
    const Printer printer = printer_new(output_terminal(options), false);
    if (probe->tables) {
        const char *name = data_string(probe->staircase->device, "name");
        printer_line(&printer, TONE_STRONG, "The memory hierarchy of %s",
                     *name ? name : probe->staircase->arch);
    }
    for (size_t k = 0; k < json_array_size(probe->tables); k++)
        print_table(&printer, json_array_get(probe->tables, k));
    for (size_t k = 0; measured && k < probe->runs.count; k++)
        if (options->all || any_failed(probe->runs.runs[k]))
            failures_print(&printer, probe->runs.runs[k], options->all);
}

static bool run(const Options *options, Error *error)
{
    Probe probe = {0};
    const bool measured = options->words.count == 0;
    bool ok = measured ? probe_device(&options->environment, &options->sweep, &probe, error)
                       : probe_stored(options->environment.out, options->words.items[0], &probe, error);
    Error verdict;
    const bool passed = !ok || !measured || verdict_of_runs(DEMAND_NO_FAILURE, &probe.runs, &verdict);
    ok = ok && output_files(options, &probe.runs, error);
    print(options, &probe, measured);
    probe_free(&probe);
    return ok && (passed || command_failed(&verdict, error));
}

const Command command_probe = {"probe", "[RESULTS]", "Measure the memory hierarchy, or infer it from results",
                               0,       1,           run};
