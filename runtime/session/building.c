#include "runtime/session/building.h"

#include "gen/base/file.h"
#include "gen/base/key_set.h"
#include "gen/base/memory.h"
#include "runtime/session/architectures.h"
#include "runtime/session/devices.h"
#include "runtime/store/document.h"
#include "runtime/sweep/sweep.h"

#include <string.h>

static const char USUAL_TARGET[] = "sm_90";

typedef struct {
    const Environment *environment;
    const Selection *selection;
    const Strings *names;
    Runs *runs;
} Order;

// Loads every spec once before any compiling, so that a mistake in the last shows at once.
static bool check_specs(const Order *order, Error *error)
{
    const Strings *names = order->names;
    KeySet seen = {0};
    bool ok = true;
    for (size_t k = 0, first; k < names->count && names->count > 1 && ok; k++) {
        const SpecRequest request =
            selection_request(order->environment, order->selection, names->items[k], false);
        Spec *spec = environment_load_kernel(order->environment, &request, error);
        ok = spec && (key_set_add(&seen, spec_facts(spec)->name, &first) ||
                      error_set(error, ERROR_USAGE,
                                "%s and %s are both named '%s'; build them into different --out folders",
                                names->items[first], names->items[k], spec_facts(spec)->name));
        spec_free(spec);
    }
    key_set_free(&seen);
    return ok;
}

static bool add_run(const Order *order, const Vendor *vendor, const char *name, const char *arch,
                    Error *error)
{
    json_t *target = target_of_arch(order->environment, arch, error);
    Located chosen;
    Run *run = selection_open(order->environment, order->selection, name, target, &chosen, error)
                   ? selection_new_run(chosen.spec, arch, error)
                   : NULL;
    const SweepSettings settings = {.spec = chosen.spec,
                                    .pool = vendor->pool,
                                    .backend = vendor->backend,
                                    .out = order->environment->out,
                                    .search = selection_search(order->selection, SEARCH_PAIRS),
                                    .only = order->selection->id ? &chosen.point : NULL};
    if (run) {
        runs_add(order->runs, run);
        run_set_extra(run, "compiler", json_string(compile_pool_about(vendor->pool, error)->version));
    }
    const bool ok = run && compile_pool_target(vendor->pool, arch, error) && sweep_run(&settings, run, error);
    if (ok)
        notify_warnings(order->environment, run);
    spec_free(chosen.spec);
    json_decref(target);
    return ok;
}

static bool build_for(const Order *order, const Vendor *vendor, Error *error)
{
    bool ok = true;
    for (size_t a = 0; a < vendor->names.count && ok; a++)
        for (size_t s = 0; s < order->names->count && ok; s++)
            ok = add_run(order, vendor, order->names->items[s], vendor->names.items[a], error);
    return ok;
}

static bool build_all(const Order *order, const char *list, Error *error)
{
    if (string_equal(order->environment->backend, "emu"))
        return error_set(error, ERROR_USAGE,
                         "build is for GPUs; `heddle check` compiles and runs on the emulator");
    if (!list)
        notify(order->environment, NOTICE_NOTE, "There is no --arch, so the build is for %s.", USUAL_TARGET);
    Architectures architectures = {0};
    bool ok = architectures_open(order->environment, list ? list : USUAL_TARGET, &architectures, error);
    for (size_t k = 0; k < architectures.count && ok; k++)
        ok = build_for(order, &architectures.vendors[k], error);
    architectures_close(&architectures);
    return ok;
}

// The summaries are left out: they depend on the cache and the clock.
static void write_manifest(FILE *file, const void *content)
{
    const Runs *runs = content;
    Run *copies = memory_new(runs->count, sizeof *copies);
    Runs bare = {0};
    for (size_t k = 0; k < runs->count; k++) {
        copies[k] = *runs->runs[k];
        memset(&copies[k].summary, 0, sizeof copies[k].summary);
        runs_add(&bare, &copies[k]);
    }
    document_write(file, &bare);
    free(bare.runs);
    free(copies);
}

// An architecture may lack what a spec needs, and a spec of copies has no kernel. But a spec whose kernels
// are skipped for every architecture has not been put to any test.
static bool builds_nowhere(const Runs *runs, const char *spec)
{
    bool any = false;
    for (size_t r = 0; r < runs->count; r++) {
        for (size_t k = 0; string_equal(runs->runs[r]->spec, spec) && k < runs->runs[r]->count; k++) {
            if (runs->runs[r]->results[k]->status != STATUS_SKIPPED)
                return false;
            any |= runs->runs[r]->results[k]->cause != CAUSE_NO_KERNEL;
        }
    }
    return any;
}

static void refuse_unbuilt(Build *build)
{
    for (size_t r = 0; r < build->runs.count; r++) {
        Run *run = build->runs.runs[r];
        if (!run->count || !builds_nowhere(&build->runs, run->spec))
            continue;
        result_set_extra(run->results[0], "gate",
                         json_string("every variant was skipped, so nothing was built"));
        build->verdict.offenders++;
    }
}

static bool conclude(const BuildRequest *request, const Runs *baseline, Build *build, Error *error)
{
    build->verdict =
        gates_apply(&(Gates){request->max_registers, request->max_spill_bytes, baseline}, &build->runs);
    refuse_unbuilt(build);
    if (baseline && !build->verdict.compared)
        return error_set(error, ERROR_USAGE,
                         "%s has none of these variants for these architectures, so it can guard nothing",
                         request->baseline);
    // Replacing the baseline with the build that broke it would let the next attempt pass.
    build->manifest_kept =
        baseline && build->verdict.offenders && file_is_same(build->manifest, request->baseline);
    return build->manifest_kept || file_write_through(build->manifest, write_manifest, &build->runs, error);
}

bool build_specs(const Environment *environment, const Selection *selection, const BuildRequest *request,
                 const Strings *names, Build *build, Error *error)
{
    *build = (Build){.manifest = path_join(environment->out, "manifest.json")};
    const Order order = {environment, selection, names, &build->runs};
    Runs baseline = {0};
    const bool ok = check_specs(&order, error) &&
                    (!request->baseline || document_load(request->baseline, NULL, &baseline, error)) &&
                    build_all(&order, request->architectures, error) &&
                    conclude(request, request->baseline ? &baseline : NULL, build, error);
    runs_free(&baseline);
    return ok;
}

void build_free(Build *build)
{
    runs_free(&build->runs);
    free(build->manifest);
}

bool build_passed(const Build *build, Error *error)
{
    *error = (Error){.kind = ERROR_FAILED};
    for (size_t r = 0; r < build->runs.count; r++)
        for (size_t k = 0; k < build->runs.runs[r]->count; k++)
            if (result_failed(build->runs.runs[r]->results[k]))
                return false;
    return !build->verdict.offenders;
}
