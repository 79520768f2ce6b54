#include "runtime/search/replay.h"
#include "cli/command.h"
#include "cli/output.h"
#include "gen/base/memory.h"
#include "runtime/search/recording.h"

static void print_scores(FILE *file, const Run *run)
{
    const json_t *scores = json_object_get(run->extra, "replay");
    for (size_t k = 0; k < json_array_size(scores); k++) {
        const json_t *score = json_array_get(scores, k);
        char *label = data_pairs(json_object_get(score, "case"));
        fprintf(file, "%s%s%s: tried %.0f of %.0f recorded variants", run->spec, *label ? " " : "", label,
                data_number(score, "tried"), data_number(score, "recorded"));
        if (json_object_get(score, "best_us"))
            fprintf(file, "; the best took %.6g us, the optimum %.6g us: %.3f of its speed\n",
                    data_number(score, "best_us"), data_number(score, "optimum_us"),
                    data_number(score, "score"));
        else
            fputs("; none has a time\n", file);
        free(label);
    }
}

static bool replay(const Options *options, Error *error)
{
    const char *path = options->words.items[0];
    const SearchOptions search = selection_search(&options->sweep.selection, SEARCH_AUTO);
    Runs runs = {0};
    bool ok = recording_load(path, &runs, error);
    size_t variants = 0;
    for (size_t k = 0; k < runs.count; k++)
        variants += runs.runs[k]->count;
    ok = ok && (variants || error_set(error, ERROR_USAGE, "%s holds no variants", path));
    for (size_t k = 0; ok && k < runs.count; k++) {
        if (!runs.runs[k]->complete)
            fprintf(stderr, "heddle: %s was interrupted; replaying its %zu whole records\n", path,
                    runs.runs[k]->count);
        ok = replay_run(runs.runs[k], &search, error) || error_prefix(error, "%s", path);
    }
    ok = ok && output_results(options, &runs, false, error);
    for (size_t k = 0; ok && k < runs.count; k++)
        print_scores(output_terminal(options), runs.runs[k]);
    runs_free(&runs);
    return ok;
}

const Command command_replay = {
    "replay", "FILE", "Run a search against recorded results: Kernel Tuner, T4 or Heddle's own", 1, 1, replay,
};
