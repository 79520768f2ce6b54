#include "runtime/worker/trial.h"

#include "gen/base/clock.h"
#include "gen/base/memory.h"
#include "runtime/worker/timing.h"

typedef struct {
    Rig *rig;
    TrialMemory *memory;
    json_t *request, *reply;
    Dataset *dataset;
    Buffer scratch_items[TRIAL_MAX_SCRATCH];
    Buffers scratch;
    BoundSteps steps; // bound to the pass that ran last
    Mismatch mismatch;
    double expected_us;
    Error error;
} Trial;

static bool place_scratch(Trial *trial)
{
    const Device *device = trial->rig->device;
    const json_t *plans = json_object_get(trial->request, "scratch");
    trial->scratch = (Buffers){trial->scratch_items, json_array_size(plans)};
    for (size_t k = 0; k < trial->scratch.count; k++) {
        Buffer *buffer = &trial->scratch_items[k];
        *buffer = buffer_describe(json_array_get(plans, k), 0);
        Address *start = &trial->memory->slabs[k].start;
        uint64_t *bytes = &trial->memory->slabs[k].bytes;
        if (*bytes < buffer->bytes) {
            if (*bytes)
                device->release(MEMORY_DEVICE, *start, *bytes);
            *bytes = 0;
            if (!device->allocate(MEMORY_DEVICE, buffer->bytes, start, &trial->error))
                return false;
            *bytes = buffer->bytes;
        }
        buffer->live = buffer->mirror = *start;
    }
    return true;
}

static bool reset_all(Trial *trial, const Buffers *buffers)
{
    for (size_t k = 0; k < buffers->count; k++)
        if (!buffer_reset(trial->rig, &buffers->items[k], &trial->error))
            return false;
    return true;
}

static bool bind(Trial *trial, unsigned pass)
{
    steps_free(trial->rig, &trial->steps);
    return steps_bind(trial->rig, json_object_get(trial->request, "steps"),
                      json_object_get(trial->request, "modules"), &trial->dataset->passes[pass],
                      &trial->scratch, &trial->steps, &trial->error);
}

static bool run_once(Trial *trial, unsigned pass)
{
    const Device *device = trial->rig->device;
    const json_t *trace = pass == 0 && device->begin_trace ? json_object_get(trial->request, "trace") : NULL;
    if (!reset_all(trial, &trial->dataset->passes[pass]) || !reset_all(trial, &trial->scratch))
        return false;
    rig_phase("run");
    if (!bind(trial, pass))
        return false;
    if (trace)
        device->begin_trace(trace);
    const double start_s = clock_now_s();
    const bool ok =
        steps_issue(trial->rig, &trial->steps, &trial->error) && device->synchronize(&trial->error);
    trial->expected_us = 1e6 * (clock_now_s() - start_s);
    if (trace)
        json_object_set_new(trial->reply, "trace", device->end_trace());
    return ok;
}

// Only a checksum of each input is kept, so the place of a change is found by filling the input again.
static bool locate_changed_input(Trial *trial, unsigned pass)
{
    Rig *rig = trial->rig;
    const Buffer *buffer = trial->mismatch.buffer;
    Address changed;
    Error no_room;
    if (!rig->device->allocate(MEMORY_DEVICE, buffer->bytes, &changed, &no_room))
        return true;
    const bool ok = rig->device->copy(changed, buffer->mirror, buffer->bytes, 0, false, &trial->error) &&
                    dataset_fill(rig, trial->dataset, pass, &trial->error) &&
                    verify_changed_input(rig, buffer, changed, &trial->mismatch, &trial->error);
    rig->device->release(MEMORY_DEVICE, changed, buffer->bytes);
    return ok;
}

static bool verify(Trial *trial, unsigned pass)
{
    rig_phase("verify");
    return verify_buffers(trial->rig, &trial->dataset->passes[pass], &trial->mismatch, &trial->error) &&
           verify_bounds(trial->rig, &trial->scratch, &trial->mismatch, &trial->error) &&
           (trial->mismatch.cause != CAUSE_INPUT_CHANGED || locate_changed_input(trial, pass));
}

// The first pass runs last, so that its data is in place for timing and for `reads`.
static bool check(Trial *trial)
{
    for (unsigned pass = trial->dataset->pass_count; pass-- > 0 && !trial->mismatch.cause;)
        if (!run_once(trial, pass) || !verify(trial, pass))
            return false;
    return true;
}

static bool get_dataset(Trial *trial)
{
    uint64_t needed_bytes = 0;
    trial->dataset =
        datasets_get(trial->rig, &trial->memory->datasets, trial->request, &needed_bytes, &trial->error);
    if (trial->dataset)
        return true;
    json_object_set_new(trial->reply, "shared_fate", json_true());
    if (trial->error.cause == CAUSE_MEMORY) {
        json_object_set_new(trial->reply, "needed_bytes", json_integer((json_int_t)needed_bytes));
        json_object_set_new(trial->reply, "free_bytes", json_integer((json_int_t)datasets_room(trial->rig)));
    }
    return false;
}

// What an earlier variant damaged must not make this one wrong, so then the data is made again.
static bool check_against_sound_data(Trial *trial)
{
    const bool used = trial->dataset->trials++ > 0;
    if (!check(trial))
        return false;
    bool intact = !used || trial->mismatch.cause != CAUSE_INPUT_CHANGED;
    if (used && intact && trial->mismatch.cause &&
        !dataset_intact(trial->rig, trial->dataset, &intact, &trial->error))
        return false;
    if (intact)
        return true;
    json_decref(trial->mismatch.details);
    trial->mismatch = (Mismatch){0};
    datasets_clear(trial->rig, &trial->memory->datasets);
    if (!get_dataset(trial))
        return false;
    trial->dataset->trials++;
    return check(trial);
}

static bool read_back(Trial *trial)
{
    json_t *readings = json_object(), *name;
    json_object_set_new(trial->reply, "readings", readings);
    size_t index;
    json_array_foreach(json_object_get(trial->request, "reads"), index, name)
    {
        const Buffer *buffer = buffers_find(&trial->dataset->passes[0], json_string_value(name));
        buffer = buffer ? buffer : buffers_find(&trial->scratch, json_string_value(name));
        uint64_t *bits = memory_new(buffer->count, sizeof *bits);
        const bool ok =
            buffer_pull(trial->rig, buffer, &trial->error) &&
            buffer_read(trial->rig, buffer, buffer->mirror, NULL, 0, buffer->count, bits, &trial->error);
        json_t *values = json_array();
        for (uint64_t k = 0; ok && k < buffer->count; k++)
            json_array_append_new(values, element_json(buffer->type, bits[k]));
        json_object_set_new(readings, buffer->name, values);
        free(bits);
        if (!ok)
            return false;
    }
    return true;
}

// The device memory that the variant can touch: elements, each in a 32-byte sector at worst.
static uint64_t footprint_bytes(const Buffers *buffers)
{
    enum { SECTOR_BYTES = 32 };
    uint64_t bytes = 0;
    for (const Buffer *buffer = buffers->items; buffer < buffers->items + buffers->count; buffer++)
        if (buffer->role != ROLE_WORK)
            bytes += buffer->count * MIN(buffer->stride * buffer->type->format.bytes, SECTOR_BYTES);
    return bytes;
}

static bool take_samples(Trial *trial)
{
    const Device *device = trial->rig->device;
    const Timing timing = {(unsigned)data_integer(trial->request, "samples"),
                           data_flag(trial->request, "hot"), data_flag(trial->request, "no_gate"),
                           trial->expected_us};
    json_t *samples = json_array();
    json_object_set_new(trial->reply, "samples", samples);
    if (!timing_sample(trial->rig, &trial->steps, &trial->dataset->passes[0], &timing, samples,
                       &trial->error))
        return false;
    json_object_set_new(trial->reply, "throttled", json_boolean(device->throttled && device->throttled()));
    json_object_set_new(trial->reply, "occupancy", json_real(trial->steps.occupancy));
    json_object_set_new(trial->reply, "footprint_bytes",
                        json_integer((json_int_t)footprint_bytes(&trial->dataset->passes[0])));
    return true;
}

static bool attempt(Trial *trial)
{
    const size_t loaded = trial->rig->module_count;
    if (!get_dataset(trial) || !place_scratch(trial))
        return false;
    if (data_flag(trial->request, "once"))
        return run_once(trial, 0);
    if (data_flag(trial->request, "trusted")) {
        trial->expected_us = data_number(trial->request, "expected_us");
        // A module that had to be loaded again has not run yet, and must before it meets the gate.
        return bind(trial, 0) && (trial->rig->module_count == loaded || run_once(trial, 0)) &&
               take_samples(trial);
    }
    if (!check_against_sound_data(trial) || (!trial->mismatch.cause && !take_samples(trial)))
        return false;
    // What the repeats leave must be as right as what the first run left.
    if (!trial->mismatch.cause && data_flag(trial->request, "verify_repeats") && !verify(trial, 0))
        return false;
    // A kernel that keeps state may be right only the first time, and fast after that for doing nothing.
    if (!trial->mismatch.cause && data_flag(trial->request, "check_again") &&
        !(run_once(trial, 0) && verify(trial, 0)))
        return false;
    return trial->mismatch.cause || read_back(trial);
}

static void set_fate(json_t *reply, const char *status, Cause cause, const char *reason)
{
    json_object_set_new(reply, "status", json_string(status));
    json_object_set_new(reply, "cause", json_string(cause_name(cause)));
    json_object_set_new(reply, "reason", data_new_string(reason));
}

static void report_failure(Trial *trial)
{
    const Cause cause = trial->error.cause;
    const bool no_room = cause == CAUSE_LIMIT || cause == CAUSE_MEMORY;
    const char *status = no_room                                             ? "skipped"
                         : cause == CAUSE_TIMEOUT                            ? "timeout"
                         : cause == CAUSE_EXPECT || cause == CAUSE_REFERENCE ? "wrong"
                                                                             : "crashed";
    if (cause)
        set_fate(trial->reply, status, cause, trial->error.message);
    else
        json_object_set_new(trial->reply, "error", data_from_error(&trial->error));
    Error lasting;
    const bool usable = !string_equal(status, "crashed") && trial->rig->device->synchronize(&lasting);
    json_object_set_new(trial->reply, "fatal", json_boolean(!usable));
}

json_t *trial_run(Rig *rig, TrialMemory *memory, json_t *request)
{
    Trial trial = {.rig = rig, .memory = memory, .request = request, .reply = json_object()};
    if (!attempt(&trial)) {
        report_failure(&trial);
    } else if (trial.mismatch.cause) {
        set_fate(trial.reply, "wrong", trial.mismatch.cause, trial.mismatch.reason);
        json_object_set(trial.reply, "mismatch", trial.mismatch.details);
    } else {
        json_object_set_new(trial.reply, "status",
                            json_string(trial.dataset->checked_by ? "ok" : "unchecked"));
        if (trial.dataset->unanswered)
            json_object_set_new(trial.reply, "reason",
                                json_sprintf("expect.%s reads too much to run at this size, or its count has "
                                             "no expect; add a reference",
                                             trial.dataset->unanswered));
    }
    if (trial.dataset && trial.dataset->checked_by)
        json_object_set_new(trial.reply, "checked_by", json_string(trial.dataset->checked_by));
    json_decref(trial.mismatch.details);
    steps_free(rig, &trial.steps);
    // A variant that writes where it must not may have hit any buffer.
    if (trial.mismatch.cause == CAUSE_INPUT_CHANGED || trial.mismatch.cause == CAUSE_OUT_OF_BOUNDS)
        datasets_clear(rig, &memory->datasets);
    return trial.reply;
}
