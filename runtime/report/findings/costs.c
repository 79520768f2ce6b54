// What it costs to change one axis of the winner, and leave the others.
#include "runtime/report/findings/parts.h"

#include "gen/base/memory.h"
#include "runtime/report/findings/causes.h"
#include "runtime/store/rank.h"

#include <math.h>

enum { MOST_TOLD = 4, MOST_BASES = 64 };
static const double least_cost = 1.015; // what rounds to 1.02x

// The changes of one axis. `base` and `dearest` are the points of the one that costs most in any case.
typedef struct {
    size_t factor, base, dearest;
    size_t cheapest; // in that case
    bool tried;
    double size;   // 0 if no change costs enough to tell
    double hidden; // the most that a change may cost, of those that wide intervals make ties
    bool partial;  // some of the axis's values may not have been timed beside the winner
} Change;

static size_t count_neighbours(const Design *design, size_t point)
{
    size_t count = 0;
    for (size_t f = design->factor_count - design->axis_count; f < design->factor_count; f++)
        for (size_t level = 0; level < design->factors[f].count; level++)
            count += design_neighbour(design, point, f, level) != DESIGN_NONE;
    return count;
}

// The winner. A search measures around the fastest that it knows, which the rounds may then put behind one
// that ties with it; so a tied variant with many more neighbours takes the winner's place.
size_t costs_base(const Design *design, size_t best)
{
    size_t base = best, most = count_neighbours(design, best) * 5 / 4;
    for (size_t k = best + 1; k < MIN(best + MOST_BASES, design->count) && design->points[k].best == best;
         k++) {
        const size_t count = design->points[k].result->tied ? count_neighbours(design, k) : 0;
        base = count > most ? k : base;
        most = MAX(most, count);
    }
    return base;
}

// Whether a variant that differs from the base in this axis alone has no time to compare with the base's.
static bool has_unranked_neighbour(const Run *run, const Result *base, const char *axis)
{
    bool found = false;
    for (size_t k = 0; k < run->count && !found; k++) {
        const Result *other = run->results[k];
        if ((rank_contends(other) && other->status == base->status) ||
            !json_equal(other->case_values, base->case_values))
            continue;
        json_t *axes = json_copy(other->axes);
        json_object_set(axes, axis, json_object_get(base->axes, axis));
        found = json_equal(axes, base->axes);
        json_decref(axes);
    }
    return found;
}

static void weigh_changes(const Findings *findings, size_t base, Change *change)
{
    const Design *design = &findings->all;
    const Run *run = findings->run;
    const Factor *factor = &design->factors[change->factor];
    size_t cheapest = DESIGN_NONE;
    change->partial |=
        run->valid > (double)run->count; // results do not list the values that none of them has
    for (size_t level = 0; level < factor->count; level++) {
        const size_t other = design_neighbour(design, base, change->factor, level);
        if (other == DESIGN_NONE || other == base)
            continue;
        change->tried = true;
        cheapest = MIN(cheapest, other);
        const double size = design->points[other].cost - design->points[base].cost;
        if (!design_slower(design, other, base, least_cost)) {
            change->hidden = fmax(change->hidden, size);
        } else if (size > change->size) {
            change->base = base;
            change->dearest = other;
            change->size = size;
        }
    }
    for (size_t k = design->points[base].best, end = design_case_end(design, base);
         k < end && cheapest == DESIGN_NONE; k++)
        change->partial |= factor->levels[k] != factor->levels[base]; // here it changes only with other axes
    if (change->size > 0 && change->base == base)
        change->cheapest = cheapest;
    if (change->size == 0 && !change->partial && findings->winners.count <= MOST_BASES)
        change->partial = has_unranked_neighbour(run, design->points[base].result, factor->name);
}

static int compare_changes(const void *left, const void *right)
{
    const Change *a = left, *b = right;
    if (a->size != b->size)
        return a->size > b->size ? -1 : 1;
    return a->factor < b->factor ? -1 : 1;
}

static void append_change(Text *text, const Design *design, const Change *change, bool first)
{
    const Factor *factor = &design->factors[change->factor];
    text_printf(text, "%s%s with %s=%s", phrase_ratio(change->size).text, first ? " as long" : "",
                factor->name, phrase_level(factor, factor->levels[change->dearest]).text);
    if (design->axis_count < design->factor_count) {
        text_append(text, " (at ");
        phrase_values(text, design, change->base, true);
        text_append(text, ")");
    } else if (change->cheapest != change->dearest) {
        const double size = design->points[change->cheapest].cost - design->points[change->base].cost;
        const Figure value = phrase_level(factor, factor->levels[change->cheapest]);
        if (design_slower(design, change->cheapest, change->base, 1) || size >= log(FINDINGS_LEAST_HIDDEN))
            text_printf(text, " (%s with %s)", phrase_ratio(size).text, value.text);
        else
            text_printf(text, " (%s=%s is as fast)", factor->name, value.text);
    }
}

static bool is_unharmful(const Change *change, bool unclear)
{
    return change->size == 0 && change->tried && (change->hidden >= log(FINDINGS_LEAST_HIDDEN)) == unclear;
}

// A sentence on the axes that were changed at no cost, or else at none that stands out from the noise.
static void append_unharmful(Text *text, const Design *design, const Change *changes, bool unclear)
{
    size_t count = 0;
    for (size_t k = 0; k < design->axis_count; k++)
        count += is_unharmful(&changes[k], unclear);
    bool partial = false;
    double hidden = 0;
    for (size_t k = 0, place = 0; k < design->axis_count; k++) {
        if (!is_unharmful(&changes[k], unclear))
            continue;
        text_append(text, place == 0 ? " Changing " : phrase_separator_or(place, count));
        text_append(text, design->factors[changes[k].factor].name);
        partial |= changes[k].partial;
        hidden = fmax(hidden, changes[k].hidden);
        place++;
    }
    if (count && unclear)
        text_printf(text, " gives up to %s, which is within the noise.", phrase_ratio(hidden).text);
    else if (count)
        text_printf(text, " costs next to nothing%s.", partial ? ", as far as that was timed" : "");
}

// Every neighbour of a base, for the JSON.
static void list_changes(json_t *list, const Design *design, size_t base)
{
    for (size_t f = design->factor_count - design->axis_count; f < design->factor_count; f++) {
        const Factor *factor = &design->factors[f];
        for (size_t level = 0; level < factor->count; level++) {
            const size_t other = design_neighbour(design, base, f, level);
            if (other == DESIGN_NONE || other == base)
                continue;
            const Point *from = &design->points[base], *to = &design->points[other];
            json_array_append_new(list, json_pack("{s:s, s:O, s:O, s:o, s:o}", "axis", factor->name, "from",
                                                  json_array_get(factor->values, factor->levels[base]), "to",
                                                  json_array_get(factor->values, level), "ratio",
                                                  phrase_ratio_value(to->cost - from->cost), "ids",
                                                  phrase_example(from, to)));
        }
    }
}

static void append_costs(Text *text, const Findings *findings, const Change *changes, size_t dear)
{
    const Design *design = &findings->all;
    if (findings->winners.count > 1)
        text_append(text, "With one axis changed, a winner takes up to ");
    else
        text_printf(text, "With one axis changed, %.8s takes ", design->points[changes->base].result->id);
    const size_t told = dear > MOST_TOLD + 1 ? MOST_TOLD : dear, items = told + (told < dear);
    for (size_t k = 0; k < told; k++) {
        text_append(text, phrase_separator(k, items));
        append_change(text, design, &changes[k], k == 0);
    }
    if (told < dear)
        text_printf(text, " and at most %s with %zu other axes", phrase_ratio(changes[told].size).text,
                    dear - told);
    text_append(text, ".");
}

void add_costs(Findings *findings)
{
    const Design *design = &findings->all;
    Change *changes = memory_new(design->axis_count + 1, sizeof *changes);
    for (size_t k = 0; k < design->axis_count; k++)
        changes[k].factor = design->factor_count - design->axis_count + k;
    json_t *list = json_array();
    for (size_t best = 0; best < design->count; best = design_case_end(design, best)) {
        const size_t base = costs_base(design, best);
        for (size_t k = 0; k < design->axis_count; k++)
            weigh_changes(findings, base, &changes[k]);
        list_changes(list, design, base);
    }
    qsort(changes, design->axis_count, sizeof *changes, compare_changes);
    size_t dear = 0;
    while (changes[dear].size > 0)
        dear++;
    if (dear) {
        Text text = {0};
        append_costs(&text, findings, changes, dear);
        const Factor *factor = &design->factors[changes->factor];
        const Point *fast = &design->points[changes->base], *slow = &design->points[changes->dearest];
        const Figure whose =
            figure_format("%s=%s", factor->name, phrase_level(factor, factor->levels[changes->dearest]).text);
        json_t *causes = causes_explain_once(findings->list, fast->result, slow->result, whose.text, &text);
        append_unharmful(&text, design, changes, false);
        append_unharmful(&text, design, changes, true);
        findings_add(findings, "cost", CLAIM_HIGH, &text,
                     json_pack("{s:o, s:O, s:o, s:o}", "ratio", phrase_ratio_value(changes->size), "changes",
                               list, "example", phrase_example(fast, slow), "causes", causes));
    }
    json_decref(list);
    free(changes);
}

static bool was_changed_alone(const Findings *findings, size_t base, size_t f)
{
    const Design *design = &findings->all;
    return design_has_neighbour(design, base, f) ||
           has_unranked_neighbour(findings->run, design->points[base].result, design->factors[f].name);
}

// Whether it left out a part of the space, and chose that with no regard to the times. A shard of a whole
// sweep leaves the rest to the others, and a replay has the provenance of its recording.
static bool is_blind_search(const Run *run)
{
    const char *strategy = data_string(json_object_get(run->provenance, "search"), "strategy");
    return run->complete && !json_object_get(run->extra, "replay") && run->valid > (double)run->count &&
           (string_equal(strategy, "random") ||
            (string_equal(strategy, "exhaustive") && !json_object_get(run->provenance, "shard")));
}

void add_untried(Findings *findings)
{
    const Design *design = &findings->all;
    if (!design->axis_count || !is_blind_search(findings->run))
        return;
    json_t *axes = json_array();
    for (size_t f = design->factor_count - design->axis_count; f < design->factor_count; f++) {
        bool changed = true;
        for (size_t best = 0; best < design->count && changed; best = design_case_end(design, best))
            changed = was_changed_alone(findings, costs_base(design, best), f);
        if (!changed)
            json_array_append_new(axes, data_new_string(design->factors[f].name));
    }
    Text text = {0};
    text_append(&text, "This run did not go on to the winner's neighbours, as --search auto does, so one of "
                       "them may be faster.");
    const size_t count = json_array_size(axes);
    const char *lead =
        findings->winners.count > 1 ? " Some winner was not timed with " : " The winner was not timed with ";
    for (size_t k = 0; k < count; k++)
        text_printf(&text, "%s%s%s", k == 0 ? lead : phrase_separator_or(k, count),
                    json_string_value(json_array_get(axes, k)), k + 1 < count ? "" : " changed alone.");
    findings_add(findings, "untried", CLAIM_TRUST, &text, json_pack("{s:o}", "axes", axes));
}
