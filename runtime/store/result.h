// Results in memory: what every command produces, stores and reports. A Run owns its results, and a Result
// its strings, samples and references to JSON values.
#pragma once

#include "runtime/store/counters.h"

typedef enum {
    STATUS_OK,
    STATUS_UNCHECKED,
    STATUS_BUILT,
    STATUS_SKIPPED,
    STATUS_WRONG,
    STATUS_CRASHED,
    STATUS_TIMEOUT,
    STATUS_COMPILE_ERROR,
    STATUS_COUNT
} Status;

enum {
    FLAG_FITS_CACHE = 1,  // "fits-cache"
    FLAG_ABOVE_PEAK = 2,  // "above-peak"
    FLAG_THROTTLED = 4,   // "throttled"
    FLAG_NOISY = 8,       // "noisy": the budget ended before a contender's interval was narrow
    FLAG_WEAK_CHECK = 16, // "weak-check": zeros, or the buffers as they began, would pass too
    FLAG_DIFFERENT_ANSWER =
        32, // "different-answer": it computes something else than its case's first variant
};

typedef struct {
    char id[17];
    char same_as[17]; // the variant whose time this one shares, or ""
    Hash key;         // covers all that the verdict and the time depend on; --resume looks for it
    Hash fingerprint; // of its plan (gen/fingerprint.h); empty if it has none, or is of the first release
    json_t *case_values, *axes;

    Status status;
    Cause cause;
    char *other_cause, *reason, *checked_by; // NULL where they do not apply
    unsigned flags;
    json_t *metrics; // NULL, or the spec's own figures by name: numbers, or arrays such as a trace

    float *samples_us;
    size_t sample_count;
    double time_us, interval_us[2]; // the median and its 95% interval; 0 with no time
    bool settled;                   // the time is final: the rounds among its case's contenders are over
    bool tied;
    uint64_t bytes;
    double flops; // the useful operations; 0 unless the spec gives them

    // What the other collectors gave (docs/counters.md); 0 or NULL where they did not run.
    double kernel_us, kernel_interval_us[2]; // by the device's own records, so without the events' cost
    bool by_kernel_time;                     // set by ranking: `kernel_us` decided its place
    double kernel_scale_us; // set by ranking where kernel times order its case: its own, or an estimate
    Counters *counters;
    Limiter limiter;
    double energy_j; // of one launch

    int registers, spill_bytes, shared_bytes; // -1 where unknown
    char *source, *binary;                    // relative to --out

    // NULL, or further fields of the variant's JSON, such as `code_hash`, `occupancy`,
    // `load_sectors_per_request`, or a wrong variant's `mismatch`.
    json_t *extra;
} Result;

typedef struct {
    char *spec, *about, *arch;
    json_t *device;     // its facts; NULL for `build`
    json_t *provenance; // how it was made: the command, the settings, the fingerprint (docs/results.md)
    double total, valid;
    bool estimated; // `valid` is an estimate
    bool complete;  // the sweep reached its end
    struct {
        uint64_t compiled, cache_hits, measured, reused;
        uint64_t distinct; // kernels with different machine code
        double wall_s;
    } summary;
    json_t *extra; // NULL, or further fields of the run's JSON, such as `findings`
    Result **results;
    size_t count;
} Run;

// A list of runs: one JSON document, or the contents of a store.
typedef struct {
    Run **runs;
    size_t count;
} Runs;

Result *result_new(void); // with unknown resources
void result_free(Result *result);
void result_set_outcome(Result *result, Status status, Cause cause, const char *reason);
void result_name_cause(Result *result, const char *name);               // any name, or NULL
const char *result_cause_name(const Result *result);                    // "" for none
void result_set_extra(Result *result, const char *name, json_t *value); // takes the reference
bool result_failed(const Result *result);   // wrong, crashed, timeout or compile-error
double result_gbps(const Result *result);   // 0 with no time
double result_tflops(const Result *result); // 0 with no time or no flops

const char *status_name(Status status);

Run *run_new(const char *spec, const char *arch);
void run_add(Run *run, Result *result);                        // takes it
void run_set_extra(Run *run, const char *name, json_t *value); // takes the reference
void run_free(Run *run);
bool run_is_hot(const Run *run);               // it was timed with `--cache hot`
bool run_is_newer(const Run *a, const Run *b); // `a` started in a later second

void runs_add(Runs *runs, Run *run); // takes it
void runs_free(Runs *runs);
