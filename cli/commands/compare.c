#include "cli/command.h"

#include "cli/output.h"
#include "runtime/report/compare.h"
#include "runtime/session/reporting.h"

typedef struct {
    const Runs *runs;
    TableOptions table;
} Comparison;

static void print(FILE *file, const void *content)
{
    const Comparison *comparison = content;
    for (size_t k = 0; k < comparison->runs->count; k++) {
        fputs(k ? "\n" : "", file);
        compare_print(file, comparison->runs->runs[k], &comparison->table);
    }
}

static bool check_gate(const Options *options, CompareTotals totals, Error *error)
{
    if (totals.tripped)
        return error_set(error, ERROR_FAILED, "%zu variant%s broken, missing, or slower by more than %g%%",
                         totals.tripped, totals.tripped == 1 ? " is" : "s are", options->fail_slower * 100);
    return options->fail_slower < 0 || totals.timed ||
           error_set(error, ERROR_USAGE,
                     "--fail-slower has nothing to judge: no variant has a time on both sides");
}

static bool run(const Options *options, Error *error)
{
    Runs before = {0}, after = {0};
    const char *out = options->environment.out, *id = options->sweep.selection.id;
    bool ok = report_load_side(out, options->words.items[0], id, &before, error) &&
              report_load_side(out, options->words.items[1], id, &after, error);
    if (ok) {
        const CompareTotals totals = compare_runs(&before, &after, options->fail_slower);
        Comparison comparison = {&after,
                                 {.top = (size_t)options->top, .all = options->all, .markdown = true}};
        ok =
            output_files(options, &after, error) && output_file(options->markdown, print, &comparison, error);
        comparison.table.markdown = false;
        print(output_terminal(options), &comparison);
        fflush(stdout);
        ok = ok && check_gate(options, totals, error);
    }
    runs_free(&before);
    runs_free(&after);
    return ok;
}

const Command command_compare = {
    "compare", "OLD NEW", "Say which variants got faster or slower between two results", 2, 2, run};
