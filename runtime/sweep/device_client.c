#include "runtime/sweep/device_client.h"

#include "gen/base/memory.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DRIVER_START_SECONDS = 120 };

static void send_and_release(const Worker *worker, json_t *message)
{
    channel_send(worker->channel, message, NULL, 0); // a dead worker shows when its reply is read
    json_decref(message);
}

static bool start_worker(const DeviceClient *client, Worker *worker, Error *error)
{
    if (!worker_start(worker, "device", error))
        return false;
    send_and_release(worker,
                     json_pack("{s:s, s:O}", "list", client->backend->name, "settings", client->settings));
    return true;
}

bool device_client_start(DeviceClient *client, const Backend *backend, json_t *settings, Error *error)
{
    *client = (DeviceClient){.backend = backend, .settings = json_incref(settings)};
    return start_worker(client, &client->worker, error);
}

json_t *device_client_list(DeviceClient *client, Error *error)
{
    json_t *reply = channel_ready(client->worker.channel, DRIVER_START_SECONDS)
                        ? channel_receive(client->worker.channel, NULL)
                        : NULL;
    json_t *devices = json_incref(json_object_get(reply, "devices"));
    if (!reply)
        error_set(error, ERROR_MISSING, "the %s driver did not start: its process ended with %s",
                  client->backend->name, worker_stop(&client->worker).text);
    else if (!devices)
        data_to_error(json_object_get(reply, "error"), error);
    json_decref(reply);
    return devices;
}

void device_client_open(const DeviceClient *client)
{
    send_and_release(&client->worker, json_pack("{s:O}", "open", client->facts));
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

bool device_client_send(DeviceClient *client, const json_t *tools, const json_t *request, Error *error)
{
    if (!client->worker.pid && !replace_worker(client, error))
        return false;
    if (!client->has_tools)
        send_and_release(&client->worker, json_pack("{s:O}", "tools", tools));
    client->has_tools = true;
    channel_send(client->worker.channel, request, NULL, 0);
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

bool device_clients_try_lock(DeviceClient *clients, size_t count)
{
    for (size_t k = 0; k < count; k++) {
        if (!try_lock(&clients[k])) {
            device_clients_unlock(clients,
                                  count); // holding some while waiting for others could deadlock two runs
            return false;
        }
    }
    return true;
}

void device_clients_unlock(DeviceClient *clients, size_t count)
{
    for (size_t k = 0; k < count; k++) {
        if (clients[k].lock)
            close(clients[k].lock);
        clients[k].lock = 0;
    }
}

void device_client_close(DeviceClient *client)
{
    worker_kill(&client->spare);
    worker_stop(&client->worker);
    worker_stop(&client->spare);
    device_clients_unlock(client, 1);
    json_decref(client->settings);
    json_decref(client->facts);
    *client = (DeviceClient){0};
}
