#include "runtime/worker/check/buffer.h"

#include <string.h>

static void describe_dimensions(Buffer *buffer)
{
    const PlanBuffer *plan = buffer->plan;
    uint64_t weight = 1;
    for (unsigned d = plan->rank; plan->rank > 1 && d-- > 0; weight *= plan->shape[d]) {
        if (plan->shape[d] == 1)
            continue;
        unsigned place = buffer->rank++;
        for (; place > 0 && buffer->dimensions[place - 1].stride < plan->strides[d]; place--)
            buffer->dimensions[place] = buffer->dimensions[place - 1];
        const hd_dimension dimension = {plan->shape[d], plan->strides[d], weight};
        buffer->dimensions[place] = dimension;
    }
}

Buffer buffer_describe(const PlanBuffer *plan, unsigned pass)
{
    Buffer buffer = {};
    buffer.plan = plan;
    buffer.pass = pass;
    buffer.valid = plan->count;
    describe_dimensions(&buffer);
    buffer.bytes = (buffer_span_bytes(&buffer) + 2 * GUARD_BYTES + 511) / 512 * 512;
    return buffer;
}

// The bits that make each element of a word a quiet NaN.
static uint64_t nan_mask(const hd_format *format)
{
    const uint64_t magnitude = hd_format_mask(format) >> 1;
    const unsigned free_bits = format->finite ? 0 : format->fraction_bits - 1;
    return format->exponent_bits ? (magnitude >> free_bits << free_bits) * (~0ULL / hd_format_mask(format))
                                 : 0;
}

hd_view buffer_view(const Buffer *buffer, Address memory)
{
    const PlanBuffer *plan = buffer->plan;
    uint64_t seed = buffer->pass + 1;
    for (const char *c = plan->name; *c; c++)
        seed = (seed ^ (unsigned char)*c) * 0x100000001B3ULL;
    const hd_view view = {(hd_quad *)memory,
                          buffer->bytes / sizeof(hd_quad),
                          GUARD_BYTES / plan->type->format.bytes + plan->offset,
                          plan->rank > 1 ? 1 : plan->strides[0],
                          plan->count,
                          (const hd_dimension *)buffer->dimensions_on_device,
                          seed,
                          nan_mask(&plan->type->format),
                          plan->type->format,
                          buffer->rank};
    return view;
}

hd_view buffer_layout(const Buffer *buffer)
{
    hd_view view = buffer_view(buffer, 0);
    view.dimensions = buffer->rank ? buffer->dimensions : NULL;
    return view;
}

uint64_t buffer_position(const Buffer *buffer, uint64_t index)
{
    const hd_view view = buffer_layout(buffer);
    return hd_position(&view, index);
}

uint64_t buffer_span_bytes(const Buffer *buffer)
{
    return (buffer_position(buffer, buffer->plan->count - 1) + 1) * buffer->plan->type->format.bytes -
           GUARD_BYTES;
}

bool buffer_in_table(const Buffer *buffer, const Buffer *other)
{
    return other == buffer ||
           (buffer->plan->counted_by != NO_BUFFER && other->plan->counted_by == buffer->plan->counted_by &&
            other->plan->compare == COMPARE_UNORDERED && other->answer == ANSWER_WHOLE &&
            other->valid == buffer->valid);
}

static bool keeps_initial(const PlanBuffer *plan)
{
    return plan->role != ROLE_INPUT && plan->role != ROLE_WORK && plan->fills[0].kind != FILL_NONE;
}

uint64_t buffer_device_bytes(const Buffer *buffer, bool with_golden)
{
    return buffer->bytes * (1 + keeps_initial(buffer->plan) + (with_golden && buffer_is_result(buffer)));
}

bool buffer_allocate(const Checker *checker, Buffer *buffer, bool with_golden, Error *error)
{
    if (!checker->allocate(buffer->plan->memory, buffer->bytes, &buffer->live, error))
        return false;
    if (buffer->plan->memory == MEMORY_DEVICE)
        buffer->mirror = buffer->live;
    return (buffer->mirror || checker->allocate(MEMORY_DEVICE, buffer->bytes, &buffer->mirror, error)) &&
           (!keeps_initial(buffer->plan) ||
            checker->allocate(MEMORY_DEVICE, buffer->bytes, &buffer->initial, error)) &&
           (!with_golden || !buffer_is_result(buffer) ||
            checker->allocate(MEMORY_DEVICE, buffer->bytes, &buffer->golden, error)) &&
           (!buffer->rank || (checker->allocate(MEMORY_DEVICE, sizeof buffer->dimensions,
                                                &buffer->dimensions_on_device, error) &&
                              checker->copy(buffer->dimensions_on_device, (Address)buffer->dimensions,
                                            sizeof buffer->dimensions, 0, true, error)));
}

void buffer_release(const Checker *checker, Buffer *buffer)
{
    const Address copies[] = {buffer->mirror == buffer->live ? 0 : buffer->mirror, buffer->initial,
                              buffer->golden};
    for (size_t k = 0; k < COUNT_OF(copies); k++)
        if (copies[k])
            checker->release(MEMORY_DEVICE, copies[k], buffer->bytes);
    if (buffer->dimensions_on_device)
        checker->release(MEMORY_DEVICE, buffer->dimensions_on_device, sizeof buffer->dimensions);
    if (buffer->columns)
        checker->release(MEMORY_DEVICE, buffer->columns, buffer->column_count * sizeof(hd_view));
    if (buffer->live)
        checker->release(buffer->plan->memory, buffer->live, buffer->bytes);
    elements_free(&buffer->known);
    *buffer = buffer_describe(buffer->plan, buffer->pass);
}

bool buffer_push(const Checker *checker, const Buffer *buffer, Error *error)
{
    return buffer->mirror == buffer->live ||
           checker->copy(buffer->live, buffer->mirror, buffer->bytes, 0, false, error);
}

bool buffer_pull(const Checker *checker, const Buffer *buffer, Error *error)
{
    return buffer->mirror == buffer->live ||
           checker->copy(buffer->mirror, buffer->live, buffer->bytes, 0, false, error);
}

void elements_free(Elements *elements)
{
    free(elements->indices);
    free(elements->bits);
    memset(elements, 0, sizeof *elements);
}
