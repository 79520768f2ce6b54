#include "runtime/worker/dataset.h"

#include "gen/base/memory.h"
#include "runtime/worker/expectation.h"
#include "runtime/worker/steps.h"
#include "runtime/worker/tolerance.h"
#include "runtime/worker/tools.h"

#include <math.h>
#include <string.h>

static const json_t *data_field(const Dataset *dataset, const char *name)
{
    return json_object_get(json_object_get(dataset->request, "data"), name);
}

// With `once`, the variant is launched for a profiler, which must see no other kernel of the spec's.
static bool has_reference(const Dataset *dataset)
{
    return json_array_size(data_field(dataset, "reference")) && !data_flag(dataset->request, "once");
}

static bool run_steps(Rig *rig, const Dataset *dataset, const char *name, const Buffers *buffers,
                      Error *error)
{
    if (steps_run(rig, data_field(dataset, name), json_object_get(dataset->request, "modules"), buffers,
                  error))
        return true;
    if (error->cause)
        error_cause(error, CAUSE_REFERENCE, "the %s failed: %s",
                    string_equal(name, "setup") ? "set-up" : name, error->message);
    return false;
}

bool dataset_fill(Rig *rig, const Dataset *dataset, unsigned pass, Error *error)
{
    const Buffers *buffers = &dataset->passes[pass];
    bool ok = true;
    for (size_t k = 0; ok && k < buffers->count; k++)
        ok = buffer_fill(rig, &buffers->items[k], error);
    ok = ok && run_steps(rig, dataset, "setup", buffers, error);
    for (Buffer *buffer = buffers->items; ok && buffer < buffers->items + buffers->count; buffer++) {
        ok = buffer_pull(rig, buffer, error);
        if (ok && buffer->initial)
            ok = rig->device->copy(buffer->initial, buffer->mirror, buffer->bytes, 0, false, error) &&
                 tool_checksum(rig, buffer, buffer->initial, &buffer->initial_checksum, error);
        if (ok && buffer->role == ROLE_INPUT)
            ok = tool_checksum(rig, buffer, buffer->mirror, &buffer->checksum, error);
    }
    return ok;
}

static bool first_value(Rig *rig, const Buffer *buffer, double *value, Error *error)
{
    uint64_t bits = buffer->expected_count ? buffer->expected_bits[0] : 0;
    const bool ok = !buffer->golden || buffer_read(rig, buffer, buffer->mirror, NULL, 0, 1, &bits, error);
    *value = element_value(buffer->type, bits);
    return ok;
}

static bool set_valid(Rig *rig, const Buffers *buffers, Buffer *buffer, Error *error)
{
    const Buffer *counter = buffers_find(buffers, data_string(buffer->plan, "counted_by"));
    double count = 0;
    if (!counter)
        return true;
    if (!first_value(rig, counter, &count, error))
        return false;
    if (count < 0 || count > (double)buffer->count)
        return error_cause(error, CAUSE_REFERENCE,
                           "the expected count %s is %.0f, but %s holds %llu elements", counter->name, count,
                           buffer->name, (unsigned long long)buffer->count);
    buffer->valid = (uint64_t)count;
    return true;
}

// A reference that writes nothing would let a kernel that writes nothing pass, and one that adds to the
// poison, which gives NaN everywhere, would let any kernel pass.
static bool check_golden_tells(Rig *rig, const Buffer *buffer, Error *error)
{
    uint64_t first = 0;
    if (!buffer->valid || buffer->valid * buffer->type->format.bytes < 4 || buffer->pass > 0)
        return true;
    if (!buffer_read(rig, buffer, buffer->golden, NULL, 0, 1, &first, error))
        return false;
    Tally poisoned = {0};
    double magnitude = 1;
    if ((first == tool_poison_at(buffer, buffer_position(buffer, 0)) &&
         !tool_compare(rig, buffer, buffer->golden,
                       &(Comparison){.valid = buffer->valid, .mode = MODE_WRITTEN}, &poisoned, error)) ||
        (isnan(element_value(buffer->type, first)) &&
         !tool_magnitude(rig, buffer, buffer->golden, INFINITY, &magnitude, error)))
        return false;
    const char *fault = poisoned.count == buffer->valid ? "writes nothing to"
                        : magnitude == 0                ? "leaves only NaN in"
                                                        : NULL;
    return !fault || error_cause(error, CAUSE_REFERENCE,
                                 "the reference %s the output %s; if it adds to it, give it init = 0", fault,
                                 buffer->name);
}

static bool keep_golden(Rig *rig, Buffer *buffer, Error *error)
{
    return rig->device->copy(buffer->golden, buffer->mirror, buffer->bytes, 0, false, error) &&
           tool_checksum(rig, buffer, buffer->golden, &buffer->checksum, error) &&
           check_golden_tells(rig, buffer, error);
}

static bool blame(Mismatch *mismatch, Cause cause, const char *what, Error *error)
{
    json_decref(mismatch->details);
    return !mismatch->cause || error_cause(error, cause, "%s: %s", what, mismatch->reason);
}

static bool learn_answer(Rig *rig, Dataset *dataset, const Buffers *buffers, Buffer *buffer, Error *error)
{
    Mismatch mismatch = {0};
    // Later passes may put data of the template's in place of the spec's, which `expect` was not written for.
    const bool asks = buffer->pass == 0 || !buffer->golden;
    if (!set_valid(rig, buffers, buffer, error) || (buffer->golden && !keep_golden(rig, buffer, error)) ||
        (asks && !expectation_ask(rig, buffers, buffer, error)) ||
        !tolerance_set(rig, buffers, buffer, error))
        return false;
    if (buffer->golden || buffer->expected_count)
        dataset->checked_by = buffer->golden ? "reference" : "expect";
    const Buffer *counter = buffers_find(buffers, data_string(buffer->plan, "counted_by"));
    const bool known_empty = counter && counter->expected_count && !buffer->valid;
    if (!buffer->golden && data_flag(buffer->plan, "expect") && !buffer->expected_count && !known_empty)
        dataset->unanswered = buffer->name;
    return !buffer->golden ||
           (verify_expected(rig, buffer, &mismatch, error) &&
            blame(&mismatch, CAUSE_EXPECT, "the reference disagrees with `expect`", error));
}

static bool prepare_pass(Rig *rig, Dataset *dataset, unsigned pass, Error *error)
{
    const Buffers *buffers = &dataset->passes[pass];
    Mismatch mismatch = {0};
    bool ok = true;
    for (size_t k = 0; ok && k < buffers->count; k++)
        ok = buffer_allocate(rig, &buffers->items[k], has_reference(dataset), error);
    ok = ok && dataset_fill(rig, dataset, pass, error);
    if (ok && has_reference(dataset))
        ok = run_steps(rig, dataset, "reference", buffers, error) &&
             verify_bounds(rig, buffers, &mismatch, error) &&
             blame(&mismatch, CAUSE_REFERENCE, "the reference is at fault", error);
    // Counts come before the outputs that they count.
    for (int counted = 0; counted < 2 && !data_flag(dataset->request, "once"); counted++)
        for (Buffer *buffer = buffers->items; ok && buffer < buffers->items + buffers->count; buffer++)
            if (buffer_is_result(buffer) && counted == (json_object_get(buffer->plan, "counted_by") != NULL))
                ok = learn_answer(rig, dataset, buffers, buffer, error);
    return ok;
}

static Dataset *describe(json_t *request, uint64_t *needed_bytes)
{
    Dataset *dataset = memory_new(1, sizeof *dataset);
    dataset->request = json_incref(request);
    dataset->pass_count =
        data_flag(request, "once") ? 1 : (unsigned)json_integer_value(data_field(dataset, "passes"));
    const json_t *plans = data_field(dataset, "buffers");
    *needed_bytes = 0;
    for (unsigned pass = 0; pass < dataset->pass_count; pass++) {
        Buffers *buffers = &dataset->passes[pass];
        *buffers = (Buffers){memory_new(json_array_size(plans), sizeof(Buffer)), json_array_size(plans)};
        for (size_t k = 0; k < buffers->count; k++) {
            buffers->items[k] = buffer_describe(json_array_get(plans, k), pass);
            *needed_bytes += buffer_device_bytes(&buffers->items[k], has_reference(dataset));
        }
    }
    return dataset;
}

static void release(Rig *rig, Dataset *dataset)
{
    for (unsigned pass = 0; pass < dataset->pass_count; pass++) {
        for (size_t k = 0; k < dataset->passes[pass].count; k++)
            buffer_release(rig, &dataset->passes[pass].items[k]);
        free(dataset->passes[pass].items);
    }
    json_decref(dataset->request);
    free(dataset);
}

uint64_t datasets_room(const Rig *rig)
{
    const uint64_t spare_bytes = 64ULL << 20, free_bytes = rig->device->free_bytes();
    return free_bytes - MIN(free_bytes, spare_bytes);
}

void datasets_clear(Rig *rig, Datasets *datasets)
{
    while (datasets->count)
        release(rig, datasets->kept[--datasets->count]);
}

static Dataset *make(Rig *rig, Datasets *datasets, json_t *request, uint64_t *needed_bytes, Error *error)
{
    rig_phase("prepare");
    Dataset *dataset = describe(request, needed_bytes);
    if (datasets->count &&
        !json_equal(json_object_get(request, "case"), json_object_get(datasets->kept[0]->request, "case")))
        datasets_clear(rig, datasets);
    // Others are kept only while there is plenty of room, so that none crowds out a variant's scratch.
    while (datasets->count == DATASETS_KEPT ||
           (datasets->count && 2 * *needed_bytes > rig->device->free_bytes()))
        release(rig, datasets->kept[--datasets->count]);
    const uint64_t free_bytes = datasets_room(rig);
    bool ok = *needed_bytes <= free_bytes ||
              error_cause(error, CAUSE_MEMORY, "this case needs %s of device memory, and %s is free",
                          size_text(*needed_bytes).text, size_text(free_bytes).text);
    for (unsigned pass = 0; ok && pass < dataset->pass_count; pass++)
        ok = prepare_pass(rig, dataset, pass, error);
    if (dataset->unanswered)
        dataset->checked_by = NULL;
    if (ok)
        return dataset;
    release(rig, dataset);
    return NULL;
}

Dataset *datasets_get(Rig *rig, Datasets *datasets, json_t *request, uint64_t *needed_bytes, Error *error)
{
    size_t place = 0;
    while (place < datasets->count && !string_equal(data_string(request, "data_key"),
                                                    data_string(datasets->kept[place]->request, "data_key")))
        place++;
    Dataset *dataset = place < datasets->count ? datasets->kept[place] : NULL;
    if (!dataset) {
        dataset = make(rig, datasets, request, needed_bytes, error);
        if (!dataset)
            return NULL;
        place = datasets->count++;
    }
    memmove(datasets->kept + 1, datasets->kept, place * sizeof(Dataset *));
    datasets->kept[0] = dataset;
    return dataset;
}

bool dataset_intact(Rig *rig, const Dataset *dataset, bool *intact, Error *error)
{
    *intact = true;
    for (const Buffers *buffers = dataset->passes; buffers < dataset->passes + dataset->pass_count;
         buffers++) {
        for (const Buffer *buffer = buffers->items; buffer < buffers->items + buffers->count; buffer++) {
            uint64_t golden = buffer->checksum, initial = buffer->initial_checksum;
            if ((buffer->golden && !tool_checksum(rig, buffer, buffer->golden, &golden, error)) ||
                (buffer->initial && !tool_checksum(rig, buffer, buffer->initial, &initial, error)))
                return false;
            *intact &= golden == buffer->checksum && initial == buffer->initial_checksum;
        }
    }
    return true;
}
