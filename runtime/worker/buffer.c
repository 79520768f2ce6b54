#include "runtime/worker/buffer.h"

#include "gen/base/memory.h"
#include "runtime/worker/tools.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static size_t index_of(const char *name, const char *const *names, size_t count)
{
    size_t k = 0;
    while (k + 1 < count && !string_equal(name, names[k]))
        k++;
    return k;
}

Buffer buffer_describe(const json_t *plan, unsigned pass)
{
    static const char *const roles[] = {"input", "output", "inout", "scratch", "work"};
    static const char *const memories[] = {"device", "pageable", "pinned", "registered"};
    Buffer buffer = {
        .plan = plan,
        .name = data_string(plan, "name"),
        .role = (Role)index_of(data_string(plan, "role"), roles, COUNT_OF(roles)),
        .memory = (MemoryKind)index_of(data_string(plan, "memory"), memories, COUNT_OF(memories)),
        .type = element_type(data_string(plan, "type")),
        .count = (uint64_t)data_integer(plan, "count"),
        .offset = (uint64_t)data_integer(plan, "offset"),
        .stride = (uint64_t)data_integer(plan, "stride"),
        .pass = pass,
    };
    const uint64_t end_bytes = (buffer_position(&buffer, buffer.count - 1) + 1) * buffer.type->format.bytes;
    buffer.bytes = (end_bytes + GUARD_BYTES + 511) / 512 * 512;
    buffer.valid = buffer.count;
    return buffer;
}

bool buffer_is_result(const Buffer *buffer)
{
    return buffer->role == ROLE_OUTPUT || buffer->role == ROLE_INOUT;
}

bool buffer_keeps_initial(const Buffer *buffer)
{
    return buffer->role != ROLE_INPUT && buffer->role != ROLE_WORK && json_object_get(buffer->plan, "fills");
}

uint64_t buffer_device_bytes(const Buffer *buffer, bool with_golden)
{
    return buffer->bytes * (1 + buffer_keeps_initial(buffer) + (with_golden && buffer_is_result(buffer)));
}

bool buffer_allocate(Rig *rig, Buffer *buffer, bool with_golden, Error *error)
{
    const Device *device = rig->device;
    if (!rig_allocate(rig, buffer->memory, buffer->bytes, &buffer->live, error))
        return false;
    if (buffer->memory == MEMORY_DEVICE)
        buffer->mirror = buffer->live;
    return (buffer->mirror || device->allocate(MEMORY_DEVICE, buffer->bytes, &buffer->mirror, error)) &&
           (!buffer_keeps_initial(buffer) ||
            device->allocate(MEMORY_DEVICE, buffer->bytes, &buffer->initial, error)) &&
           (!with_golden || !buffer_is_result(buffer) ||
            device->allocate(MEMORY_DEVICE, buffer->bytes, &buffer->golden, error));
}

void buffer_release(Rig *rig, Buffer *buffer)
{
    const Address copies[] = {buffer->mirror == buffer->live ? 0 : buffer->mirror, buffer->initial,
                              buffer->golden};
    for (size_t k = 0; k < COUNT_OF(copies); k++)
        if (copies[k])
            rig->device->release(MEMORY_DEVICE, copies[k], buffer->bytes);
    if (buffer->live)
        rig_release(rig, buffer->memory, buffer->live, buffer->bytes);
    free(buffer->expected_indices);
    free(buffer->expected_bits);
    *buffer = (Buffer){0};
}

static bool fill_from_file(Rig *rig, const Buffer *buffer, const json_t *fill, Error *error)
{
    const char *path = data_string(fill, "path");
    FILE *file = fopen(path, "rbe");
    if (!file)
        return error_set(error, ERROR_USAGE, "cannot read %s: %s", path, strerror(errno));
    const size_t most = WORKSPACE_BYTES / buffer->type->format.bytes;
    void *chunk = memory_new(WORKSPACE_BYTES, 1);
    bool ok = fseeko(file, data_integer(fill, "start"), SEEK_SET) == 0;
    for (uint64_t done = 0; ok && done < buffer->count; done += most) {
        const size_t count = MIN(most, buffer->count - done);
        ok = (fread(chunk, buffer->type->format.bytes, count, file) == count ||
              error_set(error, ERROR_USAGE, "%s became shorter during the run", path)) &&
             tool_scatter(rig, buffer, chunk, done, count, data_flag(fill, "swap"), error);
    }
    free(chunk);
    fclose(file);
    return ok;
}

static bool fill_elements(Rig *rig, const Buffer *buffer, const json_t *fill, Error *error)
{
    const char *kind = data_string(fill, "kind");
    if (string_equal(kind, "file"))
        return fill_from_file(rig, buffer, fill, error);
    const bool whole = !element_is_float(buffer->type) || data_flag(fill, "whole");
    ToolFill how = {(uint64_t)data_integer(fill, "seed"),
                    whole ? data_integer(fill, "lo") : 0,
                    whole ? data_integer(fill, "hi") : 0,
                    data_number(fill, "lo"),
                    data_number(fill, "hi"),
                    (unsigned)kind[0],
                    whole};
    if (data_flag(fill, "infinite"))
        how.lo = how.hi = copysign(INFINITY, how.lo);
    return tool_fill(rig, buffer, &how, error);
}

static bool push(Rig *rig, const Buffer *buffer, Error *error)
{
    return buffer->mirror == buffer->live ||
           rig->device->copy(buffer->live, buffer->mirror, buffer->bytes, 0, true, error);
}

bool buffer_fill(Rig *rig, const Buffer *buffer, Error *error)
{
    const json_t *fill = json_array_get(json_object_get(buffer->plan, "fills"), buffer->pass);
    return tool_poison(rig, buffer, error) && (!fill || fill_elements(rig, buffer, fill, error)) &&
           push(rig, buffer, error);
}

bool buffer_reset(Rig *rig, const Buffer *buffer, Error *error)
{
    if (buffer->role == ROLE_INPUT || buffer->role == ROLE_WORK)
        return true;
    if (buffer->initial)
        return rig->device->copy(buffer->live, buffer->initial, buffer->bytes, 0, false, error);
    return tool_poison(rig, buffer, error) && push(rig, buffer, error);
}

bool buffer_pull(Rig *rig, const Buffer *buffer, Error *error)
{
    return buffer->mirror == buffer->live ||
           rig->device->copy(buffer->mirror, buffer->live, buffer->bytes, 0, true, error);
}

uint64_t buffer_position(const Buffer *buffer, uint64_t index)
{
    return GUARD_BYTES / buffer->type->format.bytes + buffer->offset + index * buffer->stride;
}

bool buffer_read(Rig *rig, const Buffer *buffer, Address from, const uint64_t *indices, uint64_t first,
                 size_t count, uint64_t *bits, Error *error)
{
    for (size_t k = 0; k < count; k++)
        bits[k] = buffer_position(buffer, indices ? indices[k] : first + k);
    return tool_gather(rig, buffer, from, bits, count, error);
}

Buffer *buffers_find(const Buffers *buffers, const char *name)
{
    for (size_t k = 0; k < buffers->count; k++)
        if (string_equal(buffers->items[k].name, name))
            return &buffers->items[k];
    return NULL;
}

json_t *element_json(const ElementType *type, uint64_t bits)
{
    const Number number = element_number(type, bits);
    if (!number.is_float && (type->format.is_signed || number.integer >= 0))
        return json_integer(number.integer);
    return isfinite(number.real) ? json_real(number.real) : json_string(element_text(type, bits).text);
}
