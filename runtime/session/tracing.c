#include "runtime/session/tracing.h"

#include "gen/base/interrupt.h"
#include "runtime/explain/sizes.h"
#include "runtime/session/devices.h"
#include "runtime/session/sweeping.h"

// A report does not wait for the trace of a case larger than this, or for one that takes longer.
enum { QUICK_CASE = 1 << 20, QUICK_TIMEOUT_S = 5 };

typedef struct {
    Session session;
    json_t *target;
} Tracer;

static bool tracer_open(Tracer *tracer, const Environment *environment, Error *error)
{
    tracer->target = target_of_arch(environment, "emu", error);
    return session_open(&tracer->session, environment, PURPOSE_TRACE, error);
}

static void tracer_close(Tracer *tracer)
{
    session_close(&tracer->session);
    json_decref(tracer->target);
}

static bool choose_sizes(const Tracer *tracer, SpecRequest request, Overrides *sizes, Error *error)
{
    Spec *small = environment_load_kernel(tracer->session.environment, &request, error);
    request.small = false;
    Spec *full = small ? spec_load(&request, error) : NULL;
    if (full)
        sizes_to_trace(spec_space(full), spec_space(small), sizes);
    spec_free(full);
    spec_free(small);
    return full != NULL;
}

static const Step *nth_launch(const Steps *steps, int64_t index)
{
    for (size_t k = 0; k < steps->count; k++)
        if (steps->items[k].kind == STEP_LAUNCH && index-- == 0)
            return &steps->items[k];
    return NULL;
}

// The emulator knows a buffer only as an argument of a launch. The plan has its name.
static bool name_buffers(Spec *spec, Result *result, Error *error)
{
    const json_t *requests = json_object_get(json_object_get(result->extra, "access_picture"), "requests");
    Point point;
    if (!requests || !lookup_point(spec_space(spec), result, &point))
        return true;
    Variant variant;
    const bool ok = spec_lower(spec, &point, &variant, error);
    for (size_t k = 0; variant.plan && k < json_array_size(requests); k++) {
        json_t *request = json_array_get(requests, k);
        if (!json_object_get(request, "argument"))
            continue;
        const Step *launch = nth_launch(&variant.plan->steps, data_integer(request, "launch"));
        const size_t place = (size_t)data_integer(request, "argument");
        if (launch && place < launch->argument_count && launch->arguments[place].kind == ARGUMENT_BUFFER)
            json_object_set_new(request, "buffer", json_string(launch->arguments[place].name));
        json_object_del(request, "launch");
        json_object_del(request, "argument");
    }
    variant_free(&variant);
    return ok;
}

// Traces what the selection chooses at these sizes; if `only` is not NULL, just the variant with its values.
static bool trace(Tracer *tracer, const Selection *selection, const char *name, const Overrides *sizes,
                  const Variant *only, Runs *runs, Error *error)
{
    SweepRequest request = {.selection = *selection, .no_share = true};
    Overrides *overrides = &request.selection.overrides;
    *overrides = (Overrides){0};
    overrides_extend(overrides, &selection->overrides);
    if (only) {
        overrides_pin(overrides, only->case_values);
        overrides_pin(overrides, only->axes);
        request.selection.id = NULL;
        request.selection.search = CHOOSE_EXHAUSTIVE;
    }
    overrides_extend(overrides, sizes);
    const size_t first = runs->count;
    const SpecRequest traced = selection_request(tracer->session.environment, &request.selection, name, true);
    Spec *spec = sweep_spec(&tracer->session, &request, name, runs, error)
                     ? spec_load_aimed(&traced, tracer->target, error)
                     : NULL;
    bool ok = spec != NULL;
    for (size_t r = first; r < runs->count; r++)
        for (size_t k = 0; ok && k < runs->runs[r]->count; k++)
            ok = name_buffers(spec, runs->runs[r]->results[k], error);
    spec_free(spec);
    overrides_free(overrides);
    return ok;
}

static bool label_of_id(const Tracer *tracer, const SpecRequest *request, const char *id, Variant *label,
                        Error *error)
{
    Located chosen = {.spec = spec_load(request, error)};
    const bool ok = chosen.spec &&
                    selection_aim(tracer->session.environment, request, id, tracer->target, &chosen, error);
    if (ok)
        spec_label(chosen.spec, &chosen.point, label);
    spec_free(chosen.spec);
    return ok;
}

bool trace_specs(const Environment *environment, const Selection *selection, const Strings *names, Runs *runs,
                 Error *error)
{
    Tracer tracer;
    bool ok = tracer_open(&tracer, environment, error);
    for (size_t k = 0; ok && k < names->count && !interrupt_signal; k++) {
        const SpecRequest request = selection_request(environment, selection, names->items[k], true);
        Overrides sizes = {0};
        Variant label = {0};
        ok = choose_sizes(&tracer, request, &sizes, error) &&
             (!selection->id || label_of_id(&tracer, &request, selection->id, &label, error)) &&
             trace(&tracer, selection, request.name, &sizes, selection->id ? &label : NULL, runs, error);
        variant_free(&label);
        overrides_free(&sizes);
    }
    tracer_close(&tracer);
    return ok || interrupt_signal;
}

static bool is_quick(json_t *case_values, const Overrides *sizes)
{
    const char *name;
    json_t *value;
    json_object_foreach(case_values, name, value)
    {
        if (!overrides_find(sizes, name) && json_number_value(value) > QUICK_CASE)
            return false;
    }
    return true;
}

static void trace_result(Tracer *tracer, const char *spec_name, const Overrides *sizes, Result *result)
{
    const Variant label = {.case_values = result->case_values, .axes = result->axes};
    Runs runs = {0};
    Error ignored; // such as a rule that refuses these values at a small size
    if (trace(tracer, &(Selection){0}, spec_name, sizes, &label, &runs, &ignored) && runs.count &&
        runs.runs[0]->count == 1) {
        const char *name;
        json_t *value;
        json_object_foreach(runs.runs[0]->results[0]->extra, name, value)
        {
            if (string_ends(name, "_sectors_per_request") || string_ends(name, "_efficiency") ||
                string_ends(name, "bank_conflicts") || string_equal(name, "access_picture"))
                result_set_extra(result, name, json_incref(value));
        }
    }
    runs_free(&runs);
}

void trace_results(const Environment *environment, const char *name, int64_t warp, Result *const *results,
                   size_t count)
{
    const Environment quiet = {.out = environment->out,
                               .folders = environment->folders,
                               .warp = warp,
                               .jobs = 1,
                               .timeout_s = QUICK_TIMEOUT_S};
    const bool deferred = interrupt_deferred;
    Tracer tracer;
    Overrides sizes = {0};
    Error ignored;
    const bool ok =
        tracer_open(&tracer, &quiet, &ignored) &&
        choose_sizes(&tracer, selection_request(&quiet, &(Selection){0}, name, true), &sizes, &ignored) &&
        session_ready(&tracer.session, &ignored) && compile_pool_about(tracer.session.pool, &ignored);
    for (size_t k = 0; ok && k < count && !interrupt_signal; k++)
        if (is_quick(results[k]->case_values, &sizes))
            trace_result(&tracer, name, &sizes, results[k]);
    tracer_close(&tracer);
    overrides_free(&sizes);
    interrupt_deferred = deferred; // a trace is no result that anyone would miss
}
