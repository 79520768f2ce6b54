// A Gaussian process over the points of one case: from the merits of some, a forecast for any other, with its
// standard deviation. The weight of each axis is fitted, so the model learns which axes matter.
#pragma once

#include "runtime/search/likeness.h"

enum { MODEL_POINTS = LIKENESS_POINTS }; // known and pending together

typedef struct Model Model;

typedef struct {
    Point point;
    float mean, stddev; // of its merit

    // The rest is the model's, to bring `stddev` up to date as points become pending.
    float variance;
    size_t seen;
    float projection[MODEL_POINTS];
} Forecast;

// NULL if no axis has a choice of values.
Model *model_new(const Space *space);
void model_free(Model *model);

// Replaces what is known, and moves the weights `steps` steps toward those that explain it best.
void model_fit(Model *model, const Point *points, const float *merits, size_t count, size_t steps);

// A quick forecast: the same mean as the full one, and a rough `stddev`.
void model_glance(Model *model, const Point *point, float *mean, float *stddev);

void model_forecast(Model *model, const Point *point, Forecast *forecast);

// Notes that the point's merit will be known, which leaves less to learn near it. Ignored when the model is
// full.
void model_expect(Model *model, Forecast *forecast);

// Takes in the points that have become pending since the forecast was made.
void model_refresh(const Model *model, Forecast *forecast);
