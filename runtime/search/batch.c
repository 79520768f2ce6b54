#include "runtime/search/batch.h"

#include "gen/base/memory.h"

enum {
    NEIGHBOUR_LIMIT = 96,
    SHORTLIST = 160,
    CANDIDATES_A_POINT = 100, // of each kind: bred, and random
    LOCAL_EVERY = 4,     // one point in so many is a neighbour of the fastest, whatever else promises more
    VALUES_AN_AXIS = 24, // of a longer axis, a neighbourhood has a sample
};

// How many standard deviations count as promise.
#define DARING 3.5F

typedef struct {
    float hope;
    uint32_t index;
} Glance;

struct Batcher {
    Supply *supply;
    Model *model;
    size_t axes[SPACE_MAX_DIMENSIONS], axis_count; // those with more than one value

    PointSet candidates; // the neighbours first
    size_t neighbour_count;

    Forecast neighbours[NEIGHBOUR_LIMIT], shortlist[SHORTLIST];
    size_t neighbours_listed, shortlisted; // the shortlist stays, as candidates for the next batch
};

Batcher *batcher_new(Supply *supply, Model *model)
{
    Batcher *batcher = memory_new(1, sizeof *batcher);
    batcher->supply = supply;
    batcher->model = model;
    batcher->candidates.width = supply->space->dimension_count;
    for (size_t d = supply->space->case_count; d < supply->space->dimension_count; d++)
        if (supply->rules.sizes[d] > 1)
            batcher->axes[batcher->axis_count++] = d;
    return batcher;
}

void batcher_free(Batcher *batcher)
{
    point_set_clear(&batcher->candidates);
    free(batcher);
}

static bool consider(Batcher *batcher, const Point *point, Error *error)
{
    bool offered = false;
    if (point_set_find(&batcher->candidates, point) == POINT_ABSENT &&
        !supply_offers(batcher->supply, point, &offered, error))
        return false;
    if (offered)
        point_set_add(&batcher->candidates, point);
    return true;
}

// Any value, or half the time one near the present one, at any scale of nearness.
static uint16_t other_value(Random *random, size_t size, size_t value)
{
    if (random_below(random, 2))
        return (uint16_t)random_below(random, size);
    size_t distance = (size_t)pow((double)size, random_unit(random));
    return (uint16_t)(random_below(random, 2) ? MIN(value + distance, size - 1)
                                              : value - MIN(distance, value));
}

static bool consider_neighbours(Batcher *batcher, const Point *centre, Error *error)
{
    for (size_t a = 0; a < batcher->axis_count; a++) {
        size_t d = batcher->axes[a], size = batcher->supply->rules.sizes[d];
        Point point = *centre;
        for (size_t k = 0; k < MIN(size, VALUES_AN_AXIS); k++) {
            point.at[d] = size > VALUES_AN_AXIS ? other_value(&batcher->supply->random, size, centre->at[d])
                                                : (uint16_t)k;
            if (!consider(batcher, &point, error))
                return false;
        }
    }
    return true;
}

static const Point *choose_parent(Batcher *batcher, const BatchRequest *request)
{
    Random *random = &batcher->supply->random;
    double toward_best = pow(random_unit(random), 3);
    if (batcher->shortlisted && random_below(random, 2))
        return &batcher->shortlist[(size_t)(toward_best * (double)batcher->shortlisted)].point;
    return &request->ranked[(size_t)(toward_best * (double)request->ranked_count / 2)];
}

// A good or promising point with a few axes changed, some to the values of another such point.
static bool consider_offspring(Batcher *batcher, const BatchRequest *request, Error *error)
{
    Random *random = &batcher->supply->random;
    Point point = *choose_parent(batcher, request);
    const Point *mate = choose_parent(batcher, request);
    for (size_t changes = 1 + random_below(random, 3); changes > 0; changes--) {
        size_t d = batcher->axes[random_below(random, batcher->axis_count)];
        bool inherits = mate->at[d] != point.at[d] && random_below(random, 2);
        point.at[d] =
            inherits ? mate->at[d] : other_value(random, batcher->supply->rules.sizes[d], point.at[d]);
    }
    return consider(batcher, &point, error);
}

static bool gather(Batcher *batcher, const BatchRequest *request, Error *error)
{
    PointSet *candidates = &batcher->candidates;
    point_set_clear(candidates);
    for (size_t k = 0; k < MIN(request->ranked_count, 2 * request->size) && candidates->count < request->size;
         k++)
        if (!consider_neighbours(batcher, &request->ranked[k], error))
            return false;
    batcher->neighbour_count = candidates->count;

    for (size_t k = 0; k < batcher->shortlisted; k++)
        if (!consider(batcher, &batcher->shortlist[k].point, error))
            return false;
    size_t wanted = MIN(request->size, 16) * CANDIDATES_A_POINT, limit = candidates->count + wanted;
    uint64_t attempts = 2 * wanted;
    // Where valid points are rare, a bred one costs no more to find than a random one, and promises more.
    for (size_t k = 0;
         k < attempts ? candidates->count < limit : candidates->count < request->size && k < 16 * wanted; k++)
        if (!consider_offspring(batcher, request, error))
            return false;
    if (candidates->count <= request->size)
        attempts /= 8;
    SearchStep step = SEARCH_POINT;
    for (size_t k = 0; k < wanted && step == SEARCH_POINT; k++) {
        Point point;
        step = supply_peek_random(batcher->supply, &attempts, &point, error);
        if (step == SEARCH_POINT)
            point_set_add(candidates, &point);
    }
    return step != SEARCH_FAILED;
}

static int compare_glances(const void *a, const void *b)
{
    const Glance *left = a, *right = b;
    if (left->hope != right->hope)
        return left->hope > right->hope ? -1 : 1;
    return left->index < right->index ? -1 : 1;
}

// Forecasts the most hopeful of the candidates from `first` to `end`, and returns how many.
static size_t forecast_best(Batcher *batcher, size_t first, size_t end, Forecast *forecasts, size_t most)
{
    size_t count = end - first;
    Glance *glances = memory_new(count, sizeof *glances);
    for (size_t k = 0; k < count; k++) {
        Point point = point_set_at(&batcher->candidates, first + k);
        float mean, stddev;
        model_glance(batcher->model, &point, &mean, &stddev);
        glances[k] = (Glance){mean + DARING * stddev, (uint32_t)(first + k)};
    }
    qsort(glances, count, sizeof *glances, compare_glances);
    count = MIN(count, most);
    for (size_t k = 0; k < count; k++) {
        Point point = point_set_at(&batcher->candidates, glances[k].index);
        model_forecast(batcher->model, &point, &forecasts[k]);
    }
    free(glances);
    return count;
}

static Forecast *most_hopeful(Batcher *batcher, Forecast *forecasts, size_t count, Forecast *best)
{
    for (Forecast *forecast = forecasts; forecast < forecasts + count; forecast++) {
        model_refresh(batcher->model, forecast);
        if ((!best || forecast->mean + DARING * forecast->stddev > best->mean + DARING * best->stddev) &&
            point_set_find(&batcher->supply->taken, &forecast->point) == POINT_ABSENT)
            best = forecast;
    }
    return best;
}

bool batcher_take(Batcher *batcher, const BatchRequest *request, Error *error)
{
    if (!gather(batcher, request, error))
        return false;
    batcher->neighbours_listed =
        forecast_best(batcher, 0, batcher->neighbour_count, batcher->neighbours, NEIGHBOUR_LIMIT);
    batcher->shortlisted = forecast_best(batcher, batcher->neighbour_count, batcher->candidates.count,
                                         batcher->shortlist, SHORTLIST);
    for (size_t k = 0; k < request->size; k++) {
        bool local = batcher->supply->taken.count % LOCAL_EVERY == 0;
        Forecast *best = most_hopeful(batcher, batcher->neighbours, batcher->neighbours_listed, NULL);
        if (!best || !local)
            best = most_hopeful(batcher, batcher->shortlist, batcher->shortlisted, best);
        if (!best)
            break;
        point_set_add(&batcher->supply->taken, &best->point);
        model_expect(batcher->model, best);
    }
    return true;
}
