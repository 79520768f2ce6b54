// T4, the results format of the Auto-Tuning Association. Its times are in milliseconds.
#include "runtime/report/formats.h"

#include "gen/base/memory.h"
#include "runtime/report/measure.h"
#include "runtime/store/rank.h"
#include "runtime/store/record.h"

#include <math.h>

static const char *const invalidity[STATUS_COUNT] = {
    [STATUS_OK] = "correct",          [STATUS_UNCHECKED] = "correct",    [STATUS_BUILT] = "correct",
    [STATUS_SKIPPED] = "constraints", [STATUS_WRONG] = "correctness",    [STATUS_CRASHED] = "runtime",
    [STATUS_TIMEOUT] = "timeout",     [STATUS_COMPILE_ERROR] = "compile"};

static json_t *milliseconds(double time_us)
{
    return json_real(round(time_us * 1e4) / 1e7);
}

static void add_measurement(json_t *list, const char *name, json_t *value, const char *unit)
{
    json_array_append_new(list, json_pack("{s:s, s:o, s:s}", "name", name, "value", value, "unit", unit));
}

static json_t *measurements_of(const Run *run, const Result *result)
{
    json_t *list = json_array(), *value;
    if (rank_timed(result))
        add_measurement(list, "time", milliseconds(result->time_us), "ms");
    if (rank_timed(result) && result->bytes)
        add_measurement(list, "bandwidth", json_real(round(result_gbps(result) * 1e4) / 1e4), "GB/s");
    if (rank_timed(result) && result->flops > 0)
        add_measurement(list, "throughput", json_real(result_tflops(result)), "TFLOP/s");
    if (result->kernel_us > 0)
        add_measurement(list, "kernel_time", milliseconds(result->kernel_us), "ms");
    if (result->energy_j > 0)
        add_measurement(list, "energy", json_real(result->energy_j), "J");
    if (result->registers >= 0)
        add_measurement(list, "registers", json_integer(result->registers), "");
    const char *name;
    json_object_foreach(result->metrics, name, value)
    {
        if (json_is_number(value) && !string_equal(name, "time"))
            add_measurement(list, name, json_incref(value), measure_of_metric(run, name).unit);
    }
    return list;
}

static json_t *entry_of(const Run *run, const Result *result)
{
    json_t *configuration = json_object(), *runtimes = json_array();
    json_object_update(configuration, result->case_values);
    json_object_update(configuration, result->axes);
    for (size_t k = 0; result->samples_us && k < result->sample_count; k++)
        json_array_append_new(runtimes, milliseconds(result->samples_us[k]));
    if (rank_timed(result) && !json_array_size(runtimes))
        json_array_append_new(runtimes, milliseconds(result->time_us));
    // Other tools must not take a different answer for a winner. Like them, T4 calls right what is unchecked.
    const Status status = result->flags & FLAG_DIFFERENT_ANSWER ? STATUS_WRONG : result->status;
    return json_pack("{s:s, s:o, s:{s:o}, s:s, s:i, s:o, s:[s], s:{s:s, s:o, s:s, s:o}}", "timestamp",
                     data_string(run->provenance, "started"), "configuration", configuration, "times",
                     "runtimes", runtimes, "invalidity", invalidity[status], "correctness",
                     (int)(status <= STATUS_UNCHECKED), "measurements", measurements_of(run, result),
                     "objectives", "time", "heddle", "id", result->id, "spec", data_new_string(run->spec),
                     "status", status_name(result->status), "flags", record_flags(result->flags));
}

void t4_write(FILE *file, const Runs *runs)
{
    fputs("{\"schema_version\": \"1.0.0\", \"metadata\": {\"timeunit\": \"milliseconds\"}, \"results\": [",
          file);
    const char *comma = "";
    for (size_t r = 0; r < runs->count; r++) {
        for (size_t k = 0; k < runs->runs[r]->count; k++) {
            const Result *result = runs->runs[r]->results[k];
            json_t *entry = entry_of(runs->runs[r], result);
            char *text = json_dumps(entry, record_digits_for(result->case_values, result->axes));
            fprintf(file, "%s\n  %s", comma, text ? text : "null");
            comma = ",";
            free(text);
            json_decref(entry);
        }
    }
    fputs("\n]}\n", file);
}
