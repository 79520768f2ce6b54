// heddle build: compiles specs for architectures with no GPU, writes a manifest, and applies the gates.
#include "cli/command.h"
#include "cli/output.h"
#include "runtime/build/tally.h"

static void print(const Options *options, const Build *build)
{
    FILE *terminal = output_terminal(options);
    const TableOptions table = output_table(options);
    fflush(stdout);
    tally_print(terminal, &build->runs, &table);
    if (options->build.baseline)
        fprintf(terminal, "Compared %zu variants with %s.\n", build->verdict.compared,
                options->build.baseline);
    fprintf(terminal, build->manifest_kept ? "Left %s as it was, since it is the baseline.\n" : "Wrote %s.\n",
            build->manifest);
}

static bool run_build(const Options *options, Error *error)
{
    Build build;
    bool ok = build_specs(&options->environment, &options->sweep.selection, &options->build, &options->words,
                          &build, error) &&
              output_files(options, &build.runs, error);
    if (ok)
        print(options, &build);
    ok = ok && build_passed(&build, error);
    build_free(&build);
    return ok;
}

const Command command_build = {
    "build", "SPEC...", "Compile every variant for some architectures, with no GPU", 1, SIZE_MAX, run_build};
