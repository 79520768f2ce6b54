#include "runtime/session/session.h"

#include "gen/base/file.h"
#include "gen/base/interrupt.h"
#include "gen/base/memory.h"
#include "runtime/session/devices.h"

#include <unistd.h>

enum { LOCK_RETRY_US = 50000 };

static bool start_backend(Session *session, const Backend *backend, Error *error)
{
    session->backend = backend;
    session->client_count = 1;
    if (!devices_start(session->environment, backend, &session->clients[0], error))
        return false;
    session->pool = environment_pool(session->environment, backend, false, error);
    return session->pool != NULL;
}

void session_release(Session *session)
{
    for (size_t k = 0; k < session->client_count; k++)
        worker_kill(&session->clients[k].worker);
}

static void stop_backend(Session *session)
{
    session_release(session); // a context takes long to end, so they all end together
    if (session->pool)
        compile_pool_free(session->pool);
    session->pool = NULL;
    while (session->client_count)
        device_client_close(&session->clients[--session->client_count]);
}

bool session_open(Session *session, const Environment *environment, Purpose purpose, Error *error)
{
    *session = (Session){.environment = environment, .purpose = purpose};
    const char *name = purpose == PURPOSE_TRACE ? "emu" : environment->backend;
    const Backend *backend = name ? backend_named(name, error) : &backends[0];
    return backend && start_backend(session, backend, error);
}

static bool wants_gpu(const Session *session)
{
    return session->purpose == PURPOSE_RUN || session->purpose == PURPOSE_ONCE;
}

bool session_is_small(const Session *session)
{
    return !wants_gpu(session) || session->backend->emulated;
}

// With no --backend, tries each vendor in turn, and for a check, the emulator last.
static json_t *find_devices(Session *session, Error *error)
{
    const bool named = session->environment->backend || session->purpose == PURPOSE_TRACE;
    Text reasons = {0};
    json_t *devices;
    while (!(devices = device_client_list(&session->clients[0], error)) && !named) {
        const Backend *next = session->backend + 1;
        text_printf(&reasons, "\n  %s: %s", session->backend->name, error->message);
        stop_backend(session);
        if (!next->name || (next->emulated && wants_gpu(session))) {
            error_set(error, ERROR_MISSING,
                      "no GPU was found; `heddle check` checks the variants on the emulator%s", reasons.data);
            break;
        }
        if (next->emulated)
            notify(session->environment, NOTICE_NOTE,
                   "No GPU was found, so the variants are checked on the emulator.");
        if (!start_backend(session, next, error))
            break;
    }
    text_free(&reasons);
    return devices;
}

static bool add_client(Session *session, size_t place, json_t *facts, Error *error)
{
    DeviceClient *client = &session->clients[place];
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
static bool form_groups(Session *session, json_t *chosen, Error *error)
{
    if (json_array_size(chosen) > SWEEP_MAX_DEVICES)
        return error_set(error, ERROR_USAGE, "--device names more than the limit of %d devices",
                         SWEEP_MAX_DEVICES);
    while (session->client_count < json_array_size(chosen))
        if (!devices_start(session->environment, session->backend, &session->clients[session->client_count++],
                           error))
            return false;
    for (size_t placed = 0; json_array_size(chosen);) {
        DeviceGroup *group = &session->groups[session->group_count++];
        *group = (DeviceGroup){&session->clients[placed], 0};
        for (size_t k = 0; k < json_array_size(chosen);) {
            if (group->count && !devices_alike(group->clients[0].facts, json_array_get(chosen, k))) {
                k++;
                continue;
            }
            if (!add_client(session, placed++, json_array_get(chosen, k), error))
                return false;
            group->count++;
            json_array_remove(chosen, k);
        }
    }
    return true;
}

static void wait_for_locks(Session *session)
{
    for (bool told = false;
         !interrupt_signal && !device_clients_try_lock(session->clients, session->client_count);
         told = true) {
        if (!told)
            notify(session->environment, NOTICE_NOTE,
                   "Another run of heddle is using the GPU; waiting for it to end.");
        usleep(LOCK_RETRY_US);
    }
}

bool session_ready(Session *session, Error *error)
{
    if (session->group_count)
        return true;
    json_t *devices = find_devices(session, error);
    json_t *chosen = devices ? devices_choose(session->environment, devices, error) : NULL;
    bool ok = chosen && form_groups(session, chosen, error) && folder_make(session->environment->out, error);
    json_decref(chosen);
    json_decref(devices);
    if (ok && session->purpose == PURPOSE_RUN)
        ok = (session->store = store_open(session->environment->out, true, error)) != NULL;
    if (ok)
        wait_for_locks(session);
    for (size_t k = 0; ok && !interrupt_signal && k < session->client_count; k++)
        device_client_open(&session->clients[k]);
    return ok;
}

void session_close(Session *session)
{
    stop_backend(session);
    store_close(session->store);
    session->store = NULL;
    session->group_count = 0;
}
