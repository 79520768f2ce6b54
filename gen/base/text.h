// Strings: a growing buffer and a few helpers. The caller frees every `char *` returned here.
#pragma once

#include "gen/base/error.h"

#include <stddef.h>
#include <stdint.h>

// Starts as `Text text = {0}`. Once anything is added, `data` ends in a NUL.
typedef struct {
    char *data;
    size_t length, capacity;
} Text;

void text_add(Text *text, const void *bytes, size_t length);
void text_append(Text *text, const char *string);
void text_printf(Text *text, const char *format, ...) PRINTF_LIKE(2);
char *text_take(Text *text) __attribute__((returns_nonnull)); // hands the string over; `text` is empty again
void text_free(Text *text);

char *string_copy(const char *string); // NULL stays NULL
char *string_format(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));
bool string_equal(const char *a, const char *b); // NULL equals only NULL
bool string_starts(const char *string, const char *prefix);
bool string_ends(const char *string, const char *suffix);

// A list that owns its strings. It starts as `Strings strings = {0}`.
typedef struct {
    char **items;
    size_t count;
} Strings;

void strings_add(Strings *strings, const char *string); // a copy of it
void strings_printf(Strings *strings, const char *format, ...) PRINTF_LIKE(2);
void strings_extend(Strings *strings, const Strings *more);
bool strings_contain(const Strings *strings, const char *string);
Strings strings_copy(const Strings *strings);
void strings_free(Strings *strings);

// The edits that turn one name into the other, for "did you mean". A swap of neighbours is one edit.
size_t string_distance(const char *a, const char *b);

// "1.5 GiB", by value, so that it can stand in an argument list: `size_text(bytes).text`.
typedef struct {
    char text[32];
} SizeText;
SizeText size_text(uint64_t bytes);
