// Loading. All that allocates or may wait happens here, so that a launch does neither.
#include "runtime/launcher/gpu.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>

HeddleStatus hd_driver_failed(const HdGpu *gpu, int status, const char *doing, HeddleError *error)
{
    return hd_fail(error, HEDDLE_DRIVER_FAILED, "%s failed with %s (%d) at %s", gpu->vendor->what,
                   gpu->vendor->status_name(gpu, status), status, doing);
}

HeddleStatus hd_enter(const HeddleKernels *kernels, int *before, HeddleError *error)
{
    if (!kernels)
        return hd_fail(error, HEDDLE_BAD_CALL, "no kernels are loaded");
    const int status = kernels->gpu.vendor->enter(&kernels->gpu, before);
    return status ? hd_driver_failed(&kernels->gpu, status, "making the context current", error) : HEDDLE_OK;
}

// None is ever closed.
static void *first_library(const HdVendor *vendor, int flags)
{
    void *library = NULL;
    for (const char *const *name = vendor->libraries; !library && *name; name++)
        library = dlopen(*name, RTLD_NOW | flags);
    return library;
}

// Streams belong to one copy of a runtime, so one that the process has loaded comes first.
static void *open_library(const HdVendor *vendor, HeddleError *error)
{
    void *library = first_library(vendor, RTLD_NOLOAD);
    library = library ? library : first_library(vendor, 0);
    if (!library)
        hd_fail(error, HEDDLE_NO_DEVICE, "%s is missing: %s", vendor->what, dlerror());
    return library;
}

static bool has_code_for(const HeddleInterface *interface, const HdVendor *vendor)
{
    const char *prefix = vendor->architecture_prefix;
    for (size_t k = 0; k < interface->architecture_count; k++)
        if (strncmp(interface->architectures[k], prefix, strlen(prefix)) == 0)
            return true;
    return false;
}

static bool attach(HeddleKernels *kernels, const HdVendor *vendor, void *library, int device,
                   HeddleError *error)
{
    HdGpu *gpu = &kernels->gpu;
    *gpu = (HdGpu){.vendor = vendor};
    if (vendor->attach(gpu, library, device, error))
        return false;
    if (hd_find_architecture(kernels->bundle, gpu->architecture, &kernels->architecture, error))
        return true;
    vendor->detach(gpu);
    return false;
}

static bool find_gpu(HeddleKernels *kernels, int device, HeddleError *error)
{
    // The caller's pointers and streams come from the runtime that it has loaded.
    const bool uses_hip = !first_library(&hd_cuda, RTLD_NOLOAD) && first_library(&hd_hip, RTLD_NOLOAD);
    const HdVendor *const vendors[] = {uses_hip ? &hd_hip : &hd_cuda, uses_hip ? &hd_cuda : &hd_hip, NULL};
    const HeddleInterface *interface = &kernels->bundle->interface;
    const char *path = secure_getenv("HEDDLE_DRIVER");
    void *named = NULL;
    if (path && path[0] && !(named = dlopen(path, RTLD_NOW))) {
        hd_fail(error, HEDDLE_NO_DEVICE, "HEDDLE_DRIVER cannot be opened: %s", dlerror());
        return false;
    }
    if (named)
        hd_fail(error, HEDDLE_NO_DEVICE, "HEDDLE_DRIVER names %s, which is neither vendor's driver", path);
    else
        hd_fail(error, HEDDLE_NO_DEVICE, "%s has code for no GPU, only for %s", interface->name,
                interface->architectures[0]);
    // That a GPU has no code is worth more than what another driver says, and that more than a missing one.
    bool any_opened = false, any_gpu = false;
    for (const HdVendor *const *vendor = vendors; *vendor; vendor++) {
        if (named ? !dlsym(named, (*vendor)->first_symbol) : !has_code_for(interface, *vendor))
            continue;
        void *library = named ? named : open_library(*vendor, any_opened ? NULL : error);
        any_opened |= library != NULL;
        if (library && attach(kernels, *vendor, library, device, any_gpu ? NULL : error))
            return true;
        any_gpu |= kernels->gpu.architecture[0] != '\0';
    }
    return false;
}

// The constant at a place, or UINT_MAX if the value depends on the call.
static unsigned constant_at(const HdProgram *program, HdPlace place)
{
    int64_t whole;
    return hd_constant_at(program, place, &whole) ? (unsigned)whole : UINT_MAX;
}

static int find_kernel(const HdGpu *gpu, void *module, const HdProgram *program, const HdStep *step,
                       HdSlot *slot)
{
    HdLaunch launch = {.shared_bytes = constant_at(program, step->shared_bytes),
                       .cooperative = step->cooperative};
    bool fixed = step->shared_bytes < 0;
    for (int d = 0; d < 3; d++) {
        launch.block[d] = constant_at(program, step->block[d]);
        launch.cluster[d] = step->cluster[d];
        fixed &= step->block[d] < 0;
    }
    int status = gpu->vendor->find_kernel(gpu, module, step->symbol, &launch);
    if (!status && fixed && (step->cooperative || constant_at(program, step->waves)))
        status = gpu->vendor->resident_blocks(gpu, &launch, &slot->resident_blocks);
    slot->kernel = launch.kernel;
    slot->most_shared_bytes = launch.shared_bytes;
    memcpy(slot->cluster, launch.cluster, sizeof slot->cluster);
    return status;
}

static int load_step(HeddleKernels *kernels, const HdProgram *program, const HdStep *step)
{
    const HdGpu *gpu = &kernels->gpu;
    HdSlot *slot = &kernels->slots[step->slot];
    void **module = &kernels->modules[step->module];
    int status = *module ? 0 : gpu->vendor->load(gpu, kernels->bundle->modules[step->module].code, module);
    if (!status && step->kind == HD_STEP_CONSTANT)
        status =
            gpu->vendor->find_variable(gpu, *module, step->symbol, &slot->variable, &slot->variable_bytes);
    else if (!status)
        status = find_kernel(gpu, *module, program, step, slot);
    slot->refusal = status;
    return status;
}

// A GPU may refuse some kernels, such as those that want more shared memory than it has: others then serve.
static HeddleStatus load_all(HeddleKernels *kernels, HeddleError *error)
{
    const HeddleInterface *interface = &kernels->bundle->interface;
    bool any_loaded = false;
    for (size_t s = 0; s < interface->signature_count; s++) {
        const HdTarget *target = &hd_signature(interface->signatures[s])->targets[kernels->architecture];
        for (const HdVariant *variant = target->variants; variant < target->variants + target->variant_count;
             variant++) {
            int status = 0;
            for (size_t k = 0; !status && k < variant->step_count; k++)
                if (hd_has_module(&variant->steps[k]))
                    status = load_step(kernels, &variant->program, &variant->steps[k]);
            any_loaded |= !status;
            kernels->any_refused |= status != 0;
            if (status) {
                hd_driver_failed(&kernels->gpu, status, "loading", error);
                hd_say(error, " variant %s of %s for %s. Code from a newer compiler may need a newer driver",
                       variant->id, interface->name, heddle_architecture(kernels));
            }
        }
    }
    return any_loaded || !kernels->any_refused ? HEDDLE_OK : HEDDLE_DRIVER_FAILED;
}

static HeddleStatus fill(HeddleKernels *kernels, HeddleError *error)
{
    const HdGpu *gpu = &kernels->gpu;
    kernels->modules = calloc(kernels->bundle->module_count + 1, sizeof *kernels->modules);
    kernels->slots = calloc(kernels->bundle->slot_count + 1, sizeof *kernels->slots);
    if (!kernels->modules || !kernels->slots)
        return hd_fail(error, HEDDLE_NO_MEMORY, "there is no memory for the kernels");
    int before;
    if (hd_enter(kernels, &before, error))
        return HEDDLE_DRIVER_FAILED;
    const HeddleStatus status = load_all(kernels, error);
    gpu->vendor->leave(gpu, before);
    return status;
}

HeddleKernels *heddle_load(const HeddleBundle *bundle, int device, HeddleError *error)
{
    HeddleError own; // a try that fails leaves the caller's alone, if a later one succeeds
    HeddleKernels *kernels = bundle ? calloc(1, sizeof *kernels) : NULL;
    if (!kernels) {
        hd_fail(error, bundle ? HEDDLE_NO_MEMORY : HEDDLE_BAD_CALL, "there is no %s",
                bundle ? "memory" : "bundle");
        return NULL;
    }
    *kernels = (HeddleKernels){.bundle = bundle, .constants_lock = PTHREAD_MUTEX_INITIALIZER};
    if (!find_gpu(kernels, device, &own))
        free(kernels);
    else if (fill(kernels, &own))
        heddle_unload(kernels);
    else
        return kernels;
    if (error)
        *error = own;
    return NULL;
}

void heddle_unload(HeddleKernels *kernels)
{
    if (!kernels)
        return;
    const HdGpu *gpu = &kernels->gpu;
    int before;
    if (kernels->modules && gpu->vendor->enter(gpu, &before) == 0) {
        for (size_t k = 0; k < kernels->bundle->module_count; k++)
            if (kernels->modules[k])
                gpu->vendor->unload(gpu, kernels->modules[k]);
        gpu->vendor->leave(gpu, before);
    }
    gpu->vendor->detach(gpu);
    free(kernels->modules);
    free(kernels->slots);
    free(kernels);
}

const HeddleBundle *heddle_bundle(const HeddleKernels *kernels)
{
    return kernels->bundle;
}

const char *heddle_architecture(const HeddleKernels *kernels)
{
    return kernels->bundle->interface.architectures[kernels->architecture];
}
