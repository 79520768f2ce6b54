#include "runtime/sweep/device_client.h"

#include "gen/base/memory.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DRIVER_START_SECONDS = 120 };

static bool start_worker(const DeviceClient *client, Worker *worker, Error *error)
{
    if (!worker_start(worker, "device", error))
        return false;
    message_send(worker->channel, MESSAGE_LIST, json_pack("[s O]", client->backend->name, client->settings),
                 NULL, 0, NULL, 0);
    return true;
}

bool device_client_start(DeviceClient *client, const Backend *backend, json_t *settings, Error *error)
{
    *client = (DeviceClient){.backend = backend, .settings = json_incref(settings)};
    return start_worker(client, &client->worker, error);
}

json_t *device_client_list(DeviceClient *client, Error *error)
{
    Message reply;
    if (!channel_ready(client->worker.channel, DRIVER_START_SECONDS) ||
        !message_receive(client->worker.channel, &reply)) {
        error_set(error, ERROR_MISSING, "the %s driver did not start: its process ended with %s",
                  client->backend->name, worker_stop(&client->worker).text);
        return NULL;
    }
    json_t *devices = reply.kind == MESSAGE_DEVICES ? json_incref(reply.data) : NULL;
    if (!devices)
        data_to_error(reply.data, error);
    message_free(&reply);
    return devices;
}

void device_client_open(const DeviceClient *client)
{
    message_send(client->worker.channel, MESSAGE_OPEN, json_incref(client->facts), NULL, 0, NULL, 0);
}

// A spare has loaded the driver, which takes longest, but has no context, so it disturbs no timing.
static bool replace_worker(DeviceClient *client, Error *error)
{
    client->worker = client->spare;
    client->spare = (Worker){0};
    json_t *devices = client->worker.pid || start_worker(client, &client->worker, error)
                          ? device_client_list(client, error)
                          : NULL;
    if (!devices)
        return false;
    json_decref(devices);
    device_client_open(client);
    return client->backend->emulated || start_worker(client, &client->spare, error);
}

bool device_client_send(DeviceClient *client, json_t *tools, const TrialSettings *settings, json_t *data,
                        Error *error)
{
    if (!client->worker.pid && !replace_worker(client, error)) {
        json_decref(data);
        return false;
    }
    if (!client->has_tools)
        message_send(client->worker.channel, MESSAGE_TOOLS, json_incref(tools), NULL, 0, NULL, 0);
    client->has_tools = true;
    message_send(client->worker.channel, MESSAGE_TRIAL, data, settings, sizeof *settings, NULL, 0);
    return true;
}

WorkerEnd device_client_discard_worker(DeviceClient *client)
{
    Error later; // the same failure comes again when the worker is needed
    worker_kill(&client->worker);
    if (!client->spare.pid)
        start_worker(client, &client->spare, &later);
    client->has_tools = false;
    return worker_stop(&client->worker);
}

// The file stands where all users of the machine find it. Without one, the run goes on unlocked.
static bool try_lock(DeviceClient *client)
{
    const char *uuid = data_string(client->facts, "uuid"), *folder = getenv("HEDDLE_LOCK_DIR");
    if (client->lock || !*uuid)
        return true;
    char *path = string_format("%s/heddle-gpu-%s.lock", folder && *folder ? folder : "/tmp", uuid);
    int lock = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    if (lock < 0 && (lock = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_CREAT, 0444)) >= 0)
        fchmod(lock, 0444);
    free(path);
    client->lock = MAX(lock, 0);
    return lock < 0 || flock(lock, LOCK_EX | LOCK_NB) == 0;
}

static void unlock(DeviceClient *clients, size_t count)
{
    for (size_t k = 0; k < count; k++) {
        if (clients[k].lock)
            close(clients[k].lock);
        clients[k].lock = 0;
    }
}

bool device_clients_try_lock(DeviceClient *clients, size_t count)
{
    for (size_t k = 0; k < count; k++) {
        if (!try_lock(&clients[k])) {
            unlock(clients, count); // holding some while waiting for others could deadlock two runs
            return false;
        }
    }
    return true;
}

void device_client_close(DeviceClient *client)
{
    worker_kill(&client->spare);
    worker_stop(&client->worker);
    worker_stop(&client->spare);
    unlock(client, 1);
    json_decref(client->settings);
    json_decref(client->facts);
    *client = (DeviceClient){0};
}
