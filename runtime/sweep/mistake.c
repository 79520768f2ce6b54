// A mistake in the source or the spec fails every variant alike, and should not take a whole sweep to find.
// But the first variants may just be a bad corner of the space. So when they all fail alike, variants that
// cover the pairs of axis values, in the first and the last case, are compiled; the sweep stops only if those
// do too.
#include "runtime/sweep/sweep_state.h"

#include "gen/base/memory.h"

#include <string.h>

enum { FAILURES_TO_SUSPECT = 8, LEAST_PROBES = 16, MOST_PROBES = 256 };

static void probe_case(Sweep *sweep, Search *search, const Point *one_case)
{
    Point point;
    sweep->failed |= !search_begin(search, one_case, sweep->error);
    while (!sweep_stopped(sweep) && search_next(search, &point, sweep->error) == SEARCH_POINT) {
        sweep->mistake.probes++;
        job_start(sweep, JOB_PROBE, NULL, &point);
    }
}

static void start_probes(Sweep *sweep)
{
    const Space *space = spec_space(sweep->settings->spec);
    Point first_case = {0}, last_case = {0};
    size_t longest_axis = 0;
    for (size_t d = 0; d < space->dimension_count; d++) {
        const size_t values = json_array_size(space->dimensions[d].values);
        if (d < space->case_count)
            last_case.at[d] = (uint16_t)(values - 1);
        else
            longest_axis = MAX(longest_axis, values);
    }
    // Each value needs its probe, or a sweep with one good value would be given up.
    sweep->mistake.ruled_out = 2 * longest_axis > MOST_PROBES;
    if (sweep->mistake.ruled_out)
        return;
    Search *search = search_new(
        space, &(SearchOptions){.strategy = SEARCH_PAIRS, .budget = MAX(2 * longest_axis, LEAST_PROBES)});
    sweep->mistake.probing = true;
    sweep->mistake.probes = 1; // held until all are out, since some end at once
    probe_case(sweep, search, &first_case);
    if (memcmp(&first_case, &last_case, sizeof first_case) != 0)
        probe_case(sweep, search, &last_case);
    sweep->mistake.probes--;
    sweep->mistake.probing = sweep->mistake.probes > 0;
    search_free(search);
}

// `#error` and `static_assert` are how a kernel refuses some values on purpose.
static bool may_be_everywhere(const Result *result)
{
    return result->status == STATUS_COMPILE_ERROR && result->reason && !strstr(result->reason, "#error") &&
           !strstr(result->reason, "static assert");
}

void mistake_note(Sweep *sweep, const Result *result, bool is_probe)
{
    if (result->status != STATUS_SKIPPED) {
        if (!sweep->mistake.reason)
            sweep->mistake.reason = string_copy(result->reason);
        sweep->mistake.ruled_out |=
            !may_be_everywhere(result) || !string_equal(result->reason, sweep->mistake.reason);
    }
    if (is_probe && --sweep->mistake.probes == 0) {
        sweep->mistake.probing = false;
        sweep->mistake.certain = !sweep->mistake.ruled_out;
    }
    const bool failed = !is_probe && result->status != STATUS_SKIPPED;
    // A small space is simply finished, so that each variant gets its status.
    if (failed && ++sweep->mistake.failures == FAILURES_TO_SUSPECT && !sweep->mistake.ruled_out &&
        !sweep->settings->only && sweep->run->valid > 4 * LEAST_PROBES)
        start_probes(sweep);
}
