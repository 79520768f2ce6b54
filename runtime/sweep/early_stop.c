#include "runtime/sweep/early_stop.h"

#include "gen/base/memory.h"
#include "runtime/search/search.h"

#include <string.h>

enum { FAILURES_TO_SUSPECT = 8, LEAST_SPOT_CHECKS = 16, MOST_SPOT_CHECKS = 256 };

bool early_stop_is_small(double variants)
{
    return variants <= 4 * LEAST_SPOT_CHECKS;
}

static bool choose_in_case(EarlyStop *stop, Search *search, const Point *one_case, Error *error)
{
    Point point;
    if (!search_begin(search, one_case, error))
        return false;
    while (search_next(search, &point, error) == SEARCH_POINT) {
        stop->spot_checks = memory_grow(stop->spot_checks, stop->spot_check_count, sizeof point);
        stop->spot_checks[stop->spot_check_count++] = point;
    }
    return true;
}

static bool choose_spot_checks(EarlyStop *stop, const Space *space, Error *error)
{
    Point first_case = {0}, last_case = {0};
    size_t longest_axis = 0;
    for (size_t d = 0; d < space->dimension_count; d++) {
        if (d < space->case_count)
            last_case.at[d] = (uint16_t)(space_size(space, d) - 1);
        else
            longest_axis = MAX(longest_axis, space_size(space, d));
    }
    // Each value needs its spot check, or a sweep with one good value would be given up.
    if (2 * longest_axis > MOST_SPOT_CHECKS)
        return true;
    Search *search = search_new(space, &(SearchOptions){.strategy = SEARCH_PAIRS,
                                                        .budget = MAX(2 * longest_axis, LEAST_SPOT_CHECKS)});
    const bool ok = choose_in_case(stop, search, &first_case, error) &&
                    (memcmp(&first_case, &last_case, sizeof first_case) == 0 ||
                     choose_in_case(stop, search, &last_case, error));
    search_free(search);
    stop->pending = stop->spot_check_count;
    return ok;
}

// `#error` and `static_assert` are how a kernel refuses some values on kind.
static bool may_be_everywhere(const Result *result)
{
    return result->status == STATUS_COMPILE_ERROR && result->reason && !strstr(result->reason, "#error") &&
           !strstr(result->reason, "static assert");
}

bool early_stop_note(EarlyStop *stop, const Space *space, const Result *result, bool is_spot_check,
                     Error *error)
{
    const bool counts = result->status != STATUS_SKIPPED;
    if (counts && !stop->reason)
        stop->reason = string_copy(result->reason);
    stop->ruled_out |= counts && (!may_be_everywhere(result) || !string_equal(result->reason, stop->reason));
    if (is_spot_check) {
        stop->certain = --stop->pending == 0 && !stop->ruled_out;
        return true;
    }
    return !counts || ++stop->failures != FAILURES_TO_SUSPECT || stop->ruled_out ||
           choose_spot_checks(stop, space, error);
}

void early_stop_free(EarlyStop *stop)
{
    free(stop->reason);
    free(stop->spot_checks);
}
