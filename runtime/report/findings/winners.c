// What wins: in each case, and over all of them.
#include "runtime/report/findings/parts.h"

#include "gen/base/memory.h"
#include "runtime/backend/arithmetic.h"
#include "runtime/report/findings/causes.h"
#include "runtime/store/rank.h"

#include <math.h>

enum { MOST_CASES = 4 };                // with more, one finding gives their range
static const double near_enough = 1.02; // a variant this close to the best of every case serves them all

static bool is_ranged(const Findings *findings)
{
    const size_t cases = findings->winners.count;
    return cases > MOST_CASES || (cases > 1 && cases == findings->all.count);
}

static void append_speed(Text *text, const Findings *findings, const Result *best)
{
    const Ceiling ceiling = ceiling_of(findings->run, best);
    const double value = measure_value(&findings->measure, best), share = ceiling_share(&ceiling, best);
    if (findings->measure.kind == MEASURE_TIME || !measure_has_value(&findings->measure, best))
        text_append(text, figure_time(best->time_us).text);
    else
        text_append(text, measure_figure(&findings->measure, value, value, true).text);
    if (share > 0)
        text_printf(text, " (%s%s of %s)",
                    findings->measure.kind == MEASURE_BANDWIDTH ? "" : "moving bytes at ",
                    figure_percent(share).text, ceiling.name);
    const double peak_tflops = arithmetic_peak_tflops(findings->run->device);
    if (share == 0 && findings->measure.kind == MEASURE_ARITHMETIC && value > 0 && value <= peak_tflops)
        text_printf(text, " (%s of the f32 peak without matrix units)",
                    figure_percent(value / peak_tflops).text);
    if (best->status == STATUS_UNCHECKED)
        text_append(text, ", unchecked");
}

static void set_positive(json_t *fields, const char *name, double value)
{
    if (value > 0)
        json_object_set_new(fields, name, json_real(round(value * 1e4) / 1e4));
}

static json_t *speed_fields(const Run *run, const Result *best)
{
    const Ceiling ceiling = ceiling_of(run, best);
    json_t *fields = json_pack("{s:O*}", "case", best->case_values);
    set_positive(fields, "gbps", result_gbps(best));
    set_positive(fields, "tflops", result_tflops(best));
    set_positive(fields, "peak_share", ceiling_dram_share(run, &ceiling, best));
    if (best->limiter.kind)
        json_object_set_new(fields, "limiter", json_string(limiter_name(best->limiter.kind)));
    return fields;
}

// The axis values that all the tied variants of a case have, and some other variant lacks.
static void append_shared(Text *text, const char *lead, const Design *design, size_t best)
{
    const size_t end = design_case_end(design, best);
    for (const Factor *factor = design->factors; factor < design->factors + design->factor_count; factor++) {
        bool shared = true, varies = false;
        for (size_t k = best; k < end; k++) {
            const bool differs = factor->levels[k] != factor->levels[best];
            shared &= !differs || !design->points[k].result->tied;
            varies |= differs;
        }
        if (!shared || !varies)
            continue;
        text_printf(text, "%s %s=%s", lead, factor->name, phrase_level(factor, factor->levels[best]).text);
        lead = "";
    }
}

static void append_limit(Text *text, const Run *run, const Result *best, size_t ties, size_t count)
{
    const char *alone = count == 1 ? "Its" : "The winner's";
    causes_tell_limiter(text, ties == 1 ? alone : figure_format("For %.8s, the", best->id).text, best);
    if (best->by_kernel_time)
        text_printf(text, " The kernels' own times decide: the shortest is %s, of %s with the launch.",
                    figure_time(best->kernel_us).text, figure_time(best->time_us).text);
    else if (!best->limiter.kind && ceiling_of(run, best).level == LEVEL_LAUNCH)
        text_printf(text, " It takes only %s, much of which is the launch.", figure_time(best->time_us).text);
}

static void add_best(Findings *findings, const Odd *odd, size_t first)
{
    const Design *design = &findings->all;
    const Result *best = design->points[first].result;
    const size_t end = design_case_end(design, first), count = end - first;
    size_t ties = 0;
    for (size_t k = first; k < end; k++)
        ties += design->points[k].result->tied;
    Text text = {0};
    phrase_values(&text, design, first, true);
    if (!text.length && run_case_count(findings->run) > 1) // the others have no time
        figure_pairs(&text, best->case_values, NULL, true);
    text_append(&text, text.length ? ": " : "");
    if (count == 1)
        text_append(&text, best->status == STATUS_OK ? "The one checked and timed variant reaches "
                                                     : "The one timed variant reaches ");
    else if (ties == count)
        text_printf(&text, "All %s variants tie, at ", figure_count((double)count).text);
    else if (ties > 1)
        text_printf(&text, "%s of %s variants tie for fastest, at ", figure_count((double)ties).text,
                    figure_count((double)count).text);
    else
        text_printf(&text, "The fastest is %.8s, at ", best->id);
    append_speed(&text, findings, best);
    const size_t before = text.length;
    append_shared(&text, ties > 1 ? "; all have" : ":", design, first);
    if (text.length == before && ties > 1 && 2 * ties <= count) {
        text_append(&text, "; one of them has ");
        phrase_values(&text, design, first, false);
    }
    text_append(&text, ties == count && count > 1 ? ": there is no winner." : ".");
    const bool last_ties = design->points[end - 1].result->tied;
    if (!last_ties && !odd->is_odd[end - 1] && !odd->is_odd[first])
        text_printf(&text, " The slowest takes %s as long.", phrase_ratio(design_loss(design, end - 1)).text);
    else if (last_ties && design_loss(design, end - 1) >= log(FINDINGS_LEAST_HIDDEN))
        text_printf(&text, " The slowest takes %s as long, which is within the noise.",
                    phrase_ratio(design_loss(design, end - 1)).text);
    append_limit(&text, findings->run, best, ties, count);
    json_t *fields = speed_fields(findings->run, best);
    json_object_set_new(fields, ties > 1 ? "tied" : "id",
                        ties > 1 ? json_integer((json_int_t)ties) : data_new_string(best->id));
    json_object_set_new(fields, "of", json_integer((json_int_t)count));
    findings_add(findings, ties > 1 ? "tie" : "best", findings->winners.count == 1 ? CLAIM_LEAD : CLAIM_NONE,
                 &text, fields);
}

void add_winners(Findings *findings, const Odd *odd)
{
    const Design *design = &findings->all;
    for (size_t first = 0; first < design->count && !is_ranged(findings);
         first = design_case_end(design, first))
        add_best(findings, odd, first);
}

static double merit(const Findings *findings, size_t winner)
{
    const Measure *measure = &findings->measure;
    return measure_value(measure, findings->winners.points[winner].result) *
           (measure->higher_is_better ? 1 : -1);
}

void add_range(Findings *findings, Claim claim)
{
    const Design *winners = &findings->winners;
    if (!is_ranged(findings) && claim == CLAIM_NONE)
        return;
    size_t ends[2] = {DESIGN_NONE, DESIGN_NONE};
    for (size_t k = 0; k < winners->count; k++) {
        if (!measure_has_value(&findings->measure, winners->points[k].result))
            continue;
        ends[0] = ends[0] == DESIGN_NONE || merit(findings, k) > merit(findings, ends[0]) ? k : ends[0];
        ends[1] = ends[1] == DESIGN_NONE || merit(findings, k) <= merit(findings, ends[1]) ? k : ends[1];
    }
    if (ends[0] == DESIGN_NONE)
        return;
    Text text = {0};
    text_append(&text, findings->all.count > winners->count ? "The best of each case goes" : "The cases go");
    for (size_t k = 0; k < 2; k++) {
        text_append(&text, k ? " to " : " from ");
        append_speed(&text, findings, winners->points[ends[k]].result);
        text_append(&text, " at ");
        phrase_values(&text, winners, ends[k], true);
    }
    text_append(&text, ".");
    findings_add(findings, "range", claim, &text,
                 json_pack("{s:o, s:o}", "fastest",
                           speed_fields(findings->run, winners->points[ends[0]].result), "slowest",
                           speed_fields(findings->run, winners->points[ends[1]].result)));
}

// How one choice of axis values does over the cases.
typedef struct {
    size_t cases;
    size_t worst; // the point that is furthest behind its case's best, of those that do not tie with it
    double loss, total_loss;
    double hidden; // the most that it is behind, ties too
} Record;

// The first point of the choice that ran in every case and is least behind at its worst, or DESIGN_NONE.
static size_t find_compromise(const Design *design, size_t cases, Record *found)
{
    size_t *choices = design_choices(design), chosen = DESIGN_NONE;
    Record *records = memory_new(design->count + 1, sizeof *records);
    for (size_t k = 0; k < design->count; k++) {
        Record *record = &records[choices[k]];
        const double loss = design->points[k].result->tied ? 0 : design_loss(design, k);
        record->worst = !record->cases++ || loss > record->loss ? k : record->worst;
        record->loss = fmax(record->loss, loss);
        record->hidden = fmax(record->hidden, design_loss(design, k));
        record->total_loss += design_loss(design, k);
    }
    for (size_t k = 0; k < design->count; k++) {
        const Record *record = &records[k];
        const bool better = chosen == DESIGN_NONE || record->loss < found->loss ||
                            (record->loss == found->loss && record->total_loss < found->total_loss);
        if (record->cases == cases && better) {
            chosen = k;
            *found = *record;
        }
    }
    free(records);
    free(choices);
    return chosen;
}

// A winner may then be untried in the other cases. Joined runs may each have had a space of their own.
static bool may_lack_variants(const Run *run)
{
    return run->valid > (double)run->count ||
           (json_object_get(run->provenance, "joined") && !json_object_get(run->extra, "shards"));
}

void add_compromise(Findings *findings)
{
    const Design *design = &findings->all;
    Record record = {0};
    const size_t chosen = design->axis_count && design->count > findings->winners.count
                              ? find_compromise(design, findings->winners.count, &record)
                              : DESIGN_NONE;
    if (chosen == DESIGN_NONE)
        return;
    const bool serves = record.loss < log(near_enough);
    Text text = {0};
    const char *timed = run_case_count(findings->run) > findings->winners.count ? " that has a time" : "";
    if (serves)
        text_printf(&text, "One choice serves every case%s: ", timed);
    else if (may_lack_variants(findings->run))
        text_printf(&text, "Of the choices that were tried in every case%s, the best is ", timed);
    else
        text_printf(&text, "No one choice was best in every case%s. The nearest is ", timed);
    phrase_values(&text, design, chosen, false);
    if (record.loss == 0) {
        text_append(&text, " is the fastest in each, or ties with it.");
    } else if (serves) {
        text_printf(&text, " ties with the best of each, or is within %.0f%% of it.",
                    ceil(expm1(record.loss) * 100));
    } else {
        text_printf(&text, ", which takes %s as long as the best at ", phrase_ratio(record.loss).text);
        phrase_values(&text, design, record.worst, true);
        text_append(&text, ".");
    }
    if (serves && record.hidden >= log(FINDINGS_LEAST_HIDDEN))
        text_printf(&text, " At worst it takes %s as long, which is within the noise.",
                    phrase_ratio(record.hidden).text);
    findings_add(findings, "compromise", CLAIM_HIGH, &text,
                 json_pack("{s:O*, s:o}", "values", design->points[chosen].result->axes, "ratio",
                           phrase_ratio_value(record.loss)));
}
