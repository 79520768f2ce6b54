// Walks the outer levels of a JSON text and hands Jansson one inner value at a time: as one tree, a large
// file would take several times the memory of what is kept from it.
#pragma once

#include "gen/base/data.h"

typedef struct {
    const char *start, *at, *end;
    Error *error;
    bool lenient; // takes what Python programs write: NaN, Infinity, huge integers, and stray commas
    bool cut;     // the error is that the text ended too soon
} JsonReader;

JsonReader json_reader_new(const char *bytes, size_t length, bool lenient, Error *error);

// The next character that counts, which stays unread; NUL at the end.
char json_reader_peek(JsonReader *reader);

json_t *json_reader_value(JsonReader *reader); // the caller releases it
bool json_reader_skip(JsonReader *reader);     // finds the value's end, and checks nothing else

// Calls `visit` before each value of an object, or of an array, where `name` is NULL. It must read or skip
// that value; false from it ends the walk.
typedef bool JsonVisitor(JsonReader *reader, const char *name, void *context);
bool json_reader_object(JsonReader *reader, JsonVisitor *visit, void *context);
bool json_reader_array(JsonReader *reader, JsonVisitor *visit, void *context);

// Puts "NAME:LINE" before the reader's error, and returns false.
bool json_reader_locate(const JsonReader *reader, const char *name);
