#include "runtime/worker/datasets.h"

#include "runtime/worker/bound_steps.h"

#include <string.h>

// What the set-up leaves in a module's variables is part of the state that a variant starts from.
static bool run_steps(const KeptDataset *kept, const Steps *steps, const Buffers *buffers, Error *error)
{
    const Binder binder = {kept->owner->context, kept->owner->modules, &kept->maker, buffers};
    BoundSteps bound;
    const bool ok = bound_steps_make(&binder, steps, &bound, error) && bound_steps_issue(&bound, error) &&
                    (steps != &kept->maker.plan->setup ||
                     bound_steps_move_variables(&bound, VARIABLES_KEEP_FRESH, error)) &&
                    bound.device->synchronize(error);
    bound_steps_free(&bound);
    return ok;
}

static bool run_setup(void *context, const Buffers *buffers, Error *error)
{
    const KeptDataset *kept = context;
    return run_steps(kept, &kept->maker.plan->setup, buffers, error);
}

static bool run_reference(void *context, const Buffers *buffers, Error *error)
{
    const KeptDataset *kept = context;
    return run_steps(kept, &kept->maker.plan->reference, buffers, error);
}

static bool ask(void *context, const Buffers *buffers, size_t place, bool beside_answer, Elements *elements,
                Error *error)
{
    const Datasets *datasets = context;
    const Question question = {place, datasets->context->for_standard, beside_answer};
    return inbox_ask(datasets->inbox, datasets->context, buffers, question, elements, error);
}

static void forget(KeptDataset *kept)
{
    dataset_release(&kept->owner->context->checker, &kept->dataset);
    runnable_free(&kept->maker);
    key_set_free(&kept->passed);
    free(kept);
}

void datasets_clear(Datasets *datasets)
{
    while (datasets->count)
        forget(datasets->kept[--datasets->count]);
}

void datasets_forget_set_up(Datasets *datasets)
{
    for (size_t k = 0; k < datasets->count; k++)
        if (datasets->kept[k]->dataset.recipe.setup.run)
            datasets_clear(datasets);
}

void datasets_enter_case(Datasets *datasets, const Hash *case_key)
{
    if (!string_equal(datasets->case_key.hex, case_key->hex))
        datasets_clear(datasets);
    datasets->case_key = *case_key;
}

// Others are kept only while there is plenty of room, so that none crowds out a variant's scratch.
static bool make_room(Datasets *datasets, uint64_t needed_bytes, Error *error)
{
    const DeviceContext *context = datasets->context;
    while (datasets->count == DATASETS_KEPT ||
           (datasets->count &&
            needed_bytes + needed_bytes / (datasets->count > 1 ? 1 : 4) > device_context_room(context)))
        forget(datasets->kept[--datasets->count]);
    const uint64_t room_bytes = device_context_room(context);
    return needed_bytes <= room_bytes ||
           error_cause(error, CAUSE_MEMORY, "this case needs %s of device memory, and %s is free",
                       size_text(needed_bytes).text, size_text(room_bytes).text);
}

static KeptDataset *make(Datasets *datasets, const Runnable *variant, bool unjudged, uint64_t *needed_bytes,
                         Error *error)
{
    const Checker *checker = &datasets->context->checker;
    checker->enter(PHASE_PREPARE);
    KeptDataset *kept = memory_new(1, sizeof *kept);
    kept->owner = datasets;
    if (runnable_decode(variant->json, &kept->maker, error)) {
        const Plan *plan = kept->maker.plan;
        const Recipe recipe = {.buffers = plan->buffers,
                               .buffer_count = plan->shared_count,
                               .passes = unjudged ? 1 : plan->passes,
                               .setup = {plan->setup.count ? run_setup : NULL, kept},
                               .reference = {plan->reference.count ? run_reference : NULL, kept},
                               .oracle = {ask, datasets},
                               .unjudged = unjudged};
        *needed_bytes = dataset_describe(&kept->dataset, &recipe);
        if (make_room(datasets, *needed_bytes, error) && dataset_make(checker, &kept->dataset, error))
            return kept;
    }
    forget(kept);
    return NULL;
}

static size_t place_of(const Datasets *datasets, const Hash *data_key)
{
    size_t place = 0;
    while (place < datasets->count && !string_equal(data_key->hex, datasets->kept[place]->maker.data_key.hex))
        place++;
    return place;
}

KeptDataset *datasets_find(const Datasets *datasets, const Hash *data_key)
{
    const size_t place = place_of(datasets, data_key);
    return place < datasets->count ? datasets->kept[place] : NULL;
}

KeptDataset *datasets_get(Datasets *datasets, const Runnable *variant, bool unjudged, uint64_t *needed_bytes,
                          Error *error)
{
    size_t place = place_of(datasets, &variant->data_key);
    KeptDataset *kept = place < datasets->count ? datasets->kept[place] : NULL;
    if (!kept) {
        kept = make(datasets, variant, unjudged, needed_bytes, error);
        if (!kept)
            return NULL;
        place = datasets->count++;
    }
    memmove(datasets->kept + 1, datasets->kept, place * sizeof(KeptDataset *));
    datasets->kept[0] = kept;
    return kept;
}
