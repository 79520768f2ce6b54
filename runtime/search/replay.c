#include "runtime/search/replay.h"

#include "gen/base/clock.h"
#include "gen/base/memory.h"
#include "runtime/search/recorded_space.h"
#include "runtime/store/rank.h"

#include <math.h>
#include <string.h>

typedef struct {
    Run *run;
    RecordedSpace recorded;
    Search *search;
    uint64_t *orders; // for each result, when it was asked for; 0 if never
    uint64_t asked;
} Replay;

static double time_of(const Result *result)
{
    return rank_contends(result) ? result->time_us : NAN;
}

static size_t result_index(const Replay *replay, size_t place)
{
    return replay->recorded.results[replay->recorded.ordered[place]];
}

static Point point_at(const Replay *replay, size_t place)
{
    return point_set_at(&replay->recorded.points, replay->recorded.ordered[place]);
}

static bool search_case(Replay *replay, size_t first, size_t end, Error *error)
{
    PointSet points = {.width = replay->recorded.points.width};
    for (size_t place = first; place < end; place++) {
        Point recorded = point_at(replay, place);
        point_set_add(&points, &recorded);
    }
    search_begin_listed(replay->search, points);
    Point point;
    SearchStep step;
    while ((step = search_next(replay->search, &point, error)) == SEARCH_POINT) {
        size_t index = replay->recorded.results[point_set_find(&replay->recorded.points, &point)];
        replay->orders[index] = ++replay->asked;
        search_tell(replay->search, &point, time_of(replay->run->results[index]));
    }
    return step != SEARCH_FAILED;
}

static json_t *score_case(const Replay *replay, size_t first, size_t end)
{
    double optimum_us = NAN, best_us = NAN;
    json_int_t tried = 0;
    for (size_t place = first; place < end; place++) {
        size_t index = result_index(replay, place);
        optimum_us = fmin(optimum_us, time_of(replay->run->results[index]));
        if (replay->orders[index]) {
            best_us = fmin(best_us, time_of(replay->run->results[index]));
            tried++;
        }
    }
    json_t *score =
        json_pack("{s:O*, s:I, s:I}", "case", replay->run->results[result_index(replay, first)]->case_values,
                  "tried", tried, "recorded", (json_int_t)(end - first));
    if (!isnan(optimum_us)) {
        json_object_set_new(score, "optimum_us", json_real(optimum_us));
        json_object_set_new(score, "score", json_real(isnan(best_us) ? 0 : optimum_us / best_us));
    }
    if (!isnan(best_us))
        json_object_set_new(score, "best_us", json_real(best_us));
    return score;
}

static bool search_cases(Replay *replay, json_t *scores, Error *error)
{
    size_t count = replay->recorded.points.count,
           case_bytes = replay->recorded.space.case_count * sizeof(uint16_t);
    for (size_t first = 0, end = 0; first < count; first = end) {
        Point one_case = point_at(replay, first), point = one_case;
        while (memcmp(point.at, one_case.at, case_bytes) == 0 && ++end < count)
            point = point_at(replay, end);
        if (!search_case(replay, first, end, error))
            return false;
        json_array_append_new(scores, score_case(replay, first, end));
    }
    return true;
}

static void keep_asked(const Replay *replay)
{
    Run *run = replay->run;
    Result **asked = memory_new(replay->asked, sizeof(Result *));
    for (size_t k = 0; k < run->count; k++) {
        Result *result = run->results[k];
        if (!replay->orders[k]) {
            result_free(result);
            continue;
        }
        result_set_extra(result, "order", json_integer((json_int_t)replay->orders[k]));
        result->same_as[0] = '\0'; // it may name a variant that was not asked for
        asked[replay->orders[k] - 1] = result;
    }
    run->count = 0;
    for (size_t k = 0; k < replay->asked; k++)
        run_add(run, asked[k]);
    free(asked);
    run_rank(run);
}

bool replay_run(Run *run, const SearchOptions *options, Error *error)
{
    Replay replay = {.run = run, .orders = memory_new(run->count, sizeof *replay.orders)};
    json_t *scores = json_array();
    bool ok = recorded_space_init(&replay.recorded, run, error);
    double start_s = clock_now_s();
    if (ok) {
        replay.search = search_new(&replay.recorded.space, options);
        ok = search_cases(&replay, scores, error);
        search_free(replay.search);
    }
    if (ok) {
        double search_s = clock_now_s() - start_s, product = 1;
        for (size_t d = 0; d < replay.recorded.space.dimension_count; d++)
            product *= (double)space_size(&replay.recorded.space, d);
        run->total = MAX(run->total, product);
        run->valid = (double)replay.recorded.points.count;
        run->estimated = false;
        run->complete = true;
        memset(&run->summary, 0, sizeof run->summary);
        run->summary.reused = replay.asked;
        run->summary.wall_s = search_s;
        json_decref(run->extra); // findings drawn from the whole recording
        run->extra = json_pack("{s:O}", "replay", scores);
        keep_asked(&replay);
    }
    json_decref(scores);
    recorded_space_free(&replay.recorded);
    free(replay.orders);
    return ok;
}
