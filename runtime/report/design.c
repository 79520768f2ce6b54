#include "runtime/report/design.h"

#include "gen/base/key_set.h"
#include "gen/base/memory.h"
#include "gen/base/random.h"
#include "runtime/report/figures.h"
#include "runtime/store/rank.h"

#include <math.h>
#include <string.h>

static uint64_t level_key(size_t factor, size_t level)
{
    return random_next(&(Random){(uint64_t)factor << 32 | level});
}

static void add_point(Design *design, const Result *result, size_t best)
{
    const RankTime time = rank_time(result);
    const double deviation = fmax((time.high_us - time.low_us) / time.us / (2 * 1.96), RANK_RESOLUTION / 2);
    design->points[design->count++] = (Point){
        .result = result, .cost = log(rank_time_us(result)), .variance = deviation * deviation, .best = best};
}

static void add_factor(Design *design, const char *name, Part part)
{
    design->factors = memory_grow(design->factors, design->factor_count, sizeof *design->factors);
    design->factors[design->factor_count++] =
        (Factor){.name = string_copy(name),
                 .of_case = part == PART_CASE,
                 .values = json_array(),
                 .levels = memory_new(design->count + 1, sizeof(uint32_t))};
}

// The level of a value, which is added if it is new. `label` is room to work in.
static uint32_t level_of(Factor *factor, KeySet *labels, json_t *value, Text *label)
{
    label->length = 0;
    data_append_value(label, value);
    size_t level;
    if (key_set_add(labels, label->data, &level))
        json_array_append(factor->values, value ? value : json_null());
    factor->count = labels->count;
    return (uint32_t)level;
}

// Ranked results lie scattered in memory, so each is visited once, for all the factors.
static void read_levels(Design *design)
{
    KeySet *labels = memory_new(design->factor_count + 1, sizeof *labels);
    Text label = {0};
    for (size_t k = 0; k < design->count; k++)
        for (size_t f = 0; f < design->factor_count; f++) {
            Factor *factor = &design->factors[f];
            const json_t *values =
                result_part(design->points[k].result, factor->of_case ? PART_CASE : PART_AXES);
            factor->levels[k] = level_of(factor, &labels[f], json_object_get(values, factor->name), &label);
        }
    for (size_t f = 0; f < design->factor_count; f++)
        key_set_free(&labels[f]);
    text_free(&label);
    free(labels);
}

static void factor_free(Factor *factor)
{
    free(factor->name);
    free(factor->follower);
    json_decref(factor->values);
    free(factor->levels);
}

static bool follows(const Design *design, const Factor *follower, const Factor *leader)
{
    // Of two that follow each other, a size gives way to the small number that it was chosen for.
    if (follower->count == leader->count && json_number_value(json_array_get(follower->values, 0)) <=
                                                json_number_value(json_array_get(leader->values, 0)))
        return false;
    uint32_t *seen = memory_new(leader->count + 1, sizeof *seen); // the follower's level, from 1
    bool always = follower->of_case && leader->of_case && !leader->follower && !follower->follower;
    for (size_t k = 0; always && k < design->count; k++) {
        always = !seen[leader->levels[k]] || seen[leader->levels[k]] == follower->levels[k] + 1;
        seen[leader->levels[k]] = follower->levels[k] + 1;
    }
    free(seen);
    return always;
}

// A spec may pick a size for each stride. As a factor, that size would leave no two strides to compare.
static void drop_followers(Design *design)
{
    Factor *factors = design->factors;
    for (size_t k = design->factor_count; k-- > 0;) {
        size_t leader = 0;
        while (leader < design->factor_count && !follows(design, &factors[k], &factors[leader]))
            leader++;
        if (leader == design->factor_count)
            continue;
        factors[leader].follower = string_copy(factors[k].name);
        factor_free(&factors[k]);
        memmove(&factors[k], &factors[k + 1], (--design->factor_count - k) * sizeof *factors);
    }
}

static size_t *empty_slots(const Design *design)
{
    return memset(memory_new(design->mask + 1, sizeof(size_t)), 0xFF, (design->mask + 1) * sizeof(size_t));
}

static size_t slot_of(const Design *design, uint64_t key)
{
    size_t slot = key & design->mask;
    while (design->slots[slot] != DESIGN_NONE && design->points[design->slots[slot]].key != key)
        slot = (slot + 1) & design->mask;
    return slot;
}

// Adds the factors and the index to a design that has only its points.
static Design finish(Design design, Part last)
{
    design.factors = memory_new(1, sizeof *design.factors); // loops add their count to it, even if that is 0
    Result **results = memory_new(design.count + 1, sizeof(Result *));
    for (size_t k = 0; k < design.count; k++)
        results[k] = (Result *)design.points[k].result;
    for (Part part = PART_CASE; part <= last; part++) {
        const Names names = results_names(results, design.count, part);
        for (size_t k = 0; k < names.count; k++)
            if (names.items[k].varies)
                add_factor(&design, names.items[k].text, part);
        free(names.items);
    }
    free(results);
    read_levels(&design);
    drop_followers(&design);
    for (size_t f = 0; f < design.factor_count; f++)
        design.axis_count += !design.factors[f].of_case;
    design.mask = 1;
    for (size_t f = 0; f < design.factor_count; f++)
        for (size_t k = 0; k < design.count; k++)
            design.points[k].key += level_key(f, design.factors[f].levels[k]);
    while (design.mask < 2 * design.count)
        design.mask = 2 * design.mask + 1;
    design.slots = empty_slots(&design);
    for (size_t k = design.count; k-- > 0;)
        design.slots[slot_of(&design, design.points[k].key)] = k;
    return design;
}

static Design design_of_run(const Run *run, size_t most_of_a_case)
{
    Design design = {.points = memory_new(run->count + 1, sizeof(Point))};
    for (size_t first = 0, end; first < run->count; first = end) {
        end = run_case_end(run, first);
        const size_t best = design.count;
        for (size_t k = first; k < end && k - first < most_of_a_case && rank_contends(run->results[k]) &&
                               run->results[k]->status == run->results[first]->status;
             k++)
            add_point(&design, run->results[k], best);
    }
    return finish(design, most_of_a_case > 1 ? PART_AXES : PART_CASE);
}

Design design_new(const Run *run)
{
    return design_of_run(run, SIZE_MAX);
}

Design design_of_winners(const Run *run)
{
    return design_of_run(run, 1);
}

Design design_without(const Design *design, const bool *left_out)
{
    Design rest = {.points = memory_new(design->count + 1, sizeof(Point))};
    for (size_t k = 0, best = 0; k < design->count; k++) {
        best = design->points[k].best == k ? rest.count : best;
        if (!left_out[k])
            add_point(&rest, design->points[k].result, best);
    }
    return finish(rest, PART_AXES);
}

size_t design_case_end(const Design *design, size_t point)
{
    size_t end = point + 1;
    while (end < design->count && design->points[end].best == design->points[point].best)
        end++;
    return end;
}

double design_loss(const Design *design, size_t point)
{
    return design->points[point].cost - design->points[design->points[point].best].cost;
}

bool design_slower(const Design *design, size_t slow, size_t fast, double least_ratio)
{
    const Point *a = &design->points[slow], *b = &design->points[fast];
    return a->cost - b->cost >= log(least_ratio) && !rank_tied(a->result, b->result);
}

void design_free(Design *design)
{
    for (size_t k = 0; k < design->factor_count; k++)
        factor_free(&design->factors[k]);
    free(design->factors);
    free(design->points);
    free(design->slots);
}

static uint64_t key_without(const Design *design, size_t point, size_t factor)
{
    return design->points[point].key - level_key(factor, design->factors[factor].levels[point]);
}

size_t design_neighbour(const Design *design, size_t point, size_t factor, size_t level)
{
    return design->slots[slot_of(design, key_without(design, point, factor) + level_key(factor, level))];
}

bool design_has_neighbour(const Design *design, size_t point, size_t factor)
{
    for (size_t level = 0; level < design->factors[factor].count; level++)
        if (level != design->factors[factor].levels[point] &&
            design_neighbour(design, point, factor, level) != DESIGN_NONE)
            return true;
    return false;
}

// Groups the points that differ only in the factors from `first` to `end`.
static size_t *group_without(const Design *design, size_t first, size_t end)
{
    size_t *groups = memory_new(design->count + 1, sizeof *groups), *slots = empty_slots(design);
    uint64_t *keys = memory_new(design->count + 1, sizeof *keys);
    for (size_t k = 0; k < design->count; k++) {
        keys[k] = design->points[k].key;
        for (size_t f = first; f < end; f++)
            keys[k] -= level_key(f, design->factors[f].levels[k]);
        size_t slot = keys[k] & design->mask;
        while (slots[slot] != DESIGN_NONE && keys[slots[slot]] != keys[k])
            slot = (slot + 1) & design->mask;
        if (slots[slot] == DESIGN_NONE)
            slots[slot] = k;
        groups[k] = slots[slot];
    }
    free(keys);
    free(slots);
    return groups;
}

size_t *design_groups(const Design *design, size_t factor)
{
    return group_without(design, factor, factor + 1);
}

size_t *design_choices(const Design *design)
{
    return group_without(design, 0, design->factor_count - design->axis_count);
}
