// What the device worker holds between requests: the device, loaded modules and the runtime's own kernels.
#pragma once

#include "runtime/backend/backend.h"

enum { RIG_MODULES = 256, RIG_HOST_BLOCKS = 8 };

typedef enum {
    TOOL_POISON,
    TOOL_FILL,
    TOOL_SCATTER,
    TOOL_GATHER,
    TOOL_EVICT,
    TOOL_CHECKSUM,
    TOOL_COMPARE,
    TOOL_MAGNITUDE,
    TOOL_ROWS,
    TOOL_COUNT
} Tool;

typedef struct {
    const Backend *backend;
    const Device *device;
    json_t *facts;
    bool no_gate; // the device has none, or a profiler is attached

    struct {
        char *path;
        void *handle;
    } modules[RIG_MODULES];
    size_t module_count;

    // Host memory that was given back. Pinning a gigabyte takes longer than timing its copies.
    struct {
        MemoryKind kind;
        Address address;
    } idle[RIG_HOST_BLOCKS];
    size_t idle_count;
    uint64_t idle_bytes; // of each

    void *tools[TOOL_COUNT];
    Address workspace; // for the tools' results
    Address evictor;
    uint64_t evictor_bytes;
} Rig;

// The module in a compiled file. It stays loaded until rig_trim.
bool rig_module(Rig *rig, const char *path, void **module, Error *error);

// As the device's, but host memory is kept for the next buffer of the same kind and size.
bool rig_allocate(Rig *rig, MemoryKind kind, uint64_t bytes, Address *address, Error *error);
void rig_release(Rig *rig, MemoryKind kind, Address address, uint64_t bytes);

// Between requests: unloads the modules if too few places are left for another request's.
void rig_trim(Rig *rig);

// Tells the main process that the worker is alive, and which phase starts: "prepare" (the runtime's and the
// reference's work) or "run" (the variant's). Each phase has its own time-out, and a death is blamed on it.
void rig_phase(const char *phase);
