#include "runtime/worker/rig.h"

#include "gen/base/memory.h"
#include "runtime/process/worker.h"

enum { MODULES_A_REQUEST = 64 };

bool rig_module(Rig *rig, const char *path, void **module, Error *error)
{
    for (size_t k = rig->module_count; k-- > 0;) {
        if (string_equal(rig->modules[k].path, path)) {
            *module = rig->modules[k].handle;
            return true;
        }
    }
    if (rig->module_count == RIG_MODULES)
        return error_cause(error, CAUSE_LIMIT, "the plan has more than %d units", MODULES_A_REQUEST);
    if (!rig->device->load(path, module, error))
        return false;
    rig->modules[rig->module_count].path = string_copy(path);
    rig->modules[rig->module_count++].handle = *module;
    return true;
}

static void release_idle(Rig *rig)
{
    for (; rig->idle_count; rig->idle_count--)
        rig->device->release(rig->idle[rig->idle_count - 1].kind, rig->idle[rig->idle_count - 1].address,
                             rig->idle_bytes);
}

bool rig_allocate(Rig *rig, MemoryKind kind, uint64_t bytes, Address *address, Error *error)
{
    if (kind != MEMORY_DEVICE && bytes != rig->idle_bytes)
        release_idle(rig);
    for (size_t k = 0; k < rig->idle_count; k++) {
        if (rig->idle[k].kind == kind) {
            *address = rig->idle[k].address;
            rig->idle[k] = rig->idle[--rig->idle_count];
            return true;
        }
    }
    return rig->device->allocate(kind, bytes, address, error);
}

void rig_release(Rig *rig, MemoryKind kind, Address address, uint64_t bytes)
{
    if (kind == MEMORY_DEVICE || rig->idle_count == RIG_HOST_BLOCKS ||
        (rig->idle_count && bytes != rig->idle_bytes)) {
        rig->device->release(kind, address, bytes);
        return;
    }
    rig->idle_bytes = bytes;
    rig->idle[rig->idle_count].kind = kind;
    rig->idle[rig->idle_count++].address = address;
}

void rig_trim(Rig *rig)
{
    if (rig->module_count + MODULES_A_REQUEST <= RIG_MODULES)
        return;
    while (rig->module_count > 0) {
        rig->device->unload(rig->modules[--rig->module_count].handle);
        free(rig->modules[rig->module_count].path);
    }
}

void rig_phase(const char *phase)
{
    json_t *message = json_pack("{s:s}", "phase", phase);
    channel_send(WORKER_CHANNEL, message, NULL, 0);
    json_decref(message);
}
