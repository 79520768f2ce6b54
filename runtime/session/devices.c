#include "runtime/session/devices.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

bool devices_start(const Environment *environment, const Backend *backend, DeviceClient *client, Error *error)
{
    json_t *settings = json_pack("{s:I}", "warp", (json_int_t)environment->warp);
    const bool ok = device_client_start(client, backend, settings, error);
    json_decref(settings);
    return ok;
}

json_t *devices_find(const Environment *environment, Error *error)
{
    json_t *all = json_array();
    Text reasons = {0};
    for (const Backend *backend = backends; backend->name; backend++) {
        if (environment->backend ? !string_equal(environment->backend, backend->name) : backend->emulated)
            continue;
        DeviceClient client;
        json_t *devices =
            devices_start(environment, backend, &client, error) ? device_client_list(&client, error) : NULL;
        if (!devices)
            text_printf(&reasons, "\n  %s: %s", backend->name, error->message);
        json_array_extend(all, devices);
        json_decref(devices);
        device_client_close(&client);
    }
    if (!json_array_size(all)) {
        error_set(error, ERROR_MISSING, "no GPU was found%s", reasons.data ? reasons.data : "");
        json_decref(all);
        all = NULL;
    }
    text_free(&reasons);
    return all;
}

static bool choose_one(const json_t *devices, unsigned long index, json_t *chosen, Error *error)
{
    json_t *device = json_array_get(devices, index);
    if (!device)
        return error_set(error, ERROR_MISSING, "there is no device %lu: this machine has %zu, counted from 0",
                         index, json_array_size(devices));
    for (size_t k = 0; k < json_array_size(chosen); k++)
        if (json_array_get(chosen, k) == device)
            return error_set(error, ERROR_USAGE, "device %lu is named twice", index);
    return json_array_append(chosen, device) == 0;
}

json_t *devices_choose(const Environment *environment, const json_t *devices, Error *error)
{
    if (string_equal(environment->device, "all"))
        return json_copy((json_t *)devices);
    json_t *chosen = json_array();
    bool ok = true;
    for (const char *at = environment->device ? environment->device : "0"; ok && at;) {
        char *end;
        const unsigned long index = strtoul(at, &end, 10);
        ok = isdigit((unsigned char)*at) && (!*end || *end == ',')
                 ? choose_one(devices, index, chosen, error)
                 : error_set(error, ERROR_USAGE, "expected a number, a list such as 0,1, or all");
        at = *end ? end + 1 : NULL;
    }
    if (ok)
        return chosen;
    json_decref(chosen);
    error_prefix(error, "--device %s", environment->device);
    return NULL;
}

bool devices_alike(const json_t *a, const json_t *b)
{
    static const char *const facts[] = {
        "name", "arch", "sms", "l2_bytes", "clock_mhz", "memory_clock_mhz", "bus_bits", NULL};
    for (const char *const *name = facts; *name; name++) {
        const json_t *first = json_object_get(a, *name), *second = json_object_get(b, *name);
        if (first != second && !json_equal(first, second))
            return false;
    }
    return true;
}

json_t *target_of_arch(const Environment *environment, const char *arch, Error *error)
{
    const Backend *backend = backend_for_target(arch, error);
    if (!backend)
        return NULL;
    json_t *target = json_pack("{s:o, s:s}", "arch", data_new_string(arch), "backend", backend->name);
    if (backend->emulated)
        json_object_set_new(target, "warp", json_integer(environment->warp));
    return target;
}

json_t *target_choose(const Environment *environment, const char *arch, Error *error)
{
    if (arch && (strchr(arch, ',') || string_equal(arch, "all"))) {
        error_set(error, ERROR_USAGE, "--arch %s: this command takes one architecture", arch);
        return NULL;
    }
    if (arch || !environment->device) {
        const Backend *backend =
            environment->backend ? backend_named(environment->backend, error) : &backends[0];
        return backend ? target_of_arch(environment, arch ? arch : backend->usual_target, error) : NULL;
    }
    json_t *devices = devices_find(environment, error);
    json_t *chosen = devices ? devices_choose(environment, devices, error) : NULL;
    json_t *target = json_incref(json_array_get(chosen, 0));
    json_decref(chosen);
    json_decref(devices);
    return target;
}
