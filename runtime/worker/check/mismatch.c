#include "runtime/worker/check/mismatch.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void mismatch_in(size_t place, Cause cause, Mismatch *mismatch)
{
    memset(mismatch, 0, sizeof *mismatch);
    mismatch->cause = cause;
    mismatch->buffer = place;
}

void mismatch_add(Mismatch *mismatch, const char *format, ...)
{
    const size_t length = strlen(mismatch->reason);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(mismatch->reason + length, sizeof mismatch->reason - length, format, arguments);
    va_end(arguments);
}

static const char *side_of(const Buffer *buffer, uint64_t position)
{
    return position < buffer_position(buffer, 0)                         ? "before its start"
           : position > buffer_position(buffer, buffer->plan->count - 1) ? "past its end"
                                                                         : "between its strided elements";
}

void mismatch_at(const Buffers *buffers, size_t place, const Difference *difference, Mismatch *mismatch)
{
    const Buffer *buffer = buffers->items[place];
    const PlanBuffer *plan = buffer->plan;
    const hd_view layout = buffer_layout(buffer);
    const uint64_t index = hd_index_at(&layout, difference->position);
    const uint64_t poison = hd_poison_at(&layout, difference->position);
    const bool is_element = index < plan->count, unwritten = difference->got == poison;
    mismatch_in(place,
                !is_element ? CAUSE_OUT_OF_BOUNDS
                : unwritten ? CAUSE_UNWRITTEN
                            : CAUSE_MISMATCH,
                mismatch);
    mismatch->located = true;
    mismatch->index = (long long)(is_element ? index : difference->position - (layout.first - plan->offset));
    mismatch->got = difference->got;
    mismatch->expected = difference->expected;
    mismatch->count = difference->count;
    if (plan->role == ROLE_INPUT)
        mismatch_add(mismatch, "an input was changed: ");
    if (is_element)
        mismatch_add(mismatch, "%s[%lld]", plan->name, mismatch->index);
    else
        mismatch_add(mismatch, "%s was written %s, at index %lld from its base: it", plan->name,
                     side_of(buffer, difference->position), mismatch->index);
    mismatch_add(mismatch, ": got %s%s", element_text(plan->type, difference->got).text,
                 unwritten ? " (never written)" : "");
    if (!unwritten || difference->expected != poison)
        mismatch_add(mismatch, ", expected %s%s", element_text(plan->type, difference->expected).text,
                     difference->expected == poison ? " (untouched)" : "");
    if (difference->count > 1)
        mismatch_add(mismatch, "; %llu elements are wrong", (unsigned long long)difference->count);
}
