#include "runtime/worker/timing.h"

#include "gen/base/memory.h"
#include "runtime/worker/tools.h"

// A stream holds about a thousand commands; past that the host would block with the gate still closed.
enum { MOST_QUEUED_SAMPLES = 32, MOST_QUEUED_COMMANDS = 512, LONGEST_WAIT_US = 20000 };

static size_t commands_a_sample(const BoundSteps *steps, const Buffers *buffers)
{
    return steps->count + 3 * (size_t)__builtin_popcount(steps->streams) + buffers->count + 3;
}

static bool close_gate(Rig *rig, const BoundSteps *steps, const Buffers *buffers, const Timing *timing,
                       bool *closed, Error *error)
{
    *closed = !rig->no_gate && !timing->no_gate && !steps->blocks_host && rig->device->close_gate &&
              commands_a_sample(steps, buffers) <= MOST_QUEUED_COMMANDS;
    if (!*closed || rig->device->close_gate(error))
        return true;
    *closed = false;
    rig->no_gate = true;
    return error->cause == CAUSE_UNSUPPORTED;
}

// Every sample starts from the same data: an in-place kernel must not be timed on its own output.
static bool queue_sample(Rig *rig, const BoundSteps *steps, const Buffers *buffers, bool hot, unsigned slot,
                         Error *error)
{
    for (size_t k = 0; k < buffers->count; k++)
        if (buffers->items[k].initial && !buffer_reset(rig, &buffers->items[k], error))
            return false;
    // What the host does for a blocking step is part of its time, and must not hide behind the eviction.
    return (hot || tool_evict(rig, error)) && (!steps->blocks_host || rig->device->synchronize(error)) &&
           rig->device->record(2 * slot, 0, error) && steps_issue(rig, steps, error) &&
           rig->device->record(2 * slot + 1, 0, error);
}

static bool take_batch(Rig *rig, const BoundSteps *steps, const Buffers *buffers, const Timing *timing,
                       unsigned count, json_t *samples, Error *error)
{
    // A hot sample needs a run before it, since checking has been through the cache.
    const unsigned warm_ups = timing->hot && timing->expected_us < LONGEST_WAIT_US;
    bool closed;
    rig_phase("run");
    bool ok = close_gate(rig, steps, buffers, timing, &closed, error);
    for (unsigned slot = 0; ok && slot < warm_ups + count; slot++)
        ok = queue_sample(rig, steps, buffers, timing->hot, slot, error);
    if (closed)
        rig->device->open_gate();
    ok = ok && rig->device->synchronize(error);
    for (unsigned slot = warm_ups; ok && rig->device->elapsed_us && slot < warm_ups + count; slot++) {
        double time_us = 0;
        ok = rig->device->elapsed_us(2 * slot, 2 * slot + 1, &time_us, error);
        json_array_append_new(samples, json_real(time_us));
    }
    return ok;
}

bool timing_sample(Rig *rig, const BoundSteps *steps, const Buffers *buffers, const Timing *timing,
                   json_t *samples, Error *error)
{
    size_t batch = MIN(MOST_QUEUED_SAMPLES, MOST_QUEUED_COMMANDS / commands_a_sample(steps, buffers));
    batch = MAX(1, MIN(batch, (size_t)(LONGEST_WAIT_US / (timing->expected_us + 1))));
    for (size_t done = 0; done < timing->samples; done += batch)
        if (!take_batch(rig, steps, buffers, timing, (unsigned)MIN(batch, timing->samples - done), samples,
                        error))
            return false;
    return true;
}
