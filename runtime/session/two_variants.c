#include "runtime/session/two_variants.h"

#include "gen/base/interrupt.h"
#include "runtime/backend/instructions.h"
#include "runtime/session/devices.h"
#include "runtime/session/stored.h"
#include "runtime/session/tracing.h"
#include "runtime/store/rank.h"
#include "runtime/store/record.h"
#include "runtime/sweep/candidate.h"
#include "runtime/sweep/variant_result.h"

enum { WAIT_MS = 100 };

typedef struct {
    const Environment *environment;
    const Selection *selection;
    const char *name;
    Runs stored;
    const Run *timed; // the stored run that holds their times or their failures, or NULL
    json_t *target;
    CompilePool *pool; // NULL if there is no compiler for the target
} Examination;

static const Result *stored_result(const Run *run, const char *id)
{
    for (size_t k = 0; run && k < run->count; k++)
        if (string_starts(run->results[k]->id, id) &&
            (rank_timed(run->results[k]) || result_failed(run->results[k])))
            return run->results[k];
    return NULL;
}

static bool is_of_spec(const Run *run, const Spec *spec)
{
    return string_equal(data_string(run->provenance, "spec_hash"), spec_facts(spec)->hash);
}

// Times of two kinds of run do not compare, so all come from the newest of those that have most of them.
// A run of the spec as it is now comes before any other. With `counted`, a result needs counters.
static const Run *choose_timed(const Runs *stored, const Spec *spec, const Strings *ids, const char *arch,
                               bool counted)
{
    const Run *chosen = NULL;
    for (size_t r = 0, most = 0; r < stored->count; r++) {
        const Run *run = stored->runs[r];
        size_t count = 0;
        for (size_t k = 0; k < ids->count && (!arch || string_equal(run->arch, arch)); k++) {
            const Result *result = stored_result(run, ids->items[k]);
            count += result && (!counted || result->counters);
        }
        count += count && is_of_spec(run, spec) ? ids->count : 0;
        chosen = count > most || (count && count == most && !run_is_newer(chosen, run)) ? run : chosen;
        most = MAX(most, count);
    }
    return chosen;
}

// `check` and `explain` print ids of the emulator's space, which under `auto` is not the target's.
static bool locate(const Examination *examination, const char *id, Located *found, Error *error)
{
    const SpecRequest request =
        selection_request(examination->environment, examination->selection, examination->name, false);
    if (lookup_id(&request, examination->target, &examination->stored, id, found, error))
        return true;
    Error ignored;
    json_t *emulator = target_of_arch(examination->environment, "emu", &ignored);
    Located emulated;
    bool ok = lookup_id(&request, emulator, &examination->stored, id, &emulated, &ignored);
    if (ok) {
        Variant label;
        spec_label(emulated.spec, &emulated.point, &label);
        Result wanted = {.case_values = label.case_values, .axes = label.axes};
        snprintf(wanted.id, sizeof wanted.id, "%s", label.id);
        ok = lookup_stored(&request, examination->target, &wanted, found, error);
        variant_free(&label);
    }
    spec_free(emulated.spec);
    json_decref(emulator);
    return ok;
}

static bool await_compiled(const Candidates *all, Candidate *candidate, Error *error)
{
    candidate_submit(all, candidate);
    compile_pool_flush(all->pool);
    while (compile_pool_pump(all->pool, error) && interrupt_check(error)) {
        if (!candidate->units_pending || candidates_take(all))
            return true;
        struct pollfd watched[COMPILE_MAX_JOBS];
        poll(watched, compile_pool_watch(all->pool, watched), WAIT_MS);
    }
    return false;
}

static json_t *count_listed(CompilePool *pool, const Plan *plan, const char *form, Error *error)
{
    Text all = {0};
    bool ok = true;
    for (size_t k = 0; ok && k < plan->unit_count && plan->units[k].own; k++) {
        char *listing = compile_pool_listing(pool, &plan->units[k], form, error);
        if ((ok = listing != NULL))
            text_printf(&all, "%s\n", listing);
        free(listing);
    }
    json_t *mix = ok && all.length ? instructions_count(all.data) : NULL;
    json_object_set_new(mix, "form", json_string(form));
    text_free(&all);
    return mix;
}

// Gives `result` the resources and the instruction mix, or the compiler's refusal.
static bool compile(const Examination *examination, const Located *found, Result *result, Error *error)
{
    Candidates all = {.spec = found->spec, .pool = examination->pool};
    Candidate *candidate = candidate_new(&all, CANDIDATE_FIRST_TRIAL, &found->point, NULL, error);
    const bool ok = candidate && await_compiled(&all, candidate, error);
    Strings warnings = {0};
    if (ok && candidate_compiled_well(&all, candidate, &warnings, result)) {
        candidate_note_machine_code(candidate);
        const Result *built = candidate->result;
        if (result->registers < 0) { // else they are those of the code that was timed
            result->registers = built->registers;
            result->spill_bytes = built->spill_bytes;
            result->shared_bytes = built->shared_bytes;
        }
        Error ignored; // there is no disassembler
        json_t *mix = count_listed(all.pool, candidate->variant.plan, "asm", &ignored);
        mix = mix ? mix : count_listed(all.pool, candidate->variant.plan, "ptx", &ignored);
        if (mix)
            result_set_extra(result, "instructions", mix);
    }
    strings_free(&warnings);
    candidates_free(&all);
    return ok;
}

static Result *result_copy(const Result *result)
{
    json_t *record = record_of_result(result);
    ValuePool pool = {0};
    Error impossible; // the record is our own
    Result *copy = record_to_result(record, &pool, &impossible);
    copy->by_kernel_time = result->by_kernel_time;
    copy->kernel_scale_us = result->kernel_scale_us;
    value_pool_free(&pool);
    json_decref(record);
    return copy;
}

// The stored result if that is of this very code, and else a new one.
static Result *first_result(const Examination *examination, const Spec *spec, const Variant *variant)
{
    Result *result = variant_result(variant);
    if (variant->plan)
        result->status = STATUS_BUILT;
    const Result *timed = stored_result(examination->timed, variant->id);
    if (!timed)
        return result;
    if (!is_of_spec(examination->timed, spec) ||
        (*timed->fingerprint.hex && !string_equal(timed->fingerprint.hex, result->fingerprint.hex))) {
        notify(examination->environment, NOTICE_NOTE,
               "The stored result of %.8s is left out: its spec or its template has changed since.",
               timed->id);
        return result;
    }
    result_free(result);
    return result_copy(timed);
}

static void trace(const Examination *examination, const Variant *variant, Result *result)
{
    const Environment *environment = examination->environment;
    Error why;
    notify(environment, NOTICE_ACTIVITY, "Tracing %.8s on the emulator...", result->id);
    const bool traced =
        trace_variant(environment, examination->selection, examination->name, variant, result, &why);
    notify(environment, NOTICE_ACTIVITY, "%s", "");
    if (!traced && !interrupt_signal)
        notify(environment, NOTICE_NOTE, "%.8s is not traced: %s", result->id, why.message);
}

static bool examine(const Examination *examination, const char *id, Run *run, Error *error)
{
    Located found;
    Variant variant = {0};
    bool ok = locate(examination, id, &found, error) && spec_lower(found.spec, &found.point, &variant, error);
    if (ok && run->count && string_equal(run->results[0]->id, variant.id))
        ok = error_set(error, ERROR_USAGE, "both ids are those of %s; give two variants, or one id",
                       variant.id);
    if (ok) {
        Result *result = first_result(examination, found.spec, &variant);
        run_add(run, result);
        ok = !variant.plan || !examination->pool || compile(examination, &found, result, error);
        if (ok && variant.plan)
            trace(examination, &variant, result);
    }
    variant_free(&variant);
    spec_free(found.spec);
    return ok && interrupt_check(error);
}

// The device that timed them; without one, the architecture that `gen` would choose.
static json_t *choose_target(const Examination *examination, const char *arch, Error *error)
{
    if (examination->timed && examination->timed->device)
        return json_incref(examination->timed->device);
    Environment environment = *examination->environment;
    environment.backend = string_equal(environment.backend, "emu") ? NULL : environment.backend;
    return target_choose(&environment, arch, error);
}

// A missing compiler costs only its part; a target that the user got wrong is an error.
static bool open_pool(Examination *examination, bool is_named, Error *error)
{
    const char *arch = data_string(examination->target, "arch");
    const Backend *backend = backend_for_target(arch, error);
    if (backend && backend->emulated)
        return true;
    CompilePool *pool = backend ? environment_pool(examination->environment, backend, false, error) : NULL;
    if (pool && compile_pool_target(pool, arch, error) &&
        (!is_named || examination->timed || compile_pool_require_listed(pool, arch, error))) {
        examination->pool = pool;
        return true;
    }
    compile_pool_free(pool);
    if (error->kind == ERROR_MISSING)
        notify(examination->environment, NOTICE_NOTE, "There is no instruction mix for %s: %s", arch,
               error->message);
    return error->kind == ERROR_MISSING;
}

static Run *new_run(const Examination *examination, const Spec *spec)
{
    Run *run = run_new(spec_facts(spec)->name, data_string(examination->target, "arch"));
    run->about = string_copy(spec_facts(spec)->about);
    run->total = run->valid = 2;
    run->complete = true;
    run_set_extra(run, "side_by_side", json_true());
    if (spec_facts(spec)->measures)
        run_set_extra(run, "measures", json_deep_copy(spec_facts(spec)->measures));
    if (examination->timed) {
        run->device = json_incref(examination->timed->device);
        run->provenance = json_incref(examination->timed->provenance);
    }
    return run;
}

bool two_variants_examine(const Environment *environment, const Selection *selection, const char *name,
                          const Strings *ids, const char *arch, Runs *runs, Error *error)
{
    const SpecRequest request = selection_request(environment, selection, name, false);
    Spec *spec = environment_load_kernel(environment, &request, error);
    if (!spec)
        return false;
    Examination examination = {environment, selection, name, .stored = {0}};
    Error ignored; // the ids are then looked for in the space alone
    stored_load_any(environment->out, spec_facts(spec)->name, &examination.stored, &ignored);
    examination.timed = choose_timed(&examination.stored, spec, ids, arch, false);
    bool ok = (examination.target = choose_target(&examination, arch, error)) &&
              open_pool(&examination, arch != NULL, error);
    if (ok)
        runs_add(runs, new_run(&examination, spec));
    for (size_t k = 0; ok && k < ids->count; k++)
        ok = examine(&examination, ids->items[k], runs->runs[runs->count - 1], error);
    compile_pool_free(examination.pool);
    json_decref(examination.target);
    runs_free(&examination.stored);
    spec_free(spec);
    return ok;
}

void two_variants_recall_counted(const Environment *environment, const Selection *selection, const char *name,
                                 const Strings *id, Runs *runs)
{
    Error ignored; // there is then nothing to add to a trace, which tells of any fault in the spec
    const SpecRequest request = selection_request(environment, selection, name, false);
    Spec *spec = environment_load_kernel(environment, &request, &ignored);
    Examination examination = {environment, selection, name, .stored = {0}};
    if (spec)
        stored_load_any(environment->out, spec_facts(spec)->name, &examination.stored, &ignored);
    examination.timed = choose_timed(&examination.stored, spec, id, NULL, true);
    const Result *stored = stored_result(examination.timed, id->items[0]);
    Located found = {0};
    Variant variant = {0};
    if (stored && (examination.target = examination.timed->device) &&
        locate(&examination, stored->id, &found, &ignored) &&
        spec_lower(found.spec, &found.point, &variant, &ignored)) {
        runs_add(runs, new_run(&examination, spec));
        run_add(runs->runs[runs->count - 1], first_result(&examination, found.spec, &variant));
    }
    variant_free(&variant);
    spec_free(found.spec);
    runs_free(&examination.stored);
    spec_free(spec);
}
