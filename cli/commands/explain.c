// heddle explain: what each variant's requests cost in memory, from addresses traced on the emulator.
#include "cli/command.h"
#include "cli/output.h"
#include "runtime/explain/summary.h"
#include "runtime/session/tracing.h"

static bool run(const Options *options, Error *error)
{
    Runs runs = {0};
    bool ok = trace_specs(&options->environment, &options->sweep.selection, &options->words, &runs, error) &&
              output_files(options, &runs, error);
    const TableOptions table = output_table(options);
    for (size_t k = 0; ok && k < runs.count; k++) {
        fputs(k ? "\n" : "", output_terminal(options));
        summary_print(output_terminal(options), runs.runs[k], &table);
    }
    ok = ok && verdict_of_runs(DEMAND_NO_FAILURE, &runs, error);
    runs_free(&runs);
    return ok;
}

const Command command_explain = {
    "explain", "SPEC...", "Count each variant's sectors and bank conflicts, with no GPU", 1, SIZE_MAX, run};
