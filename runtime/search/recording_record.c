#include "runtime/search/recording_record.h"

#include "gen/base/memory.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

// Older versions of Kernel Tuner write a failure as a time of 1e20.
#define LONGEST_TIME 1e19

double recording_unit_us(const char *unit)
{
    static const struct {
        const char *symbol, *start;
        double us;
    } units[] = {{"s", "sec", 1e6},
                 {"ms", "mil", 1e3},
                 {"us", "micro", 1},
                 {"\xC2\xB5s", "micro", 1},
                 {"ns", "nano", 1e-3}};
    for (size_t k = 0; k < COUNT_OF(units); k++)
        if (strcasecmp(unit, units[k].symbol) == 0 ||
            strncasecmp(unit, units[k].start, strlen(units[k].start)) == 0)
            return units[k].us;
    return 0;
}

// A parameter may be any Python value, such as a tuple or None; an axis takes those as text.
static json_t *axis_value(json_t *value)
{
    double real = json_real_value(value);
    if (json_is_real(value) && fabs(real) < 0x1p53 && real == floor(real))
        return json_integer((json_int_t)real);
    if (json_is_number(value) || json_is_string(value) || json_is_boolean(value))
        return json_incref(value);
    char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY);
    json_t *string = data_new_string(text ? text : "");
    free(text);
    return string;
}

static Result *start_result(json_t *axes)
{
    Result *result = result_new();
    result->axes = axes;
    result->case_values = json_object();
    snprintf(result->id, sizeof result->id, "%.16s", data_hash(axes).hex);
    return result;
}

static double mean_of(const json_t *samples)
{
    double sum = 0;
    for (size_t k = 0; k < json_array_size(samples); k++)
        sum += json_number_value(json_array_get(samples, k));
    return sum / (double)MAX(json_array_size(samples), 1);
}

// Half of the 95% interval of the samples' mean, as a share of it; 0 if they cannot give one.
static double margin_of(const json_t *samples)
{
    double count = (double)json_array_size(samples), mean = mean_of(samples), squares = 0;
    for (size_t k = 0; k < json_array_size(samples); k++)
        squares += pow(json_number_value(json_array_get(samples, k)) - mean, 2);
    double margin = count > 1 && mean > 0 ? 1.96 * sqrt(squares / (count - 1) / count) / mean : 0;
    return margin < 1 ? margin : 0;
}

// Both formats name failures by words that tell the stage: "CompilationFailedConfig", "compile".
static void set_failure(Result *result, const char *word)
{
    static const struct {
        const char *part;
        Cause cause;
        Status status;
    } outcomes[] = {
        {"compil", CAUSE_COMPILE, STATUS_COMPILE_ERROR},
        {"timeout", CAUSE_TIMEOUT, STATUS_TIMEOUT},
        {"correctness", CAUSE_MISMATCH, STATUS_WRONG},
        {"verif", CAUSE_MISMATCH, STATUS_WRONG},
        {"constraint", CAUSE_LIMIT, STATUS_SKIPPED},
        {"invalid", CAUSE_LIMIT, STATUS_SKIPPED},
        {"", CAUSE_FAULT, STATUS_CRASHED},
    };
    size_t k = 0;
    while (!strcasestr(word, outcomes[k].part))
        k++;
    char *reason = string_format("recorded as %s", word);
    result_set_outcome(result, outcomes[k].status, outcomes[k].cause, reason);
    free(reason);
}

// `time` is a number, a failure's name, or absent where the samples have to do.
static void set_time(Result *result, const json_t *time, const json_t *samples, double unit_us)
{
    double value = time ? json_number_value(time) : mean_of(samples);
    if (json_is_string(time)) {
        char *end;
        value = strtod(json_string_value(time), &end);
        if (*end) {
            set_failure(result, json_string_value(time));
            return;
        }
    }
    if (!(value > 0 && value < LONGEST_TIME)) {
        set_failure(result, "having no time");
        return;
    }
    double margin = margin_of(samples);
    result->time_us = value * unit_us;
    result->interval_us[0] = margin > 0 ? result->time_us * (1 - margin) : 0;
    result->interval_us[1] = margin > 0 ? result->time_us * (1 + margin) : 0;
}

static json_t *cache_axes(const json_t *head, json_t *record, Error *error)
{
    const json_t *keys = json_object_get(head, "tune_params_keys");
    json_t *axes = json_object(), *parameters = json_object_get(head, "tune_params");
    void *parameter = json_object_iter(parameters);
    for (size_t k = 0; keys ? k < json_array_size(keys) : parameter != NULL; k++) {
        const char *name =
            keys ? json_string_value(json_array_get(keys, k)) : json_object_iter_key(parameter);
        json_t *value = name ? json_object_get(record, name) : NULL;
        if (!value) {
            json_decref(axes);
            error_set(error, ERROR_USAGE, "a record lacks the parameter '%s'", name ? name : "?");
            return NULL;
        }
        json_object_set_new(axes, name, axis_value(value));
        parameter = json_object_iter_next(parameters, parameter);
    }
    if (json_object_size(axes))
        return axes;
    json_decref(axes);
    error_set(error, ERROR_USAGE, "the cache names no parameters in `tune_params_keys`");
    return NULL;
}

Result *recording_from_cache(const json_t *head, json_t *record, Error *error)
{
    json_t *axes = cache_axes(head, record, error);
    if (!axes)
        return NULL;
    Result *result = start_result(axes);
    const json_t *failure = json_object_get(record, "__error__");
    const char *objective = data_string(record, data_string(head, "objective"));
    if (failure && !json_is_null(failure) && !json_is_false(failure))
        set_failure(result, json_is_string(failure) ? json_string_value(failure) : "an error");
    else if (string_ends(objective, "Config"))
        set_failure(result, objective);
    else
        set_time(result, json_object_get(record, "time"), json_object_get(record, "times"), 1e3);
    return result;
}

static const json_t *t4_time(const json_t *record)
{
    const json_t *measurements = json_object_get(record, "measurements"), *with_unit = NULL;
    for (size_t k = 0; k < json_array_size(measurements); k++) {
        const json_t *measurement = json_array_get(measurements, k);
        const char *name = data_string(measurement, "name");
        if (strcasecmp(name, "time") == 0)
            return measurement;
        if (!with_unit && recording_unit_us(data_string(measurement, "unit")) > 0)
            with_unit = measurement;
    }
    return with_unit;
}

Result *recording_from_t4(json_t *record, double file_unit_us, Error *error)
{
    json_t *configuration = json_object_get(record, "configuration"), *value;
    if (!json_object_size(configuration)) {
        error_set(error, ERROR_USAGE, "a record has no `configuration`");
        return NULL;
    }
    json_t *axes = json_object();
    const char *name;
    json_object_foreach(configuration, name, value) json_object_set_new(axes, name, axis_value(value));
    Result *result = start_result(axes);

    const json_t *time = t4_time(record), *correctness = json_object_get(record, "correctness");
    const char *invalidity = data_string(record, "invalidity");
    double unit_us = recording_unit_us(data_string(time, "unit"));
    if (*invalidity && !string_equal(invalidity, "correct"))
        set_failure(result, invalidity);
    else
        set_time(result, json_object_get(time, "value"),
                 json_object_get(json_object_get(record, "times"), "runtimes"),
                 unit_us > 0 ? unit_us : file_unit_us);
    // Some of Heddle's own files have a `correctness` of 0 for what is only unchecked.
    if (result->time_us > 0 &&
        string_equal(data_string(json_object_get(record, "heddle"), "status"), "unchecked")) {
        result->status = STATUS_UNCHECKED;
    } else if (result->time_us > 0 && (json_is_false(correctness) || (json_is_number(correctness) &&
                                                                      json_number_value(correctness) == 0))) {
        result->time_us = result->interval_us[0] = result->interval_us[1] = 0;
        set_failure(result, "correctness 0");
    }
    return result;
}
