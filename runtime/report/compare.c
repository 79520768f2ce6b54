#include "runtime/report/compare.h"

#include "gen/base/key_set.h"
#include "gen/base/memory.h"
#include "runtime/report/rows.h"
#include "runtime/store/rank.h"

#include <math.h>

enum { ROWS_OF_A_VERDICT = 10, CLOSEST_MATCH = 3 };

typedef enum { BROKEN, SLOWER, FASTER, FIXED, SAME, UNTIMED, ONLY_NEW, ONLY_OLD } Change;

static const struct {
    const char *name, *heading, *phrase;
    Tone tone;
    bool listed; // without --all
} verdicts[] = {
    // by Change
    {"broken", "Passed before, and does not now", "broken", TONE_BAD, true},
    {"slower", "Slower", "slower", TONE_WARNING, true},
    {"faster", "Faster", "faster", TONE_GOOD, true},
    {"fixed", "Failed before, passes now", "fixed", TONE_GOOD, true},
    {"same", "The same", "the same", TONE_PLAIN, false},
    {"untimed", "Without a time on both sides", "without two times", TONE_PLAIN, false},
    {"only-new", "Only in NEW", "only in NEW", TONE_PLAIN, true},
    {"only-old", "Only in OLD", "only in OLD", TONE_PLAIN, true},
};

static bool passes(const Result *result)
{
    return result->status < STATUS_SKIPPED && !(result->flags & FLAG_DIFFERENT_ANSWER);
}

static bool fails(const Result *result)
{
    return !passes(result) && result->status != STATUS_SKIPPED;
}

static Change verdict_of(const Result *before, const Result *after)
{
    if (!before)
        return ONLY_NEW;
    if ((passes(before) && fails(after)) || (rank_timed(before) && after->status >= STATUS_SKIPPED))
        return BROKEN;
    if (fails(before) && passes(after))
        return FIXED;
    if (!rank_contends(before) || !rank_contends(after))
        return UNTIMED;
    if (rank_indistinct(before, after))
        return SAME;
    return after->time_us < before->time_us ? FASTER : SLOWER;
}

// A document that `compare` wrote may be compared again.
static void mark(Result *result, Change change, json_t *counts)
{
    const char *verdict = verdicts[change].name;
    static const char *const marks[] = {"old_status",    "old_time_us", "old_interval_us",
                                        "old_registers", "ratio",       "tripped"};
    for (size_t k = 0; k < COUNT_OF(marks); k++)
        json_object_del(result->extra, marks[k]);
    result_set_extra(result, "verdict", json_string(verdict));
    json_object_set_new(counts, verdict, json_integer(data_integer(counts, verdict) + 1));
}

static void trip(Result *result, CompareTotals *totals)
{
    result_set_extra(result, "tripped", json_true());
    totals->tripped++;
}

static void judge(const Result *before, Result *after, double limit, json_t *counts, CompareTotals *totals)
{
    const Change verdict = verdict_of(before, after);
    mark(after, verdict, counts);
    if (!before)
        return;
    result_set_extra(after, "old_status", json_string(status_name(before->status)));
    if (before->registers >= 0)
        result_set_extra(after, "old_registers", json_integer(before->registers));
    if (rank_timed(before)) {
        result_set_extra(after, "old_time_us", json_real(before->time_us));
        result_set_extra(after, "old_interval_us",
                         json_pack("[f, f]", rank_low_us(before), rank_high_us(before)));
    }
    const double ratio = rank_contends(before) && rank_contends(after) ? after->time_us / before->time_us : 0;
    if (ratio > 0)
        result_set_extra(after, "ratio", json_real(round(ratio * 1e6) / 1e6));
    totals->timed += ratio > 0;
    const bool too_slow = verdict == SLOWER && ratio > 1 + limit + 1e-9;
    if (limit >= 0 && (too_slow || verdict == BROKEN))
        trip(after, totals);
}

static json_t *begin_comparison(Run *run)
{
    json_t *comparison = json_pack("{s:{}}", "verdicts");
    run->extra = run->extra ? run->extra : json_object();
    json_object_set_new(run->extra, "comparison", comparison);
    return comparison;
}

// Whether `after` set out to run all that `before` ran, so that what it lacks has stopped running.
static bool has_same_scope(const Run *before, const Run *after)
{
    const json_t *then = json_object_get(before->provenance, "set"),
                 *now = json_object_get(after->provenance, "set");
    const bool same_values = json_array_size(then) + json_array_size(now) == 0 || json_equal(then, now);
    const bool joined = json_array_size(json_object_get(before->provenance, "joined")) > 0;
    return same_values && !joined && (!after->complete || (double)after->count >= after->valid);
}

// Leaves in `before`, which may be NULL, only what `after` lacks.
static void join(Run *before, Run *after, double limit, CompareTotals *totals)
{
    json_t *comparison = begin_comparison(after);
    const size_t count = before ? before->count : 0;
    bool *matched = memory_new(count + 1, sizeof *matched);
    KeySet ids = {0}; // a run has each once, so their numbers are their places
    for (size_t k = 0; k < count; k++)
        key_set_add(&ids, before->results[k]->id, NULL);
    for (size_t k = 0; k < after->count; k++) {
        size_t place = count;
        const bool found = before && key_set_find(&ids, after->results[k]->id, &place);
        matched[place] = true;
        judge(found ? before->results[place] : NULL, after->results[k], limit,
              json_object_get(comparison, "verdicts"), totals);
    }
    if (before) {
        json_object_set_new(comparison, "old",
                            json_pack("{s:o, s:O*, s:O*}", "arch", data_new_string(before->arch), "device",
                                      before->device, "provenance", before->provenance));
        before->count = 0;
        for (size_t k = 0; k < count; k++) {
            if (matched[k])
                result_free(before->results[k]);
            else
                before->results[before->count++] = before->results[k];
        }
    }
    free(matched);
    key_set_free(&ids);
}

// 0 for one spec, and one more for each of: architecture, device, cache setting.
static int likeness(const Run *a, const Run *b)
{
    if (!string_equal(a->spec, b->spec))
        return -1;
    if (!string_equal(a->arch, b->arch))
        return 0;
    if (!string_equal(data_string(a->device, "name"), data_string(b->device, "name")))
        return 1;
    return 2 + string_equal(data_string(json_object_get(a->provenance, "settings"), "cache"),
                            data_string(json_object_get(b->provenance, "settings"), "cache"));
}

CompareTotals compare_runs(Runs *before, Runs *after, double limit)
{
    CompareTotals totals = {0};
    Run **partners = memory_new(after->count + 1, sizeof(Run *));
    bool *taken = memory_new(before->count + 1, sizeof *taken);
    bool *owed = memory_new(before->count + 1, sizeof *owed);
    for (int wanted = CLOSEST_MATCH; wanted >= 0; wanted--) {
        for (size_t a = 0; a < after->count; a++) {
            for (size_t b = 0; b < before->count && !partners[a]; b++) {
                if (!taken[b] && likeness(before->runs[b], after->runs[a]) == wanted) {
                    partners[a] = before->runs[b];
                    taken[b] = true;
                    owed[b] = has_same_scope(before->runs[b], after->runs[a]);
                }
            }
        }
    }
    for (size_t a = 0; a < after->count; a++)
        join(partners[a], after->runs[a], limit, &totals);
    for (size_t b = 0; b < before->count; b++) {
        Run *run = before->runs[b];
        json_t *counts = json_object_get(begin_comparison(run), "verdicts");
        for (size_t k = 0; k < run->count; k++) {
            mark(run->results[k], ONLY_OLD, counts);
            if (owed[b] && limit >= 0 && totals.timed && rank_timed(run->results[k]))
                trip(run->results[k], &totals);
        }
        if (run->count)
            runs_add(after, run);
        else
            run_free(run);
    }
    before->count = 0;
    free(partners);
    free(taken);
    free(owed);
    return totals;
}

static int compare_changes(const void *left, const void *right)
{
    const Result *a = *(Result *const *)left, *b = *(Result *const *)right;
    const double ratios[] = {data_number(a->extra, "ratio"), data_number(b->extra, "ratio")};
    const double difference =
        ratios[0] > 0 && ratios[1] > 0 ? fabs(log(ratios[1])) - fabs(log(ratios[0])) : 0;
    return (difference > 0) - (difference < 0);
}

static void add_row(Grid *grid, const Result *result, const Names names[2], Tone tone)
{
    const double old_us = data_number(result->extra, "old_time_us"),
                 ratio = data_number(result->extra, "ratio");
    const char *old_status = data_string(result->extra, "old_status");
    const bool old_alone = string_equal(data_string(result->extra, "verdict"), "only-old");
    grid_row(grid, data_flag(result->extra, "tripped") ? TONE_BAD : tone);
    grid_cell(grid, "id", ALIGN_LEFT, "%s", result->id);
    for (Part part = PART_CASE; part <= PART_AXES; part++)
        rows_add_values(grid, result, part, &names[part]);
    grid_cell(grid, "old", ALIGN_RIGHT, "%s", old_us > 0 ? figure_time(old_us).text : old_status);
    grid_cell(grid, old_alone ? "old" : "new", ALIGN_RIGHT, "%s",
              rank_timed(result) ? figure_time(result->time_us).text : status_name(result->status));
    grid_cell(grid, "time", ALIGN_RIGHT, "%s%s", ratio > 1 ? "+" : "",
              ratio > 0 ? figure_percent(ratio - 1).text : "");
    const int old_registers = (int)data_integer(result->extra, "old_registers");
    if (old_registers && result->registers >= 0 && old_registers != result->registers)
        grid_cell(grid, "regs", ALIGN_RIGHT, "%d to %d", old_registers, result->registers);
    if (result->status == STATUS_UNCHECKED || string_equal(old_status, "unchecked"))
        grid_cell(grid, "checked", ALIGN_LEFT, "unchecked");
    rows_add_notes(grid, result, false, ~(unsigned)(FLAG_DIFFERENT_ANSWER | FLAG_WEAK_CHECK));
    if (data_flag(result->extra, "tripped"))
        grid_cell(grid, "gate", ALIGN_LEFT, "tripped");
}

static void print_verdict(const Printer *printer, const Run *run, size_t verdict, const TableOptions *options)
{
    Result **rows = memory_new(run->count + 1, sizeof(Result *));
    size_t count = 0;
    for (size_t k = 0; k < run->count; k++)
        if (string_equal(data_string(run->results[k]->extra, "verdict"), verdicts[verdict].name))
            rows[count++] = run->results[k];
    qsort(rows, count, sizeof(Result *), compare_changes);
    const Names names[2] = {results_names(run->results, run->count, PART_CASE),
                            results_names(run->results, run->count, PART_AXES)};
    const size_t top = options->top ? options->top : ROWS_OF_A_VERDICT,
                 shown = options->all ? count : MIN(count, top);
    Grid *grid = grid_new();
    for (size_t k = 0; k < shown; k++)
        add_row(grid, rows[k], names, verdicts[verdict].tone);
    char *rest = string_format("%s more with --all", figure_count((double)(count - shown)).text);
    if (shown < count)
        grid_gap(grid, rest);
    printer_blank(printer);
    printer_heading(printer, 2, verdicts[verdict].heading);
    grid_print(grid, printer);
    free(rest);
    free(names[PART_CASE].items);
    free(names[PART_AXES].items);
    free(rows);
}

static void print_change(const Printer *printer, const char *what, const json_t *before, const json_t *after,
                         const char *name)
{
    const json_t *then = json_object_get(before, name), *now = json_object_get(after, name);
    if (!then || !now || json_equal(then, now))
        return;
    if (string_ends(name, "_hash") || json_is_object(now))
        printer_line(printer, TONE_PLAIN, "The %s differs.", what);
    else
        printer_line(printer, TONE_PLAIN, "The %s was %s, and is %s.", what, figure_value(then).text,
                     figure_value(now).text);
}

static void print_overall(const Printer *printer, const Run *run, const json_t *counts)
{
    Text line = {0};
    for (size_t v = 0; v < COUNT_OF(verdicts); v++)
        if (data_integer(counts, verdicts[v].name))
            text_printf(&line, "%s%s %s", line.length ? ", " : "",
                        figure_count(data_number(counts, verdicts[v].name)).text, verdicts[v].phrase);
    double sum = 0, count = 0;
    for (size_t k = 0; k < run->count; k++) {
        const double ratio = data_number(run->results[k]->extra, "ratio");
        sum += ratio > 0 ? log(ratio) : 0;
        count += ratio > 0;
    }
    if (count > 0)
        text_printf(&line, ". NEW takes %.3fx the time of OLD (geometric mean)", exp(sum / count));
    printer_line(printer, TONE_PLAIN, "%s.", line.length ? line.data : "No variants");
    text_free(&line);
}

void compare_print(FILE *file, const Run *run, const TableOptions *options)
{
    const Printer printer = printer_new(file, options->markdown);
    const json_t *comparison = json_object_get(run->extra, "comparison"),
                 *old = json_object_get(comparison, "old");
    const json_t *counts = json_object_get(comparison, "verdicts"),
                 *provenance = json_object_get(old, "provenance");
    char *title = run_title(run);
    printer_heading(&printer, 1, title);
    free(title);
    print_change(&printer, "device", json_object_get(old, "device"), run->device, "name");
    print_change(&printer, "driver", json_object_get(old, "device"), run->device, "driver");
    print_change(&printer, "compiler", provenance, run->provenance, "compiler");
    print_change(&printer, "spec's text", provenance, run->provenance, "spec_hash");
    print_change(&printer, "cache", json_object_get(provenance, "settings"),
                 json_object_get(run->provenance, "settings"), "cache");
    print_overall(&printer, run, counts);
    for (size_t v = 0; v < COUNT_OF(verdicts); v++)
        if (data_integer(counts, verdicts[v].name) && (verdicts[v].listed || options->all))
            print_verdict(&printer, run, v, options);
}
