// Each variant's first trial: its check and its first samples.
#pragma once

#include "runtime/sweep/case_state.h"

// Sends the case's ready candidates to the devices that have room. Those that need no device are left in
// `finished`, one at a time: call it again after recording that one. A candidate that --time has overtaken
// comes back with no result.
bool first_trials_send(const SweepParts *parts, CaseState *state, Candidate **finished);

// Gives the candidate the outcome that its data is known to have, if there is one.
bool first_trials_foregone(const SweepParts *parts, CaseState *state, Candidate *candidate);

// Gives the candidate its result, or else puts it back among the ready ones and clears `*finished`.
bool first_trials_take(const SweepParts *parts, CaseState *state, const Returned *returned, bool *finished);
