#include "runtime/worker/device_context.h"

#include "runtime/process/worker.h"
#include "runtime/worker/check/tools.h"

enum { IDLE_HOST_BLOCKS = 8 };

// The checker's table of calls carries no context.
static DeviceContext the_context;
static void *tool_kernels[TOOL_COUNT];

// Host memory that was given back, all of one size. Pinning a gigabyte takes longer than timing its copies.
static struct {
    MemoryKind kinds[IDLE_HOST_BLOCKS];
    Address addresses[IDLE_HOST_BLOCKS];
    size_t count;
    uint64_t bytes;
} idle;

static bool allocate(MemoryKind kind, uint64_t bytes, Address *address, Error *error)
{
    for (; kind != MEMORY_DEVICE && bytes != idle.bytes && idle.count; idle.count--)
        the_context.device->release(idle.kinds[idle.count - 1], idle.addresses[idle.count - 1], idle.bytes);
    for (size_t k = 0; k < idle.count; k++) {
        if (idle.kinds[k] == kind) {
            *address = idle.addresses[k];
            idle.kinds[k] = idle.kinds[--idle.count];
            idle.addresses[k] = idle.addresses[idle.count];
            return true;
        }
    }
    return the_context.device->allocate(kind, bytes, address, error);
}

static void release(MemoryKind kind, Address address, uint64_t bytes)
{
    if (kind == MEMORY_DEVICE || idle.count == IDLE_HOST_BLOCKS || (idle.count && bytes != idle.bytes)) {
        the_context.device->release(kind, address, bytes);
        return;
    }
    idle.bytes = bytes;
    idle.kinds[idle.count] = kind;
    idle.addresses[idle.count++] = address;
}

static bool launch(Tool tool, unsigned blocks, unsigned threads, void **arguments, Error *error)
{
    const Launch shape = {.kernel = tool_kernels[tool],
                          .grid = {blocks, 1, 1},
                          .block = {threads, 1, 1},
                          .arguments = arguments};
    return the_context.device->launch(&shape, error);
}

static void enter(Phase phase)
{
    const PhaseNotice notice = {phase, the_context.for_standard};
    message_send(WORKER_CHANNEL, MESSAGE_PHASE, NULL, &notice, sizeof notice, NULL, 0);
}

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

DeviceContext *device_context_open(const Backend *backend, const json_t *facts, Error *error)
{
    const Device *device = backend->device;
    const unsigned multiprocessors = (unsigned)data_integer(facts, "sms");
    the_context = (DeviceContext){
        .device = device,
        .checker = {.allocate = allocate,
                    .release = release,
                    .copy = device->copy,
                    .set = device->set,
                    .synchronize = device->synchronize,
                    .record = device->record,
                    .elapsed_us = device->elapsed_us,
                    .close_gate = launches_block() ? NULL : device->close_gate,
                    .open_gate = device->open_gate,
                    .launch = launch,
                    .enter = enter,
                    .multiprocessors = backend->emulated ? 0 : multiprocessors,
                    .l2_bytes = (uint64_t)data_integer(facts, "l2_bytes")},
        .multiprocessors = multiprocessors,
        .threads_per_multiprocessor = (unsigned)data_integer(facts, "max_threads_per_sm"),
    };
    return device->open((unsigned)data_integer(facts, "index"), error) ? &the_context : NULL;
}

bool device_context_load_tools(DeviceContext *context, const Module *modules, size_t count, Error *error)
{
    void **kernel = tool_kernels;
    for (const Module *module = modules; module < modules + count; module++) {
        void *loaded;
        if (!context->device->load(module->binary, &loaded, error))
            return false;
        for (size_t k = 0; k < module->kernels.count; k++)
            if (!context->device->find_kernel(loaded, module->kernels.items[k], kernel++, error))
                return false;
    }
    return tools_start(&context->checker, error);
}

uint64_t device_context_room(const DeviceContext *context)
{
    const uint64_t spare_bytes = 64ULL << 20, free_bytes = context->device->free_bytes();
    return free_bytes - MIN(free_bytes, spare_bytes);
}
