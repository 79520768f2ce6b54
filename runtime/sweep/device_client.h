// The main process's side of one device: its worker, which is replaced when it dies, and the lock
// that keeps other runs off that GPU.
#pragma once

#include "runtime/process/worker.h"
#include "runtime/worker/protocol.h"

typedef struct {
    const Backend *backend;
    json_t *settings; // for Device.list
    json_t *facts;    // of its device, once chosen
    Worker worker;
    Worker spare;   // started ahead, once variants have begun to kill workers
    bool has_tools; // whether the running worker has been sent them
    int lock;       // a descriptor, or 0
} DeviceClient;

// Starts a worker on the listing of the back end's devices, and returns at once.
bool device_client_start(DeviceClient *client, const Backend *backend, json_t *settings, Error *error);

// Waits for that listing. The caller releases it.
json_t *device_client_list(DeviceClient *client, Error *error);

// Has the worker open the device of `facts`, without waiting for it. Making a context disturbs whoever is
// timing on that GPU, so take the lock first.
void device_client_open(const DeviceClient *client);

// Sends a trial, after starting a new worker if the last one is gone. Takes the reference to `data`.
bool device_client_send(DeviceClient *client, json_t *tools, const TrialSettings *settings, json_t *data,
                        Error *error);

// Kills the worker and waits until it has let go of the device, so that nothing is timed beside it.
WorkerEnd device_client_discard_worker(DeviceClient *client);

// Takes the locks of all these clients' GPUs, or none of them if another run holds one.
bool device_clients_try_lock(DeviceClient *clients, size_t count);

void device_client_close(DeviceClient *client);
