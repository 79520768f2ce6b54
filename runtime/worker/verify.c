#include "runtime/worker/verify.h"

#include "gen/base/memory.h"
#include "runtime/worker/tools.h"

#include <math.h>
#include <stdio.h>

enum { MOST_TO_SORT = 1 << 24, MOST_COLUMNS = 64 };

typedef struct {
    uint64_t position, got, expected, count;
} Difference;

// Where a position lies, in words and as an element's index; outside the elements, it counts from the base.
static bool describe_position(const Buffer *buffer, uint64_t position, Text *place, long long *index)
{
    const uint64_t first = buffer_position(buffer, 0), last = buffer_position(buffer, buffer->count - 1);
    const bool is_element = position >= first && position <= last && (position - first) % buffer->stride == 0;
    *index = is_element ? (long long)((position - first) / buffer->stride)
                        : (long long)position - (long long)(first - buffer->offset);
    if (is_element)
        text_printf(place, "%s[%lld]", buffer->name, *index);
    else if (position < first || position > last)
        text_printf(place, "%s was written %s, at index %lld from its base: it", buffer->name,
                    position < first ? "before its start" : "past its end", *index);
    else
        text_printf(place, "%s was written between its strided elements, at index %lld from its base: it",
                    buffer->name, *index);
    return is_element;
}

static void note(const Buffer *buffer, const Difference *difference, const char *suffix, Mismatch *mismatch)
{
    Text text = {0};
    long long index;
    const bool is_element = describe_position(buffer, difference->position, &text, &index);
    const uint64_t poison = tool_poison_at(buffer, difference->position);
    const bool unwritten = difference->got == poison;
    mismatch->cause = !is_element ? CAUSE_OUT_OF_BOUNDS : unwritten ? CAUSE_UNWRITTEN : CAUSE_MISMATCH;
    text_printf(&text, ": got %s%s", element_text(buffer->type, difference->got).text,
                unwritten ? " (never written)" : "");
    if (!unwritten || difference->expected != poison)
        text_printf(&text, ", expected %s%s", element_text(buffer->type, difference->expected).text,
                    difference->expected == poison ? " (untouched)" : "");
    text_append(&text, suffix);
    if (difference->count > 1)
        text_printf(&text, "; %llu elements are wrong", (unsigned long long)difference->count);
    snprintf(mismatch->reason, sizeof mismatch->reason, "%s", text.data);
    text_free(&text);
    mismatch->buffer = buffer;
    mismatch->details =
        json_pack("{s:s, s:I, s:o, s:o, s:I}", "buffer", buffer->name, "index", (json_int_t)index, "got",
                  element_json(buffer->type, difference->got), "expected",
                  element_json(buffer->type, difference->expected), "count", (json_int_t)difference->count);
}

static bool compare(Rig *rig, const Buffer *buffer, Address got, const Comparison *how, Mismatch *mismatch,
                    Error *error)
{
    Tally bad;
    if (mismatch->cause)
        return true;
    if (!tool_compare(rig, buffer, got, how, &bad, error))
        return false;
    if (!bad.count)
        return true;
    Difference difference = {bad.earliest, bad.earliest, bad.earliest, bad.count};
    if (!how->expected)
        difference.expected = tool_poison_at(buffer, bad.earliest);
    if (!tool_gather(rig, buffer, got, &difference.got, 1, error) ||
        (how->expected && !tool_gather(rig, buffer, how->expected, &difference.expected, 1, error)))
        return false;
    note(buffer, &difference, "", mismatch);
    return true;
}

static bool is_compared(const Buffer *buffer, const char *mode)
{
    return string_equal(data_string(buffer->plan, "compare"), mode);
}

static bool accepts(const Buffer *buffer, uint64_t got, uint64_t expected)
{
    if (got == expected ||
        (!element_is_float(buffer->type) && buffer->absolute == 0 && buffer->relative == 0))
        return got == expected;
    const double a = element_value(buffer->type, got), b = element_value(buffer->type, expected);
    // Lua works in doubles, so even an exact kernel may round the other way.
    const double relative =
        fmax(buffer->relative, is_compared(buffer, "exact") ? 0 : 2 * element_epsilon(buffer->type));
    return a == b || (isnan(a) && isnan(b)) ||
           (isfinite(b) && fabs(a - b) <= fmax(buffer->absolute, relative * fabs(b)));
}

// Unordered lists are sorted in place first.
static void compare_lists(const Buffer *buffer, const uint64_t *indices, uint64_t *got, uint64_t *expected,
                          size_t count, Mismatch *mismatch)
{
    const bool unordered = is_compared(buffer, "unordered");
    if (unordered) {
        qsort(got, count, sizeof *got, order_u64);
        qsort(expected, count, sizeof *expected, order_u64);
    }
    Difference first = {0};
    for (size_t k = count; k-- > 0;) {
        const uint64_t position = buffer_position(buffer, indices ? indices[k] : k);
        const bool poisoned = element_is_float(buffer->type) && got[k] == tool_poison_at(buffer, position);
        if (poisoned || !accepts(buffer, got[k], expected[k]))
            first = (Difference){position, got[k], expected[k], first.count + 1};
    }
    first.count = unordered ? MIN(first.count, 1) : first.count;
    if (first.count)
        note(buffer, &first, unordered ? ", once both are sorted" : "", mismatch);
}

bool verify_expected(Rig *rig, const Buffer *buffer, Mismatch *mismatch, Error *error)
{
    const size_t count = buffer->expected_count;
    if (mismatch->cause || !count)
        return true;
    uint64_t *got = memory_new(count, sizeof *got);
    const bool ok = buffer_read(rig, buffer, buffer->mirror, buffer->expected_indices, 0, count, got, error);
    if (ok)
        compare_lists(buffer, buffer->expected_indices, got, buffer->expected_bits, count, mismatch);
    free(got);
    return ok;
}

static bool locate_unordered(Rig *rig, const Buffer *buffer, Mismatch *mismatch, Error *error)
{
    if (mismatch->cause || buffer->valid > MOST_TO_SORT)
        return true;
    uint64_t *got = memory_new(buffer->valid, sizeof *got),
             *expected = memory_new(buffer->valid, sizeof *expected);
    const bool ok = buffer_read(rig, buffer, buffer->mirror, NULL, 0, buffer->valid, got, error) &&
                    buffer_read(rig, buffer, buffer->golden, NULL, 0, buffer->valid, expected, error);
    if (ok)
        compare_lists(buffer, NULL, got, expected, buffer->valid, mismatch);
    free(got);
    free(expected);
    return ok;
}

// Unordered outputs with one count are the columns of one table, whose rows must stay whole.
static bool compare_rows(Rig *rig, const Buffers *buffers, Buffer *buffer, Mismatch *mismatch, Error *error)
{
    const char *counter = data_string(buffer->plan, "counted_by");
    Buffer *columns[MOST_COLUMNS];
    unsigned count = 0;
    for (Buffer *other = buffers->items; other < buffers->items + buffers->count; other++)
        if (other == buffer ||
            (*counter && is_compared(other, "unordered") && other->valid == buffer->valid &&
             string_equal(counter, data_string(other->plan, "counted_by"))))
            columns[count++] = other;
    uint64_t got, expected;
    if (mismatch->cause || !count || columns[0] != buffer)
        return true;
    if (!tool_rows(rig, columns, count, false, buffer->valid, &got, error) ||
        !tool_rows(rig, columns, count, true, buffer->valid, &expected, error))
        return false;
    for (unsigned k = 0; got != expected && k < count; k++)
        if (!locate_unordered(rig, columns[k], mismatch, error))
            return false;
    // With a tolerance, one column that agrees once sorted is right, though its bits differ.
    const bool tolerated =
        count == 1 && json_object_get(buffer->plan, "absolute") && buffer->valid <= MOST_TO_SORT;
    if (got != expected && !mismatch->cause && !tolerated) {
        *mismatch = (Mismatch){.cause = CAUSE_MISMATCH, .buffer = buffer};
        snprintf(mismatch->reason, sizeof mismatch->reason,
                 "the %llu rows of %s%s are not the reference's, in any order",
                 (unsigned long long)buffer->valid, buffer->name, count > 1 ? " and its fellow columns" : "");
    }
    return true;
}

static bool check_bounds(Rig *rig, const Buffer *buffer, Mismatch *mismatch, Error *error)
{
    if (mismatch->cause || buffer->role == ROLE_WORK)
        return true;
    if (buffer->role != ROLE_INPUT)
        return compare(rig, buffer, buffer->mirror, &(Comparison){.mode = MODE_EXACT}, mismatch, error);
    uint64_t checksum;
    if (!tool_checksum(rig, buffer, buffer->mirror, &checksum, error))
        return false;
    if (checksum != buffer->checksum) {
        *mismatch = (Mismatch){.cause = CAUSE_INPUT_CHANGED, .buffer = buffer};
        snprintf(mismatch->reason, sizeof mismatch->reason, "the input %s was changed", buffer->name);
    }
    return true;
}

// Where `expect` only samples, a dropped block still shows as poison, though among billions some narrow
// integers are their poison by chance. An output that nothing is expected of must at least be touched.
static bool check_written(Rig *rig, const Buffer *buffer, Mismatch *mismatch, Error *error)
{
    const Comparison written = {.valid = buffer->valid, .mode = MODE_WRITTEN};
    Tally poisoned;
    if (mismatch->cause || buffer->initial || buffer->expected_count == buffer->valid)
        return true;
    if (!tool_compare(rig, buffer, buffer->mirror, &written, &poisoned, error))
        return false;
    const bool telling = element_is_float(buffer->type) || buffer->type->format.bytes == 8;
    const double by_chance = ldexp((double)buffer->valid, -8 * (int)buffer->type->format.bytes);
    const double allowed = !buffer->expected_count ? (double)buffer->valid - 1
                           : telling               ? 0
                                                   : by_chance + 8 * sqrt(by_chance) + 2;
    return (double)poisoned.count <= allowed ||
           compare(rig, buffer, buffer->mirror, &written, mismatch, error);
}

static bool expects_any(const Buffers *buffers)
{
    for (size_t k = 0; k < buffers->count; k++)
        if (data_flag(buffers->items[k].plan, "expect"))
            return true;
    return false;
}

static bool check_result(Rig *rig, const Buffers *buffers, Buffer *buffer, Mismatch *mismatch, Error *error)
{
    if (buffer->golden && is_compared(buffer, "unordered"))
        return check_bounds(rig, buffer, mismatch, error) &&
               compare_rows(rig, buffers, buffer, mismatch, error);
    if (buffer->golden) {
        const Comparison how = {buffer->golden, buffer->valid, buffer->absolute, buffer->relative,
                                is_compared(buffer, "close") ? MODE_CLOSE : MODE_EXACT};
        return compare(rig, buffer, buffer->mirror, &how, mismatch, error);
    }
    return verify_expected(rig, buffer, mismatch, error) && check_bounds(rig, buffer, mismatch, error) &&
           (!expects_any(buffers) || check_written(rig, buffer, mismatch, error));
}

static bool pull_all(Rig *rig, const Buffers *buffers, Error *error)
{
    for (size_t k = 0; k < buffers->count; k++)
        if (!buffer_pull(rig, &buffers->items[k], error))
            return false;
    return true;
}

bool verify_bounds(Rig *rig, const Buffers *buffers, Mismatch *mismatch, Error *error)
{
    bool ok = pull_all(rig, buffers, error);
    for (size_t k = 0; ok && k < buffers->count; k++)
        ok = check_bounds(rig, &buffers->items[k], mismatch, error);
    return ok;
}

bool verify_buffers(Rig *rig, const Buffers *buffers, Mismatch *mismatch, Error *error)
{
    bool ok = pull_all(rig, buffers, error);
    // Inputs come first, since a changed one must be mended whatever else is wrong. A count comes before what
    // it counts, since it explains the rest.
    for (int rank = 0; rank < 3; rank++) {
        for (Buffer *buffer = buffers->items; ok && buffer < buffers->items + buffers->count; buffer++) {
            const bool is_result = buffer_is_result(buffer);
            if (rank == (!is_result ? 0 : json_object_get(buffer->plan, "counted_by") ? 2 : 1))
                ok = is_result ? check_result(rig, buffers, buffer, mismatch, error)
                               : check_bounds(rig, buffer, mismatch, error);
        }
    }
    return ok;
}

bool verify_changed_input(Rig *rig, const Buffer *buffer, Address changed, Mismatch *mismatch, Error *error)
{
    Mismatch found = {0};
    if (!compare(rig, buffer, changed, &(Comparison){buffer->mirror, buffer->count, 0, 0, MODE_BITS}, &found,
                 error))
        return false;
    if (found.cause) {
        snprintf(mismatch->reason, sizeof mismatch->reason, "an input was changed: %.480s", found.reason);
        mismatch->details = found.details;
    }
    return true;
}
