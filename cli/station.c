#include "cli/station.h"

#include "cli/devices.h"
#include "cli/subject.h"
#include "gen/base/clock.h"
#include "gen/base/file.h"
#include "gen/base/memory.h"

#include <stdio.h>
#include <unistd.h>

enum { LOCK_RETRY_US = 50000 };

volatile sig_atomic_t station_interrupted;

// A second Ctrl-C ends the process at once; but tools such as `timeout` send one signal twice.
static void interrupt(int signal_number)
{
    static double first_s;
    if (!station_interrupted)
        first_s = clock_now_s();
    else if (clock_now_s() - first_s > 0.2)
        _exit(ERROR_SIGNALLED + signal_number);
    station_interrupted = signal_number;
}

static bool start_backend(Station *station, const Backend *backend, Error *error)
{
    station->backend = backend;
    station->client_count = 1;
    if (!devices_start(station->options, backend, &station->clients[0], error))
        return false;
    station->pool = subject_pool(station->options, backend, false, error);
    return station->pool != NULL;
}

static void stop_backend(Station *station)
{
    for (size_t k = 0; k < station->client_count; k++)
        worker_kill(&station->clients[k].worker); // a context takes long to end, so they all end together
    if (station->pool)
        compile_pool_free(station->pool);
    station->pool = NULL;
    while (station->client_count)
        device_client_close(&station->clients[--station->client_count]);
}

bool station_open(Station *station, const Options *options, StationKind kind, Error *error)
{
    *station = (Station){.options = options, .kind = kind};
    signal(SIGXFSZ, SIG_IGN); // a write past a quota then fails with a message
    const char *name = kind == STATION_TRACE ? "emu" : options->backend;
    const Backend *backend = name ? backend_named(name, error) : &backends[0];
    return backend && start_backend(station, backend, error);
}

bool station_is_small(const Station *station)
{
    return station->kind != STATION_RUN || station->backend->emulated;
}

// With no --backend, tries each vendor in turn, and for a check, the emulator last.
static json_t *find_devices(Station *station, Error *error)
{
    const bool named = station->options->backend || station->kind == STATION_TRACE;
    Text reasons = {0};
    json_t *devices;
    while (!(devices = device_client_list(&station->clients[0], error)) && !named) {
        const Backend *next = station->backend + 1;
        text_printf(&reasons, "\n  %s: %s", station->backend->name, error->message);
        stop_backend(station);
        if (!next->name || (next->emulated && station->kind == STATION_RUN)) {
            error_set(error, ERROR_MISSING,
                      "no GPU was found; `heddle check` checks the variants on the emulator%s", reasons.data);
            break;
        }
        if (next->emulated)
            fputs("No GPU was found, so the variants are checked on the emulator.\n", stderr);
        if (!start_backend(station, next, error))
            break;
    }
    text_free(&reasons);
    return devices;
}

static bool add_client(Station *station, size_t place, json_t *facts, Error *error)
{
    DeviceClient *client = &station->clients[place];
    if (place > 0) {
        json_t *listed = device_client_list(client, error);
        json_decref(listed);
        if (!listed)
            return false;
    }
    client->facts = json_incref(facts);
    return true;
}

// Like devices get neighbouring clients, which form a group.
static bool form_groups(Station *station, json_t *chosen, Error *error)
{
    if (json_array_size(chosen) > SWEEP_MAX_DEVICES)
        return error_set(error, ERROR_USAGE, "--device names more than the limit of %d devices",
                         SWEEP_MAX_DEVICES);
    while (station->client_count < json_array_size(chosen))
        if (!devices_start(station->options, station->backend, &station->clients[station->client_count++],
                           error))
            return false;
    for (size_t placed = 0; json_array_size(chosen);) {
        DeviceGroup *group = &station->groups[station->group_count++];
        *group = (DeviceGroup){&station->clients[placed], 0};
        for (size_t k = 0; k < json_array_size(chosen);) {
            if (group->count && !devices_alike(group->clients[0].facts, json_array_get(chosen, k))) {
                k++;
                continue;
            }
            if (!add_client(station, placed++, json_array_get(chosen, k), error))
                return false;
            group->count++;
            json_array_remove(chosen, k);
        }
    }
    return true;
}

static void wait_for_locks(Station *station)
{
    for (bool told = false;
         !station_interrupted && !device_clients_try_lock(station->clients, station->client_count);
         told = true) {
        if (!told)
            fputs("Another run of heddle is using the GPU; waiting for it to end.\n", stderr);
        usleep(LOCK_RETRY_US);
    }
}

bool station_ready(Station *station, Error *error)
{
    if (station->group_count)
        return true;
    json_t *devices = find_devices(station, error);
    json_t *chosen = devices ? devices_choose(station->options, devices, error) : NULL;
    bool ok = chosen && form_groups(station, chosen, error) && folder_make(station->options->out, error);
    json_decref(chosen);
    json_decref(devices);
    if (ok && station->kind == STATION_RUN && !station->options->once)
        ok = (station->store = store_open(station->options->out, true, error)) != NULL;
    const struct sigaction action = {.sa_handler = interrupt, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    if (ok)
        wait_for_locks(station);
    for (size_t k = 0; ok && !station_interrupted && k < station->client_count; k++)
        device_client_open(&station->clients[k]);
    return ok;
}

void station_close(Station *station)
{
    stop_backend(station);
    store_close(station->store);
    station->store = NULL;
    station->group_count = 0;
}
