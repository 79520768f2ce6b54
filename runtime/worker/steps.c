#include "runtime/worker/steps.h"

#include "gen/base/memory.h"

#include <string.h>

struct BoundStep {
    enum { BOUND_NOTHING, BOUND_LAUNCH, BOUND_COPY, BOUND_SET } op;
    Launch launch; // its `stream` serves the other kinds too
    size_t argument_count;
    Address to, from;
    uint64_t bytes;
    uint8_t value;
    bool blocking;
};

typedef struct {
    Rig *rig;
    const json_t *modules;
    const Buffers *shared, *scratch;
    BoundSteps *steps;
    Error *error;
} Binder;

static const Buffer *find_buffer(const Binder *binder, const json_t *object, const char *key)
{
    const char *name = data_string(object, key);
    const Buffer *buffer = buffers_find(binder->shared, name);
    buffer = buffer || !binder->scratch ? buffer : buffers_find(binder->scratch, name);
    if (!buffer)
        error_set(binder->error, ERROR_USAGE,
                  "a reference or set-up step uses %s, which is one variant's temporary", name);
    return buffer;
}

static uint64_t span_bytes(const Buffer *buffer)
{
    return (buffer_position(buffer, buffer->count - 1) + 1) * buffer->type->format.bytes - GUARD_BYTES;
}

// The address of `bytes` bytes at an offset in the buffer that `key` names.
static bool find_range(const Binder *binder, const json_t *step, const char *key, const char *offset_key,
                       uint64_t bytes, Address *address)
{
    const Buffer *buffer = find_buffer(binder, step, key);
    if (!buffer)
        return false;
    const uint64_t offset = (uint64_t)data_integer(step, offset_key);
    *address = buffer->live + GUARD_BYTES + offset;
    binder->steps->blocks_host |= buffer->memory == MEMORY_PAGEABLE;
    return offset + bytes <= span_bytes(buffer) ||
           error_cause(binder->error, CAUSE_LIMIT, "a step reaches byte %llu of %s, which has %llu",
                       (unsigned long long)offset + bytes, buffer->name,
                       (unsigned long long)span_bytes(buffer));
}

static bool find_module(const Binder *binder, const json_t *step, const json_t **unit, void **module)
{
    *unit = json_array_get(binder->modules, (size_t)data_integer(step, "unit"));
    return rig_module(binder->rig, data_string(*unit, "binary"), module, binder->error);
}

static const char *symbol_at(const json_t *unit, const char *list, const json_t *step, const char *key)
{
    return json_string_value(json_array_get(json_object_get(unit, list), (size_t)data_integer(step, key)));
}

static bool bind_texture(const Binder *binder, const json_t *argument, uint64_t *texture)
{
    const Buffer *buffer = find_buffer(binder, argument, "texture");
    if (!buffer)
        return false;
    const unsigned channels = (unsigned)data_integer(argument, "channels");
    const uint64_t texel_bytes = 4ULL * channels;
    const TextureView view = {buffer->live + GUARD_BYTES,
                              (span_bytes(buffer) + texel_bytes - 1) / texel_bytes * texel_bytes, channels};
    if (!binder->rig->device->make_texture(&view, texture, binder->error))
        return false;
    BoundSteps *steps = binder->steps;
    steps->textures = memory_grow(steps->textures, steps->texture_count, sizeof *steps->textures);
    steps->textures[steps->texture_count++] = *texture;
    return true;
}

static bool bind_argument(const Binder *binder, const json_t *argument, void **value)
{
    const char *hex = data_string(argument, "bytes");
    const size_t length = strlen(hex) / 2;
    unsigned char *bytes = *value = memory_new(MAX(length, sizeof(uint64_t)), 1);
    for (size_t k = 0; k < length; k++)
        bytes[k] = (unsigned char)strtoul((char[]){hex[2 * k], hex[2 * k + 1], '\0'}, NULL, 16);
    if (json_object_get(argument, "texture"))
        return bind_texture(binder, argument, *value);
    return !json_object_get(argument, "buffer") ||
           find_range(binder, argument, "buffer", "offset", 0, *value);
}

static uint64_t volume(const unsigned sizes[3])
{
    return (uint64_t)sizes[0] * sizes[1] * sizes[2];
}

static bool shape_launch(const Binder *binder, const json_t *plan, Launch *launch, double *occupancy)
{
    const json_t *facts = binder->rig->facts;
    uint64_t grid[3];
    for (size_t k = 0; k < 3; k++) {
        grid[k] = (uint64_t)json_integer_value(json_array_get(json_object_get(plan, "grid"), k));
        launch->block[k] = (unsigned)json_integer_value(json_array_get(json_object_get(plan, "block"), k));
    }
    launch->shared_bytes = (unsigned)data_integer(plan, "shared");
    unsigned resident = 0;
    if (!binder->rig->device->resident_blocks(launch, &resident, binder->error))
        return false;
    const uint64_t waves = (uint64_t)data_integer(plan, "waves");
    if (waves)
        grid[0] = MIN(grid[0], waves * MAX(resident, 1) * (uint64_t)data_integer(facts, "sms"));
    for (size_t k = 0; k < 3; k++)
        launch->grid[k] = (unsigned)MIN(grid[k], INT32_MAX);
    const double most_threads = data_number(facts, "max_threads_per_sm");
    *occupancy = most_threads > 0 ? (double)(resident * volume(launch->block)) / most_threads : 0;
    return true;
}

static bool bind_launch(const Binder *binder, const json_t *plan, BoundStep *step, double *occupancy)
{
    const json_t *unit, *arguments = json_object_get(plan, "args");
    void *module;
    step->op = BOUND_LAUNCH;
    step->argument_count = json_array_size(arguments);
    step->launch.arguments = memory_new(step->argument_count, sizeof(void *));
    bool ok = find_module(binder, plan, &unit, &module) &&
              binder->rig->device->find_kernel(module, symbol_at(unit, "kernels", plan, "entry"),
                                               &step->launch.kernel, binder->error) &&
              shape_launch(binder, plan, &step->launch, occupancy);
    for (size_t k = 0; ok && k < step->argument_count; k++)
        ok = bind_argument(binder, json_array_get(arguments, k), &step->launch.arguments[k]);
    return ok;
}

static bool load_constant(const Binder *binder, const json_t *plan)
{
    const Device *device = binder->rig->device;
    const Buffer *buffer = find_buffer(binder, plan, "from");
    const json_t *unit;
    void *module;
    Address variable;
    uint64_t bytes;
    if (!buffer || !find_module(binder, plan, &unit, &module) ||
        !device->find_variable(module, symbol_at(unit, "symbols", plan, "symbol"), &variable, &bytes,
                               binder->error))
        return false;
    if (span_bytes(buffer) > bytes)
        return error_cause(binder->error, CAUSE_LIMIT,
                           "the constant %s has %llu bytes, and its variable only %llu", buffer->name,
                           (unsigned long long)span_bytes(buffer), (unsigned long long)bytes);
    return device->copy(variable, buffer->live + GUARD_BYTES, span_bytes(buffer), 0, true, binder->error);
}

static bool bind_step(const Binder *binder, const json_t *plan, BoundStep *step, double *occupancy)
{
    const char *op = data_string(plan, "op");
    step->launch.stream = (unsigned)data_integer(plan, "stream");
    binder->steps->streams |= 1U << step->launch.stream;
    if (string_equal(op, "launch"))
        return bind_launch(binder, plan, step, occupancy);
    if (string_equal(op, "constant"))
        return load_constant(binder, plan);
    step->op = string_equal(op, "copy") ? BOUND_COPY : BOUND_SET;
    step->bytes = (uint64_t)data_integer(plan, "bytes");
    step->value = (uint8_t)data_integer(plan, "value");
    step->blocking = data_flag(plan, "blocking");
    binder->steps->blocks_host |= step->blocking;
    return find_range(binder, plan, "to", "to_offset", step->bytes, &step->to) &&
           (step->op == BOUND_SET ||
            find_range(binder, plan, "from", "from_offset", step->bytes, &step->from));
}

// Comes last, since a step may ask for the grid of a later one.
static void bind_grid_arguments(const json_t *plan, const BoundSteps *steps)
{
    for (size_t k = 0; k < steps->count; k++) {
        size_t index;
        json_t *argument;
        json_array_foreach(json_object_get(json_array_get(plan, k), "args"), index, argument)
        {
            if (json_object_get(argument, "grid_of"))
                *(unsigned *)steps->items[k].launch.arguments[index] =
                    steps->items[data_integer(argument, "grid_of")].launch.grid[0];
        }
    }
}

bool steps_bind(Rig *rig, const json_t *plan, const json_t *modules, const Buffers *shared,
                const Buffers *scratch, BoundSteps *steps, Error *error)
{
    *steps = (BoundSteps){.items = memory_new(json_array_size(plan), sizeof(BoundStep)),
                          .count = json_array_size(plan)};
    const Binder binder = {rig, modules, shared, scratch, steps, error};
    uint64_t most_threads = 0;
    for (size_t k = 0; k < steps->count; k++) {
        BoundStep *step = &steps->items[k];
        double occupancy = 0;
        if (!bind_step(&binder, json_array_get(plan, k), step, &occupancy))
            return false;
        const uint64_t threads = volume(step->launch.grid) * volume(step->launch.block);
        if (threads > most_threads) {
            most_threads = threads;
            steps->occupancy = occupancy;
        }
    }
    bind_grid_arguments(plan, steps);
    return true;
}

void steps_free(Rig *rig, BoundSteps *steps)
{
    for (size_t k = 0; k < steps->count; k++) {
        for (size_t argument = 0; argument < steps->items[k].argument_count; argument++)
            free(steps->items[k].launch.arguments[argument]);
        free(steps->items[k].launch.arguments);
    }
    for (size_t k = 0; k < steps->texture_count; k++)
        rig->device->drop_texture(steps->textures[k]);
    free(steps->textures);
    free(steps->items);
    *steps = (BoundSteps){0};
}

static bool issue(const Device *device, const BoundStep *step, Error *error)
{
    switch (step->op) {
    case BOUND_LAUNCH:
        return device->launch(&step->launch, error);
    case BOUND_COPY:
        return device->copy(step->to, step->from, step->bytes, step->launch.stream, step->blocking, error);
    case BOUND_SET:
        return device->set(step->to, step->value, step->bytes, step->launch.stream, error);
    default:
        return true;
    }
}

bool steps_issue(Rig *rig, const BoundSteps *steps, Error *error)
{
    const Device *device = rig->device;
    bool ok = steps->streams <= 1 || device->record(STEPS_FIRST_EVENT, 0, error);
    for (unsigned stream = 1; ok && stream < DEVICE_STREAMS; stream++)
        ok = !(steps->streams >> stream & 1) || device->wait(stream, STEPS_FIRST_EVENT, error);
    for (size_t k = 0; ok && k < steps->count; k++)
        ok = issue(device, &steps->items[k], error);
    for (unsigned stream = 1; ok && stream < DEVICE_STREAMS; stream++)
        ok = !(steps->streams >> stream & 1) || (device->record(STEPS_FIRST_EVENT + stream, stream, error) &&
                                                 device->wait(0, STEPS_FIRST_EVENT + stream, error));
    return ok;
}

bool steps_run(Rig *rig, const json_t *plan, const json_t *modules, const Buffers *shared, Error *error)
{
    BoundSteps steps;
    const bool ok = steps_bind(rig, plan, modules, shared, NULL, &steps, error) &&
                    steps_issue(rig, &steps, error) && rig->device->synchronize(error);
    steps_free(rig, &steps);
    return ok;
}
