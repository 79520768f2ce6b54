#include "runtime/store/record.h"

#include "gen/base/memory.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const char *const flag_names[] = {"fits-cache", "above-peak", "throttled",
                                         "noisy",      "weak-check", "different-answer"};

static const char *const result_fields[] = {
    "id",           "case",    "axes",           "status",         "cause",     "reason",
    "checked_by",   "flags",   "metrics",        "same_as",        "time_us",   "interval_us",
    "sample_count", "bytes",   "gbps",           "tied",           "registers", "spill_bytes",
    "shared_bytes", "source",  "binary",         "fingerprint",    "kernel_us", "kernel_interval_us",
    "counters",     "limiter", "limiter_reason", "limiter_advice", "energy_j",  "flops",
    "tflops",       NULL};
static const char *const run_fields[] = {"spec",    "about",      "arch",      "device",
                                         "total",   "valid",      "estimated", "complete",
                                         "summary", "provenance", "variants",  NULL};

// Times outside these bounds are damage, and would overflow ratios.
static const double shortest_us = 1e-6, longest_us = 1e15;

static void set_text(json_t *record, const char *name, const char *text)
{
    if (text && *text)
        json_object_set_new(record, name, data_new_string(text));
}

static void set_known(json_t *record, const char *name, int value)
{
    if (value >= 0)
        json_object_set_new(record, name, json_integer(value));
}

static json_t *rounded(double value, double parts)
{
    const double near = round(value * parts) / parts;
    return json_real(near != 0 ? near : value);
}

static json_t *count_value(double count)
{
    return fabs(count) < 0x1p63 ? json_integer((json_int_t)count) : json_real(count);
}

json_t *record_flags(unsigned flags)
{
    json_t *names = json_array();
    for (size_t k = 0; k < COUNT_OF(flag_names); k++)
        if (flags & (1U << k))
            json_array_append_new(names, json_string(flag_names[k]));
    return names;
}

static void set_time(json_t *record, const Result *result)
{
    json_object_set_new(record, "time_us", rounded(result->time_us, 1e4));
    if (result->interval_us[1] > 0)
        json_object_set_new(
            record, "interval_us",
            json_pack("[o, o]", rounded(result->interval_us[0], 1e4), rounded(result->interval_us[1], 1e4)));
    if (result->sample_count)
        json_object_set_new(record, "sample_count", json_integer((json_int_t)result->sample_count));
    if (result->bytes)
        json_object_set_new(record, "gbps", rounded(result_gbps(result), 1e4));
    if (result->flops > 0)
        json_object_set_new(record, "tflops", rounded(result_tflops(result), 1e7));
    json_object_set_new(record, "tied", json_boolean(result->tied));
}

static void set_collected(json_t *record, const Result *result)
{
    if (result->kernel_us > 0) {
        json_object_set_new(record, "kernel_us", rounded(result->kernel_us, 1e4));
        json_object_set_new(record, "kernel_interval_us",
                            json_pack("[o, o]", rounded(result->kernel_interval_us[0], 1e4),
                                      rounded(result->kernel_interval_us[1], 1e4)));
    }
    if (result->counters)
        json_object_set_new(record, "counters", counters_encode(result->counters));
    set_text(record, "limiter", limiter_name(result->limiter.kind));
    set_text(record, "limiter_reason", result->limiter.reason);
    set_text(record, "limiter_advice", result->limiter.advice);
    if (result->energy_j > 0)
        json_object_set_new(record, "energy_j", rounded(result->energy_j, 1e9));
}

json_t *record_of_result(const Result *result)
{
    json_t *record = json_object();
    set_text(record, "id", result->id);
    json_object_set_new(record, "case",
                        result->case_values ? json_incref(result->case_values) : json_object());
    json_object_set_new(record, "axes", result->axes ? json_incref(result->axes) : json_object());
    set_text(record, "status", status_name(result->status));
    set_text(record, "cause", result_cause_name(result));
    set_text(record, "reason", result->reason);
    set_text(record, "checked_by", result->checked_by);
    if (result->flags || result->time_us > 0)
        json_object_set_new(record, "flags", record_flags(result->flags));
    if (json_object_size(result->metrics))
        json_object_set(record, "metrics", result->metrics);
    set_text(record, "same_as", result->same_as);
    if (result->bytes)
        json_object_set_new(record, "bytes", json_integer((json_int_t)result->bytes));
    if (result->flops > 0)
        json_object_set_new(record, "flops", json_real(result->flops));
    if (result->time_us > 0)
        set_time(record, result);
    set_collected(record, result);
    set_known(record, "registers", result->registers);
    set_known(record, "spill_bytes", result->spill_bytes);
    set_known(record, "shared_bytes", result->shared_bytes);
    set_text(record, "source", result->source);
    set_text(record, "binary", result->binary);
    set_text(record, "fingerprint", result->fingerprint.hex);
    json_object_update_missing(record, result->extra);
    return record;
}

json_t *record_of_run(const Run *run)
{
    json_t *record = json_object();
    set_text(record, "spec", run->spec);
    set_text(record, "about", run->about);
    set_text(record, "arch", run->arch);
    json_object_set(record, "device", run->device);
    json_object_set_new(record, "total", count_value(run->total));
    json_object_set_new(record, "valid", count_value(run->valid));
    if (run->estimated)
        json_object_set_new(record, "estimated", json_true());
    json_object_set_new(record, "complete", json_boolean(run->complete));
    json_t *summary = json_pack("{s:I, s:I, s:I, s:I}", "compiled", (json_int_t)run->summary.compiled,
                                "cache_hits", (json_int_t)run->summary.cache_hits, "measured",
                                (json_int_t)run->summary.measured, "reused", (json_int_t)run->summary.reused);
    if (run->summary.distinct)
        json_object_set_new(summary, "distinct", json_integer((json_int_t)run->summary.distinct));
    if (run->summary.wall_s > 0)
        json_object_set_new(summary, "wall_s", rounded(run->summary.wall_s, 1e3));
    if (run->summary.compiled || run->summary.cache_hits || run->summary.measured || run->summary.reused ||
        run->summary.wall_s > 0)
        json_object_set(record, "summary", summary);
    json_decref(summary);
    json_object_set(record, "provenance", run->provenance);
    json_object_update_missing(record, run->extra);
    return record;
}

static char *get_text(const json_t *record, const char *name)
{
    const char *text = data_string(record, name);
    return *text ? string_copy(text) : NULL;
}

static uint64_t get_count(const json_t *record, const char *name)
{
    const double count = data_number(record, name);
    return count > 0 && count < 0x1p62 ? (uint64_t)data_integer(record, name) : 0;
}

static int get_known(const json_t *record, const char *name)
{
    const json_t *value = json_object_get(record, name);
    const double number = json_number_value(value);
    return json_is_number(value) && number >= 0 && number <= INT32_MAX ? (int)number : -1;
}

static json_t *get_object(const json_t *record, const char *name)
{
    json_t *object = json_object_get(record, name);
    return json_is_object(object) ? json_incref(object) : NULL;
}

static json_t *other_fields(json_t *record, const char *const *known)
{
    json_t *others = NULL, *value;
    const char *name;
    json_object_foreach(record, name, value)
    {
        const char *const *field = known;
        while (*field && strcmp(*field, name) != 0)
            field++;
        if (*field)
            continue;
        others = others ? others : json_object();
        json_object_set(others, name, value);
    }
    return others;
}

// The copy of `value` that all results refer to.
static json_t *share(ValuePool *pool, const char *key, json_t *value)
{
    size_t place;
    if (key_set_add(&pool->keys, key, &place)) {
        pool->values = memory_grow(pool->values, place, sizeof(json_t *));
        pool->values[place] = json_incref(value);
    }
    return pool->values[place];
}

void value_pool_free(ValuePool *pool)
{
    for (size_t k = 0; k < pool->keys.count; k++)
        json_decref(pool->values[k]);
    free(pool->values);
    key_set_free(&pool->keys);
}

static void share_values(ValuePool *pool, json_t *object)
{
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        json_t *value = json_object_iter_value(at);
        char key[64];
        if (json_is_integer(value))
            snprintf(key, sizeof key, "#%lld", (long long)json_integer_value(value));
        else if (json_is_string(value) && json_string_length(value) < sizeof key - 1)
            snprintf(key, sizeof key, "'%s", json_string_value(value));
        else
            continue;
        json_object_iter_set(object, at, share(pool, key, value));
    }
}

static bool read_time(const json_t *record, Result *result, Error *error)
{
    const json_t *time = json_object_get(record, "time_us");
    result->time_us = json_number_value(time);
    const bool plausible =
        result->time_us == 0 || (result->time_us >= shortest_us && result->time_us <= longest_us);
    if (time && !json_is_null(time) && (!json_is_number(time) || !plausible))
        return error_set(error, ERROR_USAGE, "`time_us` of variant %s is not a time", result->id);
    for (size_t k = 0; k < 2; k++) {
        const double end = json_number_value(json_array_get(json_object_get(record, "interval_us"), k));
        result->interval_us[k] = fmin(fmax(end, 0), longest_us);
    }
    result->sample_count = get_count(record, "sample_count");
    result->tied = data_flag(record, "tied");
    return true;
}

static void read_collected(const json_t *record, Result *result)
{
    const double kernel_us = data_number(record, "kernel_us");
    if (result->time_us > 0 && kernel_us >= shortest_us && kernel_us <= longest_us) {
        const json_t *interval = json_object_get(record, "kernel_interval_us");
        const double low_us = json_number_value(json_array_get(interval, 0));
        const double high_us = json_number_value(json_array_get(interval, 1));
        result->kernel_us = kernel_us;
        result->kernel_interval_us[0] = interval ? fmin(fmax(low_us, 0), kernel_us) : kernel_us;
        result->kernel_interval_us[1] = fmin(fmax(high_us, kernel_us), longest_us);
    }
    result->counters = counters_decode(json_object_get(record, "counters"));
    const LimiterKind kind = limiter_named(data_string(record, "limiter"));
    if (kind)
        result->limiter = (Limiter){kind, string_copy(data_string(record, "limiter_reason")),
                                    string_copy(data_string(record, "limiter_advice"))};
    result->energy_j = fmax(data_number(record, "energy_j"), 0);
}

static bool read_identity(const json_t *record, Result *result, Error *error)
{
    const char *id = data_string(record, "id"), *status = data_string(record, "status");
    if (!*id || strlen(id) >= sizeof result->id)
        return error_set(error, ERROR_USAGE, "a variant needs an `id` of 1 to 16 characters");
    memcpy(result->id, id, strlen(id));
    const char *same_as = data_string(record, "same_as");
    if (strlen(same_as) < sizeof result->same_as)
        memcpy(result->same_as, same_as, strlen(same_as));
    while (result->status < STATUS_COUNT && !string_equal(status_name(result->status), status))
        result->status++;
    return result->status < STATUS_COUNT ||
           error_set(error, ERROR_USAGE, "variant %s has the unknown status '%s'", id, status);
}

static unsigned read_flags(const json_t *names)
{
    unsigned flags = 0;
    for (size_t n = 0; n < json_array_size(names); n++)
        for (size_t k = 0; k < COUNT_OF(flag_names); k++)
            if (string_equal(json_string_value(json_array_get(names, n)), flag_names[k]))
                flags |= 1U << k;
    return flags;
}

Result *record_to_result(json_t *record, ValuePool *pool, Error *error)
{
    Result *result = result_new();
    if (!read_identity(record, result, error) || !read_time(record, result, error)) {
        result_free(result);
        return NULL;
    }
    json_t *values = get_object(record, "case");
    values = values ? values : json_object();
    result->case_values = json_incref(share(pool, data_hash(values).hex, values));
    json_decref(values);
    result->axes = get_object(record, "axes");
    share_values(pool, result->axes);
    result_name_cause(result, data_string(record, "cause"));
    result->reason = get_text(record, "reason");
    result->checked_by = get_text(record, "checked_by");
    result->flags = read_flags(json_object_get(record, "flags"));
    result->metrics = get_object(record, "metrics");
    result->bytes = get_count(record, "bytes");
    result->flops = fmax(data_number(record, "flops"), 0);
    read_collected(record, result);
    result->registers = get_known(record, "registers");
    result->spill_bytes = get_known(record, "spill_bytes");
    result->shared_bytes = get_known(record, "shared_bytes");
    result->source = get_text(record, "source");
    result->binary = get_text(record, "binary");
    result->fingerprint = hash_from_hex(data_string(record, "fingerprint"));
    result->extra = other_fields(record, result_fields);
    return result;
}

Run *record_to_run(json_t *record, Error *error)
{
    if (!*data_string(record, "spec")) {
        error_set(error, ERROR_USAGE, "a run needs a `spec`");
        return NULL;
    }
    Run *run = run_new(data_string(record, "spec"), data_string(record, "arch"));
    run->about = get_text(record, "about");
    run->device = get_object(record, "device");
    run->provenance = get_object(record, "provenance");
    run->total = data_number(record, "total");
    run->valid = data_number(record, "valid");
    run->estimated = data_flag(record, "estimated");
    run->complete = !json_is_false(json_object_get(record, "complete"));
    const json_t *summary = json_object_get(record, "summary");
    run->summary.compiled = get_count(summary, "compiled");
    run->summary.cache_hits = get_count(summary, "cache_hits");
    run->summary.measured = get_count(summary, "measured");
    run->summary.reused = get_count(summary, "reused");
    run->summary.distinct = get_count(summary, "distinct");
    run->summary.wall_s = data_number(summary, "wall_s");
    run->extra = other_fields(record, run_fields);
    return run;
}

static bool fit_15_digits(json_t *values)
{
    const char *name;
    const json_t *value;
    json_object_foreach(values, name, value)
    {
        if (!json_is_real(value))
            continue;
        char digits[32];
        snprintf(digits, sizeof digits, "%.15g", json_real_value(value));
        if (strtod(digits, NULL) != json_real_value(value))
            return false;
    }
    return true;
}

size_t record_digits_for(json_t *case_values, json_t *axes)
{
    return fit_15_digits(case_values) && fit_15_digits(axes) ? RECORD_DIGITS : JSON_REAL_PRECISION(17);
}

size_t record_digits(const json_t *record)
{
    return record_digits_for(json_object_get(record, "case"), json_object_get(record, "axes"));
}
