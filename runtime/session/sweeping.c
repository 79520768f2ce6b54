#include "runtime/session/sweeping.h"

#include "gen/base/clock.h"
#include "gen/base/interrupt.h"
#include "gen/base/memory.h"
#include "gen/base/version.h"
#include "runtime/report/figures.h"
#include "runtime/report/findings.h"
#include "runtime/session/tracer.h"

#include <math.h>
#include <time.h>

enum { SLOW_TO_EMULATE = 1 << 24, EMULATED_AUTO_BUDGET = 16 };

static json_t *describe_overrides(const Overrides *overrides)
{
    json_t *list = json_array();
    for (size_t at = 0; at < overrides->count; at++) {
        const Override *item = &overrides->items[at];
        Text text = {0};
        text_append(&text, item->text ? item->text : item->name);
        for (size_t k = 0; !item->text && k < json_array_size(item->values); k++) {
            text_append(&text, k ? "," : "=");
            data_append_value(&text, json_array_get(item->values, k));
        }
        json_array_append_new(list, data_new_string(text.data));
        text_free(&text);
    }
    return list;
}

static json_t *provenance(const Session *session, const Selection *selection, const SweepSettings *settings,
                          const char *compiler)
{
    static const char *const strategies[] = {"exhaustive", "random", "auto", "pairs"};
    char started[32];
    struct tm parts;
    strftime(started, sizeof started, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&(time_t){time(NULL)}, &parts));
    const SpecFacts *facts = spec_facts(settings->spec);
    char *path = realpath(facts->path, NULL);
    json_t *record = json_pack(
        "{s:o, s:o, s:s, s:s, s:s, s:o, s:s, s:{s:s, s:b, s:b, s:i, s:f}, s:{s:s, s:I, s:I}}", "command",
        data_from_strings(&session->environment->command), "set", describe_overrides(&selection->overrides),
        "started", started, "heddle", HEDDLE_VERSION, "compiler", compiler, "spec_path",
        data_new_string(path), "spec_hash", facts->hash, "settings", "cache", settings->hot ? "hot" : "cold",
        "gate", !settings->no_gate, "share", !settings->no_share, "samples", (int)settings->samples,
        "timeout_s", settings->timeout_s, "search", "strategy", strategies[settings->search.strategy], "seed",
        (json_int_t)settings->search.seed, "budget", (json_int_t)settings->search.budget);
    free(path);
    if (facts->automatic)
        json_object_set_new(record, "auto_axes", json_true());
    if (facts->given)
        json_object_set_new(record, "given", json_deep_copy(facts->given));
    if (selection->shard.count)
        json_object_set_new(record, "shard",
                            json_pack("{s:i, s:i}", "index", (int)selection->shard.index, "count",
                                      (int)selection->shard.count));
    return record;
}

static double expected_variants(const SweepSettings *settings, const Run *run)
{
    const Space *space = spec_space(settings->spec);
    double cases = 1;
    for (size_t d = 0; d < space->case_count; d++)
        cases *= (double)space_size(space, d);
    if (settings->only)
        return settings->in_every_case ? cases : 1;
    const double share = ceil(run->valid / MAX(settings->search.shard_count, 1));
    return settings->search.budget ? fmin(share, cases * (double)settings->search.budget) : share;
}

static Result **list_witnesses(const Run *run, size_t *count)
{
    const Witnesses witnesses = findings_witnesses(run);
    *count = witnesses.count;
    return witnesses.items;
}

static SweepSettings settings_for(const Session *session, const SweepRequest *request,
                                  const DeviceGroup *group, Spec *spec)
{
    const bool timed = session->purpose == PURPOSE_RUN && session->backend->device->elapsed_us;
    return (SweepSettings){
        .spec = spec,
        .pool = session->pool,
        .backend = session->backend,
        .clients = group->clients,
        .client_count = group->count,
        .store = session->store,
        .out = session->environment->out,
        .search = selection_search(&request->selection, timed ? SEARCH_AUTO : SEARCH_PAIRS),
        .time_s = request->selection.time_s,
        .timeout_s = session->environment->timeout_s,
        .timed = timed,
        .samples = (unsigned)request->samples,
        .hot = request->cache == CACHE_BY_SPEC ? spec_facts(spec)->hot : request->cache == CACHE_HOT,
        .no_gate = request->no_gate,
        .no_share = request->no_share,
        .resume = request->resume,
        .counters = request->counters || request->metrics.count,
        .energy = request->energy,
        .metrics = request->metrics,
        .witnesses = list_witnesses,
        .once = session->purpose == PURPOSE_ONCE || request->sampled,
    };
}

typedef struct {
    const Environment *environment;
    Progress progress;
    bool told_of_size;
} Watch;

static void tell_of_large_case(void *context, const Variant *variant)
{
    Watch *watch = context;
    if (watch->told_of_size || tracer_work(variant->plan) < SLOW_TO_EMULATE)
        return;
    watch->told_of_size = true;
    Text sizes = {0};
    figure_pairs(&sizes, variant->case_values, NULL, true);
    notify(watch->environment, NOTICE_NOTE,
           "%s may be slow on the emulator; the spec's `small`, or --set, gives a smaller size.",
           sizes.length ? sizes.data : "Its data");
    text_free(&sizes);
}

static void tell_progress(void *context, const Run *run)
{
    const Watch *watch = context;
    const Listener *listener = &watch->environment->listener;
    if (listener->progress)
        listener->progress(listener->context, run ? &watch->progress : NULL);
}

static bool sweep_watched(const Session *session, SweepSettings *settings, Run *run, Error *error)
{
    Watch watch = {session->environment,
                   {run, expected_variants(settings, run), settings->time_s, clock_now_s()},
                   false};
    settings->progress = tell_progress;
    settings->lowered = session->backend->emulated ? tell_of_large_case : NULL;
    settings->context = &watch;
    settings->trace =
        session->purpose == PURPOSE_TRACE ? json_pack("{s:b}", "sampled", settings->once) : NULL;
    interrupt_deferred = true;
    const bool ok = sweep_run(settings, run, error);
    tell_progress(&watch, NULL);
    json_decref(settings->trace);
    notify_warnings(session->environment, run);
    return ok;
}

static bool is_one_variant(const SweepSettings *settings, const Run *run, Error *error)
{
    return expected_variants(settings, run) <= 1 ||
           error_set(error, ERROR_USAGE, "--once launches one variant: %s",
                     settings->only ? "this id is of another size, so it stands for one in each case; take "
                                      "an id from the same command without --once"
                                    : "choose it with --id, or narrow the space with --set");
}

static bool sweep_group(Session *session, const Selection *selection, SweepSettings settings, Runs *runs,
                        Error *error)
{
    json_t *device = settings.clients[0].facts;
    const char *arch = data_string(device, "arch");
    Run *run = selection_new_run(settings.spec, arch, error);
    compile_pool_driver(session->pool, data_string(device, "driver"));
    if (!run ||
        !compile_pool_target(session->pool, session->purpose == PURPOSE_TRACE ? "emu:lockstep" : arch,
                             error) ||
        (session->purpose == PURPOSE_ONCE && !is_one_variant(&settings, run, error))) {
        run_free(run);
        return false;
    }
    runs_add(runs, run);
    run->device = json_incref(device);
    run->provenance =
        provenance(session, selection, &settings, compile_pool_about(session->pool, error)->version);
    return sweep_watched(session, &settings, run, error);
}

// The emulator is slow, so it takes a sample of what a template suggests.
static void prepare_to_emulate(const Environment *environment, const Spec *spec, Selection *selection)
{
    if (!spec_facts(spec)->automatic || selection->budget || selection->time_s > 0 || selection->id ||
        selection->search != CHOOSE_BY_DEFAULT)
        return;
    selection->budget = EMULATED_AUTO_BUDGET;
    notify(environment, NOTICE_NOTE,
           "%s has axes = \"auto\", so the emulator tries up to %d variants a case; --search exhaustive "
           "tries all.",
           spec_facts(spec)->name, EMULATED_AUTO_BUDGET);
}

// An id from another command names a case that this one does not have; its axes are then tried in every case.
static bool aim(const Session *session, const SpecRequest *request, const char *id, const json_t *device,
                Located *chosen, bool *in_every_case, Error *error)
{
    if (!selection_aim(session->environment, request, id, device, chosen, error))
        return false;
    *in_every_case =
        chosen->place == PLACE_OTHER_SIZE || (chosen->place == PLACE_STORED_CASE && request->small);
    if (!*in_every_case)
        return true;
    Variant label;
    spec_label(chosen->spec, &chosen->point, &label);
    spec_free(chosen->spec);
    const bool ok = lookup_axes(request, device, label.axes, chosen, error);
    variant_free(&label);
    return ok;
}

bool sweep_spec(Session *session, const SweepRequest *request, const char *name, Runs *runs, Error *error)
{
    SweepRequest own = *request;
    Selection *selection = &own.selection;
    const SpecRequest wanted =
        selection_request(session->environment, selection, name, session_is_small(session));
    Located chosen = {.spec = environment_load_kernel(session->environment, &wanted, error)};
    bool ok = chosen.spec && session_ready(session, error);
    if (ok && session->backend->emulated)
        prepare_to_emulate(session->environment, chosen.spec, selection);
    for (size_t k = 0; ok && k < session->group_count && !interrupt_signal; k++) {
        const DeviceGroup *group = &session->groups[k];
        bool in_every_case = false;
        if (!(ok = aim(session, &wanted, selection->id, group->clients[0].facts, &chosen, &in_every_case,
                       error)))
            break;
        SweepSettings settings = settings_for(session, &own, group, chosen.spec);
        settings.only = selection->id ? &chosen.point : NULL;
        settings.in_every_case = in_every_case;
        ok = sweep_group(session, selection, settings, runs, error);
    }
    spec_free(chosen.spec);
    return ok || interrupt_signal;
}

bool sweep_specs(Session *session, const SweepRequest *request, const Strings *names, Runs *runs,
                 Error *error)
{
    bool ok = true;
    // A mistake in the last spec should not show only after the others have run for an hour.
    for (size_t k = 1; ok && k < names->count; k++) {
        const SpecRequest wanted = selection_request(session->environment, &request->selection,
                                                     names->items[k], session_is_small(session));
        Spec *spec = environment_load_kernel(session->environment, &wanted, error);
        ok = spec != NULL;
        spec_free(spec);
    }
    for (size_t k = 0; ok && k < names->count && !interrupt_signal; k++)
        ok = sweep_spec(session, request, names->items[k], runs, error);
    return ok;
}
