#include "runtime/session/reporting.h"

#include "gen/base/file.h"
#include "gen/base/interrupt.h"
#include "gen/base/memory.h"
#include "runtime/probe/probe.h"
#include "runtime/search/lookup.h"
#include "runtime/session/evidence.h"
#include "runtime/session/stored.h"
#include "runtime/store/rank.h"

static bool is_current_store(const Stored *stored)
{
    char *path = path_join(stored->folder, "results.db");
    const bool same = folder_exists(stored->path) ? file_exists(path) : file_is_same(path, stored->path);
    free(path);
    return same && !stored->run;
}

static const json_t *hierarchy_of(const Runs *runs, const Run *run)
{
    for (size_t k = 0; k < runs->count; k++) {
        const json_t *hierarchy = json_object_get(runs->runs[k]->extra, "hierarchy");
        if (hierarchy &&
            string_equal(data_string(runs->runs[k]->device, "name"), data_string(run->device, "name")))
            return hierarchy;
    }
    return NULL;
}

// Gives each run the bandwidths that `heddle probe` found on its kind of device, among the runs or under
// --out.
static void attach_levels(const Environment *environment, const Runs *runs)
{
    Runs probed = {0};
    Error ignored; // a report does without them
    stored_load_any(environment->out, PROBE_STAIRCASE_SPEC, &probed, &ignored);
    for (size_t k = 0; k < runs->count; k++) {
        const json_t *hierarchy = hierarchy_of(runs, runs->runs[k]);
        const json_t *levels =
            json_object_get(hierarchy ? hierarchy : hierarchy_of(&probed, runs->runs[k]), "levels");
        json_t *measured = json_array();
        for (size_t n = 0; n < json_array_size(levels); n++) {
            const json_t *level = json_array_get(levels, n);
            if (data_number(level, "gbps") > 0)
                json_array_append_new(measured,
                                      json_pack("{s:s, s:O*, s:O}", "name", data_string(level, "name"),
                                                "bytes", json_object_get(level, "bytes"), "gbps",
                                                json_object_get(level, "gbps")));
        }
        if (json_array_size(measured))
            run_set_extra(runs->runs[k], "measured_levels", json_incref(measured));
        json_decref(measured);
    }
    runs_free(&probed);
}

// In the newest of the runs that have both, and have timed most of them.
static bool choose_two(const Strings *ids, Report *report, Error *error)
{
    if (!lookup_result(&report->runs, ids->items[0], error))
        return false;
    int most = -1;
    for (size_t k = 0; k < report->runs.count; k++) {
        const Runs one = {&report->runs.runs[k], 1};
        const Result *chosen = lookup_result(&one, ids->items[1], error),
                     *beside = lookup_result(&one, ids->items[0], error);
        if (!chosen || !beside)
            continue;
        const int timed = rank_timed(chosen) + rank_timed(beside);
        if (timed < most || (timed == most && run_is_newer(report->chosen_run, one.runs[0])))
            continue;
        most = timed;
        report->chosen_run = one.runs[0];
        report->chosen = chosen;
        report->beside = beside;
    }
    if (!report->beside)
        return error_set(error, ERROR_USAGE, "%s and %s are of two runs; `heddle compare` compares runs",
                         ids->items[0], ids->items[1]);
    return report->beside != report->chosen ||
           error_set(error, ERROR_USAGE, "both ids are those of %s; give two variants, or one id",
                     report->chosen->id);
}

bool report_load(const Environment *environment, const Strings *words, const Strings *ids, bool pictures,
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
            strings_add(&report->stores, is_current_store(&stored) ? stored.folder : NULL);
            strings_add(&specs, stored.spec ? word : NULL);
        }
        stored_free(&stored);
    }
    const char *id = ids->count ? ids->items[ids->count - 1] : NULL;
    ok = ok && (!id || (report->chosen = lookup_result(&report->runs, id, error))) &&
         (ids->count < 2 || choose_two(ids, report, error));
    if (ok)
        attach_levels(environment, &report->runs);
    for (size_t k = 0; ok && k < specs.count; k++) {
        // A page is worth a longer wait, and may hold the runs of a probe after those that it is about.
        const bool causes = pictures ? k < EVIDENCE_MOST_RUNS : specs.count <= EVIDENCE_MOST_RUNS && !id;
        const EvidenceWanted wanted = {
            causes,
            pictures,
            {report->chosen ? report->chosen->id : NULL, report->beside ? report->beside->id : NULL}};
        evidence_gather(environment, report->runs.runs[k], specs.items[k], wanted);
    }
    strings_free(&specs);
    return ok && interrupt_check(error);
}

void report_free(Report *report)
{
    runs_free(&report->runs);
    strings_free(&report->folders);
    strings_free(&report->stores);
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
