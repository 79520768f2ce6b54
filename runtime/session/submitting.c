#include "runtime/session/submitting.h"

#include "gen/space_rules.h"
#include "runtime/session/devices.h"

enum { EMPTINESS_STEPS = 1000000 };

// The nodes' device is not known here, so a space is empty only if it is so whatever the device.
static bool check_first_variants(Spec *spec, Error *error)
{
    const Space *space = spec_space(spec);
    Point one_case = {0}, point;
    bool ok = true, empty = true, lowered = false;
    do {
        SpaceWalk *walk = space_walk_portable(space, &one_case, EMPTINESS_STEPS);
        bool found = false, valid = false;
        empty &= space_walk_next(walk, &point, &found, error) && !found && space_walk_steps_left(walk);
        space_walk_free(walk);
        ok = !found || space_valid(space, &point, &valid, error);
        if (ok && valid) {
            Variant variant = {0};
            ok = spec_lower(spec, &point, &variant, error);
            lowered = variant.plan != NULL;
            variant_free(&variant);
        }
    } while (ok && !lowered && space_next_case(space, &one_case));
    if (ok && empty)
        return error_set(error, ERROR_USAGE,
                         "the rules of %s leave no variant; `heddle space` shows what each removes",
                         spec_facts(spec)->name);
    return ok;
}

bool submit_specs(const Environment *environment, const Selection *selection, const Strings *names,
                  const SlurmRequest *request, SlurmJobs *jobs, Error *error)
{
    Environment login = *environment;
    login.device = NULL; // a login node has no GPU, so a common one stands in
    json_t *target = target_choose(&login, NULL, error);
    bool ok = target != NULL;
    for (size_t k = 0; ok && k < names->count; k++) {
        const SpecRequest wanted = selection_request(environment, selection, names->items[k],
                                                     string_equal(environment->backend, "emu"));
        Spec *spec = environment_load_kernel(environment, &wanted, error);
        ok = spec && spec_set_target(spec, target, error) && check_first_variants(spec, error);
        spec_free(spec);
    }
    json_decref(target);
    return ok && slurm_submit(request, jobs, error);
}
