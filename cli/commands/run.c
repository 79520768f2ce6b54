// heddle run: checks, times and ranks the variants, here or through Slurm.
#include "cli/command.h"
#include "cli/output.h"
#include "runtime/session/submitting.h"

#include <stdlib.h>
#include <string.h>

static const Option *option_in(const char *word)
{
    if (!string_starts(word, "--"))
        return NULL;
    size_t length = strcspn(word + 2, "=");
    for (const Option *option = option_table; option->name; option++)
        if (strlen(option->name) == length && strncmp(option->name, word + 2, length) == 0)
            return option;
    return NULL;
}

// What shapes the output goes to the merge, and the rest to the tasks.
static void divide_line(const Strings *line, Strings *run, Strings *merge)
{
    for (size_t k = 2; k < line->count && !string_equal(line->items[k], "--"); k++) {
        const Option *option = option_in(line->items[k]);
        const char *name = option ? option->name : "";
        size_t last = k + (option && option->type != OPTION_FLAG && !strchr(line->items[k], '='));
        Strings *to = option && option_applies(option, "merge") ? merge : run;
        if (!string_equal(name, "slurm") && !string_equal(name, "out") && !string_equal(name, "resume"))
            for (size_t word = k; word <= last; word++)
                strings_add(to, line->items[word]);
        k = last;
    }
}

static bool check_options(const Options *options, Error *error)
{
    const char *clash = NULL;
    if (options->sweep.selection.shard.count)
        clash = "--shard: each task takes its own";
    else if (options->once || options->sweep.selection.id)
        clash = "--once or --id: one variant cannot be split";
    else if (options->junit)
        clash = "--junit: the merge does not write it";
    else if (output_terminal(options) != stdout)
        clash = "output to -: the results come later, so name a file";
    return !clash || error_set(error, ERROR_USAGE, "--slurm does not go with %s", clash);
}

static bool submit(const Options *options, Error *error)
{
    const Environment *environment = &options->environment;
    SlurmRequest request = {.shard_count = (unsigned)options->slurm,
                            .resume = options->sweep.resume,
                            .out = environment->out,
                            .sbatch = options->passed};
    divide_line(&environment->command, &request.run, &request.merge);
    SlurmJobs jobs = {0};
    const bool ok = check_options(options, error) && submit_specs(environment, &options->sweep.selection,
                                                                  &options->words, &request, &jobs, error);
    if (jobs.merge_id)
        printf("Submitted job array %lu (%u shards) and its merge, job %lu.\nLogs and the tasks' stores: %s\n"
               "The merged results go to %s, for `heddle report`.\n",
               jobs.array_id, request.shard_count, jobs.merge_id, jobs.folder, environment->out);
    free(jobs.folder);
    strings_free(&request.run);
    strings_free(&request.merge);
    return ok;
}

static bool run(const Options *options, Error *error)
{
    return options->slurm ? submit(options, error)
                          : command_sweep(options, options->once ? PURPOSE_ONCE : PURPOSE_RUN,
                                          options->strict ? DEMAND_NO_FAILURE : DEMAND_ANSWERS, error);
}

const Command command_run = {"run", "SPEC...", "Check, time and rank the variants on a GPU",
                             1,     SIZE_MAX,  run};
