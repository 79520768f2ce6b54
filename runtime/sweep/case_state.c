#include "runtime/sweep/case_state.h"

CaseState *case_state_new(const Point *one_case)
{
    CaseState *state = memory_new(1, sizeof *state);
    state->one_case = *one_case;
    STAILQ_INIT(&state->ready);
    return state;
}

void case_state_free(CaseState *state)
{
    for (size_t k = 0; k < state->passed_count; k++)
        json_decref(state->passed[k].readings);
    for (size_t k = 0; k < state->data_keys.count; k++)
        free(state->data[k].failure);
    standards_free(&state->standards);
    key_set_free(&state->data_keys);
    key_set_free(&state->share_keys);
    free(state->entrants);
    free(state->passed);
    free(state->data);
    free(state->leaders);
    free(state);
}

size_t case_state_data(CaseState *state, const Candidate *candidate)
{
    size_t number;
    if (key_set_add(&state->data_keys, candidate->data_key.hex, &number)) {
        state->data = memory_grow(state->data, number, sizeof *state->data);
        state->data[number] = (DataState){0};
    }
    return number;
}

Leader *case_state_leader(CaseState *state, const Candidate *candidate)
{
    size_t number;
    if (key_set_add(&state->share_keys, candidate->share_key.hex, &number)) {
        state->leaders = memory_grow(state->leaders, number, sizeof *state->leaders);
        state->leaders[number] = (Leader){0};
    }
    return &state->leaders[number];
}

void case_state_note_revision(Result *result, uint64_t revision)
{
    if (revision)
        result_set_extra(result, "compared_with", json_sprintf("%016llx", (unsigned long long)revision));
}

void case_state_add_passed(CaseState *state, const Candidate *candidate, json_t *readings)
{
    const uint64_t revision = strtoull(data_string(candidate->result->extra, "compared_with"), NULL, 16);
    state->entrants = memory_grow(state->entrants, state->passed_count, sizeof *state->entrants);
    state->passed = memory_grow(state->passed, state->passed_count, sizeof *state->passed);
    state->entrants[state->passed_count] =
        (Entrant){candidate->result, candidate->variant.plan->most_samples, false};
    state->passed[state->passed_count++] =
        (Passed){candidate->point, case_state_data(state, candidate), revision, json_incref(readings)};
}

TrialSettings case_state_trial(const CaseState *state, const SweepSettings *settings)
{
    return (TrialSettings){.case_key = state->key,
                           .timed = settings->timed,
                           .hot = settings->hot,
                           .no_gate = settings->no_gate,
                           .once = settings->once};
}
