// Finds the devices that --backend and --device ask for.
#pragma once

#include "runtime/session/environment.h"
#include "runtime/sweep/device_client.h"

// Starts `client` on the listing of a back end's devices; device_client_list waits for it.
bool devices_start(const Environment *environment, const Backend *backend, DeviceClient *client,
                   Error *error);

// The facts of all devices of --backend, or of every vendor. With none, ERROR_MISSING says why.
json_t *devices_find(const Environment *environment, Error *error);

// Those of `devices` that --device names; by default the first.
json_t *devices_choose(const Environment *environment, const json_t *devices, Error *error);

// Whether two devices are of one kind, so that their times may be ranked together.
bool devices_alike(const json_t *a, const json_t *b);

// A target for spec_set_target that needs no device: "sm_90", "gfx942", or "emu". The caller releases it.
json_t *target_of_arch(const Environment *environment, const char *arch, Error *error);

// The same for commands that run nothing: `arch` unless it is NULL, else --device, else a usual one of
// --backend.
json_t *target_choose(const Environment *environment, const char *arch, Error *error);
