// A sweep takes one spec through search, lowering, the compile pool and the devices to the store. It is one
// loop in the main process, which keeps the compilers and the devices busy at the same time.
#pragma once

#include "gen/base/interrupt.h"
#include "gen/spec.h"
#include "runtime/compile/pool.h"
#include "runtime/search/search.h"
#include "runtime/store/store.h"
#include "runtime/sweep/device_client.h"

enum { SWEEP_MAX_DEVICES = 64 };

typedef struct {
    Spec *spec; // aimed at the clients' kind of device
    CompilePool *pool;
    const Backend *backend;

    // Devices of one kind, which share the work. With none, the sweep is a build: it ends once a variant is
    // compiled, and writes its files under `out`. The pool must then be reproducible.
    DeviceClient *clients;
    size_t client_count;

    Store *store; // NULL to store nothing
    const char *out;

    SearchOptions search;
    const Point *only;  // NULL, or the one variant to try
    size_t only_count;  // unless it is 0, `only` is a list of that variant in so many cases
    bool in_every_case; // take only the axes of `only`
    double time_s;      // when to stop searching; 0 for no limit
    double timeout_s;

    bool timed;       // else variants are only checked
    unsigned samples; // exactly this many, or 0 to let the rounds decide
    bool hot, no_gate, no_share, resume, once;
    json_t *trace; // NULL, or settings for Device.begin_trace; what end_trace gives goes into Result.extra

    // With `counters`, those variants of the ranked run get them that `witnesses` lists; the sweep frees the
    // list.
    bool counters, energy;
    Strings metrics; // further counters, by the vendor's names
    Result **(*witnesses)(const Run *run, size_t *count);

    void (*progress)(void *context, const Run *run);        // called often; may be NULL
    void (*lowered)(void *context, const Variant *variant); // with each that has a plan; may be NULL
    void *context;
} SweepSettings;

// Fills `run`, which has no results yet, and leaves it ranked. After an error or an interrupt it holds what
// was finished.
bool sweep_run(const SweepSettings *settings, Run *run, Error *error);
