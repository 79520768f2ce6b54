#include "runtime/session/bundling.h"

#include "gen/base/memory.h"
#include "runtime/session/machine_code.h"
#include "runtime/session/size_checks.h"

// A variant on its way into the bundle.
typedef struct {
    json_t *traced;       // as gen/lua/bundle.lua gives it
    const Winner *winner; // its own, or the one that it is a companion of
    bool companion;
    Candidate *candidate; // while it compiles
    json_t *placed;       // what `place` in gen/lua/bundle.lua takes; NULL if it is left out
} Entry;

typedef struct {
    Session *session;
    SpecRequest request;
    Spec *tracer;
    Strings *notes;
    size_t kept;
    char *refusal; // why the last variant that was left out was

    // For one architecture at a time:
    const char *arch;
    CompilePool *pool; // the session's, if that is the vendor's
    SizeChecker checker;
    Entry *entries;
    size_t entry_count;
} Bundler;

static bool is_checked_on_target(const Bundler *bundler)
{
    return string_equal(bundler->checker.arch, bundler->arch);
}

static void leave_out(Bundler *bundler, const char *id, const char *why)
{
    free(bundler->refusal);
    bundler->refusal = string_format("%s for %s is not in the bundle: %s", id, bundler->arch, why);
    strings_printf(bundler->notes, "%s.", bundler->refusal);
}

static void add_entry(Bundler *bundler, json_t *traced, const Winner *winner, bool companion)
{
    bundler->entries = memory_grow(bundler->entries, bundler->entry_count, sizeof *bundler->entries);
    bundler->entries[bundler->entry_count++] = (Entry){json_incref(traced), winner, companion, NULL, NULL};
}

// Calls a step of gen/lua/bundle.lua that takes a winner.
static json_t *call_with_winner(Bundler *bundler, const char *step, const Winner *winner, Error *error)
{
    if (!spec_set_target(bundler->tracer, spec_target(winner->spec), error))
        return NULL;
    const Variant *variant = &winner->variant;
    json_t *given = json_pack("{sO sO ss sb}", "axes", variant->axes, "case", variant->case_values, "arch",
                              bundler->arch, "proven", winner->timed);
    if (variant->plan->unit_count)
        json_object_set_new(given, "source", data_new_string(variant->plan->units[0].text));
    for (const Entry *entry = bundler->entries; entry < bundler->entries + bundler->entry_count; entry++)
        if (entry->winner == winner)
            json_object_set(given, "number", json_object_get(entry->traced, "number"));
    return spec_bundle(bundler->tracer, step, given, error);
}

static bool trace_winner(Bundler *bundler, const Winner *winner, Error *error)
{
    json_t *traced = call_with_winner(bundler, "add_winner", winner, error);
    if (!traced)
        return false;
    if (json_object_get(traced, "why"))
        leave_out(bundler, winner->variant.id, data_string(traced, "why"));
    else
        add_entry(bundler, traced, winner, false);
    json_decref(traced);
    return true;
}

static bool trace_companions(Bundler *bundler, const Winner *winner, Error *error)
{
    json_t *companions = call_with_winner(bundler, "add_companions", winner, error);
    if (!companions)
        return false;
    for (size_t k = 0; k < json_array_size(companions); k++)
        add_entry(bundler, json_array_get(companions, k), winner, true);
    json_decref(companions);
    return true;
}

// Sets `*again` if a failure has narrowed the variant's conditions, so that new sizes must bear those out.
static bool check_once(Bundler *bundler, const json_t *traced, bool *again, Error *error)
{
    const SizeChecker *checker = &bundler->checker;
    json_t *number = json_object_get(traced, "number"), *judged = NULL;
    json_t *cases = spec_bundle(bundler->tracer, "probe",
                                json_pack("{sO sI sI}", "number", number, "most_bytes", checker->most_bytes,
                                          "most_far_bytes", checker->most_far_bytes),
                                error);
    SizeVerdicts verdicts = {0};
    bool ok = cases != NULL;
    if (json_array_size(cases)) {
        ok = size_checker_run(checker, json_object_get(traced, "axes"), cases,
                              json_object_get(traced, "full"), &verdicts, error) &&
             (judged = spec_bundle(bundler->tracer, "judge",
                                   json_pack("{sO sb sO sO so so}", "number", number, "spec_failed",
                                             verdicts.spec_failed, "passed", verdicts.passed, "failed",
                                             verdicts.failed, "why", data_new_string(verdicts.why),
                                             "why_none", data_new_string(verdicts.why_none)),
                                   error));
    }
    *again = data_flag(judged, "again");
    size_verdicts_free(&verdicts);
    json_decref(judged);
    json_decref(cases);
    return ok;
}

// Adds `modules` and `access_bytes`. Gives NULL, or why a unit did not compile.
static const char *describe_code(const Candidate *candidate, json_t *placed)
{
    const Plan *plan = candidate->variant.plan;
    const char *failure = NULL;
    size_t own_count = 0;
    while (own_count < plan->unit_count && plan->units[own_count].own)
        own_count++;
    json_t *modules = machine_code_describe(candidate, own_count, &failure);
    if (!modules)
        return failure;
    json_object_set_new(placed, "modules", modules);
    int widest = 0;
    for (size_t u = 0; u < own_count; u++)
        for (size_t k = 0; k < candidate->units[u]->kernel_count; k++) {
            const KernelInfo *kernel = &candidate->units[u]->kernels[k];
            widest = MAX(widest, MAX(kernel->load_bytes, kernel->store_bytes));
            widest = MAX(widest, kernel->other_access_bytes);
        }
    if (widest > 0)
        json_object_set_new(placed, "access_bytes", json_integer(widest));
    return NULL;
}

// A time belongs to the machine code that it was measured on, which another compiler need not give.
static void describe_time(Bundler *bundler, const Winner *winner, Candidate *candidate, json_t *placed)
{
    const Choice *choice = &winner->choice;
    if (machine_code_differs(winner, candidate)) {
        strings_printf(bundler->notes,
                       "%s compiles to other machine code than was timed, with %s, so the bundle has it as "
                       "not measured.",
                       choice->id, data_string(choice->run->provenance, "compiler"));
        return;
    }
    json_object_set_new(placed, "measured", json_true());
    json_object_set_new(placed, "time_us", json_real(choice->result->time_us));
    json_object_set_new(placed, "device", json_string(data_string(choice->run->device, "name")));
}

static void describe_compiled(Bundler *bundler, Entry *entry)
{
    const char *id = entry->candidate->variant.id;
    const SizeChecker *checker = &bundler->checker;
    const bool stood_in = checker->session->backend->emulated && !is_checked_on_target(bundler);
    json_t *placed = json_pack("{sO ss ss sb}", "number", json_object_get(entry->traced, "number"), "id", id,
                               "checked_on", checker->device_name, "stood_in", stood_in);
    const char *failure = entry->candidate->variant.plan ? describe_code(entry->candidate, placed)
                                                         : entry->candidate->variant.skip_reason;
    if (failure)
        leave_out(bundler, id, failure);
    else if (!entry->companion && entry->winner->timed)
        describe_time(bundler, entry->winner, entry->candidate, placed);
    entry->placed = failure ? NULL : json_incref(placed);
    json_decref(placed);
}

// A companion is lowered as the one variant of a spec that is restricted to it. Where the checks will
// need its reference for the same target, that is compiled now, beside the rest.
static bool submit(Bundler *bundler, Entry *entry, Spec *restricted, Candidates *all, Error *error)
{
    json_t *cases = json_pack("[O]", json_object_get(entry->traced, "case"));
    const bool ok =
        !entry->companion || (spec_restrict(restricted, json_object_get(entry->traced, "axes"), cases,
                                            json_object_get(entry->traced, "full"), error) &&
                              spec_set_target(restricted, spec_target(entry->winner->spec), error));
    json_decref(cases);
    all->spec = entry->companion ? restricted : entry->winner->spec;
    const Point point = entry->companion ? (Point){0} : entry->winner->point;
    if (!ok || !(entry->candidate = candidate_new(all, CANDIDATE_SPOT_CHECK, &point, NULL, error)))
        return false;
    Plan *plan = entry->candidate->variant.plan;
    if (!plan)
        return true;
    const size_t unit_count = plan->unit_count;
    while (!is_checked_on_target(bundler) && plan->unit_count && !plan->units[plan->unit_count - 1].own)
        plan->unit_count--;
    candidate_submit(all, entry->candidate);
    plan->unit_count = unit_count;
    return true;
}

static bool compile_entries(Bundler *bundler, const Winner *first, Error *error)
{
    Candidates all = {.pool = bundler->pool};
    Spec *restricted = spec_load(&bundler->request, error);
    bool ok = restricted && machine_code_target(all.pool, first, bundler->checker.arch, error);
    for (size_t k = 0; ok && k < bundler->entry_count; k++)
        ok = submit(bundler, &bundler->entries[k], restricted, &all, error);
    compile_pool_flush(all.pool);
    for (size_t k = 0; ok && k < bundler->entry_count; k++)
        if ((ok = machine_code_await(&all, bundler->entries[k].candidate, error)))
            describe_compiled(bundler, &bundler->entries[k]);
    candidates_free(&all);
    spec_free(restricted);
    return ok;
}

static bool check_entry(Bundler *bundler, const Entry *entry, Error *error)
{
    bool ok = spec_set_target(bundler->tracer, spec_target(entry->winner->spec), error);
    for (bool again = true; ok && again;)
        ok = check_once(bundler, entry->traced, &again, error);
    return ok;
}

static bool place_entry(Bundler *bundler, const Entry *entry, Error *error)
{
    json_t *outcome = spec_bundle(bundler->tracer, "place", json_incref(entry->placed), error);
    if (!outcome)
        return false;
    const char *id = data_string(entry->placed, "id");
    Strings notes = data_strings(outcome, "notes");
    for (size_t k = 0; k < notes.count; k++)
        strings_printf(bundler->notes, "in the bundle, %s %s.", id, notes.items[k]);
    strings_free(&notes);
    if (json_object_get(outcome, "why"))
        leave_out(bundler, id, data_string(outcome, "why"));
    else if (!data_flag(outcome, "needless"))
        bundler->kept++;
    json_decref(outcome);
    return true;
}

static bool open_checker(Bundler *bundler, Error *error)
{
    json_t *warp = spec_bundle(bundler->tracer, "warp", NULL, error);
    const bool ok = warp && size_checker_open(&bundler->checker, bundler->session, &bundler->request,
                                              bundler->arch, data_integer(warp, "lanes"), error);
    json_decref(warp);
    return ok;
}

// The winners are traced while the driver starts, and their companions while the device does.
static bool add_architecture(Bundler *bundler, const Winners *winners, const Winner *first, Error *error)
{
    Session *session = bundler->session;
    bundler->arch = first->choice.arch;
    bool ok = true;
    for (const Winner *winner = first; ok && winner < winners->items + winners->count; winner++)
        ok = !string_equal(winner->choice.arch, bundler->arch) || trace_winner(bundler, winner, error);
    ok = ok && session_ready(session, error);
    for (const Winner *winner = first; ok && winner < winners->items + winners->count; winner++)
        ok = !string_equal(winner->choice.arch, bundler->arch) || trace_companions(bundler, winner, error);
    const bool shares_pool = session->backend == first->backend;
    bundler->pool = !ok           ? NULL
                    : shares_pool ? session->pool
                                  : machine_code_pool(session->environment, first->backend, error);
    ok = bundler->pool && open_checker(bundler, error) && compile_entries(bundler, first, error);
    for (const Entry *entry = bundler->entries; entry < bundler->entries + bundler->entry_count; entry++)
        ok = ok && (!entry->placed || check_entry(bundler, entry, error));
    for (const Entry *entry = bundler->entries; entry < bundler->entries + bundler->entry_count; entry++) {
        ok = ok && (!entry->placed || place_entry(bundler, entry, error));
        json_decref(entry->traced);
        json_decref(entry->placed);
    }
    bundler->entry_count = 0;
    size_checker_close(&bundler->checker);
    if (bundler->pool && !shares_pool)
        compile_pool_free(bundler->pool);
    return ok;
}

static bool begin(Bundler *bundler, const Winners *winners, Error *error)
{
    SpecRequest traced = bundler->request;
    traced.traced = true;
    if (!(bundler->tracer = spec_load(&traced, error)))
        return false;
    json_t *cases = json_array();
    for (size_t k = 0; k < winners->count; k++)
        json_array_append(cases, winners->items[k].variant.case_values);
    json_t *begun = spec_bundle(bundler->tracer, "begin", cases, error);
    const bool ok = begun != NULL;
    json_decref(begun);
    return ok;
}

// A run's data files suit only its own sizes. A spec with no size may take its lengths from them, and so
// keeps them.
static GivenFiles files_to_keep(const Winner *winner)
{
    const char *name;
    const json_t *value, *given = spec_facts(winner->spec)->given;
    json_object_foreach(winner->variant.case_values, name, value) given =
        json_is_integer(value) ? NULL : given;
    return (GivenFiles){data_strings(given, "data"), data_strings(given, "answers")};
}

json_t *bundle_describe(Session *session, const SpecRequest *request, const Winners *winners, Strings *notes,
                        Error *error)
{
    Bundler bundler = {
        .session = session, .request = {.name = request->name, .folders = request->folders}, .notes = notes};
    bundler.request.given = files_to_keep(winners->items);
    Strings done = {0};
    bool ok = begin(&bundler, winners, error);
    for (const Winner *winner = winners->items; ok && winner < winners->items + winners->count; winner++) {
        if (!strings_contain(&done, winner->choice.arch))
            ok = add_architecture(&bundler, winners, winner, error);
        strings_add(&done, winner->choice.arch);
    }
    if (ok && !bundler.kept)
        ok = error_set(error, ERROR_USAGE, "%s", bundler.refusal);
    json_t *description = ok ? spec_bundle(bundler.tracer, "describe", NULL, error) : NULL;
    spec_free(bundler.tracer);
    strings_free(&done);
    strings_free(&bundler.request.given.data);
    strings_free(&bundler.request.given.answers);
    free(bundler.entries);
    free(bundler.refusal);
    return description;
}
