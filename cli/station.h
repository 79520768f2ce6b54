// A station holds the devices, the compile pool and the store of one command, kept between its sweeps.
#pragma once

#include "cli/options.h"
#include "runtime/sweep/sweep.h"

typedef enum {
    STATION_CHECK, // small sizes, no times, nothing stored; the emulator if there is no GPU
    STATION_RUN,
    STATION_TRACE, // as a check, always on the emulator, built for tracing
} StationKind;

// Devices of one kind.
typedef struct {
    DeviceClient *clients;
    size_t count;
} DeviceGroup;

typedef struct {
    const Options *options;
    StationKind kind;
    const Backend *backend;
    CompilePool *pool;
    Store *store;
    DeviceClient clients[SWEEP_MAX_DEVICES];
    size_t client_count;
    DeviceGroup groups[SWEEP_MAX_DEVICES]; // empty until station_ready
    size_t group_count;
} Station;

// Starts the workers and returns at once, so that a spec can load meanwhile. Close it even after an error.
bool station_open(Station *station, const Options *options, StationKind kind, Error *error);

// Waits for the devices, and for other runs to leave them. Calling it again does nothing.
bool station_ready(Station *station, Error *error);

void station_close(Station *station);

// Whether its sweeps take the spec's `small` sizes.
bool station_is_small(const Station *station);

// Set by Ctrl-C or SIGTERM while a station is open.
extern volatile sig_atomic_t station_interrupted;
