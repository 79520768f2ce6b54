#include "gen/base/text.h"

#include "gen/base/memory.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void reserve(Text *text, size_t more)
{
    if (text->data && text->length + more < text->capacity)
        return;
    text->capacity = MAX(2 * text->capacity, text->length + more + 64);
    text->data = memory_resize(text->data, text->capacity, 1);
}

void text_add(Text *text, const void *bytes, size_t length)
{
    reserve(text, length);
    if (length)
        memcpy(text->data + text->length, bytes, length);
    text->length += length;
    text->data[text->length] = '\0';
}

void text_append(Text *text, const char *string)
{
    text_add(text, string, strlen(string));
}

static void add_formatted(Text *text, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    const int length = vsnprintf(NULL, 0, format, again);
    va_end(again);
    if (length < 0)
        return;
    reserve(text, (size_t)length);
    vsnprintf(text->data + text->length, (size_t)length + 1, format, arguments);
    text->length += (size_t)length;
}

void text_printf(Text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_formatted(text, format, arguments);
    va_end(arguments);
}

char *text_take(Text *text)
{
    char *string = text->data ? text->data : memory_new(1, 1);
    *text = (Text){0};
    return string;
}

void text_free(Text *text)
{
    free(text->data);
    *text = (Text){0};
}

char *string_copy(const char *string)
{
    return string ? memory_copy(string, strlen(string) + 1) : NULL;
}

char *string_format(const char *format, ...)
{
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    add_formatted(&text, format, arguments);
    va_end(arguments);
    return text_take(&text);
}

bool string_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

bool string_starts(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool string_ends(const char *string, const char *suffix)
{
    const size_t length = strlen(string), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(string + length - suffix_length, suffix) == 0;
}

size_t string_distance(const char *a, const char *b)
{
    enum { LONGEST = 48 };
    const size_t rows = strnlen(a, LONGEST), columns = strnlen(b, LONGEST);
    size_t edits[LONGEST + 1][LONGEST + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                edits[i][j] = i + j;
                continue;
            }
            const bool differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            size_t best = MIN(edits[i - 1][j], edits[i][j - 1]) + 1;
            best = MIN(best, edits[i - 1][j - 1] + differ);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, edits[i - 2][j - 2] + 1);
            edits[i][j] = best;
        }
    }
    return edits[rows][columns];
}

SizeText size_text(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double value = (double)bytes;
    size_t unit = 0;
    for (; value >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        value /= 1024;
    SizeText size;
    const bool whole = value == (double)(uint64_t)value;
    snprintf(size.text, sizeof size.text, "%.*f %s", whole ? 0 : 1, value, units[unit]);
    return size;
}

void strings_add(Strings *strings, const char *string)
{
    strings->items = memory_grow(strings->items, strings->count, sizeof *strings->items);
    strings->items[strings->count++] = string_copy(string);
}

void strings_printf(Strings *strings, const char *format, ...)
{
    strings->items = memory_grow(strings->items, strings->count, sizeof *strings->items);
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&strings->items[strings->count++], format, arguments) < 0)
        abort(); // the host is out of memory
    va_end(arguments);
}

void strings_extend(Strings *strings, const Strings *more)
{
    for (size_t k = 0; k < more->count; k++)
        strings_add(strings, more->items[k]);
}

bool strings_contain(const Strings *strings, const char *string)
{
    for (size_t k = 0; k < strings->count; k++)
        if (string_equal(strings->items[k], string))
            return true;
    return false;
}

Strings strings_copy(const Strings *strings)
{
    Strings copy = {0};
    strings_extend(&copy, strings);
    return copy;
}

void strings_free(Strings *strings)
{
    while (strings->count)
        free(strings->items[--strings->count]);
    free(strings->items);
    strings->items = NULL;
}
