#include "runtime/launcher/pick.h"

// Why a variant does not serve. The later kinds came closer to serving.
typedef enum {
    FAILS_CONDITION,
    NOT_LOADED,
    OVER_CONSTANT,
    OVER_SHARED,
    NOT_RESIDENT,
    MISALIGNED,
    SERVES
} Verdict;

typedef struct {
    Verdict verdict;
    size_t index; // of the condition, the step or the array
} Finding;

// How ill a tuned case stands for a call: the square of the doublings between them, over all sizes.
// gen/lua/companions.lua foresees this ranking, to leave out companions that no call would reach.
static float distance(const HdCase *tuned, const float *log_sizes, size_t size_count)
{
    float sum = 0;
    for (size_t k = 0; k < size_count; k++) {
        const float doublings = log_sizes[k] - tuned->log_sizes[k];
        sum += doublings * doublings;
    }
    return sum;
}

int hd_shape_launch(HdPicked *picked, const HdStep *step, HdLaunch *launch, uint64_t *resident_blocks)
{
    HdEvaluation *evaluation = &picked->evaluation;
    const HdGpu *gpu = &picked->kernels->gpu;
    const HdSlot *slot = &picked->kernels->slots[step->slot];
    launch->kernel = slot->kernel;
    launch->shared_bytes = (unsigned)hd_integer(evaluation, step->shared_bytes);
    launch->cooperative = step->cooperative;
    for (int d = 0; d < 3; d++) {
        launch->grid[d] = (unsigned)hd_integer(evaluation, step->grid[d]);
        launch->block[d] = (unsigned)hd_integer(evaluation, step->block[d]);
        launch->cluster[d] = slot->cluster[d];
    }
    const uint64_t waves = (uint64_t)hd_integer(evaluation, step->waves);
    *resident_blocks = slot->resident_blocks;
    const int status = (waves || step->cooperative) && !*resident_blocks
                           ? gpu->vendor->resident_blocks(gpu, launch, resident_blocks)
                           : 0;
    if (waves) {
        const uint64_t cluster = launch->cluster[0] ? launch->cluster[0] : 1, room = waves * *resident_blocks;
        const uint64_t clusters = (room < INT32_MAX ? room : INT32_MAX) / cluster;
        const uint64_t most = (clusters ? clusters : 1) * cluster;
        const uint64_t wanted = (uint64_t)hd_integer(evaluation, step->grid[0]);
        launch->grid[0] = (unsigned)(wanted < most ? wanted : most);
    }
    return status;
}

static Finding judge_on_gpu(HdPicked *picked, const HdVariant *variant)
{
    for (size_t k = 0; k < variant->step_count; k++) {
        const HdStep *step = &variant->steps[k];
        const HdSlot *slot = &picked->kernels->slots[step->slot];
        if (hd_has_module(step) && slot->refusal)
            return (Finding){NOT_LOADED, k};
        if (step->kind == HD_STEP_CONSTANT &&
            (uint64_t)hd_integer(&picked->evaluation, step->bytes) > slot->variable_bytes)
            return (Finding){OVER_CONSTANT, k};
        if (step->kind == HD_STEP_LAUNCH &&
            hd_integer(&picked->evaluation, step->shared_bytes) > slot->most_shared_bytes)
            return (Finding){OVER_SHARED, k};
        HdLaunch launch;
        uint64_t resident;
        if (step->cooperative &&
            (hd_shape_launch(picked, step, &launch, &resident) ||
             (double)launch.grid[0] * launch.grid[1] * launch.grid[2] > (double)resident))
            return (Finding){NOT_RESIDENT, k};
    }
    return (Finding){SERVES, 0};
}

static inline bool holds(HdEvaluation *evaluation, const HdCondition *condition)
{
    int64_t whole;
    return hd_whole(hd_value(evaluation, condition->place), &whole) && whole >= condition->least &&
           whole <= condition->most;
}

// Sets the evaluation, and the bases of the arrays.
static Finding judge(HdPicked *picked, const HdVariant *variant)
{
    const HeddleCall *call = picked->call;
    HdEvaluation *evaluation = &picked->evaluation;
    *evaluation = hd_evaluation(&variant->program, call->sizes, picked->scalars, picked->room);
    for (size_t k = 0; k < variant->condition_count; k++)
        if (!holds(evaluation, &variant->conditions[k]))
            return (Finding){FAILS_CONDITION, k};
    for (size_t k = 0; call->arrays && k < call->signature->array_count; k++) {
        const uint64_t offset = (uint64_t)hd_integer(evaluation, variant->bases[k].offset);
        picked->bases[k] = (uintptr_t)call->arrays[k] - offset * (call->signature->arrays[k].type.bits / 8U);
        if (call->arrays[k] && picked->bases[k] & (variant->bases[k].alignment_bytes - 1))
            return (Finding){MISALIGNED, k};
    }
    const bool depends = picked->kernels && (picked->kernels->any_refused || variant->asks_gpu);
    return depends ? judge_on_gpu(picked, variant) : (Finding){SERVES, 0};
}

// Lays out the scratch.
static void take(HdPicked *picked, const HdVariant *variant, const HdCase *tuned, double time_us)
{
    picked->variant = variant;
    picked->tuned = tuned;
    picked->time_us = time_us;
    uint64_t *bases = picked->bases + picked->call->signature->array_count, used = 0;
    for (size_t k = 0; k < variant->scratch_count; k++) {
        used += -used % HEDDLE_WORKSPACE_ALIGNMENT;
        bases[k] = used;
        used += (uint64_t)hd_integer(&picked->evaluation, variant->scratch_bytes[k]);
    }
    picked->workspace_bytes = used;
}

static const HdTarget *target_of(const HdPicked *picked)
{
    return &hd_signature(picked->call->signature)->targets[picked->architecture];
}

// False only where `judge` would refuse, and many times as quick.
static inline bool may_serve(const HeddleCall *call, size_t size_count, const HdVariant *variant)
{
    for (size_t k = 0; k < size_count; k++) {
        const HdSizeRange *range = &variant->ranges[k];
        if (call->sizes[k] < range->least || call->sizes[k] > range->most ||
            call->sizes[k] & range->zero_bits)
            return false;
    }
    for (size_t k = 0; call->arrays && k < call->signature->array_count; k++)
        if ((uintptr_t)call->arrays[k] & variant->bases[k].zero_bits)
            return false;
    return true;
}

// The nearest case with a winner that may serve, or NULL. It and those found unfit get an infinite distance.
static const HdCase *next_case(const HeddleCall *call, size_t size_count, const HdTarget *target,
                               float *distances)
{
    const HdCase *nearest = NULL;
    float least = INFINITY;
    for (size_t k = 0; k < target->case_count; k++) {
        if (distances[k] >= least)
            continue;
        const HdCase *tuned = &target->cases[k];
        bool may = false;
        for (size_t w = 0; !may && w < tuned->winner_count; w++)
            may = may_serve(call, size_count, tuned->winners[w].variant);
        nearest = may ? tuned : nearest;
        least = may ? distances[k] : least;
        distances[k] = may ? distances[k] : INFINITY;
    }
    if (nearest)
        distances[nearest - target->cases] = INFINITY;
    return nearest;
}

static bool pick_tuned(HdPicked *picked, size_t size_count)
{
    const HeddleCall *call = picked->call;
    const HdTarget *target = target_of(picked);
    float log_sizes[HEDDLE_MAX_SIZES], distances[target->case_count + 1];
    for (size_t k = 0; k < size_count; k++)
        log_sizes[k] = hd_log_size(call->sizes[k]);
    for (size_t k = 0; k < target->case_count; k++) {
        distances[k] = distance(&target->cases[k], log_sizes, size_count);
        // The logarithms of large sizes that differ by 1 are equal.
        if (distances[k] == 0 && size_count &&
            memcmp(target->cases[k].sizes, call->sizes, size_count * sizeof(int64_t)) == 0)
            distances[k] = -1;
    }
    for (const HdCase *tuned; (tuned = next_case(call, size_count, target, distances));)
        for (const HdWinner *winner = tuned->winners; winner < tuned->winners + tuned->winner_count; winner++)
            if (may_serve(call, size_count, winner->variant) &&
                judge(picked, winner->variant).verdict == SERVES) {
                take(picked, winner->variant, tuned, winner->time_us);
                return true;
            }
    return false;
}

static void say_finding(HdPicked *picked, const HdVariant *variant, Finding finding, HeddleError *error)
{
    hd_say(error, ": variant %s ", variant->id);
    if (finding.verdict == FAILS_CONDITION) {
        hd_say(error, "needs %s", variant->conditions[finding.index].text);
    } else if (finding.verdict == MISALIGNED) {
        hd_say(error, "needs %s aligned to %llu bytes, and it is at %p",
               picked->call->signature->arrays[finding.index].name,
               (unsigned long long)variant->bases[finding.index].alignment_bytes,
               picked->call->arrays[finding.index]);
    } else if (finding.verdict == OVER_CONSTANT) {
        hd_say(error, "has too little room in its constant %s", variant->steps[finding.index].symbol);
    } else if (finding.verdict == OVER_SHARED) {
        hd_say(error, "needs more shared memory than this GPU has");
    } else if (finding.verdict == NOT_RESIDENT) {
        hd_say(error, "needs a cooperative grid of more blocks than this GPU holds at once");
    } else if (picked->kernels) {
        const HdGpu *gpu = &picked->kernels->gpu;
        const int refusal = picked->kernels->slots[variant->steps[finding.index].slot].refusal;
        hd_say(error, "was refused by %s with %s", gpu->vendor->what, gpu->vendor->status_name(gpu, refusal));
    }
}

typedef struct {
    const HdVariant *variant;
    Finding finding;
    size_t unmet_count; // of its conditions
} Miss;

// Of a variant's several plans, the one with the fewest unmet conditions names what all of them lack.
static bool is_closer(const Miss *a, const Miss *b)
{
    if (a->finding.verdict != b->finding.verdict)
        return a->finding.verdict > b->finding.verdict;
    if (a->variant->general != b->variant->general)
        return a->variant->general;
    return a->unmet_count != b->unmet_count ? a->unmet_count < b->unmet_count
                                            : a->finding.index > b->finding.index;
}

// Speaks of the variant that came closest.
static HeddleStatus fail_to_serve(HdPicked *picked, HeddleError *error)
{
    const HeddleSignature *signature = picked->call->signature;
    const HeddleBundle *bundle = hd_signature(signature)->bundle;
    const HdTarget *target = target_of(picked);
    hd_fail(error, HEDDLE_NOT_SERVED, "no variant of %s for %s serves%s%s", bundle->interface.name,
            bundle->interface.architectures[picked->architecture], signature->label[0] ? " " : "",
            signature->label);
    hd_say_sizes(error, bundle, picked->call->sizes);
    Miss closest = {0};
    for (size_t k = 0; error && k < target->variant_count; k++) {
        Miss miss = {&target->variants[k], judge(picked, &target->variants[k]), 0};
        for (size_t c = 0; c < miss.variant->condition_count; c++)
            miss.unmet_count += !holds(&picked->evaluation, &miss.variant->conditions[c]);
        // One that would serve won no case, and is not general.
        if (miss.finding.verdict != SERVES && (!closest.variant || is_closer(&miss, &closest)))
            closest = miss;
    }
    if (closest.variant)
        say_finding(picked, closest.variant, closest.finding, error);
    else
        hd_say(error, ": none was exported");
    return HEDDLE_NOT_SERVED;
}

static HeddleStatus take_scalars(HdPicked *picked, HeddleError *error)
{
    const HeddleCall *call = picked->call;
    for (size_t k = 0; k < call->signature->scalar_count; k++) {
        const HeddleScalar *scalar = &call->signature->scalars[k];
        const HeddleNumber number = call->scalars ? call->scalars[k] : scalar->default_value;
        const bool is_real = heddle_type_is_real(scalar->type);
        picked->scalars[k] = (HdValue){is_real ? HD_VALUE_REAL : HD_VALUE_INTEGER, number};
        int64_t least = INT64_MIN, most = INT64_MAX;
        if (!is_real)
            hd_type_range(scalar->type, &least, &most);
        if (number.integer < least || number.integer > most)
            return hd_fail(error, HEDDLE_BAD_CALL, "%s is %lld, which does not fit in %s", scalar->name,
                           (long long)number.integer, heddle_type_name(scalar->type));
        if (is_real && number.real != scalar->default_value.real && hd_overflows(scalar->type, number.real))
            return hd_fail(error, HEDDLE_BAD_CALL, "%s is %g, which does not fit in %s", scalar->name,
                           number.real, heddle_type_name(scalar->type));
    }
    return HEDDLE_OK;
}

static HeddleStatus check_call(HdPicked *picked, HeddleError *error)
{
    const HeddleCall *call = picked->call;
    if (!call->signature)
        return hd_fail(error, HEDDLE_BAD_CALL, "the call has no signature");
    const HeddleBundle *bundle = hd_signature(call->signature)->bundle;
    if (picked->kernels && picked->kernels->bundle != bundle)
        return hd_fail(error, HEDDLE_BAD_CALL, "the signature and the kernels are from different bundles");
    for (size_t k = 0; k < bundle->interface.size_count; k++)
        if (!call->sizes || call->sizes[k] < 0)
            return hd_fail(error, HEDDLE_BAD_CALL, "the size %s is %s", bundle->interface.sizes[k],
                           call->sizes ? "negative" : "missing");
    return take_scalars(picked, error);
}

HeddleStatus hd_pick(HdPicked *picked, HeddleError *error)
{
    const HeddleStatus status = check_call(picked, error);
    if (status)
        return status;
    const size_t size_count = hd_signature(picked->call->signature)->bundle->interface.size_count;
    if (pick_tuned(picked, size_count))
        return HEDDLE_OK;
    const HdTarget *target = target_of(picked);
    for (const HdVariant *variant = target->variants; variant < target->variants + target->variant_count;
         variant++)
        if (variant->general && may_serve(picked->call, size_count, variant) &&
            judge(picked, variant).verdict == SERVES) {
            take(picked, variant, NULL, 0);
            return HEDDLE_OK;
        }
    return fail_to_serve(picked, error);
}

static HeddleStatus describe_pick(const HeddleKernels *kernels, const char *gpu, size_t architecture,
                                  const HeddleCall *call, HeddlePick *pick, HeddleError *error)
{
    HdValue room[hd_room_for(call)];
    HdPicked picked;
    hd_begin_pick(&picked, kernels, architecture, call, room);
    const HeddleStatus status = hd_pick(&picked, error);
    if (status)
        return status;
    const char *code = hd_signature(call->signature)->bundle->interface.architectures[architecture];
    *pick = (HeddlePick){.id = picked.variant->id,
                         .label = picked.variant->label,
                         .measured = picked.variant->measured && hd_is_same_processor(code, gpu),
                         .tuned_sizes = picked.tuned ? picked.tuned->sizes : NULL,
                         .tuned_time_us = picked.time_us,
                         .workspace_bytes = picked.workspace_bytes};
    return HEDDLE_OK;
}

HeddleStatus heddle_pick(const HeddleKernels *kernels, const HeddleCall *call, HeddlePick *pick,
                         HeddleError *error)
{
    int before;
    HeddleStatus status = hd_enter(kernels, &before, error);
    if (status)
        return status;
    status = describe_pick(kernels, kernels->gpu.architecture, kernels->architecture, call, pick, error);
    kernels->gpu.vendor->leave(&kernels->gpu, before);
    return status;
}

HeddleStatus heddle_pick_for(const char *architecture, const HeddleCall *call, HeddlePick *pick,
                             HeddleError *error)
{
    size_t index = 0;
    if (call->signature &&
        !hd_find_architecture(hd_signature(call->signature)->bundle, architecture, &index, error))
        return HEDDLE_NO_DEVICE;
    return describe_pick(NULL, architecture, index, call, pick, error);
}

// The most that any variant wants whose conditions hold, since the arrays' alignment decides among those.
HeddleStatus heddle_workspace_bytes(const HeddleKernels *kernels, const HeddleCall *call, size_t *bytes,
                                    HeddleError *error)
{
    HeddleCall anywhere = *call;
    anywhere.arrays = NULL;
    HeddlePick pick;
    const HeddleStatus status = heddle_pick(kernels, &anywhere, &pick, error);
    *bytes = 0;
    if (status || !call->signature->needs_workspace)
        return status;
    HdValue room[hd_room_for(call)];
    HdPicked picked;
    hd_begin_pick(&picked, NULL, kernels->architecture, &anywhere, room);
    take_scalars(&picked, NULL);
    const HdTarget *target = target_of(&picked);
    for (size_t k = 0; k < target->variant_count; k++)
        if (target->variants[k].scratch_count &&
            may_serve(&anywhere, kernels->bundle->interface.size_count, &target->variants[k]) &&
            judge(&picked, &target->variants[k]).verdict == SERVES) {
            take(&picked, &target->variants[k], NULL, 0);
            *bytes = picked.workspace_bytes > *bytes ? picked.workspace_bytes : *bytes;
        }
    return HEDDLE_OK;
}
