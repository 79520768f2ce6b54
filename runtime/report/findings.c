// The findings about whole variants and cases; findings_axes.c has those about axes.
#include "runtime/report/findings.h"

#include "gen/base/memory.h"
#include "runtime/report/figures.h"
#include "runtime/store/rank.h"

#include <math.h>
#include <string.h>

enum { MOST_CASES = 4 }; // with more, one finding gives their range

const VerdictFlag verdict_flags[] = {
    {FLAG_DIFFERENT_ANSWER, "different-answer",
     "Such a variant does other work than the rest of its case, and is never a winner."},
    {FLAG_WEAK_CHECK, "weak-check", "Zeros, or the buffers as they began, would pass the check as well."},
    {0},
};

void findings_add(json_t *findings, const char *kind, Text *text, json_t *fields)
{
    json_t *finding = json_pack("{s:s, s:o}", "kind", kind, "text", data_new_string(text->data));
    json_object_update_new(finding, fields);
    json_array_append_new(findings, finding);
    text_free(text);
}

static void append_speed(Text *text, const Run *run, const Result *result)
{
    const double share = result_peak_share(run, result), ns = data_number(result->metrics, "ns");
    if (result->bytes)
        text_printf(text, "%s GB/s", figure_number(result_gbps(result)).text);
    else if (ns > 0)
        text_printf(text, "%s ns", figure_number(ns).text);
    else
        text_append(text, figure_time(result->time_us).text);
    if (share > 0)
        text_printf(text, " (%s of peak)", figure_percent(share).text);
    if (result->status == STATUS_UNCHECKED)
        text_append(text, ", unchecked");
}

static json_t *speed_fields(const Run *run, const Result *result)
{
    json_t *fields = json_pack("{s:O*}", "case", result->case_values);
    if (result->bytes)
        json_object_set_new(fields, "gbps", json_real(round(result_gbps(result) * 1e4) / 1e4));
    if (result_peak_share(run, result) > 0)
        json_object_set_new(fields, "peak_share",
                            json_real(round(result_peak_share(run, result) * 1e4) / 1e4));
    return fields;
}

// The axis values that the first `some` results share, and the rest do not all have.
static void append_shared(Text *text, const char *lead, Result *const *results, size_t some, size_t count)
{
    const Names all = results_names(results, count, PART_AXES);
    Text shared = {0};
    figure_common(&shared, results, some, PART_AXES, &all);
    if (shared.length)
        text_printf(text, "%s%s", lead, shared.data);
    text_free(&shared);
    free(all.items);
}

static void add_best(json_t *findings, const Run *run, size_t first, const Names *case_names)
{
    Result *const *results = run->results + first;
    const size_t size = run_case_end(run, first) - first;
    size_t count = 0, ties = 0;
    Result **tied = memory_new(size + 1, sizeof(Result *)); // those first, then the others
    for (; count < size && rank_contends(results[count]) && results[count]->status == results[0]->status;
         count++)
        ties += results[count]->tied;
    for (size_t k = 0, front = 0, back = ties; k < count; k++)
        tied[results[k]->tied ? front++ : back++] = results[k];
    Text text = {0};
    figure_pairs(&text, results[0]->case_values, case_names, true);
    text_append(&text, text.length ? ": " : "");
    if (count == 1)
        text_append(&text, results[0]->status == STATUS_OK ? "The one checked and timed variant reaches "
                                                           : "The one timed variant reaches ");
    else if (ties == count)
        text_printf(&text, "All %s variants tie, at ", figure_count((double)count).text);
    else if (ties > 1)
        text_printf(&text, "%s of %s variants tie for fastest, at ", figure_count((double)ties).text,
                    figure_count((double)count).text);
    else
        text_printf(&text, "The fastest is %.8s, at ", results[0]->id);
    append_speed(&text, run, results[0]);
    if (ties < count)
        append_shared(&text, ties > 1 ? "; all have" : ":", tied, ties, count);
    text_append(&text, ties == count && count > 1 ? ": there is no winner." : ".");
    if (ties < count)
        text_printf(&text, " The slowest takes %s as long.",
                    figure_ratio(results[count - 1]->time_us / results[0]->time_us).text);
    json_t *fields = speed_fields(run, results[0]);
    json_object_set_new(fields, ties > 1 ? "tied" : "id",
                        ties > 1 ? json_integer((json_int_t)ties) : data_new_string(results[0]->id));
    json_object_set_new(fields, "of", json_integer((json_int_t)count));
    findings_add(findings, ties > 1 ? "tie" : "best", &text, fields);
    free(tied);
}

static double merit(const Result *result)
{
    const double ns = data_number(result->metrics, "ns");
    return result->bytes ? result_gbps(result) : 1 / (ns > 0 ? ns : result->time_us);
}

static void add_range(json_t *findings, const Run *run, const Names *case_names, bool contested)
{
    const Result *ends[2] = {NULL, NULL};
    for (size_t first = 0; first < run->count; first = run_case_end(run, first)) {
        const Result *best = run->results[first];
        if (!rank_contends(best))
            continue;
        ends[0] = !ends[0] || merit(best) > merit(ends[0]) ? best : ends[0];
        ends[1] = !ends[1] || merit(best) < merit(ends[1]) ? best : ends[1];
    }
    if (!ends[0] || !ends[1])
        return;
    Text text = {0};
    for (size_t k = 0; k < 2; k++) {
        text_append(&text, k           ? " to "
                           : contested ? "The best of each case goes from "
                                       : "The cases go from ");
        append_speed(&text, run, ends[k]);
        text_append(&text, " at ");
        figure_pairs(&text, ends[k]->case_values, case_names, true);
    }
    text_append(&text, ".");
    findings_add(findings, "range", &text,
                 json_pack("{s:o, s:o}", "fastest", speed_fields(run, ends[0]), "slowest",
                           speed_fields(run, ends[1])));
}

// What should temper trust in the variants at the top.
static void add_cautions(json_t *findings, const Run *run, size_t cases)
{
    static const struct {
        unsigned flag;
        const char *name, *warning;
    } cautions[] = {
        {FLAG_FITS_CACHE, "fits-cache", "the data fits in L2, so GB/s is not the memory's bandwidth"},
        {FLAG_ABOVE_PEAK, "above-peak",
         "the best is above the memory's peak: a cache served it, or `bytes` is too high"},
        {FLAG_THROTTLED, "throttled", "heat or power held the clocks down while the best was timed"},
        {FLAG_NOISY, "noisy", "the best's interval did not narrow in time; --samples N takes more"},
        {0, "unchecked",
         "the best is unchecked and may be wrong: give the spec an `expect` or a `reference`"}};
    for (size_t c = 0; c < COUNT_OF(cautions); c++) {
        size_t count = 0;
        for (size_t first = 0; first < run->count; first = run_case_end(run, first)) {
            const Result *best = run->results[first];
            unsigned flags = best->flags;
            // That explains a speed above the peak, and is the point of a study of latency.
            if (flags & FLAG_FITS_CACHE)
                flags &= best->bytes ? ~(unsigned)FLAG_ABOVE_PEAK : ~(unsigned)FLAG_FITS_CACHE;
            count += rank_contends(best) &&
                     (cautions[c].flag ? flags & cautions[c].flag : best->status == STATUS_UNCHECKED);
        }
        if (!count)
            continue;
        Text text = {0};
        text_append(&text, "Caution: ");
        if (count < cases)
            text_printf(&text, "in %zu of %zu cases ", count, cases);
        text_printf(&text, "%s.", cautions[c].warning);
        findings_add(findings, "caution", &text,
                     json_pack("{s:s, s:I}", "flag", cautions[c].name, "cases", (json_int_t)count));
    }
}

static void add_flagged(json_t *findings, const Run *run, const VerdictFlag *flag)
{
    Result **flagged = memory_new(run->count + 1, sizeof(Result *));
    size_t count = 0;
    for (size_t k = 0; k < run->count; k++)
        if (run->results[k]->flags & flag->flag)
            flagged[count++] = run->results[k];
    Text text = {0}, common = {0};
    for (Part part = PART_CASE; count && part <= PART_AXES; part++) {
        const Names all = results_names(run->results, run->count, part);
        figure_common(&common, flagged, count, part, &all);
        free(all.items);
    }
    if (count) {
        const char *reason = flagged[0]->reason;
        text_printf(&text, "%s variant%s flagged %s", figure_count((double)count).text,
                    count > 1 ? "s are" : " is", flag->name);
        if (common.length)
            text_printf(&text, ", %swith%s", count > 1 ? "all " : "", common.data);
        text_printf(&text, ". %s", flag->meaning);
        if (reason)
            text_printf(&text, " %.8s: %.*s.", flagged[0]->id, (int)strcspn(reason, "\n"), reason);
        findings_add(findings, "flagged", &text,
                     json_pack("{s:s, s:I, s:o}", "flag", flag->name, "variants", (json_int_t)count, "id",
                               data_new_string(flagged[0]->id)));
    }
    text_free(&common);
    free(flagged);
}

json_t *findings_of(const Run *run)
{
    json_t *findings = json_array();
    const Names case_names = results_names(run->results, run->count, PART_CASE);
    size_t cases = 0;
    for (size_t first = 0; first < run->count; first = run_case_end(run, first))
        cases += rank_contends(run->results[first]);
    size_t timed = 0;
    for (size_t k = 0; k < run->count; k++)
        timed += rank_contends(run->results[k]);
    const bool ranged = cases > MOST_CASES || (cases > 1 && timed == cases);
    if (ranged)
        add_range(findings, run, &case_names, timed > cases);
    for (size_t first = 0; first < run->count && !ranged; first = run_case_end(run, first))
        if (rank_contends(run->results[first]))
            add_best(findings, run, first, &case_names);
    free(case_names.items);
    findings_add_axes(findings, run);
    add_cautions(findings, run, cases);
    for (const VerdictFlag *flag = verdict_flags; flag->name; flag++)
        add_flagged(findings, run, flag);
    return findings;
}

void findings_attach(const Runs *runs)
{
    for (size_t k = 0; k < runs->count; k++) {
        Run *run = runs->runs[k];
        json_t *findings = json_object_get(run->extra, "comparison") ? NULL : findings_of(run);
        json_object_del(run->extra, "findings");
        if (json_array_size(findings)) {
            run->extra = run->extra ? run->extra : json_object();
            json_object_set(run->extra, "findings", findings);
        }
        json_decref(findings);
    }
}
