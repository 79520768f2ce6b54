// Effects and interactions as findings, the largest first.
#include "runtime/report/findings.h"

#include "gen/base/memory.h"
#include "runtime/report/causes.h"
#include "runtime/report/figures.h"

#include "runtime/store/rank.h"

#include <math.h>

enum { LEAST_CROWD = 5 };
enum { MOST_INTERACTIONS = 3, MOST_INTERACTING = 8 }; // the second bounds the pairs that are examined

static Figure gain(double size)
{
    return figure_ratio(exp(size));
}

static json_t *gain_value(double size)
{
    return json_real(round(exp(fmin(size, 200)) * 1e4) / 1e4);
}

static json_t *level_value(const Factor *factor, size_t level)
{
    return json_array_get(factor->values, level);
}

static Figure level_text(const Factor *factor, size_t level)
{
    const json_t *value = level_value(factor, level);
    return json_is_null(value) ? (Figure){"(unset)"} : figure_value(value);
}

// What is best on average need not be best at the top, which is where the reader will look.
static void append_exception(Text *text, const Design *design, const Effect *effect)
{
    const Factor *factor = &design->factors[effect->factor];
    size_t best = 0;
    for (size_t k = 0; k < design->count; k++)
        best = design->points[k].cost < design->points[best].cost ? k : best;
    const size_t other = design_neighbour(design, best, effect->factor, effect->fast);
    if (factor->of_case || other == DESIGN_NONE)
        return;
    const double loss = design->points[other].cost - design->points[best].cost;
    if (loss > 0 && !rank_indistinct(design->points[best].result, design->points[other].result))
        text_printf(text, " But the fastest variant has %s, and takes %s as long with %s.",
                    level_text(factor, factor->levels[best]).text, gain(loss).text,
                    level_text(factor, effect->fast).text);
}

static void add_steady(json_t *findings, const Design *design, const Effect *effect)
{
    const Factor *factor = &design->factors[effect->factor];
    Text text = {0};
    const bool uneven = effect->most - effect->least >= 0.05;
    text_printf(&text, "%s %s: %s", factor->name, effect->size < 0.05 ? "matters a little" : "matters",
                level_text(factor, effect->fast).text);
    if (effect->peers)
        text_printf(&text, " (like %zu other value%s)", effect->peers, effect->peers > 1 ? "s" : "");
    text_printf(&text, " is %s as fast as %s%s", gain(effect->size).text,
                level_text(factor, effect->slow).text,
                design->factor_count > 1 || factor->follower ? ", all else equal" : "");
    if (factor->follower)
        text_printf(&text, " but for %s", factor->follower);
    if (effect->pairs < 3 && 2 * effect->pairs * factor->count < design->count) // as after a search
        text_append(&text, effect->pairs == 1 ? " (from one pair only)" : " (from two pairs only)");
    else if (uneven)
        text_printf(&text, " (the mean of %s to %s)", gain(effect->least).text, gain(effect->most).text);
    text_append(&text, ".");
    json_t *causes = effect->size >= 0.03 ? causes_explain(design, effect, &text) : json_array();
    append_exception(&text, design, effect);
    const size_t slow = design_neighbour(design, effect->example, effect->factor, effect->slow);
    findings_add(findings, "effect", &text,
                 json_pack("{s:s, s:O, s:O, s:o, s:[o, o], s:I, s:[s, s], s:o}", "axis", factor->name,
                           "fastest", level_value(factor, effect->fast), "slowest",
                           level_value(factor, effect->slow), "ratio", gain_value(effect->size), "range",
                           gain_value(effect->least), gain_value(effect->most), "pairs",
                           (json_int_t)effect->pairs, "example", design->points[effect->example].result->id,
                           design->points[slow].result->id, "causes", causes));
}

static void add_mixed(json_t *findings, const Design *design, const Effect *effect)
{
    const char *name = design->factors[effect->factor].name;
    Text text = {0};
    text_printf(&text, "%s changes the speed by up to %s, but no value of it is steadily faster.", name,
                gain(effect->widest).text);
    findings_add(findings, "mixed", &text,
                 json_pack("{s:s, s:o}", "axis", name, "ratio", gain_value(effect->widest)));
}

// One finding for all the factors of one kind.
static void add_list(json_t *findings, const Design *design, const Effect *effects, size_t count,
                     EffectKind kind, bool same_code)
{
    json_t *names = json_array();
    for (size_t k = 0; k < count; k++) {
        const Factor *factor = &design->factors[effects[k].factor];
        if (effects[k].kind == kind &&
            (kind == EFFECT_UNKNOWN ? !factor->of_case : effects[k].same_code == same_code))
            json_array_append_new(names, json_string(factor->name));
    }
    const size_t size = json_array_size(names);
    Text text = {0};
    for (size_t k = 0; k < size; k++)
        text_printf(&text, "%s%s",
                    k == 0         ? ""
                    : k + 1 < size ? ", "
                                   : " and ",
                    json_string_value(json_array_get(names, k)));
    if (kind == EFFECT_UNKNOWN)
        text_printf(&text, " cannot be judged: no two timed variants differ in %s alone.",
                    size > 1 ? "one of them" : "it");
    else
        text_printf(&text, " %s no measurable difference%s.", size > 1 ? "make" : "makes",
                    same_code ? ": the machine code is the same" : "");
    if (size)
        findings_add(findings, kind == EFFECT_UNKNOWN ? "unknown" : "no-effect", &text,
                     json_pack("{s:O}", "axes", names));
    text_free(&text);
    json_decref(names);
}

static void add_interaction(json_t *findings, const Design *design, const Interaction *found)
{
    const Factor *factor = &design->factors[found->factor], *other = &design->factors[found->other];
    Text text = {0};
    text_printf(&text, "%s and %s interact: %s=%s is %s as fast as %s with %s=%s, but %s with %s=%s.",
                factor->name, other->name, factor->name, level_text(factor, found->fast).text,
                gain(found->gains[0]).text, level_text(factor, found->slow).text, other->name,
                level_text(other, found->where[0]).text, gain(found->gains[1]).text, other->name,
                level_text(other, found->where[1]).text);
    findings_add(findings, "interaction", &text,
                 json_pack("{s:[s, s], s:o}", "axes", factor->name, other->name, "ratio",
                           gain_value(found->gains[0] - found->gains[1])));
}

static int compare_interactions(const void *left, const void *right)
{
    const Interaction *a = left, *b = right;
    const double difference = (b->gains[0] - b->gains[1]) - (a->gains[0] - a->gains[1]);
    return (difference > 0) - (difference < 0);
}

static void add_interactions(json_t *findings, const Design *design, const Effect *effects, size_t count)
{
    Interaction found[MOST_INTERACTING * MOST_INTERACTING];
    size_t total = 0;
    for (size_t a = 0; a < MIN(count, MOST_INTERACTING) && effects[a].kind >= EFFECT_STEADY; a++) {
        for (size_t b = 0; b < a; b++) {
            // The sentence is about the axis, where one of the two is a case.
            const bool swap = design->factors[effects[b].factor].of_case;
            total += interaction_of(design, effects[swap ? a : b].factor, effects[swap ? b : a].factor,
                                    &found[total]);
        }
    }
    qsort(found, total, sizeof *found, compare_interactions);
    for (size_t k = 0; k < MIN(total, MOST_INTERACTIONS); k++)
        add_interaction(findings, design, &found[k]);
}

static int compare_effects(const void *left, const void *right)
{
    static const int order[] = {
        [EFFECT_STEADY] = 0, [EFFECT_MIXED] = 1, [EFFECT_NONE] = 2, [EFFECT_UNKNOWN] = 3};
    const Effect *a = left, *b = right;
    if (a->kind != b->kind)
        return order[a->kind] - order[b->kind];
    const double difference = a->kind == EFFECT_STEADY ? b->size - a->size : b->widest - a->widest;
    if (a->kind >= EFFECT_STEADY && difference != 0)
        return difference > 0 ? 1 : -1;
    return a->factor < b->factor ? -1 : 1;
}

// One variant apart from a crowd that ties would lend a little of its difference to each of its axes.
static bool add_outlier(json_t *findings, const Design *design)
{
    bool one_case = true;
    for (size_t k = 0; k < design->factor_count; k++)
        one_case &= !design->factors[k].of_case;
    if (!one_case || design->factor_count < 2 || design->count < LEAST_CROWD + 1)
        return false;
    const Point *middle = &design->points[design->count / 2], *odd = NULL;
    for (const Point *point = design->points; point < design->points + design->count; point++) {
        if (rank_indistinct(point->result, middle->result))
            continue;
        if (odd)
            return false;
        odd = point;
    }
    if (!odd || fabs(odd->cost - middle->cost) < 0.02)
        return false;
    Text text = {0};
    text_printf(&text, "One variant stands out: %.8s", odd->result->id);
    for (size_t k = 0; k < design->factor_count && odd != design->points;
         k++) // the best is described already
        text_printf(&text, "%s%s=%s%s", k ? " " : " (", design->factors[k].name,
                    level_text(&design->factors[k], design->factors[k].levels[odd - design->points]).text,
                    k + 1 < design->factor_count ? "" : ")");
    text_printf(&text, " is %s as fast as the other %s, which tie. No axis matters by itself.",
                gain(middle->cost - odd->cost).text, figure_count((double)design->count - 1).text);
    findings_add(
        findings, "outlier", &text,
        json_pack("{s:s, s:o}", "id", odd->result->id, "ratio", gain_value(middle->cost - odd->cost)));
    return true;
}

void findings_add_axes(json_t *findings, const Run *run)
{
    Design design = design_new(run);
    Effect *effects = memory_new(design.factor_count + 1, sizeof *effects);
    size_t count = 0;
    const bool explained = add_outlier(findings, &design);
    for (size_t k = 0; k < design.factor_count && !explained; k++)
        if (design.cases_compare || !design.factors[k].of_case)
            effects[count++] = effect_of(&design, k);
    qsort(effects, count, sizeof *effects, compare_effects);
    for (size_t k = 0; k < count; k++) {
        if (effects[k].kind == EFFECT_STEADY)
            add_steady(findings, &design, &effects[k]);
        else if (effects[k].kind == EFFECT_MIXED)
            add_mixed(findings, &design, &effects[k]);
    }
    add_interactions(findings, &design, effects, count);
    add_list(findings, &design, effects, count, EFFECT_NONE, false);
    add_list(findings, &design, effects, count, EFFECT_NONE, true);
    add_list(findings, &design, effects, count, EFFECT_UNKNOWN, false);
    free(effects);
    design_free(&design);
}
