#include "runtime/build/gates.h"

#include "gen/base/memory.h"

#include <string.h>

static const char *separator(const Text *faults)
{
    return faults->length ? "; " : "";
}

static void check_limits(const Gates *gates, const Result *result, Text *faults)
{
    if (gates->max_registers >= 0 && result->registers > gates->max_registers)
        text_printf(faults, "%s%d registers, over the limit of %lld", separator(faults), result->registers,
                    (long long)gates->max_registers);
    if (gates->max_spill_bytes >= 0 && result->spill_bytes > gates->max_spill_bytes)
        text_printf(faults, "%sspills %d bytes, over the limit of %lld", separator(faults),
                    result->spill_bytes, (long long)gates->max_spill_bytes);
}

// A width of 0 is no access at all, which is another kernel and not a narrower one.
static void check_width(const Result *before, const Result *now, const char *field, const char *access,
                        Text *faults)
{
    const long long old = data_integer(before->extra, field), width = data_integer(now->extra, field);
    if (width > 0 && width < old)
        text_printf(faults, "%sthe widest %s became narrower, from %lld to %lld bytes", separator(faults),
                    access, old, width);
}

static void check_baseline(const Result *before, const Result *now, Text *faults)
{
    if (before->status == STATUS_SKIPPED || before->status == STATUS_COMPILE_ERROR)
        return;
    if (now->status != STATUS_BUILT) {
        text_printf(faults, "%sstopped building: %s", separator(faults), now->reason);
        return;
    }
    if (before->registers >= 0 && now->registers > before->registers)
        text_printf(faults, "%sregisters grew from %d to %d", separator(faults), before->registers,
                    now->registers);
    if (before->spill_bytes == 0 && now->spill_bytes > 0)
        text_printf(faults, "%sa spill of %d bytes appeared", separator(faults), now->spill_bytes);
    else if (before->spill_bytes > 0 && now->spill_bytes > before->spill_bytes)
        text_printf(faults, "%sthe spill grew from %d to %d bytes", separator(faults), before->spill_bytes,
                    now->spill_bytes);
    check_width(before, now, "load_bytes", "load", faults);
    check_width(before, now, "store_bytes", "store", faults);
}

static int by_id(const void *a, const void *b)
{
    return strcmp((*(const Result *const *)a)->id, (*(const Result *const *)b)->id);
}

// The baseline's results for the same spec and architecture, sorted by id.
static const Result **counterparts(const Runs *baseline, const Run *run, size_t *count)
{
    const Result **results = NULL;
    for (size_t r = 0; baseline && r < baseline->count; r++) {
        const Run *old = baseline->runs[r];
        if (!string_equal(old->spec, run->spec) || !string_equal(old->arch, run->arch))
            continue;
        for (size_t k = 0; k < old->count; k++) {
            results = memory_grow(results, *count, sizeof(Result *));
            results[(*count)++] = old->results[k];
        }
    }
    if (results)
        qsort(results, *count, sizeof(Result *), by_id);
    return results;
}

static void apply_to_run(const Gates *gates, const Run *run, Verdict *verdict)
{
    size_t count = 0;
    const Result **earlier = counterparts(gates->baseline, run, &count);
    for (size_t k = 0; k < run->count; k++) {
        const Result *const *before =
            earlier ? bsearch(&run->results[k], earlier, count, sizeof(Result *), by_id) : NULL;
        Text faults = {0};
        check_limits(gates, run->results[k], &faults);
        if (before)
            check_baseline(*before, run->results[k], &faults);
        if (faults.length)
            result_set_extra(run->results[k], "gate", data_new_string(faults.data));
        verdict->offenders += faults.length > 0;
        verdict->compared += before && (*before)->registers >= 0;
        text_free(&faults);
    }
    free(earlier);
}

Verdict gates_apply(const Gates *gates, const Runs *runs)
{
    Verdict verdict = {0};
    for (size_t r = 0; r < runs->count; r++)
        apply_to_run(gates, runs->runs[r], &verdict);
    return verdict;
}
