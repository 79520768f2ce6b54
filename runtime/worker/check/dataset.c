#include "runtime/worker/check/dataset.h"

#include "runtime/worker/check/tools.h"
#include "runtime/worker/check/verify.h"

#include <string.h>

uint64_t dataset_describe(Dataset *dataset, const Recipe *recipe)
{
    memset(dataset, 0, sizeof *dataset);
    dataset->recipe = *recipe;
    dataset->storage = NEW(Buffer, recipe->passes * recipe->buffer_count);
    uint64_t bytes = 0;
    Buffer *buffer = dataset->storage;
    for (unsigned pass = 0; pass < recipe->passes; pass++) {
        for (size_t k = 0; k < recipe->buffer_count; k++, buffer++) {
            *buffer = buffer_describe(&recipe->buffers[k], pass);
            dataset->passes[pass].items[dataset->passes[pass].count++] = buffer;
            bytes += buffer_device_bytes(buffer, !recipe->unjudged);
        }
    }
    return bytes;
}

void dataset_release(const Checker *checker, Dataset *dataset)
{
    for (size_t k = 0; k < dataset->recipe.passes * dataset->recipe.buffer_count; k++)
        buffer_release(checker, &dataset->storage[k]);
    free(dataset->storage);
    memset(dataset, 0, sizeof *dataset);
}

static bool run_routine(const Routine *routine, const char *name, const Buffers *buffers, Error *error)
{
    if (!routine->run || routine->run(routine->context, buffers, error))
        return true;
    return error->cause && error_cause(error, CAUSE_REFERENCE, "the %s failed: %s", name, error->message);
}

bool dataset_fill(const Checker *checker, const Dataset *dataset, unsigned pass, Error *error)
{
    const Buffers *buffers = &dataset->passes[pass];
    bool ok = true;
    for (size_t k = 0; ok && k < buffers->count; k++) {
        const Buffer *buffer = buffers->items[k];
        ok = tool_fill(checker, buffer, buffer->mirror, &buffer->plan->fills[pass], error) &&
             buffer_push(checker, buffer, error);
    }
    ok = ok && run_routine(&dataset->recipe.setup, "set-up", buffers, error);
    for (size_t k = 0; ok && k < buffers->count; k++) {
        Buffer *buffer = buffers->items[k];
        ok = !dataset->recipe.setup.run || buffer_pull(checker, buffer, error);
        if (ok && buffer->initial)
            ok = checker->copy(buffer->initial, buffer->mirror, buffer->bytes, 0, false, error) &&
                 tool_checksum(checker, buffer, buffer->initial, &buffer->initial_checksum, error);
        if (ok && buffer->plan->role == ROLE_INPUT)
            ok = tool_checksum(checker, buffer, buffer->mirror, &buffer->checksum, error);
    }
    return ok;
}

static bool run_reference(const Checker *checker, const Routine *reference, const Buffers *buffers,
                          Error *error)
{
    const Scope bounds_only = {true, false, false};
    Mismatch mismatch = {};
    return !reference->run ||
           (run_routine(reference, "reference", buffers, error) &&
            verify_now(checker, buffers, bounds_only, &mismatch, error) &&
            (!mismatch.cause ||
             error_cause(error, CAUSE_REFERENCE, "the reference is at fault: %s", mismatch.reason)));
}

static void note_checked_by(Dataset *dataset)
{
    const Buffers *buffers = &dataset->passes[0];
    for (size_t k = 0; k < buffers->count; k++) {
        const Buffer *buffer = buffers->items[k];
        if (buffer->answer)
            dataset->checked_by = dataset->recipe.reference.run ? CHECKED_BY_REFERENCE : CHECKED_BY_EXPECT;
        else if (buffer->plan->expect)
            dataset->unanswered = buffer->plan->name;
    }
    dataset->checked_by = dataset->unanswered ? CHECKED_BY_NOTHING : dataset->checked_by;
}

bool dataset_make(const Checker *checker, Dataset *dataset, Error *error)
{
    const Recipe *recipe = &dataset->recipe;
    bool ok = true;
    for (unsigned pass = 0; ok && pass < recipe->passes; pass++) {
        const Buffers *buffers = &dataset->passes[pass];
        for (size_t k = 0; ok && k < buffers->count; k++)
            ok = buffer_allocate(checker, buffers->items[k], !recipe->unjudged, error);
        ok = ok && dataset_fill(checker, dataset, pass, error) &&
             (recipe->unjudged ||
              (run_reference(checker, &recipe->reference, buffers, error) &&
               answer_learn(checker, buffers, recipe->reference.run != NULL, &recipe->oracle, error)));
    }
    if (!recipe->unjudged)
        note_checked_by(dataset);
    return ok;
}

bool dataset_intact(const Checker *checker, const Dataset *dataset, bool *intact, Error *error)
{
    *intact = true;
    for (size_t k = 0; k < dataset->recipe.passes * dataset->recipe.buffer_count; k++) {
        const Buffer *buffer = &dataset->storage[k];
        uint64_t golden = buffer->checksum, initial = buffer->initial_checksum;
        if ((buffer->golden && !tool_checksum(checker, buffer, buffer->golden, &golden, error)) ||
            (buffer->initial && !tool_checksum(checker, buffer, buffer->initial, &initial, error)))
            return false;
        *intact &= golden == buffer->checksum && initial == buffer->initial_checksum;
    }
    return true;
}
