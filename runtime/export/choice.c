#include "runtime/export/choice.h"

#include "gen/base/memory.h"
#include "runtime/backend/backend.h"
#include "runtime/search/lookup.h"
#include "runtime/store/rank.h"

#include <string.h>

void choices_add(Choices *choices, Choice choice)
{
    choices->items = memory_grow(choices->items, choices->count, sizeof *choices->items);
    choices->items[choices->count++] = choice;
}

// Runs are ranked, so the first result that a run offers for a case is its best.
static void offer(Choices *choices, const Run *run, const Result *result)
{
    const Choice choice = {run->arch, result->id, run, result};
    for (size_t k = 0; k < choices->count; k++) {
        Choice *known = &choices->items[k];
        if (string_equal(known->arch, run->arch) &&
            json_equal(known->result->case_values, result->case_values)) {
            if (run_is_newer(run, known->run))
                *known = choice;
            return;
        }
    }
    choices_add(choices, choice);
}

void choices_add_winners(Choices *choices, const Runs *runs, const Overrides *overrides)
{
    for (size_t r = 0; r < runs->count; r++) {
        const Run *run = runs->runs[r];
        for (size_t k = 0; k < run->count; k++)
            if (rank_contends(run->results[k]) && result_is_within(run->results[k], overrides))
                offer(choices, run, run->results[k]);
    }
}

Choice choice_by_id(const Runs *runs, const char *id, const char *arch)
{
    Error later; // the spec will say that the id is unknown or ambiguous
    Choice choice = {.arch = arch, .id = id, .result = lookup_result(runs, id, &later)};
    for (size_t r = 0; choice.result && r < runs->count; r++) {
        const Run *run = runs->runs[r];
        const Result *result = lookup_result(&(Runs){&runs->runs[r], 1}, choice.result->id, &later);
        if (result && rank_timed(result) && (!arch || string_equal(arch, run->arch)) &&
            (!choice.run || run_is_newer(run, choice.run)))
            choice = (Choice){run->arch, id, run, result};
    }
    return choice;
}

Spec *choice_locate(const Choice *choice, const SpecRequest *request, Point *point, Error *error)
{
    const Backend *backend = backend_for_target(choice->arch, error);
    if (!backend)
        return NULL;
    json_t *target = choice->run && choice->run->device ? json_deep_copy(choice->run->device) : json_object();
    json_object_set_new(target, "arch", data_new_string(choice->arch));
    json_object_set_new(target, "backend", json_string(backend->name));
    const json_t *given = choice->run ? json_object_get(choice->result->extra, "given") : NULL;
    given = choice->run && !given ? json_object_get(choice->run->provenance, "given") : given;
    SpecRequest plain = {.name = request->name,
                         .folders = request->folders,
                         .given = {data_strings(given, "data"), data_strings(given, "answers")}};
    Located found;
    if (!choice->result)
        lookup_id(request, target, &(Runs){0}, choice->id, &found, error);
    else if (!lookup_stored(&plain, target, choice->result, &found, error))
        error_prefix(error, "the spec has changed since it was run, and no longer has variant %s",
                     choice->id);
    strings_free(&plain.given.data);
    strings_free(&plain.given.answers);
    json_decref(target);
    *point = found.point;
    return found.spec;
}
