// heddle space: counts a spec's variants without making any.
#include "cli/command.h"
#include "cli/output.h"
#include "gen/base/memory.h"
#include "runtime/session/devices.h"

enum { COUNT_EFFORT = 20 * 1000 * 1000, SHOWN_VALUES = 12 };

typedef struct {
    char text[48];
} Grouped;

// 22,200,000; past 2^63 the last digits would be made up, so such a count is given as 1.23e+30.
static Grouped grouped(double count)
{
    Grouped result = {""};
    char digits[32];
    const int length = snprintf(digits, sizeof digits, count < 0x1p63 ? "%.0f" : "%.3g", count);
    char *to = result.text;
    for (int k = 0; k < length; k++) {
        if (k && (length - k) % 3 == 0 && count < 0x1p63)
            *to++ = ',';
        *to++ = digits[k];
    }
    return result;
}

static json_t *count_json(double count)
{
    return count < 0x1p63 ? json_integer((json_int_t)count) : json_real(count);
}

static void print_dimension(FILE *file, const Dimension *dimension, bool is_case)
{
    const size_t count = json_array_size(dimension->values);
    Text values = {0};
    for (size_t k = 0; k < count; k++) {
        if (k + 1 >= SHOWN_VALUES && k + 1 < count)
            continue;
        text_append(&values, !k ? "" : k >= SHOWN_VALUES ? " ... " : " ");
        data_append_value(&values, json_array_get(dimension->values, k));
    }
    fprintf(file, "  %s  %-14s %5zu  %s\n", is_case ? "case" : "axis", dimension->name, count, values.data);
    text_free(&values);
}

static json_t *describe(FILE *file, const Spec *spec, const char *arch, const SpaceCount *count)
{
    const Space *space = spec_space(spec);
    const char *name = spec_facts(spec)->name, *about = count->estimated ? "about " : "";
    fprintf(file, "%s: %s%s valid of %s combinations%s\n\n", name, about, grouped(count->valid).text,
            grouped(count->total).text, count->estimated ? " (an estimate, from a sample)" : "");
    for (size_t d = 0; d < space->dimension_count; d++)
        print_dimension(file, &space->dimensions[d], d < space->case_count);
    json_t *rules = json_array();
    for (size_t rule = 0; rule < space->rule_count; rule++) {
        fprintf(file, "%s  rule  \"%s\" removes %s%s\n", rule ? "" : "\n", space->rule_names[rule], about,
                grouped(count->removed[rule]).text);
        json_array_append_new(rules, json_pack("{s:s, s:o}", "why", space->rule_names[rule], "removed",
                                               count_json(count->removed[rule])));
    }
    return json_pack("{s:s, s:s, s:o, s:o, s:b, s:o}", "spec", name, "arch", arch, "total",
                     count_json(count->total), "valid", count_json(count->valid), "estimated",
                     count->estimated, "rules", rules);
}

static bool count_spec(const Options *options, const char *name, const json_t *target, json_t *runs,
                       Error *error)
{
    const SpecRequest request =
        selection_request(&options->environment, &options->sweep.selection, name, false);
    Spec *spec = environment_load(&options->environment, &request, error);
    SpaceCount count = {0};
    const bool ok =
        spec && spec_set_target(spec, target, error) && selection_count(spec, COUNT_EFFORT, &count, error);
    if (ok)
        json_array_append_new(runs,
                              describe(output_terminal(options), spec, data_string(target, "arch"), &count));
    free(count.removed);
    spec_free(spec);
    return ok;
}

static bool run(const Options *options, Error *error)
{
    json_t *runs = json_array(),
           *target = target_choose(&options->environment, options->build.architectures, error);
    bool ok = target != NULL;
    for (size_t k = 0; ok && k < options->words.count; k++)
        ok = count_spec(options, options->words.items[k], target, runs, error);
    ok = ok && output_json(options, "runs", json_incref(runs), error);
    json_decref(runs);
    json_decref(target);
    return ok;
}

const Command command_space = {"space", "SPEC...", "Count a spec's variants, and what each rule removes",
                               1,       SIZE_MAX,  run};
