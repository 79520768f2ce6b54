// A session holds the devices, the compile pool and the store of one command, kept between its sweeps.
#pragma once

#include "runtime/session/environment.h"
#include "runtime/sweep/sweep.h"

typedef enum {
    PURPOSE_CHECK, // small sizes, no times, nothing stored; the emulator if there is no GPU
    PURPOSE_RUN,
    PURPOSE_ONCE,  // one launch of one variant at its full size, for a profiler; nothing stored
    PURPOSE_TRACE, // as a check, always on the emulator, built for tracing
} Purpose;

// Devices of one kind.
typedef struct {
    DeviceClient *clients;
    size_t count;
} DeviceGroup;

typedef struct {
    const Environment *environment;
    Purpose purpose;
    const Backend *backend;
    CompilePool *pool;
    Store *store;
    DeviceClient clients[SWEEP_MAX_DEVICES];
    size_t client_count;
    DeviceGroup groups[SWEEP_MAX_DEVICES]; // empty until session_ready
    size_t group_count;
} Session;

// Starts the workers and returns at once, so that a spec can load meanwhile. Close it even after an error.
bool session_open(Session *session, const Environment *environment, Purpose purpose, Error *error);

// Waits for the devices, and for other runs to leave them. Calling it again does nothing.
bool session_ready(Session *session, Error *error);

// Tells the device workers to end, which takes a while, and does not wait. Only session_close may follow.
void session_release(Session *session);

void session_close(Session *session);

// Whether its sweeps take the spec's `small` sizes.
bool session_is_small(const Session *session);
