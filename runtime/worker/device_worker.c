// Answers the main process, a request at a time:
//   {"list": BACKEND, "settings": ...}  with {"devices": [...]}
//   {"open": INDEX}, then {"tools": ...}  with nothing: a failure is the answer to the next trial
//   anything else is a trial (trial.h)
#include "runtime/worker/device_worker.h"

#include "gen/base/memory.h"
#include "runtime/process/worker.h"
#include "runtime/worker/tools.h"
#include "runtime/worker/trial.h"

// Profilers and debuggers make each launch wait for its end, which a closed gate would never let come.
static bool launches_block(void)
{
    static const char *const signs[] = {"CUDA_INJECTION64_PATH",
                                        "NV_COMPUTE_PROFILER_PERFWORKS_DIR",
                                        "NV_SANITIZER_INJECTION_PORT_BASE",
                                        "CUDA_LAUNCH_BLOCKING",
                                        "HIP_LAUNCH_BLOCKING",
                                        "AMD_SERIALIZE_KERNEL"};
    for (size_t k = 0; k < COUNT_OF(signs); k++)
        if (getenv(signs[k]) && !string_equal(getenv(signs[k]), "0"))
            return true;
    return false;
}

static json_t *failure(const Error *error)
{
    return json_pack("{s:o}", "error", data_from_error(error));
}

static json_t *list_devices(Rig *rig, const json_t *request)
{
    Error error;
    rig->backend = backend_named(data_string(request, "list"), &error);
    rig->device = rig->backend ? rig->backend->device : NULL;
    json_t *devices = rig->device ? rig->device->list(json_object_get(request, "settings"), &error) : NULL;
    return devices ? json_pack("{s:o}", "devices", devices) : failure(&error);
}

int device_worker_main(void)
{
    static Rig rig;
    static TrialMemory memory;
    Error start_up = {0};
    rig.no_gate = launches_block();
    for (json_t *request; (request = channel_receive(WORKER_CHANNEL, NULL)); json_decref(request)) {
        json_t *reply = NULL;
        if (json_object_get(request, "list")) {
            reply = list_devices(&rig, request);
        } else if (!rig.device) {
            break;
        } else if (json_object_get(request, "open")) {
            rig.facts = json_incref(json_object_get(request, "open"));
            rig.device->open((unsigned)data_integer(rig.facts, "index"), &start_up);
        } else if (json_object_get(request, "tools")) {
            if (!start_up.kind && !tools_load(&rig, json_object_get(request, "tools"), &start_up))
                error_set(&start_up, ERROR_MISSING, "cannot use the device: %s", start_up.message);
        } else {
            reply = start_up.kind ? failure(&start_up) : trial_run(&rig, &memory, request);
            rig_trim(&rig);
        }
        if (reply)
            channel_send(WORKER_CHANNEL, reply, NULL, 0);
        json_decref(reply);
    }
    return 0;
}
