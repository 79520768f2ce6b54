#include "runtime/worker/expectation.h"

#include "gen/base/clock.h"
#include "gen/base/memory.h"
#include "runtime/process/worker.h"

// Past its allowance of fetches, `expect` is a reduction over a large buffer, and is given up.
enum { LINE_ELEMENTS = 64, LINES = 256, FETCHES_AN_INDEX = 32, SPARE_FETCHES = 8192, MOST_BUFFERS = 64 };

#define BUDGET_S 10.0

typedef struct {
    uint64_t first;
    Text numbers;
} Line;

// What has been fetched of one buffer. A small buffer is one line; of a large one, the elements at the
// indices being checked come in one fetch, since most `expect` functions read just those.
typedef struct {
    char *name;
    uint64_t count;
    Text sampled;
    Line lines[LINES];
} Fetched;

typedef struct {
    int channel;
    const json_t *counts;
    const uint64_t *indices;
    size_t index_count, fetches;
    Fetched *buffers[MOST_BUFFERS];
    size_t buffer_count;
    bool gave_up;
} Reader;

static bool fetch(Reader *reader, json_t *request, Text *numbers)
{
    text_free(numbers);
    json_t *reply = ++reader->fetches <= SPARE_FETCHES + FETCHES_AN_INDEX * reader->index_count &&
                            channel_send(reader->channel, request, NULL, 0)
                        ? channel_receive(reader->channel, numbers)
                        : NULL;
    json_decref(request);
    json_decref(reply);
    return numbers->length > 0;
}

static Fetched *fetched_of(Reader *reader, const char *name)
{
    for (size_t k = 0; k < reader->buffer_count; k++)
        if (string_equal(reader->buffers[k]->name, name))
            return reader->buffers[k];
    Fetched *fetched = reader->buffers[reader->buffer_count++] = memory_new(1, sizeof *fetched);
    fetched->name = string_copy(name);
    fetched->count = (uint64_t)data_integer(reader->counts, name);
    if (fetched->count > EXPECT_IN_FULL)
        fetch(reader, json_pack("{s:s, s:b}", "read", name, "sampled", true), &fetched->sampled);
    return fetched;
}

static bool read_element(void *context, const char *buffer, uint64_t index, Number *value, Error *error)
{
    Reader *reader = context;
    Fetched *fetched = fetched_of(reader, buffer);
    const uint64_t *sample =
        bsearch(&index, reader->indices, fetched->sampled.length / sizeof(Number), sizeof index, order_u64);
    if (sample) {
        *value = ((const Number *)(void *)fetched->sampled.data)[sample - reader->indices];
        return true;
    }
    const uint64_t length = fetched->count <= EXPECT_IN_FULL ? fetched->count : LINE_ELEMENTS;
    const uint64_t first = index / length * length;
    Line *line = &fetched->lines[index / length % LINES];
    if (!line->numbers.length || line->first != first) {
        line->first = first;
        json_t *request = json_pack("{s:s, s:I, s:I}", "read", buffer, "first", (json_int_t)first, "count",
                                    (json_int_t)MIN(length, fetched->count - first));
        reader->gave_up = !fetch(reader, request, &line->numbers);
        if (reader->gave_up)
            return error_set(error, ERROR_FAILED, "the elements of %s could not be read", buffer);
    }
    *value = ((const Number *)(void *)line->numbers.data)[index - first];
    return true;
}

// Fills those of `values` whose step is just `step`.
static bool expect_step(Spec *spec, const Point *point, const char *buffer, Reader *reader, unsigned step,
                        Number *values, Error *error)
{
    uint64_t *indices = memory_new(reader->index_count, sizeof *indices);
    size_t count = 0;
    for (size_t k = 0; k < reader->index_count; k++)
        if (expectation_step_of(k, reader->index_count) == step)
            indices[count++] = reader->indices[k];
    Number *found = memory_new(count, sizeof *found);
    const bool ok =
        !count || spec_expect(spec, point, buffer, indices, count, read_element, reader, found, error);
    for (size_t k = 0, next = 0; ok && k < reader->index_count; k++)
        if (expectation_step_of(k, reader->index_count) == step)
            values[k] = found[next++];
    free(found);
    free(indices);
    return ok;
}

bool expectation_answer(Spec *spec, const Point *point, int channel, const json_t *question,
                        const Text *indices, Error *error)
{
    Reader reader = {.channel = channel,
                     .counts = json_object_get(question, "counts"),
                     .indices = (const uint64_t *)(void *)indices->data,
                     .index_count = indices->length / sizeof(uint64_t)};
    Number *values = memory_new(reader.index_count, sizeof *values);
    const double end_s = clock_now_s() + BUDGET_S;
    unsigned reached = 0;
    bool found = true;
    for (unsigned step = EXPECT_WIDEST_STEP; found && step && clock_now_s() < end_s; step /= 2) {
        found = expect_step(spec, point, data_string(question, "expect"), &reader, step, values, error);
        reached = found ? step : reached;
    }
    json_t *answer = json_pack("{s:i}", "step", (int)reached);
    channel_send(channel, answer, values, reader.index_count * sizeof *values);
    json_decref(answer);
    free(values);
    for (size_t k = 0; k < reader.buffer_count; k++) {
        for (size_t line = 0; line < LINES; line++)
            text_free(&reader.buffers[k]->lines[line].numbers);
        text_free(&reader.buffers[k]->sampled);
        free(reader.buffers[k]->name);
        free(reader.buffers[k]);
    }
    return found || reader.gave_up;
}
