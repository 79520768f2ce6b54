#include "runtime/search/likeness.h"

#include "gen/base/memory.h"
#include "runtime/search/vectors.h"

#include <string.h>

enum { SHORT_AXIS = 128 };

typedef struct {
    double number;
    size_t index;
} Numbered;

static int compare_numbers(const void *a, const void *b)
{
    const Numbered *left = a, *right = b;
    if (left->number != right->number)
        return left->number < right->number ? -1 : 1;
    return left->index < right->index ? -1 : 1;
}

// Places are ranks, so 1, 2, 4, 8 is as evenly spaced as 1, 2, 3, 4, in whatever order the spec lists them.
static void describe_values(LikenessAxis *axis, const json_t *values)
{
    Numbered *numbers = memory_new(axis->size, sizeof *numbers);
    size_t count = 0, powers = 0;
    for (size_t v = 0; v < axis->size; v++)
        if (json_is_number(json_array_get(values, v)))
            numbers[count++] = (Numbered){json_number_value(json_array_get(values, v)), v};
    qsort(numbers, count, sizeof *numbers, compare_numbers);
    for (size_t k = 0; k < count; k++) {
        int exponent;
        axis->places[numbers[k].index] = (float)k / (float)MAX(count - 1, 1);
        axis->is_power[numbers[k].index] =
            numbers[k].number == 0 || frexp(numbers[k].number, &exponent) == 0.5;
        powers += axis->is_power[numbers[k].index];
    }
    free(numbers);
    axis->has[DIFFERS_AT_ALL] = true;
    axis->has[DIFFERS_IN_PLACE] = count > 2;
    axis->has[DIFFERS_IN_POWER] = count > 2 && powers > 0 && powers < axis->size;
}

void likeness_init(Likeness *likeness, const Space *space)
{
    likeness->axis_count = likeness->held_count = 0;
    for (size_t d = space->case_count; d < space->dimension_count; d++) {
        size_t size = space_size(space, d);
        if (size == 1)
            continue;
        LikenessAxis *axis = &likeness->axes[likeness->axis_count++];
        *axis = (LikenessAxis){.dimension = d, .size = size};
        axis->places = memory_new(size, sizeof *axis->places);
        axis->is_power = memory_new(size, sizeof *axis->is_power);
        axis->rising = memory_new(size, sizeof *axis->rising);
        axis->rows = memory_new(size > SHORT_AXIS ? 1 : size, LIKENESS_POINTS * sizeof *axis->rows);
        describe_values(axis, space->dimensions[d].values);
    }
}

void likeness_free(Likeness *likeness)
{
    for (size_t a = 0; a < likeness->axis_count; a++) {
        free(likeness->axes[a].places);
        free(likeness->axes[a].is_power);
        free(likeness->axes[a].rising);
        free(likeness->axes[a].rows);
    }
}

void likeness_restart(Likeness *likeness)
{
    likeness->held_count = 0;
    for (LikenessAxis *axis = likeness->axes; axis < likeness->axes + likeness->axis_count; axis++) {
        for (size_t kind = 0; kind < DIFFERENCE_KINDS; kind++)
            axis->factors[kind] = expf(-axis->weights[kind]);
        for (size_t v = 0; v < axis->size; v++)
            axis->rising[v] = expf(axis->weights[DIFFERS_IN_PLACE] * axis->places[v]);
    }
}

static float likeness_of_values(const LikenessAxis *axis, size_t a, size_t b)
{
    float place = MIN(axis->rising[a], axis->rising[b]) / MAX(axis->rising[a], axis->rising[b]);
    return place * (a != b ? axis->factors[DIFFERS_AT_ALL] : 1) *
           (axis->is_power[a] != axis->is_power[b] ? axis->factors[DIFFERS_IN_POWER] : 1);
}

void likeness_hold(Likeness *likeness, const Point *point)
{
    size_t index = likeness->held_count++;
    for (LikenessAxis *axis = likeness->axes; axis < likeness->axes + likeness->axis_count; axis++) {
        axis->held[index] = point->at[axis->dimension];
        for (size_t v = 0; axis->size <= SHORT_AXIS && v < axis->size; v++)
            axis->rows[v * LIKENESS_POINTS + index] = likeness_of_values(axis, v, axis->held[index]);
    }
}

static const float *row_of(LikenessAxis *axis, size_t value, size_t count)
{
    if (axis->size <= SHORT_AXIS)
        return &axis->rows[value * LIKENESS_POINTS];
    for (size_t k = 0; k < count; k++)
        axis->rows[k] = likeness_of_values(axis, value, axis->held[k]);
    return axis->rows;
}

void likeness_to_held(Likeness *likeness, const Point *point, float *row)
{
    size_t count = likeness->held_count;
    for (size_t a = 0; a < likeness->axis_count; a++) {
        LikenessAxis *axis = &likeness->axes[a];
        const float *factors = row_of(axis, point->at[axis->dimension], count);
        if (a == 0)
            memcpy(row, factors, count * sizeof *row);
        else
            vectors_multiply(row, row, factors, count);
        for (size_t k = count; a == 0 && k % 8; k++)
            row[k] = 0;
    }
}

float likeness_between(const Likeness *likeness, const Point *a, const Point *b)
{
    float product = 1;
    for (const LikenessAxis *axis = likeness->axes; axis < likeness->axes + likeness->axis_count; axis++)
        product *= likeness_of_values(axis, a->at[axis->dimension], b->at[axis->dimension]);
    return product;
}
