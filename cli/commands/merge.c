// heddle merge: joins stores, and shows what they hold together.
#include "cli/command.h"
#include "cli/output.h"
#include "runtime/session/stored.h"

static bool run(const Options *options, Error *error)
{
    Runs runs = {0};
    size_t refused = 0;
    bool ok = stored_merge(&options->environment, &options->words, &runs, &refused, error);
    fputs(ok ? "\n" : "", output_terminal(options));
    ok = ok && output_results(options, &runs, true, error);
    runs_free(&runs);
    return ok && (!refused || error_set(error, ERROR_USAGE, "%zu of %zu stores could not be merged", refused,
                                        options->words.count));
}

const Command command_merge = {"merge", "STORE...", "Join stores, such as shards, into the one under --out",
                               1,       SIZE_MAX,   run};
