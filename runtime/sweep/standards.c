#include "runtime/sweep/standards.h"

#include "gen/base/memory.h"
#include "gen/space_rules.h"

#include <string.h>

enum { MOST_POINTS_WALKED = 20000, MOST_LOWERED = 64 };

void standards_offer(Standards *standards, const Candidate *candidate)
{
    size_t number;
    if (!key_set_add(&standards->questions, candidate->question.hex, &number))
        return;
    standards->items = memory_grow(standards->items, number, sizeof *standards->items);
    standards->items[number] = (Standard){
        .point = candidate->point, .data_key = candidate->data_key, .first_key = candidate->data_key};
}

// A mistake in a variant that the sweep would never propose is not the sweep's.
void standards_seed(Standards *standards, Candidates *all, const Point *one_case)
{
    SpaceWalk *walk = space_walk_limited(spec_space(all->spec), one_case, MOST_POINTS_WALKED);
    Point point;
    Error ignored;
    bool found = true;
    for (int lowered = 0; lowered < MOST_LOWERED && !standards->questions.count && found; lowered++) {
        found = space_walk_next(walk, &point, &found, &ignored) && found;
        Candidate *candidate = found ? candidate_new(all, CANDIDATE_SUPPORT, &point, NULL, &ignored) : NULL;
        if (candidate && candidate->variant.plan)
            standards_offer(standards, candidate);
        found = candidate != NULL;
        candidate_free(candidate);
    }
    space_walk_free(walk);
}

static bool has_answer(const Plan *plan)
{
    bool any = plan->reference.count > 0;
    for (size_t k = 0; k < plan->shared_count; k++)
        any |= plan->buffers[k].expect || plan->buffers[k].answer.kind != FILL_NONE;
    return any;
}

static Standard *standard_of(const Standards *standards, const Candidate *candidate)
{
    size_t number = 0;
    key_set_find(&standards->questions, candidate->question.hex, &number);
    return &standards->items[number];
}

Hash standards_key(const Standards *standards, const Candidate *candidate)
{
    const Hash first = standard_of(standards, candidate)->first_key;
    return has_answer(candidate->variant.plan) && !string_equal(first.hex, candidate->data_key.hex)
               ? first
               : (Hash){0};
}

bool standards_find(Standards *standards, Candidates *all, const Candidate *candidate, Comparison *comparison,
                    Error *error)
{
    Standard *standard = standard_of(standards, candidate);
    Strings warnings = {0};
    if (standard->failed || (standard->candidate && !standard->candidate->units_pending &&
                             !candidate_compiled_well(all, standard->candidate, &warnings, NULL)))
        *standard = (Standard){
            .point = candidate->point, .data_key = candidate->data_key, .first_key = standard->first_key};
    strings_free(&warnings);
    *comparison = (Comparison){0};
    if (has_answer(candidate->variant.plan) ? string_equal(standard->data_key.hex, candidate->data_key.hex)
                                            : memcmp(&standard->point, &candidate->point, sizeof(Point)) == 0)
        return true;
    if (!standard->candidate) {
        standard->candidate = candidate_new(all, CANDIDATE_SUPPORT, &standard->point, NULL, error);
        if (!standard->candidate)
            return false;
        standards->all_made = memory_grow(standards->all_made, standards->made_count, sizeof(Candidate *));
        standards->all_made[standards->made_count++] = standard->candidate;
        candidate_submit(all, standard->candidate);
        compile_pool_flush(all->pool);
    }
    *comparison = (Comparison){standard->candidate, standard->candidate->units_pending > 0};
    return true;
}

void standards_drop(Standards *standards, const Candidate *standard)
{
    Standard *current = standard_of(standards, standard);
    current->failed |= current->candidate == standard;
}

void standards_free(Standards *standards)
{
    for (size_t k = 0; k < standards->made_count; k++)
        candidate_free(standards->all_made[k]);
    key_set_free(&standards->questions);
    free(standards->all_made);
    free(standards->items);
}
