// Finds the devices that --backend and --device ask for.
#pragma once

#include "cli/options.h"
#include "runtime/sweep/device_client.h"

// Starts `client` on the listing of a back end's devices; device_client_list waits for it.
bool devices_start(const Options *options, const Backend *backend, DeviceClient *client, Error *error);

// The facts of all devices of --backend, or of every vendor. With none, ERROR_MISSING says why.
json_t *devices_find(const Options *options, Error *error);

// Those of `devices` that --device names; by default the first.
json_t *devices_choose(const Options *options, const json_t *devices, Error *error);

// Whether two devices are of one kind, so that their times may be ranked together.
bool devices_alike(const json_t *a, const json_t *b);
