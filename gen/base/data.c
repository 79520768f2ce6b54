#include "gen/base/data.h"

#include "gen/base/memory.h"

#include <stdio.h>
#include <string.h>
#include <xxhash.h>

int64_t data_integer(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_real(value) ? (int64_t)json_real_value(value) : json_integer_value(value);
}

double data_number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

bool data_flag(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

const char *data_string(const json_t *object, const char *key)
{
    const char *string = json_string_value(json_object_get(object, key));
    return string ? string : "";
}

json_t *data_new_string(const char *string)
{
    json_t *value = json_string(string);
    if (value)
        return value;
    char *plain = string_copy(string ? string : "");
    for (char *c = plain; *c; c++)
        if ((unsigned char)*c >= 0x80)
            *c = '?';
    value = json_string(plain);
    free(plain);
    return value;
}

// The fewest digits that read back as the same number.
static void append_real(Text *text, double value)
{
    char digits[32];
    for (int precision = 15; precision <= 17; precision++) {
        snprintf(digits, sizeof digits, "%.*g", precision, value);
        if (strtod(digits, NULL) == value)
            break;
    }
    text_append(text, digits);
}

void data_append_value(Text *text, const json_t *value)
{
    if (json_is_string(value))
        text_append(text, json_string_value(value));
    else if (json_is_integer(value))
        text_printf(text, "%lld", (long long)json_integer_value(value));
    else if (json_is_real(value))
        append_real(text, json_real_value(value));
    else if (json_is_boolean(value))
        text_append(text, json_is_true(value) ? "true" : "false");
    else
        text_append(text, "");
}

char *data_pairs(const json_t *object)
{
    Text text = {0};
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)object, name, value)
    {
        text_printf(&text, "%s%s=", text.length ? " " : "", name);
        data_append_value(&text, value);
    }
    return text_take(&text);
}

Strings data_strings(const json_t *object, const char *key)
{
    const json_t *array = json_object_get(object, key);
    Strings strings = {0};
    for (size_t k = 0; k < json_array_size(array); k++)
        strings_add(&strings, json_string_value(json_array_get(array, k)));
    return strings;
}

json_t *data_from_strings(const Strings *strings)
{
    json_t *array = json_array();
    for (size_t k = 0; k < strings->count; k++)
        json_array_append_new(array, data_new_string(strings->items[k]));
    return array;
}

Hash data_hash(const json_t *value)
{
    char *dump = json_dumps(value, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY);
    const Hash hash = hash_string(dump ? dump : "");
    free(dump);
    return hash;
}

static bool is_among(const char *field, const char *const *fields)
{
    while (*fields && strcmp(field, *fields) != 0)
        fields++;
    return *fields != NULL;
}

// Fields add up, so their order is free.
static uint64_t fold(const json_t *value, const char *const *left_out, uint64_t seed)
{
    seed = seed * JSON_NULL + json_typeof(value);
    if (json_is_string(value))
        return XXH3_64bits_withSeed(json_string_value(value), json_string_length(value), seed);
    for (size_t k = 0; k < json_array_size(value); k++)
        seed = fold(json_array_get(value, k), left_out, seed);
    const double real = json_real_value(value);
    uint64_t words[2] = {(uint64_t)json_integer_value(value)};
    memcpy(&words[1], &real, sizeof real);
    const char *field;
    json_t *inner;
    json_object_foreach((json_t *)value, field, inner)
    {
        words[0] += is_among(field, left_out) ? 0 : fold(inner, left_out, XXH3_64bits(field, strlen(field)));
    }
    return XXH3_64bits_withSeed(words, sizeof words, seed);
}

Hash data_hash_without(const json_t *value, const char *const *left_out)
{
    const uint64_t folded = fold(value, left_out, 0);
    return hash_bytes(&folded, sizeof folded);
}

json_t *data_from_error(const Error *error)
{
    return json_pack("{s:i, s:s, s:o}", "kind", (int)error->kind, "cause", cause_name(error->cause),
                     "message", data_new_string(error->message));
}

bool data_to_error(const json_t *object, Error *error)
{
    error_cause(error, cause_named(data_string(object, "cause")), "%s", data_string(object, "message"));
    error->kind = (ErrorKind)data_integer(object, "kind");
    return false;
}
