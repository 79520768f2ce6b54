#include "cli/explaining.h"

#include "cli/subject.h"
#include "cli/sweeping.h"
#include "gen/base/memory.h"
#include "runtime/explain/sizes.h"

// A report does not wait for the trace of a case larger than this, or for one that takes longer.
enum { QUICK_CASE = 1 << 20, QUICK_TIMEOUT_S = 5 };

// Options with more --set words than the command line gave.
typedef struct {
    Options options;
    size_t borrowed;
} Pinned;

static void pin(Pinned *pinned, const Options *options, json_t *values)
{
    *pinned = (Pinned){*options, options->set.count};
    Words *set = &pinned->options.set;
    set->items = memory_new(set->count + json_object_size(values) + 1, sizeof *set->items);
    for (size_t k = 0; k < set->count; k++)
        set->items[k] = options->set.items[k];
    const char *name;
    json_t *value;
    json_object_foreach(values, name, value)
    {
        set->items[set->count++] = data_pair(name, value);
    }
}

static void unpin(Pinned *pinned)
{
    for (size_t k = pinned->borrowed; k < pinned->options.set.count; k++)
        free((char *)pinned->options.set.items[k]);
    free(pinned->options.set.items);
}

static Spec *load_aimed(const Options *options, const char *name, bool small, Error *error)
{
    Spec *spec = subject_load(options, name, small, true, error);
    if (!spec || subject_aim(spec, options, "emu", error))
        return spec;
    spec_free(spec);
    return NULL;
}

static json_t *choose_sizes(const Options *options, const char *name, Error *error)
{
    Spec *small = load_aimed(options, name, true, error);
    Spec *full = small ? load_aimed(options, name, false, error) : NULL;
    json_t *sizes = full ? sizes_to_trace(spec_space(full), spec_space(small)) : NULL;
    spec_free(full);
    spec_free(small);
    return sizes;
}

// One variant's cases and axes, at the sizes of a trace.
static json_t *values_to_trace(json_t *case_values, json_t *axes, json_t *sizes)
{
    json_t *values = json_object();
    json_object_update(values, case_values);
    json_object_update(values, axes);
    json_object_update(values, sizes);
    return values;
}

// Looks for --id at the sizes of `explain`, of `check` and of `run`.
static json_t *find_id(const Options *options, const char *name, json_t *sizes, Error *error)
{
    Pinned sized;
    pin(&sized, options, sizes);
    json_t *values = NULL;
    Error later;
    for (int attempt = 0; attempt < 3 && !values; attempt++) {
        Error *own = attempt ? &later : error;
        Spec *spec = load_aimed(attempt ? options : &sized.options, name, attempt < 2, own);
        Point point;
        if (spec && spec_find(spec, options->id, &point, own)) {
            Variant variant;
            spec_label(spec, &point, &variant);
            values = values_to_trace(variant.case_values, variant.axes, sizes);
            variant_free(&variant);
        }
        spec_free(spec);
    }
    unpin(&sized);
    return values;
}

static Point point_of(const Space *space, const Result *result)
{
    Point point = {0};
    for (size_t d = 0; d < space->dimension_count; d++) {
        const Dimension *dimension = &space->dimensions[d];
        json_t *value =
            json_object_get(d < space->case_count ? result->case_values : result->axes, dimension->name);
        while (point.at[d] + 1U < space_size(space, d) &&
               !json_equal(json_array_get(dimension->values, point.at[d]), value))
            point.at[d]++;
    }
    return point;
}

static const json_t *nth_launch(const json_t *plan, int64_t index)
{
    const json_t *steps = json_object_get(plan, "steps");
    for (size_t k = 0; k < json_array_size(steps); k++)
        if (string_equal(data_string(json_array_get(steps, k), "op"), "launch") && index-- == 0)
            return json_array_get(steps, k);
    return NULL;
}

// The emulator knows a buffer only as an argument of a launch. The plan has its name.
static bool name_buffers(Spec *spec, Result *result, Error *error)
{
    const json_t *requests = json_object_get(json_object_get(result->extra, "access_picture"), "requests");
    if (!requests)
        return true;
    const Point point = point_of(spec_space(spec), result);
    Variant variant;
    const bool ok = spec_lower(spec, &point, &variant, error);
    for (size_t k = 0; ok && k < json_array_size(requests); k++) {
        json_t *request = json_array_get(requests, k);
        if (!json_object_get(request, "argument"))
            continue;
        const json_t *args =
            json_object_get(nth_launch(variant.plan->json, data_integer(request, "launch")), "args");
        json_t *buffer =
            json_object_get(json_array_get(args, (size_t)data_integer(request, "argument")), "buffer");
        if (buffer)
            json_object_set(request, "buffer", buffer);
        json_object_del(request, "launch");
        json_object_del(request, "argument");
    }
    variant_free(&variant);
    return ok;
}

static bool trace_with(Station *station, const Options *options, const char *name, json_t *values, Runs *runs,
                       Error *error)
{
    Pinned pinned;
    pin(&pinned, options, values);
    pinned.options.id = NULL;
    pinned.options.no_share = true;
    json_t *settings = json_object();
    const size_t first = runs->count;
    Spec *spec = sweeping_spec(station, &pinned.options, name, settings, runs, error)
                     ? load_aimed(&pinned.options, name, true, error)
                     : NULL;
    bool ok = spec != NULL;
    for (size_t r = first; r < runs->count; r++)
        for (size_t k = 0; ok && k < runs->runs[r]->count; k++)
            ok = name_buffers(spec, runs->runs[r]->results[k], error);
    spec_free(spec);
    json_decref(settings);
    unpin(&pinned);
    return ok;
}

bool explain_spec(Station *station, const char *name, Runs *runs, Error *error)
{
    const Options *options = station->options;
    json_t *sizes = choose_sizes(options, name, error);
    json_t *values = sizes && options->id ? find_id(options, name, sizes, error) : json_incref(sizes);
    const bool ok = values && trace_with(station, options, name, values, runs, error);
    json_decref(values);
    json_decref(sizes);
    return ok;
}

static bool is_quick(json_t *case_values, const json_t *sizes)
{
    const char *name;
    json_t *value;
    json_object_foreach(case_values, name, value)
    {
        if (!json_object_get(sizes, name) && json_number_value(value) > QUICK_CASE)
            return false;
    }
    return true;
}

static void explain_result(Station *station, const char *spec_path, json_t *sizes, Result *result)
{
    json_t *values = values_to_trace(result->case_values, result->axes, sizes);
    Runs runs = {0};
    Error ignored; // such as a rule that refuses these values at a small size
    if (trace_with(station, station->options, spec_path, values, &runs, &ignored) && runs.count &&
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
    json_decref(values);
}

bool explain_results(const Options *options, const char *spec_path, Result *const *results, size_t count,
                     Error *error)
{
    const Options own = {.line = options->line,
                         .path = options->path,
                         .out = options->out,
                         .warp = options->warp ? options->warp : 32,
                         .jobs = 1,
                         .timeout_s = QUICK_TIMEOUT_S};
    json_t *sizes = choose_sizes(&own, spec_path, error);
    if (!sizes)
        return false;
    Station station;
    const bool ok = station_open(&station, &own, STATION_TRACE, error) && station_ready(&station, error) &&
                    compile_pool_about(station.pool, error);
    for (size_t k = 0; ok && k < count && !station_interrupted; k++)
        if (is_quick(results[k]->case_values, sizes))
            explain_result(&station, spec_path, sizes, results[k]);
    station_close(&station);
    json_decref(sizes);
    return ok;
}
