#include "runtime/build/tally.h"

#include "gen/base/memory.h"

#include <string.h>

typedef struct {
    size_t built, skipped, failed, spilling;
    int most_registers;
} Tally;

static Tally tally_of(const Run *run)
{
    Tally tally = {0};
    for (size_t k = 0; k < run->count; k++) {
        const Result *result = run->results[k];
        tally.built += result->status == STATUS_BUILT;
        tally.skipped += result->status == STATUS_SKIPPED;
        tally.failed += result_failed(result);
        tally.spilling += result->spill_bytes > 0;
        tally.most_registers = MAX(tally.most_registers, result->registers);
    }
    return tally;
}

// The spec's name comes last, since its width on a terminal is not its length in bytes.
static void print_rows(FILE *file, const Runs *runs)
{
    int width = (int)strlen("arch");
    for (size_t r = 0; r < runs->count; r++)
        width = MAX(width, (int)strlen(runs->runs[r]->arch));
    fprintf(file, "%-*s   built  skipped  failed  spilling  most registers  compiled  cached  spec\n", width,
            "arch");
    for (size_t r = 0; r < runs->count; r++) {
        const Run *run = runs->runs[r];
        const Tally tally = tally_of(run);
        fprintf(file, "%-*s  %6zu  %7zu  %6zu  %8zu  %14d  %8llu  %6llu  %s\n", width, run->arch, tally.built,
                tally.skipped, tally.failed, tally.spilling, tally.most_registers,
                (unsigned long long)run->summary.compiled, (unsigned long long)run->summary.cache_hits,
                run->spec);
    }
    fputc('\n', file);
}

static void print_offenders(FILE *file, const Run *run)
{
    for (size_t k = 0; k < run->count; k++) {
        const Result *result = run->results[k];
        if (!json_object_get(result->extra, "gate"))
            continue;
        char *values = data_pairs(result->case_values), *axes = data_pairs(result->axes);
        fprintf(file, "gate: %s %s %s (%s%s%s): %s\n", run->spec, run->arch, result->id, values,
                *values && *axes ? " " : "", axes, data_string(result->extra, "gate"));
        free(values);
        free(axes);
    }
}

void tally_print(FILE *file, const Runs *runs, const TableOptions *options)
{
    print_rows(file, runs);
    for (size_t r = 0; r < runs->count; r++) {
        const Tally tally = tally_of(runs->runs[r]);
        if (tally.failed || options->top || options->all || (tally.skipped && runs->count == 1)) {
            table_print(file, runs->runs[r], options);
            fputc('\n', file);
        }
    }
    for (size_t r = 0; r < runs->count; r++)
        print_offenders(file, runs->runs[r]);
}
