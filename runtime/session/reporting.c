#include "runtime/session/reporting.h"

#include "gen/base/interrupt.h"
#include "gen/base/memory.h"
#include "runtime/search/lookup.h"
#include "runtime/session/evidence.h"
#include "runtime/session/stored.h"

bool report_load(const Environment *environment, const Strings *words, const char *id, bool pictures,
                 Report *report, Error *error)
{
    *report = (Report){0};
    Strings specs = {0}; // by run: the word that named its spec, or NULL
    bool ok = true;
    for (size_t k = 0; ok && k < MAX(words->count, 1); k++) {
        const char *word = words->count ? words->items[k] : NULL;
        Stored stored = stored_find(environment->out, word);
        ok = stored_load(&stored, &report->runs, error);
        while (specs.count < report->runs.count) {
            strings_add(&report->folders, stored.folder);
            strings_add(&specs, stored.spec ? word : NULL);
        }
        stored_free(&stored);
    }
    ok = ok && (!id || (report->chosen = lookup_result(&report->runs, id, error)));
    const EvidenceWanted wanted = {.causes = report->runs.count <= EVIDENCE_MOST_RUNS && (!id || pictures),
                                   .best = pictures,
                                   .id = report->chosen ? report->chosen->id : NULL};
    for (size_t k = 0; ok && k < specs.count; k++)
        evidence_gather(environment, report->runs.runs[k], specs.items[k], wanted);
    strings_free(&specs);
    return ok && interrupt_check(error);
}

void report_free(Report *report)
{
    runs_free(&report->runs);
    strings_free(&report->folders);
}

static void keep_only(Run *run, const Result *chosen)
{
    const size_t count = run->count;
    run->count = 0;
    for (size_t k = 0; k < count; k++) {
        if (string_equal(run->results[k]->id, chosen->id))
            run->results[run->count++] = run->results[k];
        else
            result_free(run->results[k]);
    }
}

bool report_load_side(const char *out, const char *word, const char *id, Runs *runs, Error *error)
{
    if (!stored_load_named(out, word, runs, error))
        return false;
    const Result *chosen = id ? lookup_result(runs, id, error) : NULL;
    for (size_t k = 0; chosen && k < runs->count; k++)
        keep_only(runs->runs[k], chosen);
    return !id || chosen || error_prefix(error, "%s", word);
}
