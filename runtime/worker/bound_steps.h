// A plan's steps, bound to kernels and buffers so that issuing them costs little.
#pragma once

#include "runtime/worker/device_context.h"
#include "runtime/worker/modules.h"

typedef struct BoundStep BoundStep;

typedef struct {
    const Device *device;
    BoundStep *items;
    size_t count;
    unsigned streams; // a bit for each that is used
    bool blocks_host;
    double occupancy; // of the launch with the most threads; 0 with none

    uint64_t *textures;
    size_t texture_count;
    const LoadedModule **stateful; // the modules with variables that its kernels are in
    size_t stateful_count;
} BoundSteps;

typedef struct {
    const DeviceContext *context;
    Modules *modules;
    const Runnable *runnable;
    const Buffers *buffers;
} Binder;

// Binding also fills __constant__ variables. Free the steps even after an error.
bool bound_steps_make(const Binder *binder, const Steps *steps, BoundSteps *bound, Error *error);
void bound_steps_free(BoundSteps *bound);

// Queues the steps. They start after what stream 0 holds, and stream 0 then waits for all of them.
bool bound_steps_issue(const BoundSteps *bound, Error *error);

bool bound_steps_move_variables(const BoundSteps *bound, VariablesMove move, Error *error);
