#include "runtime/session/machine_code.h"

#include "gen/base/memory.h"

enum { OWN_POOL_JOBS = 2, COMPILE_WAIT_MS = 100 };

CompilePool *machine_code_pool(const Environment *environment, const Backend *backend, Error *error)
{
    Environment modest = *environment;
    modest.jobs = modest.jobs ? MIN(modest.jobs, OWN_POOL_JOBS) : OWN_POOL_JOBS;
    return environment_pool(&modest, backend, false, error);
}

bool machine_code_target(CompilePool *pool, const Winner *winner, const char *present, Error *error)
{
    const char *arch = winner->choice.arch;
    return compile_pool_target(pool, arch, error) && (winner->choice.run || string_equal(present, arch) ||
                                                      compile_pool_require_listed(pool, arch, error));
}

bool machine_code_await(const Candidates *all, const Candidate *candidate, Error *error)
{
    while (candidate->units_pending) {
        if (!interrupt_check(error) || !compile_pool_pump(all->pool, error))
            return false;
        struct pollfd watched[COMPILE_MAX_JOBS];
        if (!candidates_take(all))
            poll(watched, compile_pool_watch(all->pool, watched), COMPILE_WAIT_MS);
    }
    return true;
}

json_t *machine_code_describe(const Candidate *candidate, size_t unit_count, const char **failure)
{
    json_t *modules = json_array();
    for (size_t u = 0; u < unit_count; u++) {
        const Compiled *unit = candidate->units[u];
        if (!unit->ok) {
            *failure = unit->reason;
            json_decref(modules);
            return NULL;
        }
        json_t *kernels = json_array();
        for (size_t k = 0; k < unit->kernel_count; k++)
            json_array_append_new(kernels, json_string(unit->kernels[k].symbol));
        json_array_append_new(modules,
                              json_pack("{so so so}", "path", data_new_string(unit->binary), "kernels",
                                        kernels, "symbols", data_from_strings(&unit->symbols)));
    }
    return modules;
}

bool machine_code_differs(const Winner *winner, Candidate *candidate)
{
    const char *timed = winner->timed ? data_string(winner->choice.result->extra, "code_hash") : "";
    return *timed && !string_equal(timed, candidate_note_machine_code(candidate).hex);
}

static bool compile_winner(CompilePool *pool, Winner *winner, Strings *notes, Error *error)
{
    Candidates all = {.spec = winner->spec, .pool = pool};
    Candidate *candidate = machine_code_target(pool, winner, NULL, error)
                               ? candidate_new(&all, CANDIDATE_SPOT_CHECK, &winner->point, NULL, error)
                               : NULL;
    if (candidate) {
        candidate_submit(&all, candidate);
        compile_pool_flush(pool);
    }
    const char *failure = NULL;
    if (candidate && machine_code_await(&all, candidate, error))
        winner->code = machine_code_describe(candidate, candidate->variant.plan->unit_count, &failure);
    if (failure)
        error_set(error, ERROR_USAGE, "%s", failure);
    if (winner->code && machine_code_differs(winner, candidate))
        strings_printf(notes, "`make` links other machine code of %s than was timed, so run `make check`.",
                       winner->variant.id);
    candidates_free(&all);
    return winner->code != NULL;
}

bool machine_code_of_winners(const Environment *environment, const Session *session, Winners *winners,
                             Strings *notes, Error *error)
{
    for (const Backend *backend = backends; backend->name; backend++) {
        CompilePool *shared = session->backend == backend ? session->pool : NULL, *pool = shared;
        for (Winner *winner = winners->items; winner < winners->items + winners->count; winner++) {
            if (winner->backend != backend || backend->emulated || interrupt_signal)
                continue;
            Error failure;
            pool = pool ? pool : machine_code_pool(environment, backend, &failure);
            if (!pool || !compile_winner(pool, winner, notes, &failure))
                strings_printf(
                    notes, "`make` will compile %s for %s anew, since there is no machine code of it: %s.",
                    winner->variant.id, winner->choice.arch, failure.message);
        }
        if (pool != shared)
            compile_pool_free(pool);
    }
    return interrupt_check(error);
}
