// Traps: one or two conditions under which every variant is slow, whatever its other axes are.
#include "runtime/report/findings/parts.h"

#include "gen/base/memory.h"
#include "runtime/report/findings/causes.h"
#include "runtime/report/findings/conditions.h"

#include <math.h>

enum {
    MOST_TRAPS = 3,
    LEAST_CAUGHT = 2,   // variants that no earlier trap has
    LEAST_UNPAIRED = 4, // the same for a trap that no pair of variants bears out
    MOST_SCOPES = 8,    // cases that are searched by themselves
    SAMPLE = 1024,      // points that a candidate is scored on
};
static const double least_loss = 1.1;

// Two conditions must explain clearly more than one, and a product more than two conditions.
static const double pair_discount = 0.75, product_discount = 0.7;

typedef struct {
    const Condition *conditions[2]; // the second may be NULL
    size_t first, end;              // the points that it is about: one case, or all
    double score;
    size_t fast, slow; // the example
} Trap;

// By point, those that differ from it in one factor alone, as a list from the fastest.
typedef struct {
    size_t *first, *next;
} Lines;

typedef struct {
    const Design *design;
    const Odd *odd;
    bool whole; // every valid variant was tried
    Conditions conditions;
    bool *slow, *caught; // by point
    bool *blamed;        // by factor: an earlier trap names it
    Lines *lines;        // by factor, for the axes
} Hunt;

static Lines lines_new(const Design *design, size_t factor)
{
    const Lines lines = {design_groups(design, factor), memory_new(design->count, sizeof(size_t))};
    for (size_t k = design->count; k-- > 0;)
        if (lines.first[k] != k) {
            lines.next[k] = lines.next[lines.first[k]];
            lines.next[lines.first[k]] = k;
        }
    return lines;
}

static bool covers(const Design *design, const Trap *trap, size_t point)
{
    for (size_t k = 0; k < 2 && trap->conditions[k]; k++)
        if (!condition_holds(design, trap->conditions[k], point))
            return false;
    return true;
}

static double discount_of(const Trap *trap)
{
    return (trap->conditions[1] ? pair_discount : 1) *
           (trap->conditions[0]->factor_count > 1 ? product_discount : 1);
}

// The loss that it newly explains, from every `step`-th point; 0 if it covers one that is not slow.
static double score_of(const Hunt *hunt, const Trap *trap, size_t step, size_t *caught)
{
    double score = 0;
    *caught = 0;
    for (size_t k = trap->first; k < trap->end; k += step) {
        if (!covers(hunt->design, trap, k))
            continue;
        if (!hunt->slow[k])
            return 0;
        *caught += !hunt->caught[k];
        score += hunt->caught[k] ? 0 : design_loss(hunt->design, k);
    }
    return score * (double)step * discount_of(trap);
}

// The fastest point that is outside the condition, markedly faster than this one, and differs from it in the
// factor alone; or DESIGN_NONE. Of equals, it has the first level.
static size_t find_escape(const Hunt *hunt, const Condition *condition, size_t point, size_t factor)
{
    const Design *design = hunt->design;
    const Point *points = design->points;
    const uint32_t *levels = design->factors[factor].levels;
    const Lines *lines = &hunt->lines[factor];
    size_t found = DESIGN_NONE;
    for (size_t other = lines->first[point]; other != point; other = lines->next[other]) {
        if (found != DESIGN_NONE ? points[other].cost > points[found].cost
                                 : points[point].cost - points[other].cost < log(least_loss))
            break;
        if (!condition_holds(design, condition, other) && design_slower(design, point, other, least_loss) &&
            (found == DESIGN_NONE || levels[other] < levels[found]))
            found = other;
    }
    return found;
}

// Counts the covered points that become markedly faster by leaving the trap along an axis of this condition.
// The pair that ends nearest to the winner becomes the example.
static size_t count_escapes(const Hunt *hunt, Trap *trap, const Condition *condition, size_t factor)
{
    const Design *design = hunt->design;
    size_t escapes = 0;
    for (size_t k = trap->first; k < trap->end; k++) {
        const size_t other = covers(design, trap, k) ? find_escape(hunt, condition, k, factor) : DESIGN_NONE;
        if (other == DESIGN_NONE)
            continue;
        escapes++;
        if (!hunt->caught[k] &&
            (trap->fast == DESIGN_NONE || design_loss(design, other) < design_loss(design, trap->fast))) {
            trap->fast = other;
            trap->slow = k;
        }
    }
    return escapes;
}

// Rules may tie one axis's value to another's, so each condition must show its own harm in two pairs. Where a
// whole space has no such pairs, as with a template's suggestions, a value is judged by all that have it.
static bool is_borne_out(const Hunt *hunt, Trap *trap, size_t caught)
{
    trap->fast = trap->slow = DESIGN_NONE;
    bool paired = true;
    for (size_t k = 0; k < (trap->conditions[1] ? 2 : 1); k++)
        for (size_t f = 0; f < trap->conditions[k]->factor_count; f++)
            paired &= count_escapes(hunt, trap, trap->conditions[k], trap->conditions[k]->factors[f]) >= 2;
    if (paired && trap->fast != DESIGN_NONE)
        return true;
    if (trap->conditions[1] || trap->conditions[0]->factor_count > 1 || !hunt->whole ||
        caught < LEAST_UNPAIRED)
        return false;
    const Design *design = hunt->design;
    const Condition *condition = trap->conditions[0];
    trap->slow = DESIGN_NONE;
    for (size_t k = trap->end; k-- > trap->first;) {
        if (!covers(design, trap, k))
            continue;
        for (size_t level = 0; level < design->factors[condition->factors[0]].count; level++) {
            const size_t other = design_neighbour(design, k, condition->factors[0], level);
            if (other != DESIGN_NONE && !condition_holds(design, condition, other))
                return false;
        }
        trap->slow = k;
    }
    trap->fast = design->points[trap->slow].best;
    return true;
}

static void consider(const Hunt *hunt, Trap trap, Trap *best)
{
    const size_t step = (trap.end - trap.first) / SAMPLE | 1;
    size_t caught;
    trap.score = score_of(hunt, &trap, step, &caught);
    if (trap.score > best->score && step > 1)
        trap.score = score_of(hunt, &trap, 1, &caught);
    if (trap.score > best->score && caught >= LEAST_CAUGHT && is_borne_out(hunt, &trap, caught))
        *best = trap;
}

static void search_scope(const Hunt *hunt, size_t first, size_t end, Trap *best)
{
    const Condition *conditions = hunt->conditions.items, *last = conditions + hunt->conditions.count;
    for (const Condition *a = conditions; a < last; a++)
        consider(hunt, (Trap){.conditions = {a}, .first = first, .end = end}, best);
    for (const Condition *a = conditions; a < last; a++)
        for (const Condition *b = conditions; b < conditions + hunt->conditions.simple_count; b++)
            if (a->factor_count == 1 ? a->factors[0] < b->factors[0] : b->of_names)
                consider(hunt, (Trap){.conditions = {a, b}, .first = first, .end = end}, best);
}

static Trap find_trap(const Hunt *hunt)
{
    const Design *design = hunt->design;
    Trap best = {0};
    search_scope(hunt, 0, design->count, &best);
    for (size_t first = 0, scopes = 0, end; first < design->count && scopes < MOST_SCOPES;
         first = end, scopes++) {
        end = design_case_end(design, first);
        if (end - first < design->count)
            search_scope(hunt, first, end, &best);
    }
    return best;
}

static json_t *append_conditions(Text *text, const Design *design, const Trap *trap)
{
    json_t *list = json_array();
    for (size_t k = 0; k < 2 && trap->conditions[k]; k++) {
        text_append(text, k ? " with " : "");
        json_array_append_new(list, condition_describe(design, trap->conditions[k], text));
    }
    return list;
}

// Whether it names an axis that none has before.
static bool blame(Hunt *hunt, const Trap *trap)
{
    bool fresh = false;
    for (size_t k = 0; k < 2 && trap->conditions[k]; k++)
        for (size_t f = 0; f < trap->conditions[k]->factor_count; f++) {
            fresh |= !hunt->blamed[trap->conditions[k]->factors[f]];
            hunt->blamed[trap->conditions[k]->factors[f]] = true;
        }
    return fresh;
}

// Whether the trap holds a variant that was left out of the design, and so of its count and its range.
static bool holds_an_odd_one(const Design *all, const Hunt *hunt, const Trap *trap, bool one_case)
{
    const json_t *case_values = hunt->design->points[trap->first].result->case_values;
    bool found = false;
    for (size_t k = 0; k < all->count && !found; k++) {
        const Result *result = all->points[k].result;
        found = hunt->odd->is_odd[k] && (!one_case || json_equal(result->case_values, case_values));
        for (size_t c = 0; found && c < 2 && trap->conditions[c]; c++)
            found = condition_holds_for(hunt->design, trap->conditions[c], result);
    }
    return found;
}

static void add_trap(Findings *findings, Hunt *hunt, const Trap *trap, Claim claim)
{
    const Design *design = hunt->design;
    size_t count = 0, told = 0;
    double least = INFINITY, most = 0;
    for (size_t k = trap->first; k < trap->end; k++) {
        if (!covers(design, trap, k))
            continue;
        told += hunt->caught[k];
        hunt->caught[k] = true;
        count++;
        least = fmin(least, design_loss(design, k));
        most = fmax(most, design_loss(design, k));
    }
    const bool one_case = trap->end - trap->first < design->count;
    Text text = {0};
    json_t *conditions = append_conditions(&text, design, trap);
    text_append(&text, one_case ? " is a trap at " : " is a trap");
    if (one_case)
        phrase_values(&text, design, trap->first, true);
    const Figure from = phrase_ratio(least), to = phrase_ratio(most);
    const bool range = !string_equal(from.text, to.text);
    text_printf(&text, ": %sthe %s such variants%s take %s%s%s as long as the best%s.",
                holds_an_odd_one(&findings->all, hunt, trap, one_case) ? "outliers aside, " : "",
                figure_count((double)count).text, hunt->whole ? "" : " that were tried", from.text,
                range ? " to " : "", range ? to.text : "",
                one_case || findings->winners.count == 1 ? "" : " of their case");
    const Point *fast = &design->points[trap->fast], *slow = &design->points[trap->slow];
    json_t *causes = causes_explain_once(findings->list, fast->result, slow->result,
                                         figure_format("%.8s", slow->result->id).text, &text);
    // One that mostly repeats the others, on the same axes, is not worth a line.
    const bool repeats = !blame(hunt, trap) && 2 * told > count;
    findings_add(findings, "trap", repeats ? CLAIM_NONE : claim, &text,
                 json_pack("{s:o, s:O*, s:I, s:o, s:[o, o], s:o, s:o}", "conditions", conditions, "case",
                           one_case ? slow->result->case_values : NULL, "variants", (json_int_t)count,
                           "ratio", phrase_ratio_value(least), "range", phrase_ratio_value(least),
                           phrase_ratio_value(most), "example", phrase_example(fast, slow), "causes",
                           causes));
}

void add_traps(Findings *findings, const Design *design, const Odd *odd)
{
    if (design->axis_count < 2) // the cost of changing the one axis says it all
        return;
    Hunt hunt = {.design = design,
                 .odd = odd,
                 .whole = findings->run->valid <= (double)findings->run->count,
                 .slow = memory_new(design->count, sizeof(bool)),
                 .caught = memory_new(design->count, sizeof(bool)),
                 .blamed = memory_new(design->factor_count, sizeof(bool)),
                 .lines = memory_new(design->factor_count, sizeof(Lines))};
    for (size_t f = design->factor_count - design->axis_count; f < design->factor_count; f++)
        hunt.lines[f] = lines_new(design, f);
    for (size_t k = 0; k < design->count; k++)
        hunt.slow[k] = design_slower(design, k, design->points[k].best, least_loss);
    hunt.conditions = conditions_list(design);
    for (size_t k = 0; k < MOST_TRAPS; k++) {
        const Trap trap = find_trap(&hunt);
        if (!trap.conditions[0])
            break;
        add_trap(findings, &hunt, &trap, k ? CLAIM_LOW : CLAIM_HIGH);
    }
    conditions_free(&hunt.conditions);
    for (size_t f = 0; f < design->factor_count; f++) {
        free(hunt.lines[f].first);
        free(hunt.lines[f].next);
    }
    free(hunt.lines);
    free(hunt.slow);
    free(hunt.caught);
    free(hunt.blamed);
}
