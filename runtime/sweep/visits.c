#include "runtime/sweep/visits.h"

#include "runtime/store/rank.h"

#include <string.h>

enum { MOST_SHORT = 256, FINALISTS = 4 };

// Past this, a kernel's own time tells nothing that is worth a few more launches, unless counters need it.
static const double longest_recorded_us = 2000;

static void add(Visits *visits, Visit visit)
{
    visits->items = memory_grow(visits->items, visits->count, sizeof visit);
    visits->items[visits->count++] = visit;
}

// As they will be ranked.
static int by_standing(const void *a, const void *b)
{
    const Result *first = ((const Placed *)a)->result, *second = ((const Placed *)b)->result;
    if (rank_contends(first) != rank_contends(second))
        return rank_contends(first) ? -1 : 1;
    if (first->status != second->status)
        return first->status < second->status ? -1 : 1;
    if (first->time_us != second->time_us)
        return first->time_us < second->time_us ? -1 : 1;
    return strcmp(first->id, second->id);
}

static bool has_own_time(const Result *result)
{
    return rank_timed(result) && !*result->same_as;
}

Visits visits_for_case(Placed *passed, size_t count, Occasion occasion)
{
    Visits visits = {0};
    size_t short_count = 0;
    for (size_t k = 0; k < count; k++)
        short_count += has_own_time(passed[k].result) && passed[k].result->time_us < RANK_SHORT_US;
    if (occasion == BEFORE_ROUNDS && (!short_count || short_count > MOST_SHORT))
        return visits;
    qsort(passed, count, sizeof *passed, by_standing);
    for (size_t k = 0, chosen = 0; k < count && chosen < MOST_SHORT; k++) {
        const Result *result = passed[k].result;
        if (!has_own_time(result))
            continue;
        const bool is_short = result->time_us < RANK_SHORT_US;
        if (result->kernel_us <= 0 && (is_short || (!chosen && result->time_us < longest_recorded_us)))
            add(&visits, (Visit){passed[k], .wanted[COLLECTOR_RECORDS] = true});
        chosen += is_short || !chosen;
    }
    return visits;
}

static bool lacks_counters(const Result *result, const Strings *metrics)
{
    bool lacks = !result->counters;
    for (size_t k = 0; !lacks && k < metrics->count; k++)
        lacks = isnan(counters_get(result->counters, metrics->items[k]));
    return lacks;
}

static bool is_among(const Result *result, Result *const *results, size_t count)
{
    size_t k = 0;
    while (k < count && results[k] != result)
        k++;
    return k < count;
}

static Placed placed_of(const Recorder *recorder, const Result *result)
{
    const Placed *placed = recorder->placed;
    while (placed->result != result)
        placed++;
    return *placed;
}

Visits visits_for_run(const Recorder *recorder)
{
    const SweepSettings *settings = recorder->settings;
    const Run *run = recorder->run;
    size_t witness_count = 0;
    Result **witnesses = settings->counters ? settings->witnesses(run, &witness_count) : NULL;
    Visits visits = {0};
    for (size_t k = 0, end = 0, finalists = 0; k < run->count; k++) {
        const Result *result = run->results[k];
        finalists = k == end ? 0 : finalists;
        end = k == end ? run_case_end(run, k) : end;
        const bool is_finalist = rank_contends(result) && !*result->same_as && finalists++ < FINALISTS;
        const bool counted = rank_timed(result) && is_among(result, witnesses, witness_count) &&
                             lacks_counters(result, &settings->metrics);
        const bool metered = settings->energy && is_finalist && result->energy_j <= 0;
        if (counted || metered)
            add(&visits, (Visit){placed_of(recorder, result),
                                 {[COLLECTOR_RECORDS] = counted && result->kernel_us <= 0,
                                  [COLLECTOR_COUNTERS] = counted,
                                  [COLLECTOR_ENERGY] = metered}});
    }
    free(witnesses);
    return visits;
}
