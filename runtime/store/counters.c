#include "runtime/store/counters.h"

#include "gen/base/memory.h"

#include <math.h>

const CounterInfo *counter_info(Counter counter)
{
#define COUNTER_ROW(counter, name, label, unit) {name, label, COUNTER_UNIT_##unit},
    static const CounterInfo table[] = {COUNTERS(COUNTER_ROW)};
    return &table[counter];
}

Counters *counters_new(void)
{
    Counters *counters = memory_new(1, sizeof *counters);
    for (Counter k = 0; k < COUNTER_COUNT; k++)
        counters->values[k] = NAN;
    return counters;
}

Counters *counters_copy(const Counters *counters)
{
    if (!counters)
        return NULL;
    Counters *copy = memory_copy(counters, sizeof *counters);
    copy->named = NULL;
    copy->named_count = 0;
    for (size_t k = 0; k < counters->named_count; k++)
        counters_set(copy, counters->named[k].name, counters->named[k].value);
    return copy;
}

void counters_free(Counters *counters)
{
    if (!counters)
        return;
    for (size_t k = 0; k < counters->named_count; k++)
        free(counters->named[k].name);
    free(counters->named);
    free(counters);
}

// COUNTER_COUNT if it is none of Heddle's own.
static Counter counter_called(const char *name)
{
    Counter k = 0;
    while (k < COUNTER_COUNT && !string_equal(counter_info(k)->name, name))
        k++;
    return k;
}

CounterInfo counter_info_named(const char *name)
{
    const Counter own = counter_called(name);
    return own < COUNTER_COUNT ? *counter_info(own) : (CounterInfo){name, name, COUNTER_UNIT_COUNT};
}

static NamedCounter *find_named(const Counters *counters, const char *name)
{
    for (size_t k = 0; k < counters->named_count; k++)
        if (string_equal(counters->named[k].name, name))
            return &counters->named[k];
    return NULL;
}

void counters_set(Counters *counters, const char *name, double value)
{
    const Counter own = counter_called(name);
    NamedCounter *named = find_named(counters, name);
    if (own < COUNTER_COUNT) {
        counters->values[own] = value;
    } else if (named) {
        named->value = value;
    } else {
        counters->named = memory_grow(counters->named, counters->named_count, sizeof *counters->named);
        counters->named[counters->named_count++] = (NamedCounter){string_copy(name), value};
    }
}

double counters_get(const Counters *counters, const char *name)
{
    const Counter own = counter_called(name);
    const NamedCounter *named = find_named(counters, name);
    return own < COUNTER_COUNT ? counters->values[own] : named ? named->value : NAN;
}

static void encode_one(json_t *object, const char *name, double value)
{
    const bool whole = value == round(value) && fabs(value) < 0x1p53;
    if (isfinite(value))
        json_object_set_new(object, name, whole ? json_integer((json_int_t)value) : json_real(value));
}

json_t *counters_encode(const Counters *counters)
{
    json_t *object = json_object();
    for (Counter k = 0; k < COUNTER_COUNT; k++) {
        const double parts = counter_info(k)->unit == COUNTER_UNIT_PERCENT ? 100 : 1;
        encode_one(object, counter_info(k)->name, round(counters->values[k] * parts) / parts);
    }
    for (size_t k = 0; k < counters->named_count; k++)
        encode_one(object, counters->named[k].name, counters->named[k].value);
    return object;
}

Counters *counters_decode(const json_t *object)
{
    Counters *counters = NULL;
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)object, name, value)
    {
        if (!json_is_number(value))
            continue;
        counters = counters ? counters : counters_new();
        counters_set(counters, name, json_number_value(value));
    }
    return counters;
}

const char *limiter_name(LimiterKind kind)
{
    static const char *const names[LIMITER_COUNT] = {"",        "dram",    "l2",      "l1",    "shared",
                                                     "atomics", "compute", "latency", "launch"};
    return names[kind];
}

LimiterKind limiter_named(const char *name)
{
    LimiterKind kind = LIMITER_COUNT - 1;
    while (kind && !string_equal(limiter_name(kind), name))
        kind--;
    return kind;
}

double limiter_busy_pct(LimiterKind kind, const Counters *counters)
{
    _Static_assert(COUNTER_COMPUTE_BUSY_PCT - COUNTER_DRAM_BUSY_PCT == LIMITER_COMPUTE - LIMITER_DRAM,
                   "the units stand in one order");
    const bool is_unit = kind >= LIMITER_DRAM && kind <= LIMITER_COMPUTE;
    return counters && is_unit ? counters->values[COUNTER_DRAM_BUSY_PCT + (kind - LIMITER_DRAM)] : NAN;
}

void limiter_free(Limiter *limiter)
{
    free(limiter->reason);
    free(limiter->advice);
    *limiter = (Limiter){0};
}
