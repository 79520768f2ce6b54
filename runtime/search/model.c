#include "runtime/search/model.h"

#include "gen/base/memory.h"
#include "runtime/search/vectors.h"

#include <string.h>

// A fitted quantity, as its logarithm. Each step goes the way of the gradient, by a stride that grows while
// that way stays the same (Rprop), so nothing needs scaling.
typedef struct {
    float value, usual, stride, last_slope;
} Parameter;

typedef float Row[MODEL_POINTS];

struct Model {
    Likeness likeness;
    Parameter weights[SPACE_MAX_DIMENSIONS][DIFFERENCE_KINDS], noise;

    Point points[MODEL_POINTS]; // the known, then the pending
    size_t known, count;

    // With K the points' covariance and L its Cholesky factor: a known point has its row of the inverse of L,
    // and a pending one its row of L. `pull` is the inverse of K times the merits less their level.
    Row rows[MODEL_POINTS], pull;
    float level, scale;
};

static Parameter parameter_at(float usual)
{
    return (Parameter){logf(usual), logf(usual), 0.3F, 0};
}

Model *model_new(const Space *space)
{
    Model *model = memory_new(1, sizeof *model);
    likeness_init(&model->likeness, space);
    size_t axis_count = model->likeness.axis_count;
    if (axis_count == 0) {
        model_free(model);
        return NULL;
    }
    // With many axes, most matter little.
    float share = fminf(1, 8 / (float)axis_count);
    for (size_t a = 0; a < axis_count; a++) {
        bool ordered = model->likeness.axes[a].has[DIFFERS_IN_PLACE];
        model->weights[a][DIFFERS_AT_ALL] = parameter_at(share * (ordered ? 0.05F : 0.3F));
        model->weights[a][DIFFERS_IN_PLACE] = parameter_at(share * 0.5F);
        model->weights[a][DIFFERS_IN_POWER] = parameter_at(share * 0.15F);
    }
    model->noise = parameter_at(0.01F);
    return model;
}

void model_free(Model *model)
{
    if (model)
        likeness_free(&model->likeness);
    free(model);
}

static float variance_alone(const Model *model)
{
    return 1 + expf(model->noise.value);
}

// Turns a point's likeness to the first `count` known points into the inverse of L times it.
static void project(const Model *model, const float *likeness, size_t count, float *projection)
{
    memset(projection, 0, sizeof(Row));
    for (size_t i = 0; i < count; i++)
        projection[i] = vectors_dot(model->rows[i], likeness, i + 1);
}

// Builds the inverse of L a row at a time.
static void factorize(Model *model)
{
    Likeness *likeness = &model->likeness;
    for (size_t a = 0; a < likeness->axis_count; a++)
        for (size_t kind = 0; kind < DIFFERENCE_KINDS; kind++)
            likeness->axes[a].weights[kind] =
                likeness->axes[a].has[kind] ? expf(model->weights[a][kind].value) : 0;
    likeness_restart(likeness);
    for (size_t i = 0; i < model->known; i++) {
        Row near, projection;
        likeness_to_held(likeness, &model->points[i], near);
        project(model, near, i, projection);
        float left = variance_alone(model) - vectors_dot(projection, projection, i);
        float inverse = 1 / sqrtf(fmaxf(left, expf(model->noise.value)));
        memset(model->rows[i], 0, sizeof(Row));
        for (size_t j = 0; j < i; j++)
            vectors_add_scaled(model->rows[i], model->rows[j], -inverse * projection[j], 0, j + 1);
        model->rows[i][i] = inverse;
        likeness_hold(likeness, &model->points[i]);
    }
}

// The level is a weighted mean, in which a crowd of like points counts as few.
static void solve(Model *model, const float *merits)
{
    size_t count = model->known;
    Row ones = {0}, padded = {0}, flat, residual;
    for (size_t i = 0; i < count; i++) {
        ones[i] = 1;
        padded[i] = merits[i];
    }
    project(model, ones, count, flat);
    project(model, padded, count, residual);
    model->level = vectors_dot(flat, residual, count) / vectors_dot(flat, flat, count);
    vectors_add_scaled(residual, flat, -model->level, 0, count);
    model->scale = sqrtf(fmaxf(vectors_dot(residual, residual, count) / (float)count, 1e-6F));
    memset(model->pull, 0, sizeof(Row));
    for (size_t i = 0; i < count; i++)
        vectors_add_scaled(model->pull, model->rows[i], residual[i], 0, i + 1);
}

// `slope` is that of the log likelihood; a broad prior holds the value near the usual one while little is
// known.
static void step_parameter(Parameter *parameter, float slope)
{
    slope -= (parameter->value - parameter->usual) / 2;
    parameter->stride = slope * parameter->last_slope < 0 ? fmaxf(parameter->stride * 0.5F, 0.1F)
                                                          : fminf(parameter->stride * 1.2F, 0.6F);
    parameter->last_slope = slope;
    parameter->value += copysignf(parameter->stride, slope);
    parameter->value = fminf(fmaxf(parameter->value, parameter->usual - 4), parameter->usual + 3);
}

static void step_weights(Model *model)
{
    Likeness *likeness = &model->likeness;
    float slopes[SPACE_MAX_DIMENSIONS][DIFFERENCE_KINDS] = {{0}}, noise_slope = 0;
    for (size_t i = 0; i < model->known; i++) {
        // Row i of twice the slope by K, as far as the diagonal; then times K.
        Row slope = {0}, near;
        vectors_add_scaled(slope, model->pull, model->pull[i] / (model->scale * model->scale), 0, i + 1);
        for (size_t k = i; k < model->known; k++)
            vectors_add_scaled(slope, model->rows[k], -model->rows[k][i], 0, i + 1);
        noise_slope += slope[i] / 2;
        likeness_to_held(likeness, &model->points[i], near);
        vectors_multiply(slope, slope, near, i);
        for (size_t a = 0; a < likeness->axis_count; a++) {
            const LikenessAxis *axis = &likeness->axes[a];
            float sums[DIFFERENCE_KINDS] = {0}, differences[DIFFERENCE_KINDS];
            for (size_t j = 0; j < i; j++) {
                likeness_differences(axis, axis->held[i], axis->held[j], differences);
                for (size_t kind = 0; kind < DIFFERENCE_KINDS; kind++)
                    sums[kind] += slope[j] * differences[kind];
            }
            for (size_t kind = 0; kind < DIFFERENCE_KINDS; kind++)
                slopes[a][kind] -= sums[kind] * axis->weights[kind];
        }
    }
    for (size_t a = 0; a < likeness->axis_count; a++)
        for (size_t kind = 0; kind < DIFFERENCE_KINDS; kind++)
            step_parameter(&model->weights[a][kind], slopes[a][kind]);
    step_parameter(&model->noise, noise_slope * expf(model->noise.value));
}

void model_fit(Model *model, const Point *points, const float *merits, size_t count, size_t steps)
{
    model->known = model->count = count;
    memcpy(model->points, points, count * sizeof *points);
    for (size_t step = 0; step <= steps; step++) {
        if (step > 0)
            step_weights(model);
        factorize(model);
        solve(model, merits);
    }
}

// The standard deviation shrinks with the likeness to the nearest known points, for which a high norm stands
// in.
void model_glance(Model *model, const Point *point, float *mean, float *stddev)
{
    Row near;
    likeness_to_held(&model->likeness, point, near);
    *mean = model->level + vectors_dot(near, model->pull, model->known);
    for (size_t k = 0; k < 2; k++)
        vectors_multiply(near, near, near, model->known);
    float nearest = sqrtf(sqrtf(vectors_dot(near, near, model->known)));
    *stddev = model->scale * sqrtf(0.6F / (1 + 4 * nearest * nearest));
}

void model_refresh(const Model *model, Forecast *forecast)
{
    for (size_t i = forecast->seen; i < model->count; i++) {
        float near = likeness_between(&model->likeness, &forecast->point, &model->points[i]);
        float part = (near - vectors_dot(model->rows[i], forecast->projection, i)) / model->rows[i][i];
        forecast->projection[i] = part;
        forecast->variance -= part * part;
    }
    forecast->seen = model->count;
    forecast->stddev = model->scale * sqrtf(fmaxf(forecast->variance, 0));
}

void model_forecast(Model *model, const Point *point, Forecast *forecast)
{
    Row near;
    likeness_to_held(&model->likeness, point, near);
    forecast->point = *point;
    forecast->mean = model->level + vectors_dot(near, model->pull, model->known);
    project(model, near, model->known, forecast->projection);
    forecast->variance = 1 - vectors_dot(forecast->projection, forecast->projection, model->known);
    forecast->seen = model->known;
    model_refresh(model, forecast);
}

void model_expect(Model *model, Forecast *forecast)
{
    if (model->count == MODEL_POINTS)
        return;
    model_refresh(model, forecast);
    size_t i = model->count++;
    model->points[i] = forecast->point;
    memcpy(model->rows[i], forecast->projection, sizeof(Row));
    model->rows[i][i] = sqrtf(fmaxf(forecast->variance, 0) + expf(model->noise.value));
}
