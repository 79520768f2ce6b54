#include "gen/base/json_reader.h"

#include "gen/base/memory.h"

#include <string.h>

JsonReader json_reader_new(const char *bytes, size_t length, bool lenient, Error *error)
{
    const size_t mark = length >= 3 && memcmp(bytes, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    return (JsonReader){
        .start = bytes, .at = bytes + mark, .end = bytes + length, .error = error, .lenient = lenient};
}

char json_reader_peek(JsonReader *reader)
{
    while (reader->at < reader->end && *reader->at &&
           strchr(reader->lenient ? " \t\r\n," : " \t\r\n", *reader->at))
        reader->at++;
    return reader->at < reader->end ? *reader->at : '\0';
}

static bool end_too_soon(JsonReader *reader)
{
    reader->at = reader->end;
    reader->cut = true;
    return error_set(reader->error, ERROR_USAGE, "the file ends too soon");
}

static bool take(JsonReader *reader, char mark)
{
    const bool found = json_reader_peek(reader) == mark;
    reader->at += found;
    return found;
}

static bool refuse(JsonReader *reader, const char *wanted)
{
    return reader->at == reader->end ? end_too_soon(reader)
                                     : error_set(reader->error, ERROR_USAGE, "%s expected", wanted);
}

static const char *past_string(const char *at, const char *end)
{
    for (at++; at < end; at++) {
        if (*at == '"')
            return at + 1;
        at += *at == '\\' && at + 1 < end;
    }
    return NULL;
}

bool json_reader_skip(JsonReader *reader)
{
    json_reader_peek(reader);
    size_t depth = 0;
    while (reader->at && reader->at < reader->end) {
        const char c = *reader->at;
        if (depth == 0 && (c == ',' || c == '}' || c == ']'))
            return true;
        reader->at = c == '"' ? past_string(reader->at, reader->end) : reader->at + 1;
        depth += (size_t)(c == '{' || c == '[');
        depth -= (size_t)(c == '}' || c == ']');
        if (reader->at && depth == 0 && (c == '"' || c == '}' || c == ']'))
            return true;
    }
    return end_too_soon(reader);
}

// Python writes NaN and Infinity, which JSON lacks.
static void copy_as_json(const char *at, const char *end, Text *text)
{
    static const char *const words[] = {"NaN", "Infinity", "-Infinity"};
    while (at && at < end) {
        const char *next = *at == '"' ? past_string(at, end) : at + 1;
        size_t k = 0;
        while (k < COUNT_OF(words) &&
               ((size_t)(end - at) < strlen(words[k]) || memcmp(at, words[k], strlen(words[k])) != 0))
            k++;
        if (k < COUNT_OF(words)) {
            text_append(text, "null");
            next = at + strlen(words[k]);
        } else if (next) {
            text_add(text, at, (size_t)(next - at));
        }
        at = next;
    }
}

json_t *json_reader_value(JsonReader *reader)
{
    json_reader_peek(reader);
    const char *start = reader->at;
    if (reader->lenient && !json_reader_skip(reader))
        return NULL;
    const size_t length = (size_t)((reader->lenient ? reader->at : reader->end) - start);
    json_error_t failure = {0};
    json_t *value =
        json_loadb(start, length, JSON_DECODE_ANY | (reader->lenient ? 0 : JSON_DISABLE_EOF_CHECK), &failure);
    if (!value && reader->lenient && length) {
        Text plain = {0};
        copy_as_json(start, reader->at, &plain);
        value = json_loadb(plain.data, plain.length, JSON_DECODE_INT_AS_REAL | JSON_DECODE_ANY, &failure);
        text_free(&plain);
    }
    if (!value || !reader->lenient)
        reader->at = start + MIN(length, (size_t)MAX(failure.position, 0));
    if (!value)
        error_set(reader->error, ERROR_USAGE, "%s", failure.text);
    return value;
}

static bool visit_field(JsonReader *reader, JsonVisitor *visit, void *context)
{
    if (json_reader_peek(reader) != '"')
        return refuse(reader, "a name in double quotes");
    json_t *name = json_reader_value(reader);
    const bool ok = name && (take(reader, ':') || refuse(reader, "':'")) &&
                    visit(reader, json_string_value(name), context);
    json_decref(name);
    return ok;
}

static bool walk(JsonReader *reader, bool object, JsonVisitor *visit, void *context)
{
    if (!take(reader, object ? '{' : '['))
        return refuse(reader, object ? "'{'" : "'['");
    for (bool first = true; !take(reader, object ? '}' : ']'); first = false) {
        if (!first && !reader->lenient && !take(reader, ','))
            return refuse(reader, object ? "',' or '}'" : "',' or ']'");
        if (!(object ? visit_field(reader, visit, context) : visit(reader, NULL, context)))
            return false;
    }
    return true;
}

bool json_reader_object(JsonReader *reader, JsonVisitor *visit, void *context)
{
    return walk(reader, true, visit, context);
}

bool json_reader_array(JsonReader *reader, JsonVisitor *visit, void *context)
{
    return walk(reader, false, visit, context);
}

bool json_reader_locate(const JsonReader *reader, const char *name)
{
    size_t line = 1;
    for (const char *c = reader->start; c < reader->at; c++)
        line += *c == '\n';
    return error_prefix(reader->error, "%s:%zu", name, line);
}
