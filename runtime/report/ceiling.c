#include "runtime/report/ceiling.h"

#include "runtime/explain/request.h"

static const double launch_us = 10;            // below this, launching takes a third of the time or more
static const double least_share_of_dram = 0.6; // below this, a kernel with another limit is not about DRAM

double ceiling_shared_gbps(const Run *run)
{
    return data_number(run->device, "sms") * data_number(run->device, "clock_mhz") * BANKS * BANK_BYTES / 1e3;
}

// The fastest step of L2 that `heddle probe` found.
static double measured_l2_gbps(const Run *run)
{
    const json_t *levels = json_object_get(run->extra, "measured_levels");
    for (size_t k = 0; k < json_array_size(levels); k++)
        if (string_starts(data_string(json_array_get(levels, k), "name"), "L2"))
            return data_number(json_array_get(levels, k), "gbps");
    return 0;
}

static Level level_of_small_data(const Run *run, const Result *best)
{
    const double l2_bytes = data_number(run->device, "l2_bytes");
    if ((double)best->bytes > 2 * l2_bytes)
        return LEVEL_CHIP;
    return run_is_hot(run) && (double)best->bytes <= l2_bytes / 2 ? LEVEL_L2 : LEVEL_NONE;
}

static Level level_of(const Run *run, const Result *best)
{
    const LimiterKind limiter = best->limiter.kind;
    if (!best->bytes || data_flag(best->extra, "link"))
        return LEVEL_NONE;
    if ((!limiter || limiter == LIMITER_LAUNCH) && best->time_us < launch_us)
        return LEVEL_LAUNCH;
    if (limiter == LIMITER_LAUNCH) // of many steps, or of many blocks
        return LEVEL_NONE;
    if (string_equal(data_string(best->extra, "served_by"), "shared"))
        return LEVEL_SHARED;
    if (limiter == LIMITER_DRAM)
        return LEVEL_DRAM;
    if (best->flags & FLAG_FITS_CACHE)
        return level_of_small_data(run, best);
    const bool bound_elsewhere = (limiter && limiter != LIMITER_LATENCY) || best->flops > 0;
    const double least_gbps = least_share_of_dram * data_number(run->device, "peak_gbps");
    return bound_elsewhere && result_gbps(best) < least_gbps ? LEVEL_NONE : LEVEL_DRAM;
}

Ceiling ceiling_of(const Run *run, const Result *best)
{
    const Level level = level_of(run, best);
    switch (level) {
    case LEVEL_DRAM:
        return (Ceiling){level, data_number(run->device, "peak_gbps"), "DRAM's peak", "of peak"};
    case LEVEL_L2:
        return (Ceiling){level, measured_l2_gbps(run), "L2's measured bandwidth", "of L2"};
    case LEVEL_SHARED:
        return (Ceiling){level, ceiling_shared_gbps(run), "shared memory's peak", "of shared"};
    default:
        return (Ceiling){level, 0, "", "of peak"};
    }
}

double ceiling_share(const Ceiling *ceiling, const Result *result)
{
    const double share = ceiling->gbps > 0 ? result_gbps(result) / ceiling->gbps : 0;
    return share <= 1 ? share : 0;
}

static bool is_on_chip(const Ceiling *ceiling)
{
    return ceiling->level == LEVEL_SHARED || ceiling->level == LEVEL_CHIP;
}

double ceiling_dram_share(const Run *run, const Ceiling *ceiling, const Result *result)
{
    const double peak_gbps = data_number(run->device, "peak_gbps");
    return peak_gbps > 0 && !is_on_chip(ceiling) && !data_flag(result->extra, "link")
               ? result_gbps(result) / peak_gbps
               : 0;
}

unsigned ceiling_idle_flags(const Ceiling *ceiling)
{
    if (is_on_chip(ceiling))
        return FLAG_FITS_CACHE | FLAG_ABOVE_PEAK;
    return ceiling->level == LEVEL_L2 ? FLAG_ABOVE_PEAK : 0;
}

unsigned ceiling_unsaid_flags(const Ceiling *ceiling, const Result *result)
{
    return ceiling_idle_flags(ceiling) | (result->by_kernel_time ? FLAG_NOISY : 0);
}

bool ceiling_skips_loads(const Result *result)
{
    return (result->flags & (FLAG_ABOVE_PEAK | FLAG_FITS_CACHE)) == FLAG_ABOVE_PEAK &&
           data_flag(result->extra, "filtered");
}
