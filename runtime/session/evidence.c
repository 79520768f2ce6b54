#include "runtime/session/evidence.h"

#include "gen/base/file.h"
#include "gen/base/interrupt.h"
#include "gen/base/memory.h"
#include "runtime/report/findings.h"
#include "runtime/session/tracing.h"
#include "runtime/store/rank.h"

enum { MOST_EXAMPLES = 6, MOST_CASES = 4, MOST_TRACED = 2 + MOST_EXAMPLES + MOST_CASES };

typedef struct {
    Result *results[MOST_TRACED];
    size_t count;
} Traced;

static void call(Traced *traced, const Run *run, const char *id)
{
    for (size_t k = 0; k < traced->count; k++)
        if (string_equal(traced->results[k]->id, id))
            return;
    for (size_t k = 0; k < run->count && traced->count < MOST_TRACED; k++) {
        Result *result = run->results[k];
        if (string_equal(result->id, id) && result->status < STATUS_SKIPPED &&
            !json_object_get(result->extra, "access_picture"))
            traced->results[traced->count++] = result;
    }
}

static Traced choose_traced(const Run *run, EvidenceWanted wanted)
{
    Traced traced = {0};
    for (size_t k = 0; k < COUNT_OF(wanted.ids); k++)
        call(&traced, run, wanted.ids[k]);
    const Witnesses examples = wanted.causes ? findings_examples(run) : (Witnesses){0};
    for (size_t k = 0; k < MIN(examples.count, MOST_EXAMPLES); k++)
        if (examples.items[k]->bytes) // else no access could be a cause
            call(&traced, run, examples.items[k]->id);
    free(examples.items);
    for (size_t first = 0, cases = 0; wanted.best && first < run->count && cases < MOST_CASES; cases++) {
        call(&traced, run, run->results[first]->id);
        first = run_case_end(run, first);
    }
    return traced;
}

// A spec that was edited since would give the accesses of other kernels.
static bool is_the_spec_of(const Environment *environment, const char *name, const Run *run)
{
    Error ignored;
    Spec *spec = name && *name
                     ? spec_load(&(SpecRequest){.name = name, .folders = environment->folders, .small = true},
                                 &ignored)
                     : NULL;
    const bool same = spec && string_equal(spec_facts(spec)->hash, data_string(run->provenance, "spec_hash"));
    spec_free(spec);
    return same;
}

// The spec that the run was made from, or NULL if none may be traced. The caller frees it.
static char *find_spec(const Environment *environment, const Run *run, const char *named)
{
    Error ignored;
    char *root = path_shipped(&ignored);
    if (!root)
        return NULL;
    char *shipped = string_format("%s/specs/%s.lua", root, path_name(run->spec)), *found = NULL;
    const char *const candidates[] = {named ? data_string(run->provenance, "spec_path") : NULL, named,
                                      shipped};
    for (size_t k = 0; k < COUNT_OF(candidates) && !found; k++)
        found = is_the_spec_of(environment, candidates[k], run) ? string_copy(candidates[k]) : NULL;
    free(shipped);
    free(root);
    return found;
}

void evidence_gather(const Environment *environment, Run *run, const char *named, EvidenceWanted wanted)
{
    const bool any = wanted.causes || wanted.best || wanted.ids[0];
    // The spec comes first, since it takes all the findings to choose the examples.
    char *spec = any && !interrupt_signal ? find_spec(environment, run, named) : NULL;
    const Traced traced = spec ? choose_traced(run, wanted) : (Traced){0};
    if (traced.count) {
        notify(environment, NOTICE_ACTIVITY, "Tracing the accesses of %zu variant%s...", traced.count,
               traced.count > 1 ? "s" : "");
        trace_results(environment, spec, data_number(run->device, "warp") == 64 ? 64 : 32, traced.results,
                      traced.count);
        notify(environment, NOTICE_ACTIVITY, "%s", "");
    }
    free(spec);
}
