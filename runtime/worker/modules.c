#include "runtime/worker/modules.h"

enum { MODULES_A_TRIAL = 64 };

bool module_move_variables(const Device *device, const LoadedModule *module, VariablesMove move, Error *error)
{
    const bool keeps = move == VARIABLES_KEEP_FRESH || move == VARIABLES_KEEP_CARRIED;
    for (size_t k = 0; k < module->variable_count; k++) {
        const Variable *variable = &module->variables[k];
        const Address copy = move <= VARIABLES_MAKE_FRESH ? variable->fresh : variable->carried;
        if (!device->copy(keeps ? copy : variable->address, keeps ? variable->address : copy, variable->bytes,
                          0, false, error))
            return false;
    }
    return true;
}

static void unload(const Device *device, const LoadedModule *module)
{
    for (size_t k = 0; k < module->variable_count; k++)
        device->release(MEMORY_DEVICE, module->variables[k].fresh, 2 * module->variables[k].bytes);
    device->unload(module->handle);
    free(module->variables);
    free(module->path);
}

static bool find_variables(const Device *device, const Strings *names, LoadedModule *module, Error *error)
{
    module->variables = memory_new(names->count, sizeof *module->variables);
    for (size_t k = 0; k < names->count; k++) {
        Variable *variable = &module->variables[module->variable_count];
        Error hidden; // a driver need not offer every symbol of the file; the launches are verified all the
                      // same
        if (!device->find_variable(module->handle, names->items[k], &variable->address, &variable->bytes,
                                   &hidden) ||
            !variable->bytes)
            continue;
        if (!device->allocate(MEMORY_DEVICE, 2 * variable->bytes, &variable->fresh, error))
            return false;
        variable->carried = variable->fresh + variable->bytes;
        module->variable_count++;
    }
    return module_move_variables(device, module, VARIABLES_KEEP_FRESH, error);
}

const LoadedModule *modules_load(Modules *modules, const Module *module, Error *error)
{
    for (size_t k = modules->count; k-- > 0;)
        if (string_equal(modules->items[k].path, module->binary))
            return &modules->items[k];
    LoadedModule loaded = {0};
    if (modules->count == MODULES_KEPT) {
        error_cause(error, CAUSE_LIMIT, "the plan has more than %d units", MODULES_A_TRIAL);
        return NULL;
    }
    if (!modules->device->load(module->binary, &loaded.handle, error))
        return NULL;
    loaded.path = string_copy(module->binary);
    if (!find_variables(modules->device, &module->variables, &loaded, error)) {
        unload(modules->device, &loaded);
        return NULL;
    }
    modules->items[modules->count] = loaded;
    return &modules->items[modules->count++];
}

void modules_trim(Modules *modules)
{
    if (modules->count + MODULES_A_TRIAL <= MODULES_KEPT)
        return;
    modules->trims++;
    while (modules->count > 0)
        unload(modules->device, &modules->items[--modules->count]);
}
