#include "runtime/explain/side_by_side.h"

#include "gen/base/memory.h"
#include "runtime/explain/summary.h"
#include "runtime/report/ceiling.h"
#include "runtime/report/counter_table.h"
#include "runtime/report/findings/causes.h"
#include "runtime/report/measure.h"
#include "runtime/store/rank.h"

#include <math.h>
#include <string.h>

static const double marked_ratio = 1.1; // rows that differ by this much stand out

typedef struct {
    Grid *grid;
    const Run *run;
    const Result *sides[2];
    const char *group; // the heading that the next row needs, or NULL
} Sheet;

static void add_texts(Sheet *sheet, Tone tone, const char *label, Figure a, Figure b)
{
    if (sheet->group) {
        grid_row(sheet->grid, TONE_STRONG);
        grid_cell(sheet->grid, "", ALIGN_LEFT, "%s", sheet->group);
        sheet->group = NULL;
    }
    grid_row(sheet->grid, tone);
    grid_cell(sheet->grid, "", ALIGN_LEFT, "  %s", label);
    grid_cell(sheet->grid, figure_format("%.8s", sheet->sides[0]->id).text, ALIGN_RIGHT, "%s", a.text);
    grid_cell(sheet->grid, figure_format("%.8s", sheet->sides[1]->id).text, ALIGN_RIGHT, "%s", b.text);
}

// A side that lacks the figure has NAN.
static void add_shown(Sheet *sheet, const char *label, double a, double b, Figure first, Figure second)
{
    if (isnan(a) && isnan(b))
        return;
    const bool differs = a > marked_ratio * b || b > marked_ratio * a;
    add_texts(sheet, differs ? TONE_WARNING : TONE_PLAIN, label, isnan(a) ? (Figure){"-"} : first,
              isnan(b) ? (Figure){"-"} : second);
    const bool told = a > 0 && b > 0 && !string_equal(figure_ratio(b / a).text, figure_ratio(1).text);
    grid_cell(sheet->grid, "ratio", ALIGN_RIGHT, "%s", told ? figure_ratio(b / a).text : "");
}

static void add_numbers(Sheet *sheet, const char *label, double a, double b, Figure (*show)(double))
{
    add_shown(sheet, label, a, b, show(a), show(b));
}

static double positive(double value)
{
    return value > 0 ? value : NAN;
}

static double known(int value)
{
    return value >= 0 ? (double)value : NAN;
}

static double number_in(const json_t *object, const char *name)
{
    return json_is_number(json_object_get(object, name)) ? data_number(object, name) : NAN;
}

// The keys of both objects. The caller releases it.
static json_t *both_keys(const json_t *a, const json_t *b)
{
    json_t *keys = json_object();
    json_object_update(keys, (json_t *)a);
    json_object_update(keys, (json_t *)b);
    return keys;
}

// Rows for the values that differ. The others are appended to `common`.
static void add_values(Sheet *sheet, Part part, Text *common)
{
    const json_t *a = result_part(sheet->sides[0], part), *b = result_part(sheet->sides[1], part);
    json_t *keys = both_keys(a, b), *value;
    const char *name;
    json_object_foreach(keys, name, value)
    {
        const json_t *first = json_object_get(a, name), *second = json_object_get(b, name);
        if (json_equal(first, second))
            text_printf(common, " %s=%s", name, figure_value(value).text);
        else
            add_texts(sheet, TONE_PLAIN, name, figure_value(first), figure_value(second));
    }
    json_decref(keys);
}

static void add_metrics(Sheet *sheet)
{
    const json_t *a = sheet->sides[0]->metrics, *b = sheet->sides[1]->metrics;
    json_t *keys = both_keys(a, b), *value;
    const char *name;
    json_object_foreach(keys, name, value)
    {
        const Measure measure = measure_of_metric(sheet->run, name);
        add_shown(sheet, measure_heading(&measure).text, number_in(a, name), number_in(b, name),
                  figure_metric(name, json_object_get(a, name)),
                  figure_metric(name, json_object_get(b, name)));
    }
    json_decref(keys);
}

// The faster decides what a case is held against. Two cases may be served by different levels.
static void add_shares(Sheet *sheet)
{
    const Result *a = sheet->sides[0], *b = sheet->sides[1],
                 *faster = result_gbps(a) > result_gbps(b) ? a : b;
    const bool one_case = json_equal(a->case_values, b->case_values);
    const Ceiling first = ceiling_of(sheet->run, one_case ? faster : a);
    const Ceiling second = ceiling_of(sheet->run, one_case ? faster : b);
    const double shares[] = {positive(ceiling_share(&first, a)), positive(ceiling_share(&second, b))};
    const bool one_row = string_equal(first.heading, second.heading);
    add_numbers(sheet, first.heading, shares[0], one_row ? shares[1] : NAN, figure_percent);
    add_numbers(sheet, second.heading, NAN, one_row ? NAN : shares[1], figure_percent);
}

static void add_measured(Sheet *sheet)
{
    const Result *a = sheet->sides[0], *b = sheet->sides[1];
    sheet->group = "Measured";
    if (!rank_timed(a) && !rank_timed(b))
        return;
    add_metrics(sheet);
    add_numbers(sheet, "time", positive(a->time_us), positive(b->time_us), figure_time);
    add_numbers(sheet, "kernel", positive(a->kernel_us), positive(b->kernel_us), figure_time);
    add_numbers(sheet, "TFLOP/s", positive(result_tflops(a)), positive(result_tflops(b)), figure_number);
    add_numbers(sheet, "GB/s", positive(result_gbps(a)), positive(result_gbps(b)), figure_number);
    add_shares(sheet);
    add_numbers(sheet, "mJ", positive(a->energy_j * 1e3), positive(b->energy_j * 1e3), figure_number);
    if (a->limiter.kind || b->limiter.kind)
        add_texts(sheet, TONE_PLAIN, "limiter", figure_limiter(a), figure_limiter(b));
}

static void add_resources(Sheet *sheet)
{
    const Result *a = sheet->sides[0], *b = sheet->sides[1];
    sheet->group = "Resources";
    add_numbers(sheet, "registers", known(a->registers), known(b->registers), figure_count);
    add_numbers(sheet, "spilled bytes", known(a->spill_bytes), known(b->spill_bytes), figure_count);
    add_numbers(sheet, "shared bytes", known(a->shared_bytes), known(b->shared_bytes), figure_count);
    add_numbers(sheet, "occupancy", number_in(a->extra, "occupancy"), number_in(b->extra, "occupancy"),
                figure_percent);
}

// Where a side has a mix, what it does not list is 0.
static void add_tallies(Sheet *sheet, const json_t *a, const json_t *b, bool are_classes)
{
    json_t *keys = both_keys(a, b), *value;
    const char *name;
    json_object_foreach(keys, name, value)
    {
        Figure label = figure_format("%s", name);
        for (char *at = label.text; are_classes && (at = strchr(at, '_'));)
            *at = ' ';
        add_numbers(sheet, label.text, a ? data_number(a, name) : NAN, b ? data_number(b, name) : NAN,
                    figure_count);
    }
    json_decref(keys);
}

static void add_instructions(Sheet *sheet)
{
    const json_t *a = json_object_get(sheet->sides[0]->extra, "instructions"),
                 *b = json_object_get(sheet->sides[1]->extra, "instructions");
    sheet->group = string_equal(data_string(a ? a : b, "form"), "ptx") ? "Instructions in the PTX"
                                                                       : "Instructions in the code";
    add_numbers(sheet, "all", number_in(a, "total"), number_in(b, "total"), figure_count);
    add_tallies(sheet, json_object_get(a, "classes"), json_object_get(b, "classes"), true);
    sheet->group = "Memory instructions";
    add_tallies(sheet, json_object_get(a, "accesses"), json_object_get(b, "accesses"), false);
}

static void add_traced(Sheet *sheet)
{
    sheet->group = "Traced, a request";
    for (const TracedFigure *figure = traced_figures; figure->field; figure++)
        add_numbers(sheet, figure->heading, number_in(sheet->sides[0]->extra, figure->field),
                    number_in(sheet->sides[1]->extra, figure->field),
                    figure->share ? figure_percent : figure_number);
}

static void add_counters(Sheet *sheet)
{
    json_t *sides[2];
    for (size_t k = 0; k < 2; k++)
        sides[k] = sheet->sides[k]->counters ? counters_encode(sheet->sides[k]->counters) : NULL;
    sheet->group = "Counters";
    json_t *keys = both_keys(sides[0], sides[1]), *value;
    const char *name;
    json_object_foreach(keys, name, value)
    {
        const CounterInfo info = counter_info_named(name);
        const double a = number_in(sides[0], name), b = number_in(sides[1], name);
        add_shown(sheet, info.label, a, b, figure_counter(info.unit, a), figure_counter(info.unit, b));
    }
    json_decref(keys);
    json_decref(sides[0]);
    json_decref(sides[1]);
}

static void print_verdict(const Printer *printer, const Result *a, const Result *b)
{
    if (!rank_timed(a) || !rank_timed(b) || !json_equal(a->case_values, b->case_values))
        return;
    const Result *slow = rank_ratio(a, b) > 1 ? a : b, *fast = slow == a ? b : a;
    Text text = {0};
    if (rank_tied(a, b)) {
        text_append(&text, "Their times cannot be told apart.");
    } else {
        text_printf(&text, "%.8s takes %s as long as %.8s.", slow->id,
                    figure_ratio(rank_ratio(slow, fast)).text, fast->id);
        Result unlimited = *slow; // each limiter gets a line of its own
        unlimited.limiter = (Limiter){0};
        json_decref(causes_explain(fast, &unlimited, CAUSES_ALL, "it", &text));
    }
    printer_item(printer, TONE_PLAIN, text.data);
    text_free(&text);
}

static void print_remarks(const Printer *printer, const Result *result)
{
    Text text = {0};
    if (result->status >= STATUS_SKIPPED)
        text_printf(&text, " %.8s is %s: %s", result->id, status_name(result->status),
                    result->reason ? result->reason : "");
    else if (result->status == STATUS_UNCHECKED || (result->flags & FLAG_DIFFERENT_ANSWER))
        text_printf(&text, " %.8s is %s.", result->id,
                    result->status == STATUS_UNCHECKED ? "unchecked" : "flagged different-answer");
    causes_tell_limiter(&text, figure_format("For %.8s, the", result->id).text, result);
    if (text.length)
        printer_item(printer, result->status >= STATUS_SKIPPED ? TONE_BAD : TONE_PLAIN, text.data + 1);
    text_free(&text);
}

static void print_traced_sizes(const Printer *printer, const Result *a, const Result *b)
{
    Text sizes[2] = {{0}, {0}};
    figure_changed(&sizes[0], json_object_get(a->extra, "traced_case"), a->case_values);
    figure_changed(&sizes[1], json_object_get(b->extra, "traced_case"), b->case_values);
    const bool both = sizes[0].length && sizes[1].length && !string_equal(sizes[0].data, sizes[1].data);
    if (sizes[0].length || sizes[1].length)
        printer_line(printer, TONE_FAINT, "Traced at %s%s%s.", sizes[!sizes[0].length].data,
                     both ? ", and at " : "", both ? sizes[1].data : "");
    text_free(&sizes[0]);
    text_free(&sizes[1]);
}

static void print_hint(const Printer *printer, const Run *run, const Result *a, const Result *b)
{
    const Result *uncounted = a->counters ? b : a;
    if (result_failed(a) || result_failed(b))
        return;
    if (!rank_timed(a) || !rank_timed(b))
        printer_line(printer, TONE_FAINT, "Once `run` has timed both, this shows their times too.");
    else if (!uncounted->counters && counters_are_offered(run))
        printer_line(printer, TONE_FAINT,
                     "For the counters of %.8s, add --id %.8s --counters to the run's command.",
                     uncounted->id, uncounted->id);
}

void side_by_side_print(const Printer *printer, const Run *run, const Result *a, const Result *b)
{
    char *name = run_title(run), *title = string_format("%s%s: two variants side by side", name,
                                                        run_is_hot(run) ? ", hot cache" : "");
    printer_heading(printer, 1, title);
    free(title);
    free(name);
    Sheet sheet = {grid_new(), run, {a, b}, "What differs"};
    Text common = {0};
    add_values(&sheet, PART_CASE, &common);
    add_values(&sheet, PART_AXES, &common);
    if (common.length)
        printer_line(printer, TONE_FAINT, "  with%s", common.data);
    text_free(&common);
    add_measured(&sheet);
    add_resources(&sheet);
    add_instructions(&sheet);
    add_traced(&sheet);
    add_counters(&sheet);
    grid_print(sheet.grid, printer);
    printer_blank(printer);
    print_verdict(printer, a, b);
    print_remarks(printer, a);
    print_remarks(printer, b);
    print_traced_sizes(printer, a, b);
    print_hint(printer, run, a, b);
}
