#include "runtime/report/page_facts.h"

#include "runtime/backend/arithmetic.h"
#include "runtime/explain/summary.h"
#include "runtime/report/ceiling.h"
#include "runtime/report/commands.h"
#include "runtime/report/measure.h"
#include "runtime/store/rank.h"
#include "runtime/store/record.h"

#include <stdlib.h>

static json_t *measure_facts(const Measure *measure)
{
    static const char *const fields[] = {
        [MEASURE_TIME] = "time_us", [MEASURE_BANDWIDTH] = "gbps", [MEASURE_ARITHMETIC] = "tflops"};
    const bool own = measure->kind == MEASURE_METRIC;
    return json_pack("{s:o, s:o, s:o, s:o, s:b}", own ? "metric" : "field",
                     data_new_string(own ? measure->metric : fields[measure->kind]), "name",
                     data_new_string(measure->name), "unit", data_new_string(measure->unit), "heading",
                     data_new_string(own ? measure_heading(measure).text : measure->unit), "higher",
                     measure->higher_is_better);
}

static json_t *metric_facts(const Run *run)
{
    json_t *list = json_array();
    const Names names = results_names(run->results, run->count, PART_METRICS);
    for (size_t k = 0; k < names.count; k++) {
        const Measure measure = measure_of_metric(run, names.items[k].text);
        json_t *facts = measure_facts(&measure);
        json_object_set_new(facts, "whole",
                            json_boolean(json_is_integer(names.items[k].first))); // a script cannot tell
        json_array_append_new(list, facts);
    }
    free(names.items);
    return list;
}

// The cases lie together in the run's variants, in this order.
static json_t *case_facts(const Run *run)
{
    json_t *list = json_array();
    for (size_t first = 0, end; first < run->count; first = end) {
        end = run_case_end(run, first);
        const Ceiling ceiling = ceiling_of(run, run->results[first]);
        json_t *scaled = json_array();
        for (size_t k = first; k < end && run->results[first]->by_kernel_time; k++)
            json_array_append_new(scaled,
                                  json_pack("[f, b]", rank_ratio(run->results[k], run->results[first]),
                                            run->results[k]->by_kernel_time));
        json_array_append_new(list, json_pack("{s:I, s:o, s:f, s:s, s:s, s:b, s:o}", "count",
                                              (json_int_t)(end - first), "byKernel", scaled, "gbps",
                                              ceiling.gbps, "name", ceiling.name, "heading", ceiling.heading,
                                              "dram", ceiling.level == LEVEL_DRAM, "idleFlags",
                                              record_flags(ceiling_idle_flags(&ceiling))));
    }
    return list;
}

static json_t *counter_facts(void)
{
    static const char *const units[] = {[COUNTER_UNIT_BYTES] = "bytes",
                                        [COUNTER_UNIT_COUNT] = "count",
                                        [COUNTER_UNIT_PERCENT] = "percent",
                                        [COUNTER_UNIT_NANOSECONDS] = "ns"};
    json_t *list = json_array();
    for (Counter counter = 0; counter < COUNTER_COUNT; counter++) {
        const CounterInfo *info = counter_info(counter);
        json_array_append_new(list, json_pack("{s:s, s:s, s:s}", "name", info->name, "label", info->label,
                                              "unit", units[info->unit]));
    }
    return list;
}

static json_t *traced_facts(void)
{
    json_t *list = json_array();
    for (const TracedFigure *figure = traced_figures; figure->field; figure++)
        json_array_append_new(list, json_pack("{s:s, s:s, s:b}", "field", figure->field, "heading",
                                              figure->heading, "share", figure->share));
    return list;
}

static json_t *limiter_facts(const Run *run)
{
    json_t *by_id = json_object();
    for (size_t k = 0; k < run->count; k++)
        if (run->results[k]->limiter.kind)
            json_object_set_new(by_id, run->results[k]->id,
                                json_string(figure_limiter(run->results[k]).text));
    return by_id;
}

json_t *page_facts(const Run *run, const char *store)
{
    const Measure measure = measure_of(run);
    char *words = command_words(run, store);
    Text probe = {0};
    text_append(&probe, "heddle probe");
    if (store && !string_equal(store, "out")) {
        text_append(&probe, " --out ");
        command_append_word(&probe, store);
    }
    json_t *pins = command_pins(run->results, command_needs_pins(run, store) ? run->count : 0);
    json_t *facts = json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:f, s:o, s:o, s:s?, s:o}", "measure",
                              measure_facts(&measure), "metrics", metric_facts(run), "cases", case_facts(run),
                              "counters", counter_facts(), "traced", traced_facts(), "limiters",
                              limiter_facts(run), "peakTflops", arithmetic_peak_tflops(run->device), "words",
                              command_has_spec(run) ? data_new_string(words) : json_null(), "pins", pins,
                              "arch", command_arch(run, store), "probe", data_new_string(probe.data));
    text_free(&probe);
    free(words);
    return facts;
}
