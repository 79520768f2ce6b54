#include "cli/command.h"

#include "cli/output.h"
#include "gen/base/interrupt.h"
#include "runtime/session/evidence.h"

#include <unistd.h>

static bool any_results(const Runs *runs)
{
    for (size_t k = 0; k < runs->count; k++)
        if (runs->runs[k]->count)
            return true;
    return false;
}

bool command_sweep(const Options *options, Purpose purpose, Demand demand, Error *error)
{
    Session session;
    Runs runs = {0};
    bool ok = session_open(&session, &options->environment, purpose, error) &&
              sweep_specs(&session, &options->sweep, &options->words, &runs, error);
    session_release(&session); // the workers end while the results are printed

    // A cause is worth a second or two to a person who is watching; a script gets it from `heddle report`.
    const bool stored = purpose == PURPOSE_RUN, watched = stored && isatty(fileno(output_terminal(options)));
    for (size_t k = 0; watched && runs.count <= EVIDENCE_MOST_RUNS && k < runs.count; k++)
        evidence_gather(&options->environment, runs.runs[k], runs.runs[k]->spec,
                        (EvidenceWanted){.causes = true});
    Error verdict, later;
    const bool passed = !ok || interrupt_signal || verdict_of_runs(demand, &runs, &verdict);
    if (ok || any_results(&runs))
        ok = output_results(options, &runs, stored, ok ? error : &later) && ok;
    session_close(&session);
    if (interrupt_signal && stored && runs.count)
        ok = error_set(error, (ErrorKind)(ERROR_SIGNALLED + interrupt_signal),
                       "interrupted; the results so far are stored, and --resume goes on from them");
    runs_free(&runs);
    return ok && (passed || command_failed(&verdict, error));
}
