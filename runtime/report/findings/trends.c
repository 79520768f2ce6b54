// How the best speed moves from case to case. A case is what was asked, so it is described, and never judged.
// One case name is followed, along a line for each combination of the others.
#include "runtime/report/findings/parts.h"

#include "gen/base/memory.h"
#include "runtime/backend/arithmetic.h"
#include "runtime/report/findings/causes.h"
#include "runtime/store/rank.h"

#include <math.h>

enum { MOST_LINES = 3, MOST_BANDS = 7, LEAST_SPAN = 4, MOST_LISTED = 8, MOST_NAMED = 3 };
static const double alike = 0.04; // a difference of logarithms: speeds this close are told as one

typedef struct {
    size_t point;
    double place, value; // along the line, and the measure there
    size_t band;         // the first stop with a like value
    Ceiling ceiling;
    bool after_gap; // a case that has no figure lies before it
} Stop;

typedef struct {
    const Findings *findings;
    const Factor *factor;
    Stop *stops; // in order of place
    size_t count, lowest, highest;
    size_t not_positive; // figures that have no stop, since the bands go by logarithms
} Line;

static int compare_places(const void *left, const void *right)
{
    const Stop *a = left, *b = right;
    if (a->place != b->place)
        return a->place < b->place ? -1 : 1;
    if (a->value != b->value) // names have no order of their own
        return a->value > b->value ? -1 : 1;
    return a->point < b->point ? -1 : 1;
}

static const Result *result_at(const Line *line, size_t stop)
{
    return line->findings->winners.points[line->stops[stop].point].result;
}

// The line of winners that differ from this point's case in the factor alone.
static Line line_through(const Findings *findings, size_t point, size_t f)
{
    const Design *design = &findings->winners;
    const Factor *factor = &design->factors[f];
    Line line = {
        .findings = findings, .factor = factor, .stops = memory_new(factor->count + 1, sizeof(Stop))};
    for (size_t level = 0; level < factor->count; level++) {
        const size_t other = design_neighbour(design, point, f, level);
        const Result *result = other == DESIGN_NONE ? NULL : design->points[other].result;
        if (result && measure_value(&findings->measure, result) > 0)
            line.stops[line.count++] = (Stop){other,
                                              json_number_value(json_array_get(factor->values, level)),
                                              measure_value(&findings->measure, result),
                                              0,
                                              ceiling_of(findings->run, result),
                                              false};
        else if (result && measure_has_value(&findings->measure, result))
            line.not_positive++;
    }
    qsort(line.stops, line.count, sizeof(Stop), compare_places);
    for (size_t k = 0; k < line.count; k++) {
        line.lowest = line.stops[k].value < line.stops[line.lowest].value ? k : line.lowest;
        line.highest = line.stops[k].value > line.stops[line.highest].value ? k : line.highest;
    }
    return line;
}

static bool lies_on(const Line *line, const json_t *case_values)
{
    const Design *design = &line->findings->winners;
    bool on = true;
    for (const Factor *factor = design->factors; factor < design->factors + design->factor_count; factor++)
        on &= factor == line->factor ||
              json_equal(json_object_get(case_values, factor->name),
                         json_object_get(result_at(line, 0)->case_values, factor->name));
    return on;
}

// "1 to 6" must not take in a case that failed.
static void mark_gaps(Line *line)
{
    const Run *run = line->findings->run;
    for (size_t first = 0; first < run->count; first = run_case_end(run, first)) {
        const json_t *case_values = run->results[first]->case_values;
        const double place = data_number(case_values, line->factor->name);
        for (size_t k = lies_on(line, case_values) ? 1 : line->count; k < line->count; k++)
            line->stops[k].after_gap |= line->stops[k - 1].place < place && place < line->stops[k].place;
    }
}

static double spread_of(const Line *line)
{
    return line->count ? log(line->stops[line->highest].value / line->stops[line->lowest].value) : 0;
}

// Puts stops with like values in one band, and widens the bands until they are few.
static size_t form_bands(Line *line)
{
    for (int widened = 0;; widened++) {
        const double width = alike * pow(1.5, widened);
        size_t firsts[MOST_BANDS + 1], count = 0;
        for (size_t k = 0; k < line->count && count <= MOST_BANDS; k++) {
            size_t band = 0;
            while (band < count &&
                   fabs(log(line->stops[k].value) - log(line->stops[firsts[band]].value)) > width)
                band++;
            if (band == count)
                firsts[count++] = k;
            line->stops[k].band = firsts[band];
        }
        if (count <= MOST_BANDS)
            return count;
    }
}

static Figure place_text(const Line *line, size_t stop)
{
    return phrase_level(line->factor, line->factor->levels[line->stops[stop].point]);
}

// "1, 3 and 33", or "2Ki to 128Ki", for the chosen stops.
static void append_places(Text *text, const Line *line, const bool *chosen)
{
    Strings items = {0};
    for (size_t k = 0, end; k < line->count; k = MAX(end, k + 1)) {
        for (end = k; end < line->count && chosen[end] && (end == k || !line->stops[end].after_gap);)
            end++;
        if (end - k >= LEAST_SPAN && line->stops[k].place < line->stops[end - 1].place)
            strings_printf(&items, "%s to %s", place_text(line, k).text, place_text(line, end - 1).text);
        else
            for (size_t one = k; one < end; one++)
                strings_add(&items, place_text(line, one).text);
    }
    const size_t most = json_is_number(json_array_get(line->factor->values, 0)) ? MOST_LISTED : MOST_NAMED;
    const size_t listed = items.count > most ? most - 1 : items.count;
    for (size_t k = 0; k < listed; k++)
        text_printf(text, "%s%s", phrase_separator(k, items.count), items.items[k]);
    if (listed < items.count)
        text_printf(text, " and %zu more", items.count - listed);
    strings_free(&items);
}

static void append_bands(Text *text, const Line *line, size_t bands)
{
    bool *chosen = memory_new(line->count, sizeof *chosen);
    for (size_t band = 0; band < line->count; band++) {
        if (line->stops[band].band != band)
            continue;
        double low = INFINITY, high = 0;
        for (size_t k = 0; k < line->count; k++) {
            chosen[k] = line->stops[k].band == band;
            low = chosen[k] ? fmin(low, line->stops[k].value) : low;
            high = chosen[k] ? fmax(high, line->stops[k].value) : high;
        }
        text_printf(text, "%s%s at ", band ? "; " : "",
                    measure_figure(&line->findings->measure, low, high, band == 0).text);
        text_append(text, band == 0 && (bands > 1 || line->not_positive)
                              ? figure_format("%s=", line->factor->name).text
                              : "");
        append_places(text, line, chosen);
    }
    if (line->not_positive)
        text_printf(text, "; 0 or less at the other%s", line->not_positive > 1 ? "s" : "");
    text_append(text, ".");
    free(chosen);
}

// Whether the intervals of the two ends' times could make up all that lies between their figures.
static bool is_within_noise(const Line *line)
{
    const Result *a = result_at(line, line->lowest), *b = result_at(line, line->highest);
    const double widths = log(rank_high_us(a) / rank_low_us(a)) + log(rank_high_us(b) / rank_low_us(b));
    return line->findings->measure.kind != MEASURE_METRIC && spread_of(line) <= widths / 2;
}

static const char *direction_of(const Line *line, size_t bands)
{
    if (line->not_positive)
        return "depends on";
    if (bands > 1 && is_within_noise(line))
        return "does not clearly depend on";
    bool rises = true, falls = true;
    double highest = line->stops[0].value, lowest = highest; // so far
    for (size_t k = 1; k < line->count; k++) {
        const Stop *before = &line->stops[k - 1], *stop = &line->stops[k];
        const bool ordered = before->place < stop->place, level = stop->band == before->band;
        // A band may be wide, so a turn within one counts too.
        rises &= ordered && (stop->value >= before->value || (level && log(highest / stop->value) <= alike));
        falls &= ordered && (stop->value <= before->value || (level && log(stop->value / lowest) <= alike));
        highest = fmax(highest, stop->value);
        lowest = fmin(lowest, stop->value);
    }
    return bands == 1 ? "hardly depends on" : rises ? "rises with" : falls ? "falls with" : "depends on";
}

static bool is_every_case(const Line *line, size_t stops)
{
    return stops == line->count && !line->not_positive;
}

// " That is" where all the stops are chosen, and else " At n=1 and 2 that is".
static void append_where(Text *text, const Line *line, const bool *chosen, const char *everywhere,
                         const char *there)
{
    size_t count = 0;
    for (size_t k = 0; k < line->count; k++)
        count += chosen[k];
    if (!is_every_case(line, count)) {
        text_printf(text, " At %s=", line->factor->name);
        append_places(text, line, chosen);
    }
    text_printf(text, " %s", is_every_case(line, count) ? everywhere : there);
}

static void append_shares(Text *text, double low, double high, const char *whole)
{
    if (!string_equal(figure_percent(low).text, figure_percent(high).text))
        text_printf(text, " %s to", figure_percent(low).text);
    text_printf(text, " %s of %s.", figure_percent(high).text, whole);
}

// A sentence for the stops that one level serves: their share of its peak, or that they are too short.
static void append_level(Text *text, const Line *line, Level level)
{
    bool *chosen = memory_new(line->count, sizeof *chosen);
    double low = INFINITY, high = 0, kernel_us[2] = {INFINITY, 0};
    const char *name = NULL;
    for (size_t k = 0; k < line->count; k++) {
        const Ceiling *ceiling = &line->stops[k].ceiling;
        const double figure =
            level == LEVEL_LAUNCH ? result_at(line, k)->time_us : ceiling_share(ceiling, result_at(line, k));
        if (!(chosen[k] = ceiling->level == level && figure > 0))
            continue;
        low = fmin(low, figure);
        high = fmax(high, figure);
        kernel_us[0] = fmin(kernel_us[0], result_at(line, k)->kernel_us);
        kernel_us[1] = fmax(kernel_us[1], result_at(line, k)->kernel_us);
        name = ceiling->name;
    }
    if (name && level == LEVEL_LAUNCH) {
        append_where(text, line, chosen, "It takes only", "it takes only");
        const Measure time = {.unit = "us"};
        text_printf(text, " %s, much of which is the launch", measure_figure(&time, low, high, true).text);
        if (kernel_us[0] > 0)
            text_printf(text, ": the kernel has %s",
                        measure_figure(&time, kernel_us[0], kernel_us[1], true).text);
        text_append(text, ".");
    } else if (name) {
        if (line->findings->measure.kind == MEASURE_BANDWIDTH)
            append_where(text, line, chosen, "That is", "that is");
        else
            append_where(text, line, chosen, "The bandwidth is", "the bandwidth is");
        append_shares(text, low, high, name);
    }
    free(chosen);
}

// Matrix units may take a case past this peak, and then it says nothing of the others.
static void append_arithmetic(Text *text, const Line *line)
{
    const double peak_tflops = arithmetic_peak_tflops(line->findings->run->device);
    const double low = line->stops[line->lowest].value, high = line->stops[line->highest].value;
    if (line->findings->measure.kind != MEASURE_ARITHMETIC || high > peak_tflops)
        return;
    text_append(text, " That is");
    append_shares(text, low / peak_tflops, high / peak_tflops, "the f32 peak without matrix units");
}

static void append_limiters(Text *text, const Line *line)
{
    bool *chosen = memory_new(line->count, sizeof *chosen), any = false;
    for (LimiterKind kind = LIMITER_NONE + 1; kind < LIMITER_COUNT; kind++) {
        size_t count = 0;
        for (size_t k = 0; k < line->count; k++)
            count += chosen[k] = result_at(line, k)->limiter.kind == kind;
        if (!count)
            continue;
        text_printf(text, "%s%s", any ? "; " : " The limiter is ", limiter_name(kind));
        if (!is_every_case(line, count)) {
            text_append(text, " at ");
            append_places(text, line, chosen);
        }
        any = true;
    }
    text_append(text, any ? "." : "");
    free(chosen);
}

// Appends " name=value" for the case names whose other values have no time at all, and so are no factors.
static void append_only_timed(Text *text, const Findings *findings)
{
    const Design *winners = &findings->winners;
    Result **results = memory_new(winners->count, sizeof(Result *));
    for (size_t k = 0; k < winners->count; k++)
        results[k] = (Result *)winners->points[k].result;
    const Names all = results_names(findings->run->results, findings->run->count, PART_CASE);
    figure_common(text, results, winners->count, PART_CASE, &all);
    free(all.items);
    free(results);
}

// The values of the other case names, which the line holds: as an object, and as the start of the sentence.
static json_t *append_held(Text *text, const Line *line, bool alone)
{
    const Design *design = &line->findings->winners;
    json_t *held = json_object();
    Text values = {0};
    for (const Factor *factor = design->factors; factor < design->factors + design->factor_count; factor++) {
        const size_t level = factor->levels[line->stops[0].point];
        if (factor == line->factor)
            continue;
        text_printf(&values, " %s=%s", factor->name, phrase_level(factor, level).text);
        json_object_set(held, factor->name, json_array_get(factor->values, level));
    }
    const bool all_timed = run_case_count(line->findings->run) == design->count;
    if (!all_timed)
        append_only_timed(&values, line->findings);
    if (values.length)
        text_printf(text, "With%s, ", values.data);
    if (alone && json_object_size(held))
        text_printf(text, "and much the same in the other cases%s, ", all_timed ? "" : " that have a time");
    text_append(text, values.length ? "the " : "The ");
    text_free(&values);
    return held;
}

// Where one level serves both ends, the way that they access it may be why they differ.
static void add_example(Text *text, const Line *line, json_t *fields)
{
    const Measure *measure = &line->findings->measure;
    const Stop *fast = &line->stops[line->highest], *slow = &line->stops[line->lowest];
    if (measure->kind != MEASURE_BANDWIDTH || fast == slow || fast->ceiling.level != slow->ceiling.level ||
        slow->ceiling.level == LEVEL_LAUNCH || slow->ceiling.level == LEVEL_NONE)
        return;
    const Point *points = line->findings->winners.points;
    const Figure whose = figure_format("%s=%s", line->factor->name, place_text(line, line->lowest).text);
    json_object_set_new(fields, "example", phrase_example(&points[fast->point], &points[slow->point]));
    json_object_set_new(fields, "causes",
                        causes_explain(points[fast->point].result, points[slow->point].result,
                                       CAUSES_OF_ACCESS, whose.text, text));
}

// The difference may as well come from a case name that changes in step with the line's own.
static void append_follower(Text *text, const Line *line)
{
    const char *name = line->factor->follower;
    bool changes = false;
    for (size_t k = 1; name && k < line->count; k++)
        changes |= !json_equal(json_object_get(result_at(line, k)->case_values, name),
                               json_object_get(result_at(line, 0)->case_values, name));
    if (changes)
        text_printf(text, " (%s changes with it)", name);
}

static void add_trend(Findings *findings, Line *line, bool alone, Claim claim)
{
    Text text = {0};
    json_t *held = append_held(&text, line, alone), *values = json_array(), *figures = json_array();
    const size_t bands = form_bands(line);
    // The fastest variant need not have the best value of a spec's own metric.
    const char *whose = findings->measure.kind == MEASURE_METRIC ? "winner's " : "best ";
    text_printf(&text, "%s%s %s %s", findings->all.count > findings->winners.count ? whose : "",
                findings->measure.name, direction_of(line, bands), line->factor->name);
    append_follower(&text, line);
    text_append(&text, ": ");
    mark_gaps(line);
    append_bands(&text, line, bands);
    append_arithmetic(&text, line);
    for (Level level = LEVEL_DRAM; level <= LEVEL_LAUNCH; level++)
        append_level(&text, line, level);
    append_limiters(&text, line);
    for (size_t k = 0; k < line->count; k++) {
        json_array_append(values,
                          json_array_get(line->factor->values, line->factor->levels[line->stops[k].point]));
        json_array_append_new(figures, json_real(line->stops[k].value));
    }
    json_t *fields =
        json_pack("{s:s, s:o, s:o, s:o, s:o, s:o}", "name", line->factor->name, "with", held, "values",
                  values, "figures", figures, "unit", data_new_string(findings->measure.unit), "ratio",
                  phrase_ratio_value(spread_of(line)));
    add_example(&text, line, fields);
    findings_add(findings, "trend", claim, &text, fields);
}

// The case name whose lines have most to tell: they move furthest, over the most values.
static size_t choose_factor(const Findings *findings)
{
    const Design *design = &findings->winners;
    size_t chosen = DESIGN_NONE;
    double most = 0;
    for (size_t f = 0; f < design->factor_count; f++) {
        size_t *groups = design_groups(design, f);
        for (size_t k = 0; k < design->count; k++) {
            const Line line = groups[k] == k ? line_through(findings, k, f) : (Line){0};
            const double weight = line.count > 1 ? (spread_of(&line) + alike) * (double)line.count : 0;
            chosen = weight > most ? f : chosen;
            most = fmax(most, weight);
            free(line.stops);
        }
        free(groups);
    }
    return chosen;
}

// How far a point is from the one at its place on the line through `other`.
static double distance_to(const Findings *findings, size_t point, size_t other, size_t f)
{
    const Design *design = &findings->winners;
    const size_t twin = design_neighbour(design, other, f, design->factors[f].levels[point]);
    const double own = measure_value(&findings->measure, design->points[point].result);
    const double its =
        twin == DESIGN_NONE ? 0 : measure_value(&findings->measure, design->points[twin].result);
    return own > 0 && its > 0 ? fabs(log(own) - log(its)) : 2 * alike;
}

// Chooses the longest line, then each time the one least like those chosen. Returns whether any other
// differs.
static bool choose_lines(const Findings *findings, size_t f, size_t chosen[MOST_LINES], size_t *count)
{
    const Design *design = &findings->winners;
    size_t *groups = design_groups(design, f), *sizes = memory_new(design->count, sizeof *sizes), next = 0;
    double *nearest = memory_new(design->count, sizeof *nearest); // by line: its distance from those chosen
    for (size_t k = 0; k < design->count; k++) {
        nearest[k] = groups[k] == k ? INFINITY : 0;
        next = ++sizes[groups[k]] > sizes[next] ? groups[k] : next;
    }
    bool untold = false;
    for (*count = 0; next != DESIGN_NONE && *count < MOST_LINES;) {
        chosen[(*count)++] = next;
        double *distances = memory_new(design->count, sizeof *distances), furthest = alike;
        for (size_t k = 0; k < design->count; k++)
            distances[groups[k]] =
                fmax(distances[groups[k]], groups[k] == next ? 0 : distance_to(findings, k, next, f));
        next = DESIGN_NONE;
        untold = false;
        for (size_t k = 0; k < design->count; k++) {
            nearest[k] = fmin(nearest[k], distances[k]);
            untold |= nearest[k] > alike;
            next = sizes[k] > 1 && nearest[k] > furthest ? k : next;
            furthest = next == k ? nearest[k] : furthest;
        }
        free(distances);
    }
    free(nearest);
    free(sizes);
    free(groups);
    return untold;
}

bool add_trends(Findings *findings)
{
    const size_t f = choose_factor(findings);
    if (f == DESIGN_NONE)
        return false;
    size_t chosen[MOST_LINES], count;
    const bool untold = choose_lines(findings, f, chosen, &count);
    for (size_t k = 0; k < MIN(count, MOST_LINES); k++) {
        static const Claim claims[MOST_LINES] = {CLAIM_LEAD, CLAIM_MIDDLE, CLAIM_LOW};
        Line line = line_through(findings, chosen[k], f);
        if (line.count > 1)
            add_trend(findings, &line, count == 1 && !untold, claims[k]);
        free(line.stops);
    }
    bool whole = !untold; // a line passes over a figure that is not positive
    for (size_t k = 0; k < findings->winners.count; k++)
        whole &= measure_value(&findings->measure, findings->winners.points[k].result) > 0;
    return whole;
}
