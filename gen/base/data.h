// Plain data is Jansson's json_t, on the wire and in files. These helpers read
// a field without ceremony, giving 0, false or "" where it is absent.
#pragma once

#include "gen/base/hash.h"
#include "gen/base/text.h"

#include <jansson.h>

int64_t data_integer(const json_t *object, const char *key);
double data_number(const json_t *object, const char *key);
bool data_flag(const json_t *object, const char *key);
const char *data_string(const json_t *object, const char *key);

// An array of strings, both ways. The caller frees the result.
Strings data_strings(const json_t *object, const char *key);
json_t *data_from_strings(const Strings *strings);

// A JSON string from any bytes; Jansson alone refuses what is not UTF-8, which compiler logs and paths may
// be.
json_t *data_new_string(const char *string);

// A number, string or boolean as a user would type it: 4, 0.5, linear, true.
void data_append_value(Text *text, const json_t *value);

// "name=value name=value" for an object of such values.
char *data_pairs(const json_t *object);

// Equal for equal data, whatever the order of the keys.
Hash data_hash(const json_t *value);

// The same but for some fields, at any depth; their list ends in NULL. It makes no text, and so is quick
// enough for every plan. Its values are not those of data_hash, which recorded spaces use as ids.
Hash data_hash_without(const json_t *value, const char *const *left_out);

json_t *data_from_error(const Error *error);
bool data_to_error(const json_t *object, Error *error); // returns false, like error_set
