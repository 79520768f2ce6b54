// A plan's steps, bound to kernels and buffers so that issuing them costs little.
#pragma once

#include "runtime/worker/buffer.h"

// Events from this one up order the streams; those below it are free for timing.
enum { STEPS_FIRST_EVENT = DEVICE_EVENTS - DEVICE_STREAMS };

typedef struct BoundStep BoundStep;

typedef struct {
    BoundStep *items;
    size_t count;
    unsigned streams; // a bit for each that is used
    bool blocks_host; // a step waits for the device, so it cannot queue behind a gate
    double occupancy; // of the launch with the most threads; 0 with none
    uint64_t *textures;
    size_t texture_count;
} BoundSteps;

// `modules` has, for each unit of the plan, its `binary`, `kernels` and `symbols`. Binding also fills
// __constant__ variables. Free the steps even after an error.
bool steps_bind(Rig *rig, const json_t *plan, const json_t *modules, const Buffers *shared,
                const Buffers *scratch, BoundSteps *steps, Error *error);
void steps_free(Rig *rig, BoundSteps *steps);

// Queues the steps. They start after what stream 0 holds, and stream 0 then waits for all of them.
bool steps_issue(Rig *rig, const BoundSteps *steps, Error *error);

// Binds, issues and waits, for steps that run once.
bool steps_run(Rig *rig, const json_t *plan, const json_t *modules, const Buffers *shared, Error *error);
