#include "runtime/sweep/limiter.h"

#include "gen/base/memory.h"
#include "gen/base/text.h"

#include <math.h>

static const double launch_us = 4;         // for each step
static const double saturated_pct = 75;    // of a unit's peak
static const double least_queued_pct = 15; // a unit less busy is queued for on a few SMs only
static const double queued_wait_pct = 30, queued_latency_ns = 1000;
static const double coalesced_sectors = 16; // in a request of 16 bytes a thread

static const char *const units[LIMITER_COUNT] = {
    [LIMITER_DRAM] = "DRAM",
    [LIMITER_L2] = "L2",
    [LIMITER_L1] = "L1",
    [LIMITER_SHARED] = "shared memory",
    [LIMITER_ATOMICS] = "an atomic unit",
    [LIMITER_COMPUTE] = "arithmetic",
};

static double dram_bytes(const double *c)
{
    return c[COUNTER_DRAM_READ_BYTES] + c[COUNTER_DRAM_WRITE_BYTES];
}

static LimiterKind busiest_unit(const Counters *counters)
{
    LimiterKind unit = LIMITER_NONE;
    double most = -1;
    for (LimiterKind kind = LIMITER_DRAM; kind <= LIMITER_COMPUTE; kind++) {
        unit = limiter_busy_pct(kind, counters) > most ? kind : unit;
        most = fmax(most, limiter_busy_pct(kind, counters));
    }
    return unit;
}

// An inner unit's work is counted again in the one around it, and so is DRAM's traffic in L2. The cause is
// the one that accounts for most of the busiest unit's work.
static LimiterKind blamed_unit(LimiterKind unit, const Counters *counters)
{
    const double *c = counters->values, most = limiter_busy_pct(unit, counters);
    if (unit == LIMITER_DRAM || unit == LIMITER_COMPUTE)
        return unit;
    if (c[COUNTER_ATOMICS_BUSY_PCT] > 0.6 * most)
        return LIMITER_ATOMICS;
    if (unit == LIMITER_L1)
        return c[COUNTER_SHARED_BUSY_PCT] > 0.5 * most ? LIMITER_SHARED : unit;
    return unit == LIMITER_L2 && dram_bytes(c) > 0.5 * c[COUNTER_L2_BYTES] &&
                   c[COUNTER_DRAM_BUSY_PCT] > 0.5 * most
               ? LIMITER_DRAM
               : unit;
}

static bool is_saturated(LimiterKind unit, const Counters *counters)
{
    return limiter_busy_pct(unit, counters) >= saturated_pct;
}

// The latency is that of global loads, which pass through neither shared memory nor the arithmetic.
static bool do_loads_queue(LimiterKind unit, const double *c)
{
    return unit != LIMITER_SHARED && unit != LIMITER_COMPUTE &&
           c[COUNTER_LOAD_LATENCY_NS] >= queued_latency_ns;
}

// Scattered accesses fill a unit's queues well below the peak that orderly ones reach.
static bool is_queued_for(LimiterKind unit, const Counters *counters)
{
    const double *c = counters->values;
    return limiter_busy_pct(unit, counters) >= least_queued_pct &&
           (c[COUNTER_QUEUE_WAIT_PCT] >= queued_wait_pct || do_loads_queue(unit, c));
}

// Each of the following adds its figures to the reason, and gives the advice; or gives NULL.

static const char *blame_scattering(const double *c, Text *reason)
{
    const double load = c[COUNTER_LOAD_SECTORS] / c[COUNTER_LOAD_REQUESTS];
    const double store = c[COUNTER_STORE_SECTORS] / c[COUNTER_STORE_REQUESTS];
    if (!(fmax(load, store) > coalesced_sectors + 1))
        return NULL;
    text_printf(reason, ", and a warp's %s touches %.0f sectors",
                load == fmax(load, store) ? "load" : "store", fmax(load, store));
    return "let neighbouring threads touch neighbouring addresses";
}

static const char *advise_dram(const Workload *work, Text *reason)
{
    const double *c = work->counters->values, excess = dram_bytes(c) / work->useful_bytes;
    if (work->useful_bytes > 0 && excess >= 1.25) {
        text_printf(reason, ", and it moves %.1fx the useful bytes", excess);
        return "use whole 64-byte pieces, and reuse data while it is still in a cache";
    }
    const char *scattered = blame_scattering(c, reason);
    return scattered ? scattered
           : c[COUNTER_DRAM_BUSY_PCT] < 85
               ? "give each block longer runs of consecutive addresses"
               : "only fewer bytes will help, from narrower types or fused kernels";
}

static const char *advise_cache(LimiterKind unit, const double *c, Text *reason)
{
    const char *scattered = blame_scattering(c, reason);
    return scattered            ? scattered
           : unit == LIMITER_L2 ? "keep what is used again in registers or shared memory, with larger tiles"
                                : "keep what is used again in registers, and align the accesses";
}

static const char *advise_shared(const double *c, Text *reason)
{
    const double conflicts = c[COUNTER_BANK_CONFLICTS] / c[COUNTER_SHARED_WAVEFRONTS];
    if (!(conflicts >= 0.25))
        return "keep more in registers, so that shared memory is used less often";
    text_printf(reason, ", and %.0f%% of its work is bank conflicts", 100 * fmin(conflicts, 1));
    return "pad or swizzle the rows, so that a warp's threads use different banks";
}

static const char *advise_atomics(const double *c, Text *reason)
{
    const bool in_shared = c[COUNTER_SHARED_BUSY_PCT] > c[COUNTER_L2_BUSY_PCT];
    text_append(reason, in_shared ? ", and the atomics are in shared memory"
                                  : ", and the atomics are in global memory");
    return in_shared ? "combine within a thread or a warp first, or keep several copies of each total"
                     : "combine within a warp or a block first, so that fewer atomics reach memory";
}

static const char *advise_compute(const double *c, Text *reason)
{
    if (!(c[COUNTER_ISSUE_PCT] < 0.9 * c[COUNTER_COMPUTE_BUSY_PCT]))
        return "use fewer instructions: wider accesses, packed types, and less index arithmetic";
    text_printf(reason, ", in one kind of instruction: the issue rate is %.0f%%", c[COUNTER_ISSUE_PCT]);
    return "use lower precision, or cheaper forms of division and of special functions";
}

static const char *advise_unit(LimiterKind unit, LimiterKind busiest, const Workload *work, Text *reason)
{
    const double *c = work->counters->values;
    text_printf(reason, "%s runs at %.0f%% of its peak", units[unit], limiter_busy_pct(unit, work->counters));
    if (!is_saturated(unit, work->counters) && is_saturated(busiest, work->counters))
        text_printf(reason, ", which keeps %s at %.0f%%", units[busiest],
                    limiter_busy_pct(busiest, work->counters));
    else if (!is_saturated(unit, work->counters) && do_loads_queue(unit, c))
        text_printf(reason, ", where loads queue for %.1f us", 1e-3 * c[COUNTER_LOAD_LATENCY_NS]);
    else if (!is_saturated(unit, work->counters))
        text_printf(reason, ", where warps queue for %.0f%% of their time", c[COUNTER_QUEUE_WAIT_PCT]);
    switch (unit) {
    case LIMITER_DRAM:
        return advise_dram(work, reason);
    case LIMITER_SHARED:
        return advise_shared(c, reason);
    case LIMITER_ATOMICS:
        return advise_atomics(c, reason);
    case LIMITER_COMPUTE:
        return advise_compute(c, reason);
    default:
        return advise_cache(unit, c, reason);
    }
}

static const char *advise_latency(LimiterKind busiest, const Counters *counters, Text *reason)
{
    const double *c = counters->values, barriers = c[COUNTER_BARRIER_WAIT_PCT],
                 loads = c[COUNTER_LOAD_WAIT_PCT];
    const bool few_warps = c[COUNTER_OCCUPANCY_PCT] < 50;
    text_printf(reason, "%s, the busiest unit, runs at %.0f%% of its peak", units[busiest],
                limiter_busy_pct(busiest, counters));
    if (few_warps)
        text_printf(reason, ", occupancy is %.0f%%", c[COUNTER_OCCUPANCY_PCT]);
    if (barriers >= 30 && barriers > loads) {
        text_printf(reason, ", and warps stand at barriers for %.0f%% of their time", barriers);
        return "use smaller blocks, or do more between two barriers";
    }
    if (!(loads >= 30))
        return few_warps ? "run more threads, or give each several independent chains of work"
                         : "give each thread several independent chains of work";
    text_printf(reason, ", and warps wait for loads %.0f%% of their time", loads);
    if (c[COUNTER_BYTES_IN_FLIGHT] >= 100)
        text_printf(reason, ", with %.1f KiB in flight an SM", c[COUNTER_BYTES_IN_FLIGHT] / 1024);
    return few_warps ? "run more threads, or let each start several loads before it uses any"
                     : "use wider loads, or let each thread start several before it uses any";
}

Limiter limiter_find(const Workload *work)
{
    const double *c = work->counters->values;
    const LimiterKind busiest = busiest_unit(work->counters);
    if (!busiest)
        return (Limiter){0};
    const LimiterKind unit = blamed_unit(busiest, work->counters);
    Text reason = {0};
    LimiterKind kind = LIMITER_LAUNCH;
    const char *advice;
    if (work->time_us < launch_us * (double)work->step_count) {
        text_printf(&reason, "a launch has only %.1f us of work", work->time_us / (double)work->step_count);
        advice = "give it more, or fuse it with its neighbours";
    } else if (c[COUNTER_BLOCK_RATE_PCT] >= fmax(saturated_pct, limiter_busy_pct(busiest, work->counters))) {
        text_printf(&reason, "blocks start at %.0f%% of the highest rate", c[COUNTER_BLOCK_RATE_PCT]);
        advice = "use fewer blocks, with more threads or more items each";
    } else if (is_saturated(busiest, work->counters) || is_queued_for(unit, work->counters)) {
        kind = unit;
        advice = advise_unit(unit, busiest, work, &reason);
    } else {
        kind = LIMITER_LATENCY;
        advice = advise_latency(busiest, work->counters, &reason);
    }
    return (Limiter){kind, reason.data, string_copy(advice)};
}
