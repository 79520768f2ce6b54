// The modules that a worker has loaded, and the __device__ variables in which their kernels could carry
// something from one launch to the next.
#pragma once

#include "runtime/worker/protocol.h"

enum { MODULES_KEPT = 512 };

typedef struct {
    Address address;
    uint64_t bytes;
    Address fresh, carried; // copies of it: before any variant ran, and as launches have left it
} Variable;

typedef struct {
    char *path;
    void *handle;
    Variable *variables;
    size_t variable_count;
} LoadedModule;

typedef struct {
    const Device *device;
    LoadedModule items[MODULES_KEPT];
    size_t count;
    unsigned trims;
} Modules;

// It stays loaded until modules_trim.
const LoadedModule *modules_load(Modules *modules, const Module *module, Error *error);

// Between trials: unloads them all if too few places are left for another trial's.
void modules_trim(Modules *modules);

typedef enum {
    VARIABLES_KEEP_FRESH,
    VARIABLES_MAKE_FRESH,
    VARIABLES_KEEP_CARRIED,
    VARIABLES_MAKE_CARRIED
} VariablesMove;

// Queues the copies, on stream 0.
bool module_move_variables(const Device *device, const LoadedModule *module, VariablesMove move,
                           Error *error);
