// `own_work SPEC BUDGET [NAME=VALUES...]` runs the auto search on a spec's first case with made-up times, and
// prints the milliseconds that each variant took: in the search's own work, and in the spec's rules.
#include "gen/base/clock.h"
#include "gen/spec.h"
#include "runtime/search/search.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static double made_up_time(const Space *space, const Point *point)
{
    double time_us = 100;
    for (size_t d = 1; d < space->dimension_count; d++)
        time_us += sin(point->at[d] + (double)d) + sin(point->at[d] * point->at[d - 1]) / 2;
    return time_us;
}

typedef struct {
    const Space *space;
    double spent_s;
} Stopwatch;

static bool timed_judge(void *context, size_t rule, const Point *point, bool *passes, uint64_t *read,
                        Error *error)
{
    Stopwatch *watch = context;
    double start_s = clock_now_s();
    bool ok = watch->space->judge(watch->space->context, rule, point, passes, read, error);
    watch->spent_s += clock_now_s() - start_s;
    return ok;
}

static bool time_search(const Space *space, uint64_t budget, Error *error)
{
    Stopwatch rules = {space, 0};
    Space timed = *space;
    timed.judge = timed_judge;
    timed.context = &rules;
    double start_s = clock_now_s(), proposed = 0;
    Search *search = search_new(&timed, &(SearchOptions){.strategy = SEARCH_AUTO, .budget = budget});
    Point point = {0};
    SearchStep step = search_begin(search, &point, error) ? SEARCH_POINT : SEARCH_FAILED;
    while (step == SEARCH_POINT && (step = search_next(search, &point, error)) == SEARCH_POINT) {
        search_tell(search, &point, made_up_time(space, &point));
        proposed++;
    }
    search_free(search);
    printf("%.3f %.3f\n", (clock_now_s() - start_s - rules.spent_s) * 1e3 / proposed,
           rules.spent_s * 1e3 / proposed);
    return step == SEARCH_DONE;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return ERROR_USAGE;
    Error error = {0};
    SpecRequest request = {.name = argv[1]};
    for (int k = 3; k < argc; k++)
        overrides_parse(&request.overrides, argv[k], &error);
    json_t *device = json_pack("{s:s, s:s}", "arch", "sm_90", "backend", "cuda");
    Spec *spec = error.kind == ERROR_NONE ? spec_load(&request, &error) : NULL;
    bool ok = spec && spec_set_target(spec, device, &error) &&
              time_search(spec_space(spec), strtoull(argv[2], NULL, 10), &error);
    if (!ok)
        fprintf(stderr, "%s\n", error.message);
    spec_free(spec);
    overrides_free(&request.overrides);
    json_decref(device);
    return ok ? 0 : ERROR_FAILED;
}
