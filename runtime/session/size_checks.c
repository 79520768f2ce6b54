#include "runtime/session/size_checks.h"

#include "gen/base/memory.h"
#include "runtime/search/lookup.h"

#include <string.h>

enum { EMULATED_BYTES = 1 << 18, DEVICE_BYTES = 1 << 25, DEVICE_FAR_BYTES = 1 << 30 };

// A kernel that hangs at ragged sizes does so at most of those that are checked.
static const double MOST_RUN_S = 10;

// Code that counts on the size of a warp is right or wrong only with its target's.
static bool use_emulator(SizeChecker *checker, int64_t warp_lanes, Error *error)
{
    Environment *environment = &checker->emulator_environment;
    *environment = *checker->session->environment;
    environment->backend = "emu";
    environment->device = NULL;
    environment->warp = warp_lanes;
    checker->session = &checker->emulator;
    checker->group = &checker->emulator.groups[0];
    return session_open(checker->session, environment, PURPOSE_CHECK, error) &&
           session_ready(checker->session, error);
}

bool size_checker_open(SizeChecker *checker, Session *session, const SpecRequest *request, const char *arch,
                       int64_t warp_lanes, Error *error)
{
    *checker = (SizeChecker){.session = session, .group = &session->groups[0]};
    for (size_t k = 0; k < session->group_count; k++)
        if (string_equal(data_string(session->groups[k].clients[0].facts, "arch"), arch))
            checker->group = &session->groups[k];
    if (data_integer(checker->group->clients[0].facts, "warp") != warp_lanes &&
        !use_emulator(checker, warp_lanes, error))
        return false;
    const bool emulated = checker->session->backend->emulated;
    checker->most_bytes = emulated ? EMULATED_BYTES : DEVICE_BYTES;
    checker->most_far_bytes = emulated ? EMULATED_BYTES : DEVICE_FAR_BYTES;
    checker->device_name = data_string(checker->group->clients[0].facts, "name");
    checker->arch = data_string(checker->group->clients[0].facts, "arch");
    checker->spec = spec_load(request, error);
    return checker->spec != NULL;
}

void size_checker_close(SizeChecker *checker)
{
    spec_free(checker->spec);
    checker->spec = NULL;
    session_close(&checker->emulator);
}

static const char *outcome_text(const Result *result, bool weak)
{
    switch (result->status) {
    case STATUS_WRONG:
        return "was wrong";
    case STATUS_CRASHED:
        return "crashed";
    case STATUS_TIMEOUT:
        return "timed out";
    case STATUS_COMPILE_ERROR:
        return "did not compile";
    default:
        return weak                                 ? "was flagged weak-check"
               : result->status == STATUS_UNCHECKED ? "was unchecked"
                                                    : "was skipped";
    }
}

static void add_verdict(SizeVerdicts *verdicts, const Result *result)
{
    const bool failed = result_failed(result) && result->status != STATUS_COMPILE_ERROR;
    const bool weak = result->status == STATUS_OK && result->flags & FLAG_WEAK_CHECK;
    const bool passed = result->status == STATUS_OK && !weak;
    if (failed || passed)
        json_array_append(failed ? verdicts->failed : verdicts->passed, result->case_values);
    char **first = failed ? &verdicts->why : &verdicts->why_none;
    if (passed || *first)
        return;
    verdicts->spec_failed |= failed && result->cause == CAUSE_EXPECT;
    char *sizes = data_pairs(result->case_values);
    const char *reason = result->reason ? result->reason : "";
    *first = string_format("it %s at %s%s%.*s%s", outcome_text(result, weak), sizes, *reason ? " (" : "",
                           (int)strcspn(reason, "\n"), reason, *reason ? ")" : "");
    free(sizes);
}

// Gives how many of the points are done with. The spec's `expect` may fail at a size that it was not meant
// for, which ends a sweep; that size is then passed over.
static size_t sweep_points(const SizeChecker *checker, const Point *points, size_t count,
                           SizeVerdicts *verdicts, Error *error)
{
    const Session *session = checker->session;
    const SweepSettings settings = {.spec = checker->spec,
                                    .pool = session->pool,
                                    .backend = session->backend,
                                    .clients = checker->group->clients,
                                    .client_count = 1,
                                    .out = session->environment->out,
                                    .only = points,
                                    .only_count = count,
                                    .timeout_s = MIN(session->environment->timeout_s, MOST_RUN_S)};
    Run *run = run_new(spec_facts(checker->spec)->name, checker->arch);
    run->device = json_incref(settings.clients[0].facts);
    const bool ok = sweep_run(&settings, run, error);
    for (size_t k = 0; k < run->count; k++)
        add_verdict(verdicts, run->results[k]);
    const size_t done = ok ? count : error->kind == ERROR_USAGE ? MIN(run->count + 1, count) : 0;
    run_free(run);
    return interrupt_check(error) ? done : 0;
}

bool size_checker_run(const SizeChecker *checker, const json_t *axes, const json_t *cases, const json_t *full,
                      SizeVerdicts *verdicts, Error *error)
{
    *verdicts = (SizeVerdicts){.passed = json_array(), .failed = json_array()};
    const json_t *device = checker->group->clients[0].facts;
    if (!spec_restrict(checker->spec, axes, cases, full, error) ||
        (!spec_target(checker->spec) && !spec_set_target(checker->spec, device, error)) ||
        !compile_pool_target(checker->session->pool, checker->arch, error))
        return false;
    const size_t count = json_array_size(cases);
    Point *points = memory_new(count, sizeof *points);
    for (size_t k = 0; k < count; k++)
        lookup_point(spec_space(checker->spec), &(Result){.case_values = json_array_get(cases, k)},
                     &points[k]);
    size_t done = 0;
    for (size_t more = 1; done < count && more; done += more)
        more = sweep_points(checker, points + done, count - done, verdicts, error);
    free(points);
    return done == count;
}

void size_verdicts_free(SizeVerdicts *verdicts)
{
    json_decref(verdicts->passed);
    json_decref(verdicts->failed);
    free(verdicts->why);
    free(verdicts->why_none);
}
