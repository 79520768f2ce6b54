// The open device of a worker, and the checker on it. A process has one.
#pragma once

#include "runtime/worker/protocol.h"

typedef struct {
    const Device *device;
    Checker checker;
    unsigned multiprocessors, threads_per_multiprocessor;
    bool for_standard; // the work at hand is for a case's standard, and not for the variant on trial
} DeviceContext;

// Returns the process's context, which is ready once both calls have succeeded.
DeviceContext *device_context_open(const Backend *backend, const json_t *facts, Error *error);
bool device_context_load_tools(DeviceContext *context, const Module *modules, size_t count, Error *error);

// The free device memory, less some for modules, scratch buffers and the driver.
uint64_t device_context_room(const DeviceContext *context);
