// What hardware counters say of one run of a variant's steps, and the limit that follows from them. The names
// are Heddle's own, and each back end fills in those that its devices have. docs/counters.md defines them.
#pragma once

#include "gen/base/data.h"

#define NO_COUNTERS "no counters" // starts the warning of a run that asked for them in vain

typedef enum {
    COUNTER_UNIT_BYTES,
    COUNTER_UNIT_COUNT,
    COUNTER_UNIT_PERCENT,
    COUNTER_UNIT_NANOSECONDS
} CounterUnit;

// X(counter, name in JSON, label, unit). A `_busy_pct` is a share of that unit's peak rate.
#define COUNTERS(X)                                                                                          \
    X(DRAM_READ_BYTES, "dram_read_bytes", "DRAM read", BYTES)                                                \
    X(DRAM_WRITE_BYTES, "dram_write_bytes", "DRAM written", BYTES)                                           \
    X(L2_BYTES, "l2_bytes", "L2 traffic", BYTES)                                                             \
    X(L1_BYTES, "l1_bytes", "L1 traffic", BYTES)                                                             \
    X(L2_HIT_PCT, "l2_hit_pct", "L2 hit rate", PERCENT)                                                      \
    X(L1_HIT_PCT, "l1_hit_pct", "L1 hit rate", PERCENT)                                                      \
    X(LOAD_REQUESTS, "load_requests", "load requests", COUNT)                                                \
    X(LOAD_SECTORS, "load_sectors", "load sectors", COUNT)                                                   \
    X(STORE_REQUESTS, "store_requests", "store requests", COUNT)                                             \
    X(STORE_SECTORS, "store_sectors", "store sectors", COUNT)                                                \
    X(SHARED_WAVEFRONTS, "shared_wavefronts", "shared wavefronts", COUNT)                                    \
    X(BANK_CONFLICTS, "bank_conflicts", "bank conflicts", COUNT)                                             \
    X(INSTRUCTIONS, "instructions", "warp instructions", COUNT)                                              \
    X(BLOCKS, "blocks", "blocks", COUNT)                                                                     \
    X(OCCUPANCY_PCT, "occupancy_pct", "achieved occupancy", PERCENT)                                         \
    X(BYTES_IN_FLIGHT, "bytes_in_flight", "bytes in flight an SM", BYTES)                                    \
    X(LOAD_LATENCY_NS, "load_latency_ns", "load latency", NANOSECONDS)                                       \
    X(LOAD_WAIT_PCT, "load_wait_pct", "warps waiting for loads", PERCENT)                                    \
    X(BARRIER_WAIT_PCT, "barrier_wait_pct", "warps at barriers", PERCENT)                                    \
    X(QUEUE_WAIT_PCT, "queue_wait_pct", "warps queueing for a unit", PERCENT)                                \
    X(BLOCK_RATE_PCT, "block_rate_pct", "rate of starting blocks", PERCENT)                                  \
    X(ISSUE_PCT, "issue_pct", "issue rate", PERCENT)                                                         \
    X(DRAM_BUSY_PCT, "dram_busy_pct", "DRAM busy", PERCENT)                                                  \
    X(L2_BUSY_PCT, "l2_busy_pct", "L2 busy", PERCENT)                                                        \
    X(L1_BUSY_PCT, "l1_busy_pct", "L1 busy", PERCENT)                                                        \
    X(SHARED_BUSY_PCT, "shared_busy_pct", "shared memory busy", PERCENT)                                     \
    X(ATOMICS_BUSY_PCT, "atomics_busy_pct", "atomic units busy", PERCENT)                                    \
    X(COMPUTE_BUSY_PCT, "compute_busy_pct", "arithmetic busy", PERCENT)

#define COUNTER_ENUMERATOR(counter, name, label, unit) COUNTER_##counter,
typedef enum { COUNTERS(COUNTER_ENUMERATOR) COUNTER_COUNT } Counter;

typedef struct {
    const char *name, *label;
    CounterUnit unit;
} CounterInfo;

const CounterInfo *counter_info(Counter counter);
CounterInfo counter_info_named(const char *name); // any other is a count, labelled with `name` itself

// A metric that the user asked for by its vendor's name, or a counter of a later release.
typedef struct {
    char *name;
    double value;
} NamedCounter;

typedef struct {
    double values[COUNTER_COUNT]; // NAN where the device has none
    NamedCounter *named;
    size_t named_count;
} Counters;

Counters *counters_new(void);                      // with no values
Counters *counters_copy(const Counters *counters); // these two take NULL too
void counters_free(Counters *counters);
void counters_set(Counters *counters, const char *name, double value); // any name
double counters_get(const Counters *counters, const char *name);       // NAN if it has none

json_t *counters_encode(const Counters *counters); // an object of numbers
Counters *counters_decode(const json_t *object);   // NULL if it holds no number

typedef enum {
    LIMITER_NONE,
    LIMITER_DRAM,
    LIMITER_L2,
    LIMITER_L1,
    LIMITER_SHARED,
    LIMITER_ATOMICS,
    LIMITER_COMPUTE,
    LIMITER_LATENCY,
    LIMITER_LAUNCH,
    LIMITER_COUNT
} LimiterKind;

// Its strings are NULL with LIMITER_NONE. Each is a clause: no capital, and no full stop.
typedef struct {
    LimiterKind kind;
    char *reason; // the figures behind it: "DRAM runs at 91% of its peak"
    char *advice; // what to try
} Limiter;

const char *limiter_name(LimiterKind kind);  // "" for none
LimiterKind limiter_named(const char *name); // LIMITER_NONE for any other

// How busy the unit that limits is, in percent; NAN for `latency`, `launch` and none, or with no counters.
double limiter_busy_pct(LimiterKind kind, const Counters *counters);
void limiter_free(Limiter *limiter);
