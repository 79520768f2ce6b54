#include "runtime/worker/expectation.h"

#include "gen/base/memory.h"
#include "runtime/process/worker.h"

#include <string.h>

enum { SAMPLES = 4096 };

// Both ends, and one seeded index from each of 4,096 equal parts of the middle.
static uint64_t *choose_indices(uint64_t valid, size_t *count)
{
    *count = valid <= EXPECT_IN_FULL ? valid : 2 * EXPECT_END_ELEMENTS + SAMPLES;
    uint64_t *indices = memory_new(*count, sizeof *indices);
    Random random = {valid};
    for (size_t k = 0; k < *count; k++) {
        const uint64_t part = (valid - 2ULL * EXPECT_END_ELEMENTS) / SAMPLES;
        if (*count == valid || k < EXPECT_END_ELEMENTS)
            indices[k] = k;
        else if (k >= EXPECT_END_ELEMENTS + SAMPLES)
            indices[k] = valid - (*count - k);
        else
            indices[k] = EXPECT_END_ELEMENTS + (k - EXPECT_END_ELEMENTS) * part + random_below(&random, part);
    }
    return indices;
}

static bool serve_read(Rig *rig, const Buffers *buffers, const Buffer *asked, size_t asked_count,
                       const json_t *request, Error *error)
{
    const Buffer *buffer = buffers_find(buffers, data_string(request, "read"));
    const bool sampled = data_flag(request, "sampled");
    size_t count = sampled ? asked_count : (size_t)data_integer(request, "count");
    while (sampled && count && asked->expected_indices[count - 1] >= buffer->count)
        count--;
    uint64_t *bits = memory_new(count, sizeof *bits);
    Number *numbers = memory_new(count, sizeof *numbers);
    const bool ok = buffer_read(rig, buffer, buffer->initial ? buffer->initial : buffer->mirror,
                                sampled ? asked->expected_indices : NULL,
                                (uint64_t)data_integer(request, "first"), count, bits, error);
    for (size_t k = 0; ok && k < count; k++)
        numbers[k] = element_number(buffer->type, bits[k]);
    channel_send(WORKER_CHANNEL, json_true(), numbers, ok ? count * sizeof *numbers : 0);
    free(numbers);
    free(bits);
    return ok;
}

static bool too_slow(const Buffers *buffers, const Buffer *buffer)
{
    bool large = false;
    for (size_t k = 0; k < buffers->count; k++)
        large |= buffers->items[k].role != ROLE_WORK && buffers->items[k].count > EXPECT_IN_FULL;
    const bool unordered = string_equal(data_string(buffer->plan, "compare"), "unordered");
    return large && (data_flag(buffer->plan, "reduction") || (unordered && buffer->valid > EXPECT_IN_FULL));
}

static void ask(const Buffers *buffers, const Buffer *buffer, size_t count)
{
    json_t *counts = json_object(),
           *question = json_pack("{s:s, s:o}", "expect", buffer->name, "counts", counts);
    for (size_t k = 0; k < buffers->count; k++)
        json_object_set_new(counts, buffers->items[k].name,
                            json_integer((json_int_t)buffers->items[k].count));
    channel_send(WORKER_CHANNEL, question, buffer->expected_indices, count * sizeof(uint64_t));
    json_decref(question);
}

// An unordered output is compared sorted, so part of it is of no use.
static void keep_answers(Buffer *buffer, size_t count, unsigned step, const Number *values)
{
    if (!step || (step > 1 && string_equal(data_string(buffer->plan, "compare"), "unordered")))
        return;
    buffer->expected_bits = memory_new(count, sizeof *buffer->expected_bits);
    for (size_t k = 0; k < count; k++) {
        if (expectation_step_of(k, count) < step)
            continue;
        buffer->expected_indices[buffer->expected_count] = buffer->expected_indices[k];
        buffer->expected_bits[buffer->expected_count++] = element_bits(buffer->type, values[k]);
    }
}

bool expectation_ask(Rig *rig, const Buffers *buffers, Buffer *buffer, Error *error)
{
    if (!data_flag(buffer->plan, "expect") || !buffer->valid || too_slow(buffers, buffer))
        return true;
    size_t count;
    buffer->expected_indices = choose_indices(buffer->valid, &count);
    ask(buffers, buffer, count);
    Text values = {0};
    json_t *message;
    bool ok = true;
    while ((message = channel_receive(WORKER_CHANNEL, &values)) && json_object_get(message, "read")) {
        ok &= serve_read(rig, buffers, buffer, count, message, error);
        json_decref(message);
    }
    keep_answers(buffer, count, (unsigned)data_integer(message, "step"), (const Number *)(void *)values.data);
    json_decref(message);
    text_free(&values);
    return ok;
}
