#include "runtime/worker/device_worker.h"

#include "runtime/process/worker.h"
#include "runtime/worker/trial.h"

static void send_error(const Error *error)
{
    message_send(WORKER_CHANNEL, MESSAGE_ERROR, data_from_error(error), NULL, 0, NULL, 0);
}

static const Backend *list_devices(const json_t *request)
{
    Error error;
    const Backend *backend = backend_named(json_string_value(json_array_get(request, 0)), &error);
    json_t *devices = backend ? backend->device->list(json_array_get(request, 1), &error) : NULL;
    if (devices)
        message_send(WORKER_CHANNEL, MESSAGE_DEVICES, devices, NULL, 0, NULL, 0);
    else
        send_error(&error);
    return devices ? backend : NULL;
}

static void load_tools(DeviceContext *context, const json_t *described, Error *error)
{
    Module *files = modules_decode(described);
    if (context && !device_context_load_tools(context, files, json_array_size(described), error))
        error_set(error, ERROR_MISSING, "cannot use the device: %s", error->message);
    modules_free(files, json_array_size(described));
}

int device_worker_main(void)
{
    static Inbox inbox;
    static TrialMemory memory;
    const Backend *backend = NULL;
    Error start_up = {0};
    memory.datasets = (Datasets){.modules = &memory.modules, .inbox = &inbox};
    for (Message message; inbox_next(&inbox, &message); message_free(&message)) {
        if (message.kind == MESSAGE_LIST) {
            backend = list_devices(message.data);
        } else if (message.kind == MESSAGE_OPEN && backend) {
            memory.modules.device = backend->device;
            memory.datasets.context = device_context_open(backend, message.data, &start_up);
        } else if (message.kind == MESSAGE_TOOLS) {
            load_tools(memory.datasets.context, message.data, &start_up);
        } else if (start_up.kind || !memory.datasets.context) {
            send_error(&start_up);
        } else {
            trial_serve(&memory, &message);
        }
    }
    return 0;
}
