#include "gen/set.h"

#include "gen/base/key_set.h"
#include "gen/base/memory.h"
#include "gen/space.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <string.h>

typedef struct {
    const char *at;
    bool overflowed;
} Cursor;

static bool take(Cursor *cursor, const char *token)
{
    const bool found = string_starts(cursor->at, token);
    cursor->at += found ? strlen(token) : 0;
    return found;
}

static bool read_digits(Cursor *cursor, int64_t *value)
{
    if (!isdigit((unsigned char)*cursor->at))
        return false;
    char *end;
    errno = 0;
    *value = strtoll(cursor->at, &end, string_starts(cursor->at, "0x") ? 16 : 10);
    cursor->overflowed |= errno == ERANGE;
    cursor->at = end;
    return true;
}

// 5, 64Mi or 2^20.
static bool read_term(Cursor *cursor, int64_t *value)
{
    static const char *const units[] = {"Ki", "Mi", "Gi", "Ti"};
    if (!read_digits(cursor, value))
        return false;
    if (take(cursor, "^")) {
        const int64_t base = *value;
        int64_t exponent;
        if (!read_digits(cursor, &exponent))
            return false;
        *value = 1;
        for (int64_t k = 0; k < MIN(exponent, 64); k++)
            cursor->overflowed |= __builtin_mul_overflow(*value, base, value);
    }
    for (size_t k = 0; k < COUNT_OF(units); k++) {
        if (take(cursor, units[k])) {
            cursor->overflowed |= __builtin_mul_overflow(*value, 1LL << (10 * (k + 1)), value);
            break;
        }
    }
    return true;
}

static bool read_integer(Cursor *cursor, int64_t *value)
{
    *value = 0;
    bool negative = take(cursor, "-");
    do {
        int64_t term;
        if (!read_term(cursor, &term))
            return false;
        cursor->overflowed |= negative ? __builtin_sub_overflow(*value, term, value)
                                       : __builtin_add_overflow(*value, term, value);
        negative = take(cursor, "-");
    } while (negative || take(cursor, "+"));
    return true;
}

typedef struct {
    json_t *list;
    KeySet seen; // their texts
} Values;

static bool add_value(Values *values, json_t *value, Error *error)
{
    if (!value)
        return error_set(error, ERROR_USAGE, "a value is not UTF-8 text");
    Text text = {0};
    data_append_value(&text, value);
    if (key_set_add(&values->seen, text.data, NULL))
        json_array_append(values->list, value);
    json_decref(value);
    text_free(&text);
    return values->seen.count <= SPACE_MAX_VALUES ||
           error_set(error, ERROR_USAGE, "more than the limit of %d values", SPACE_MAX_VALUES);
}

static bool add_range(Values *values, const char *item, Error *error)
{
    Cursor cursor = {.at = item};
    int64_t value, last, step = 1;
    if (!read_integer(&cursor, &value) || !take(&cursor, "..") || !read_integer(&cursor, &last) ||
        (take(&cursor, ":") && !read_integer(&cursor, &step)) || *cursor.at || cursor.overflowed)
        return error_set(error, ERROR_USAGE, "'%s' is not a range such as 1..8 or 64..1024:64", item);
    if (step < 1 || last < value)
        return error_set(error, ERROR_USAGE, "the range %s is empty: it must rise, by a step of 1 or more",
                         item);
    do {
        if (!add_value(values, json_integer(value), error))
            return false;
    } while (!__builtin_add_overflow(value, step, &value) && value <= last);
    return true;
}

static bool add_item(Values *values, const char *item, Error *error)
{
    if (!*item)
        return error_set(error, ERROR_USAGE, "a value is empty");
    const bool numeric = isdigit((unsigned char)item[*item == '-' || *item == '.']);
    if (numeric && strstr(item, ".."))
        return add_range(values, item, error);
    Cursor cursor = {.at = item};
    int64_t integer;
    if (read_integer(&cursor, &integer) && !*cursor.at)
        return cursor.overflowed ? error_set(error, ERROR_USAGE, "%s does not fit in 63 bits", item)
                                 : add_value(values, json_integer(integer), error);
    char *end;
    const double real = strtod(item, &end);
    if (numeric && !*end && isfinite(real)) {
        const bool whole = real == floor(real) && fabs(real) < 0x1p62;
        return add_value(values, whole ? json_integer((int64_t)real) : json_real(real), error);
    }
    if (string_equal(item, "true") || string_equal(item, "false"))
        return add_value(values, json_boolean(*item == 't'), error);
    return add_value(values, json_string(item), error);
}

static char *trim(char *word)
{
    word += strspn(word, " \t");
    for (size_t length = strlen(word); length && strchr(" \t", word[length - 1]);)
        word[--length] = '\0';
    return word;
}

Override *overrides_parse(Overrides *overrides, const char *text, Error *error)
{
    char *copy = string_copy(text), *rest = copy;
    const char *name = trim(strsep(&rest, "="));
    Values values = {.list = json_array()};
    bool ok = (*name && rest) || error_set(error, ERROR_USAGE, "expected NAME=VALUES, such as width=1,2,4");
    while (ok && rest)
        ok = add_item(&values, trim(strsep(&rest, ",")), error);
    Override *added = ok ? overrides_put(overrides, name, json_incref(values.list)) : NULL;
    if (added)
        added->text = string_copy(text);
    else
        error_prefix(error, "--set %.200s", text);
    json_decref(values.list);
    key_set_free(&values.seen);
    free(copy);
    return added;
}

static void override_free(Override *override)
{
    free(override->name);
    free(override->text);
    json_decref(override->values);
}

const Override *overrides_find(const Overrides *overrides, const char *name)
{
    for (size_t k = 0; k < overrides->count; k++)
        if (string_equal(overrides->items[k].name, name))
            return &overrides->items[k];
    return NULL;
}

Override *overrides_put(Overrides *overrides, const char *name, json_t *values)
{
    const Override *earlier = overrides_find(overrides, name);
    const size_t at = earlier ? (size_t)(earlier - overrides->items) : overrides->count;
    if (earlier)
        override_free(&overrides->items[at]);
    else
        overrides->items = memory_grow(overrides->items, overrides->count++, sizeof *overrides->items);
    overrides->items[at] = (Override){.name = string_copy(name), .values = values};
    return &overrides->items[at];
}

void overrides_pin(Overrides *overrides, const json_t *values)
{
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)values, name, value)
        overrides_put(overrides, name, json_pack("[O]", value));
}

void overrides_extend(Overrides *overrides, const Overrides *more)
{
    for (size_t k = 0; k < more->count; k++) {
        const Override *item = &more->items[k];
        Override *copy = overrides_put(overrides, item->name, json_incref(item->values));
        copy->text = string_copy(item->text);
        copy->stands_in = item->stands_in;
    }
}

void overrides_free(Overrides *overrides)
{
    for (size_t k = 0; k < overrides->count; k++)
        override_free(&overrides->items[k]);
    free(overrides->items);
    *overrides = (Overrides){0};
}
