// What a sweep knows of one case: its variants that wait for a device, and those that have passed.
#pragma once

#include "runtime/sweep/dispatcher.h"
#include "runtime/sweep/recorder.h"
#include "runtime/sweep/rounds.h"
#include "runtime/sweep/standards.h"

// The parts of a sweep that the work on a case uses. The sweep owns them.
typedef struct {
    const SweepSettings *settings;
    Candidates *candidates;
    Dispatcher *dispatcher;
    Recorder *recorder;
    Error *error;
} SweepParts;

// What is needed to try a variant again, beside its Entrant.
typedef struct {
    Point point;
    size_t data;       // a place in CaseState.data
    uint64_t revision; // of the answer that it passed under; see Dataset
    json_t *readings;  // for `metrics`, which may depend on the time; or NULL
} Passed;

// For each data key.
typedef struct {
    bool made;           // a device has made it
    TrialReply *failure; // what every variant with this data would get; or NULL
    uint64_t revision;   // the first device's latest
} DataState;

// For each share key: the variant whose time the others take.
typedef struct {
    const Result *result;      // NULL until it has a time
    const Candidate *on_trial; // until then; or NULL
} Leader;

typedef struct CaseState {
    Point one_case;
    Hash key;
    double started_s, deadline_s;
    bool proposed_all;
    size_t open; // first trials that have no result yet
    STAILQ_HEAD(, Candidate) ready;
    Standards standards;

    Entrant *entrants;
    Passed *passed;
    size_t passed_count;

    KeySet data_keys, share_keys;
    DataState *data;
    Leader *leaders;

    STAILQ_ENTRY(CaseState) link;
} CaseState;

CaseState *case_state_new(const Point *one_case);
void case_state_free(CaseState *state);

// Each adds what is not there yet. A pointer holds until the next call.
size_t case_state_data(CaseState *state, const Candidate *candidate);
Leader *case_state_leader(CaseState *state, const Candidate *candidate);

// For a candidate whose result is `ok` or `unchecked`, before the recorder takes that.
void case_state_add_passed(CaseState *state, const Candidate *candidate, json_t *readings);

// Keeps a revision with the result, so that a resumed run knows it too.
void case_state_note_revision(Result *result, uint64_t revision);

// The settings that all trials of the case share.
TrialSettings case_state_trial(const CaseState *state, const SweepSettings *settings);
