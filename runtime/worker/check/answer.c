#include "runtime/worker/check/answer.h"

#include "runtime/worker/check/tolerance.h"
#include "runtime/worker/check/tools.h"
#include "runtime/worker/check/verify.h"

#include <string.h>

enum { END_ELEMENTS = 64, SAMPLED_PARTS = 4096 };

Elements answer_sample(uint64_t valid)
{
    const uint64_t ends = MIN(valid, (uint64_t)2 * END_ELEMENTS), middle = valid - ends;
    const uint64_t parts = valid <= EXPECT_IN_FULL ? middle : (uint64_t)SAMPLED_PARTS;
    Elements sample = {NEW(uint64_t, ends + parts), NEW(uint64_t, ends + parts), 0};
    for (uint64_t k = 0; k < ends; k++)
        sample.indices[sample.count++] = k % 2 ? valid - 1 - k / 2 : k / 2;
    for (uint64_t step = EXPECT_IN_FULL; step > 0; step /= 2) {
        for (uint64_t part = step - 1; part < parts; part += 2 * step) {
            const uint64_t first = middle / parts * part + MIN(part, middle % parts);
            const uint64_t length = middle / parts + (part < middle % parts);
            sample.indices[sample.count++] = END_ELEMENTS + first + hd_mix(valid + part) % length;
        }
    }
    return sample;
}

static bool first_value(const Checker *checker, const Buffer *buffer, Address memory, double *value,
                        Error *error)
{
    uint64_t bits = 0;
    const bool ok = tool_read(checker, buffer, memory, NULL, 0, 1, &bits, error);
    *value = element_value(buffer->plan->type, bits);
    return ok;
}

// A count that nothing is expected of leaves no element of what it counts to be judged, until it is adopted.
static bool set_valid(const Checker *checker, const Buffers *buffers, Buffer *buffer, Error *error)
{
    if (buffer->plan->counted_by == NO_BUFFER)
        return true;
    const Buffer *counter = buffers->items[buffer->plan->counted_by];
    double count = 0;
    if ((counter->answer || counter->adopted) &&
        !first_value(checker, counter, counter->golden, &count, error))
        return false;
    const bool fits = count >= 0 && count <= (double)buffer->plan->count;
    buffer->valid = fits ? (uint64_t)count : 0;
    return fits || !counter->answer ||
           error_cause(error, CAUSE_REFERENCE, "the expected count %s is %.0f, but %s holds %llu elements",
                       counter->plan->name, count, buffer->plan->name,
                       (unsigned long long)buffer->plan->count);
}

// A reference that writes nothing would let a kernel that writes nothing pass, and one that adds to the
// poison, which gives NaN everywhere, would let any kernel pass.
static bool check_golden_tells(const Checker *checker, const Buffer *buffer, Error *error)
{
    if (buffer->valid * buffer->plan->type->format.bytes < 4 || buffer->pass > 0)
        return true;
    const hd_view layout = buffer_layout(buffer);
    const Finding untouched = finding_in(buffer, buffer->golden, 0, HD_FIND_SAME_BITS);
    uint64_t first = 0;
    hd_tally poisoned = {};
    double magnitude = 1;
    if (!tool_read(checker, buffer, buffer->golden, NULL, 0, 1, &first, error) ||
        (first == hd_poison_at(&layout, layout.first) &&
         !tool_find(checker, &untouched, &poisoned, NULL, error)) ||
        (isnan(element_value(buffer->plan->type, first)) &&
         !tool_magnitude(checker, buffer, buffer->golden, INFINITY, &magnitude, error)))
        return false;
    const char *fault = poisoned.count == buffer->valid ? "writes nothing to"
                        : magnitude == 0                ? "leaves only NaN in"
                                                        : NULL;
    return !fault || error_cause(error, CAUSE_REFERENCE,
                                 "the reference %s the output %s; if it adds to it, give it init = 0", fault,
                                 buffer->plan->name);
}

static bool measure_magnitudes(const Checker *checker, const Buffers *buffers, const Buffer *buffer,
                               Magnitudes *magnitudes, Error *error)
{
    magnitudes->count = buffer->valid;
    bool ok =
        tool_magnitude(checker, buffer, buffer->golden, INFINITY, &magnitudes->answer, error) &&
        tool_magnitude(checker, buffer, buffer->golden, magnitudes->answer, &magnitudes->lower_half, error);
    for (size_t k = 0; ok && tolerance_needs_inputs(magnitudes) && k < buffers->count; k++) {
        const Buffer *input = buffers->items[k];
        double magnitude = 0;
        if (element_is_float(input->plan->type) &&
            (input->plan->role == ROLE_INPUT || input->plan->role == ROLE_INOUT))
            ok = tool_magnitude(checker, input, input->initial ? input->initial : input->mirror, INFINITY,
                                &magnitude, error);
        magnitudes->inputs = fmax(magnitudes->inputs, magnitude);
    }
    return ok;
}

// The bound that the reference worked out. It is still poison if a reference of the spec's own took the place
// of the template's; and an infinite one says that this data decides nothing.
static bool apply_bounds(const Checker *checker, const Buffer *bounds, Buffer *buffer, Tolerance *tolerance,
                         Error *error)
{
    const hd_view layout = buffer_layout(bounds);
    uint64_t bits = 0;
    if (!tool_read(checker, bounds, bounds->mirror, NULL, 0, 1, &bits, error))
        return false;
    const double first = element_value(bounds->plan->type, bits);
    if (bounds->plan->count > 1 && bits != hd_poison_at(&layout, layout.first)) {
        buffer->allowance.bounds = (const void *)(bounds->mirror + layout.first * layout.format.bytes);
        buffer->allowance.bound_run = (buffer->plan->count + layout.count - 1) / layout.count;
        buffer->allowance.bound_bytes = layout.format.bytes;
        tolerance->absolute = element_is_float(buffer->plan->type) ? element_value(buffer->plan->type, 1) : 0;
        tolerance->relative = element_epsilon(buffer->plan->type);
    } else if (!isnan(first)) {
        tolerance->absolute = first;
        tolerance->relative = 0;
        buffer->valid = isinf(first) ? 0 : buffer->valid;
    }
    return true;
}

static bool set_allowance(const Checker *checker, const Buffers *buffers, Buffer *buffer, Error *error)
{
    const PlanBuffer *plan = buffer->plan;
    const bool is_float = element_is_float(plan->type),
               derived = !plan->has_tolerance && plan->compare == COMPARE_CLOSE;
    Magnitudes magnitudes = {};
    if (is_float && !measure_magnitudes(checker, buffers, buffer, &magnitudes, error))
        return false;
    Tolerance tolerance = derived && is_float ? tolerance_default(plan->type, &magnitudes) : plan->tolerance;
    if (derived && plan->tolerance_from != NO_BUFFER &&
        !apply_bounds(checker, buffers->items[plan->tolerance_from], buffer, &tolerance, error))
        return false;
    buffer->typical = tolerance_typical(&magnitudes);
    buffer->allowance.scale = tolerance_scale(buffer->typical);
    buffer->allowance.absolute = tolerance.absolute;
    buffer->allowance.relative = tolerance.relative;
    return true;
}

// Lua works in doubles, so even an exact kernel may round the other way.
static void allow_for_lua(Buffer *buffer)
{
    const hd_format *format = &buffer->plan->type->format;
    if (buffer->plan->compare != COMPARE_EXACT)
        buffer->allowance.relative = fmax(buffer->allowance.relative,
                                          (format->bytes > 1 ? 2 : 1) * element_epsilon(buffer->plan->type));
}

static bool expect_is_too_slow(const Buffers *buffers, const Buffer *buffer)
{
    bool large = false;
    for (size_t k = 0; k < buffers->count; k++)
        large |=
            buffers->items[k]->plan->role != ROLE_WORK && buffers->items[k]->plan->count > EXPECT_IN_FULL;
    return large && (buffer->plan->reduction ||
                     (buffer->plan->compare == COMPARE_UNORDERED && buffer->valid > EXPECT_IN_FULL));
}

// An unordered output is compared sorted, so part of it is of no use.
static bool ask_for_sample(const Buffers *buffers, size_t place, const Oracle *oracle, Elements *sample,
                           Error *error)
{
    const Buffer *buffer = buffers->items[place];
    if (!buffer->plan->expect || !buffer->valid || expect_is_too_slow(buffers, buffer))
        return true;
    *sample = answer_sample(buffer->valid);
    const bool ok =
        oracle->ask(oracle->context, buffers, place, buffer->answer == ANSWER_WHOLE, sample, error);
    if (buffer->plan->compare == COMPARE_UNORDERED && sample->count < buffer->valid)
        sample->count = 0;
    return ok;
}

// Later passes may put data of the template's in place of the spec's, which `expect` was not written for.
static bool check_against_expect(const Checker *checker, const Buffers *buffers, size_t place,
                                 const Oracle *oracle, Error *error)
{
    Buffer *buffer = buffers->items[place];
    const hd_allowance own = buffer->allowance;
    Elements sample = {};
    Mismatch mismatch = {};
    allow_for_lua(buffer);
    const bool ok = buffer->pass > 0 ||
                    (ask_for_sample(buffers, place, oracle, &sample, error) &&
                     verify_elements(checker, buffers, place, buffer->golden, &sample, &mismatch, error));
    buffer->allowance = own;
    elements_free(&sample);
    return ok &&
           (!mismatch.cause ||
            error_cause(error, CAUSE_EXPECT, "the reference disagrees with `expect`: %s", mismatch.reason));
}

static bool learn_from_expect(const Checker *checker, const Buffers *buffers, size_t place,
                              const Oracle *oracle, Error *error)
{
    Buffer *buffer = buffers->items[place];
    if (!ask_for_sample(buffers, place, oracle, &buffer->known, error) ||
        !tool_write(checker, buffer, buffer->golden, &buffer->known, error) ||
        !set_allowance(checker, buffers, buffer, error))
        return false;
    allow_for_lua(buffer);
    const bool has_count =
        buffer->plan->counted_by == NO_BUFFER || buffers->items[buffer->plan->counted_by]->answer;
    buffer->from_expect = buffer->plan->expect && has_count && (buffer->known.count || !buffer->valid);
    buffer->answer = !buffer->from_expect                  ? ANSWER_NONE
                     : buffer->known.count < buffer->valid ? ANSWER_SAMPLED
                                                           : ANSWER_WHOLE;
    if (buffer->answer != ANSWER_SAMPLED)
        elements_free(&buffer->known);
    return true;
}

static bool learn_one(const Checker *checker, const Buffers *buffers, size_t place, bool has_reference,
                      const Oracle *oracle, Error *error)
{
    Buffer *buffer = buffers->items[place];
    const bool saved = buffer->plan->answer.kind == FILL_FILE;
    if (!set_valid(checker, buffers, buffer, error))
        return false;
    if (!saved && !has_reference)
        return tool_fill(checker, buffer, buffer->golden, NULL, error) &&
               learn_from_expect(checker, buffers, place, oracle, error);
    buffer->answer = ANSWER_WHOLE;
    return (saved ? tool_fill(checker, buffer, buffer->golden, &buffer->plan->answer, error)
                  : checker->copy(buffer->golden, buffer->mirror, buffer->bytes, 0, false, error) &&
                        check_golden_tells(checker, buffer, error)) &&
           set_allowance(checker, buffers, buffer, error) &&
           check_against_expect(checker, buffers, place, oracle, error);
}

// The views of the golden copies serve once, for the hash. Those of the mirrors stay.
static bool prepare_table(const Checker *checker, const Buffers *buffers, size_t place, Error *error)
{
    Buffer *buffer = buffers->items[place];
    hd_view golden[PLAN_MAX_BUFFERS], mirrors[PLAN_MAX_BUFFERS];
    unsigned count = 0;
    for (size_t k = 0; k < buffers->count; k++) {
        const Buffer *other = buffers->items[k];
        if (!buffer_in_table(buffer, other))
            continue;
        if (k < place)
            return true;
        golden[count] = buffer_view(other, other->golden);
        mirrors[count++] = buffer_view(other, other->mirror);
    }
    buffer->column_count = count;
    hd_tally rows = {};
    const bool ok =
        checker->allocate(MEMORY_DEVICE, count * sizeof(hd_view), &buffer->columns, error) &&
        checker->copy(buffer->columns, (Address)golden, count * sizeof(hd_view), 0, true, error) &&
        tools_clear(checker, 1, error) && tool_add_rows(checker, buffer, 0, error) &&
        tools_collect(checker, 1, &rows, error) &&
        checker->copy(buffer->columns, (Address)mirrors, count * sizeof(hd_view), 0, true, error);
    buffer->rows_hash = rows.sum;
    return ok;
}

bool answer_learn(const Checker *checker, const Buffers *buffers, bool has_reference, const Oracle *oracle,
                  Error *error)
{
    bool ok = true;
    for (int counted = 0; counted < 2; counted++) // counts come before the outputs that they count
        for (size_t k = 0; ok && k < buffers->count; k++)
            if (buffer_is_result(buffers->items[k]) &&
                counted == (buffers->items[k]->plan->counted_by != NO_BUFFER))
                ok = learn_one(checker, buffers, k, has_reference, oracle, error);
    for (size_t k = 0; ok && k < buffers->count; k++) {
        Buffer *buffer = buffers->items[k];
        ok = (!buffer->golden || tool_checksum(checker, buffer, buffer->golden, &buffer->checksum, error)) &&
             (buffer->answer != ANSWER_WHOLE || buffer->plan->compare != COMPARE_UNORDERED ||
              prepare_table(checker, buffers, k, error));
    }
    return ok;
}

bool answer_adopt(const Checker *checker, const Buffers *buffers, size_t place, Error *error)
{
    Buffer *buffer = buffers->items[place];
    buffer->adopted = true;
    return checker->copy(buffer->golden, buffer->mirror, buffer->bytes, 0, false, error) &&
           tool_write(checker, buffer, buffer->golden, &buffer->known, error) &&
           tool_checksum(checker, buffer, buffer->golden, &buffer->checksum, error) &&
           (buffer->answer ||
            (set_valid(checker, buffers, buffer, error) && set_allowance(checker, buffers, buffer, error)));
}

bool answer_correct(const Checker *checker, Buffer *buffer, const Elements *elements, Error *error)
{
    Elements *known = &buffer->known;
    const size_t count = known->count + elements->count;
    known->indices = (uint64_t *)memory_resize(known->indices, count, sizeof(uint64_t));
    known->bits = (uint64_t *)memory_resize(known->bits, count, sizeof(uint64_t));
    for (size_t k = 0; k < elements->count; k++) {
        known->indices[known->count] = elements->indices[k];
        known->bits[known->count++] = elements->bits[k];
    }
    return tool_write(checker, buffer, buffer->golden, elements, error) &&
           tool_checksum(checker, buffer, buffer->golden, &buffer->checksum, error);
}
