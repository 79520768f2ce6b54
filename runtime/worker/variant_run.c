#include "runtime/worker/variant_run.h"

static bool bind(void *context, const Buffers *buffers, Error *error)
{
    VariantRun *run = context;
    bound_steps_free(&run->steps);
    run->binder.buffers = buffers;
    run->bound_first_pass = !buffers->count || buffers->items[0]->pass == 0;
    const bool ok = bound_steps_make(&run->binder, &run->binder.runnable->plan->steps, &run->steps, error);
    run->operation.keeps_state = run->steps.stateful_count > 0;
    run->operation.blocks_host = run->steps.blocks_host;
    run->operation.commands = run->steps.count + 3 * (size_t)__builtin_popcount(run->steps.streams);
    for (size_t k = 0; k < run->steps.stateful_count; k++)
        run->operation.commands += run->steps.stateful[k]->variable_count;
    return ok;
}

static bool issue(void *context, Error *error)
{
    VariantRun *run = context;
    const Device *device = run->steps.device;
    const bool traces = run->trace_settings && !run->trace && run->bound_first_pass && device->begin_trace;
    if (traces)
        device->begin_trace(run->trace_settings);
    const bool ok = bound_steps_issue(&run->steps, error);
    if (traces)
        run->trace = device->end_trace();
    return ok;
}

static bool restore(void *context, Error *error)
{
    const VariantRun *run = context;
    return bound_steps_move_variables(&run->steps, VARIABLES_MAKE_FRESH, error);
}

static bool place_scratch(const Device *device, Slabs *slabs, size_t k, Buffer *buffer, Error *error)
{
    if (slabs->bytes[k] < buffer->bytes) {
        if (slabs->bytes[k])
            device->release(MEMORY_DEVICE, slabs->starts[k], slabs->bytes[k]);
        slabs->bytes[k] = 0;
        if (!device->allocate(MEMORY_DEVICE, buffer->bytes, &slabs->starts[k], error))
            return false;
        slabs->bytes[k] = buffer->bytes;
    }
    buffer->live = buffer->mirror = slabs->starts[k];
    return true;
}

bool variant_run_start(VariantRun *run, DeviceContext *context, Modules *modules, Slabs *slabs,
                       const Runnable *variant, Dataset *dataset, Error *error)
{
    const Plan *plan = variant->plan;
    const size_t scratch_count = plan->buffer_count - plan->shared_count;
    *run = (VariantRun){
        .judge = {.checker = &context->checker, .dataset = dataset, .operation = &run->operation},
        .operation = {.bind = bind,
                      .issue = issue,
                      .context = run,
                      .scratch = memory_new(scratch_count, sizeof(Buffer)),
                      .scratch_count = scratch_count,
                      .copies_only = !steps_launch_any(&plan->steps)},
        .binder = {context, modules, variant, NULL}};
    for (size_t k = 0; k < scratch_count; k++) {
        run->operation.scratch[k] = buffer_describe(&plan->buffers[plan->shared_count + k], 0);
        if (!place_scratch(context->device, slabs, k, &run->operation.scratch[k], error))
            return false;
    }
    return true;
}

void variant_run_free(VariantRun *run)
{
    bound_steps_free(&run->steps);
    free(run->operation.scratch);
    json_decref(run->trace);
    *run = (VariantRun){0};
}

bool variant_run_sample(VariantRun *run, const Sampling *sampling, Error *error)
{
    if (!run->operation.keeps_state || !sampling->samples_us)
        return judge_sample(&run->judge, sampling, error);
    const Sampling repeats = {.count = sampling->count, .no_gate = true};
    bool ok = judge_sample(&run->judge, &repeats, error) &&
              bound_steps_move_variables(&run->steps, VARIABLES_KEEP_CARRIED, error);
    run->operation.restore = restore;
    ok = ok && judge_sample(&run->judge, sampling, error) &&
         bound_steps_move_variables(&run->steps, VARIABLES_MAKE_CARRIED, error);
    run->operation.restore = NULL;
    return ok;
}
