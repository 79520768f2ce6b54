// The inside of a sweep, shared by its parts:
//   sweep.c      the loop: which variant comes next, and what to wait for
//   job.c        one variant, from its point through the compile pool
//   request.c    its compiled units, to a verdict or a request for the device
//   outcome.c    a reply, to a stored result
//   dispatch.c   the conversation with the device workers
//   finals.c     the rounds among a case's contenders
//   mistake.c    stopping early when every variant fails in the same way
#pragma once

#include "runtime/sweep/sweep.h"

// A timed result, with what is needed to time it again.
typedef struct {
    Result *result;
    Point point;
    bool retimed;
    json_t *readings; // for `metrics`, which may depend on the time; or NULL
} Entry;

typedef struct {
    Result *result;
    Point point;
} Placed;

typedef struct Job Job;

// One case of the spec. The devices take the cases in order; compiling runs ahead.
typedef struct Study {
    Point one_case;
    bool proposed_all;
    size_t open_jobs;
    Job *ready, *last_ready; // compiled, and waiting for a device
    Entry *entries;
    size_t entry_count;
    json_t *leaders; // by share key, the number of the entry whose time others with that key take
    json_t *fates;   // by data key, the reply that every variant with that data would get
    double started_s, deadline_s;
    struct Study *next;
} Study;

typedef enum {
    JOB_FIRST, // a variant's check and first samples
    JOB_FINAL, // a contender, in the rounds
    JOB_PROBE, // compiled only, to see whether it fails as the others did
    JOB_TOOLS, // the runtime's own kernels
} JobKind;

typedef struct {
    Job *job;
    const Compiled *compiled;
} JobUnit;

struct Job {
    JobKind kind;
    Study *study;
    Point point;
    Variant variant;
    Result *result; // its own until the job ends, except in the rounds
    JobUnit *units;
    size_t unit_count, units_pending;
    Hash data_key, share_key;
    json_t *request, *reply;
    unsigned deaths;
    Job *next;            // in the ready queue
    Job *earlier, *later; // among all live jobs
};

typedef struct {
    Job *job; // NULL while idle
    double deadline_s;
    char phase[16];
} LaneState;

typedef struct {
    const SweepSettings *settings;
    Run *run;
    Placed *placed; // one for each of its results
    Error *error;
    bool failed;

    Search *search;
    Study *current, *feeding; // the first and the last unfinished case
    bool more_cases;
    Point next_case;
    double cases_left, started_s;

    Job *jobs;
    size_t job_count, window;
    json_t *tools;
    LaneState clients[SWEEP_MAX_DEVICES];
    Hash conditions; // of the device and the timing method, for resume keys
    json_t *codes;   // the set of distinct machine codes

    struct {
        char *reason; // with which every variant so far has failed
        size_t failures, probes;
        bool ruled_out, probing, certain;
    } mistake;
    struct {
        double lower_s, store_s, finals_s, first_trial_s;
    } profile;
} Sweep;

// sweep.c
bool sweep_stopped(const Sweep *sweep);
void sweep_step(Sweep *sweep); // one turn of the loop; it waits if there is nothing to do

// job.c. A job that needs no device ends inside these.
Job *job_start(Sweep *sweep, JobKind kind, Study *study, const Point *point);
void job_start_tools(Sweep *sweep);
void job_unit_compiled(Sweep *sweep, JobUnit *unit, const Compiled *compiled);
void job_free(Sweep *sweep, Job *job);
json_t *job_unit(const Job *job, size_t index);

// request.c
bool job_compiled_well(const Sweep *sweep, const Job *job,
                       Result *verdict); // if not, sets the verdict's fate
void job_note_machine_code(Sweep *sweep, Job *job);
json_t *job_request(const Sweep *sweep, const Job *job);

// outcome.c
void outcome_finish(Sweep *sweep,
                    Job *job); // adds the job's result to the run and the store, and frees the job
bool outcome_foregone(Sweep *sweep, Job *job); // finishes the job if its data is known to fail
void outcome_of_reply(Sweep *sweep, Job *job, const json_t *reply);
void outcome_set_fate(const Sweep *sweep, const Job *job, const json_t *reply);
void outcome_add_samples(Sweep *sweep, Job *job, const json_t *reply);
void outcome_add_metrics(Sweep *sweep, Result *result, const Point *point, const json_t *readings);
void outcome_copy_time(Result *follower, const Result *leader);
void outcome_store(Sweep *sweep, const Result *result);

// dispatch.c
void dispatch_send(Sweep *sweep, size_t client, Job *job);
void dispatch_ready(Sweep *sweep);
void dispatch_attend(Sweep *sweep, size_t client, bool readable);

// finals.c
void finals_run(Sweep *sweep, Study *study);

// mistake.c
void mistake_note(Sweep *sweep, const Result *result, bool is_probe);
