#include "runtime/worker/tolerance.h"

#include "runtime/worker/tools.h"

#include <math.h>

enum { UNITS_IN_LAST_PLACE = 4, FEW = 256, MOST_CANCELLATION = 1024, WIDEST_SPREAD = 1 << 12 };

// The typical size of the right answer's elements that are below a ceiling.
static bool answer_magnitude(Rig *rig, const Buffer *buffer, double ceiling, double *magnitude, Error *error)
{
    if (buffer->golden)
        return tool_magnitude(rig, buffer, buffer->golden, ceiling, magnitude, error);
    double exponents = 0, count = 0;
    for (size_t k = 0; k < buffer->expected_count; k++) {
        const double value = element_value(buffer->type, buffer->expected_bits[k]);
        if (isnormal(value) && fabs(value) < ceiling) {
            exponents += logb(value);
            count++;
        }
    }
    *magnitude = count > 0 ? exp2(fmin(exponents / count + 1, 1023)) : 0;
    return true;
}

static bool input_magnitude(Rig *rig, const Buffers *buffers, double *magnitude, Error *error)
{
    *magnitude = 0;
    for (const Buffer *input = buffers->items; input < buffers->items + buffers->count; input++) {
        double one = 0;
        if (element_is_float(input->type) && (input->role == ROLE_INPUT || input->role == ROLE_INOUT) &&
            !tool_magnitude(rig, input, input->initial ? input->initial : input->mirror, INFINITY, &one,
                            error))
            return false;
        *magnitude = fmax(*magnitude, one);
    }
    return true;
}

// A result may be small because larger terms cancelled, and then it carries their rounding errors. So the
// allowance follows the typical size of the results. Where they are too few to show it, or of two very
// different sizes, as among sentinels such as -FLT_MAX, the inputs' size decides.
static bool set_default(Rig *rig, const Buffers *buffers, Buffer *buffer, Error *error)
{
    double typical = 0, lower_half = 0, inputs = 0;
    if (!answer_magnitude(rig, buffer, INFINITY, &typical, error) ||
        !answer_magnitude(rig, buffer, typical, &lower_half, error))
        return false;
    const bool two_sizes = typical > WIDEST_SPREAD * lower_half;
    if ((two_sizes || buffer->valid < FEW) && !input_magnitude(rig, buffers, &inputs, error))
        return false;
    const double magnitude =
        fmax(two_sizes ? lower_half : typical, fmin(inputs, typical * MOST_CANCELLATION));
    buffer->relative = UNITS_IN_LAST_PLACE * element_epsilon(buffer->type);
    buffer->absolute = buffer->relative * magnitude;
    return true;
}

bool tolerance_set(Rig *rig, const Buffers *buffers, Buffer *buffer, Error *error)
{
    if (json_object_get(buffer->plan, "absolute")) {
        buffer->absolute = data_number(buffer->plan, "absolute");
        buffer->relative = data_number(buffer->plan, "relative");
        return true;
    }
    if (!string_equal(data_string(buffer->plan, "compare"), "close"))
        return true;
    const Buffer *bound = buffers_find(buffers, data_string(buffer->plan, "tolerance_from"));
    uint64_t bits = 0;
    if (bound && !buffer_read(rig, bound, bound->mirror, NULL, 0, 1, &bits, error))
        return false;
    buffer->absolute = bound ? element_value(bound->type, bits) : NAN;
    if (isinf(buffer->absolute))
        buffer->valid = buffer->expected_count = 0; // the reference says that this data decides nothing
    // It is still poison if a reference of the spec's own took the place of the template's.
    return !isnan(buffer->absolute) || set_default(rig, buffers, buffer, error);
}
