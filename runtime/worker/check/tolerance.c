#include "runtime/worker/check/tolerance.h"

#include <math.h>
#include <stdio.h>

enum { FEW_ELEMENTS = 256, MOST_CANCELLATION = 1024, WIDEST_SPREAD = 1 << 12 };

static const double largest_share = 0x1p-6; // of the answer's size, for an absolute error
static const double near_miss_share = 0.03;

static bool has_two_sizes(const Magnitudes *magnitudes)
{
    return magnitudes->answer > WIDEST_SPREAD * magnitudes->lower_half && magnitudes->lower_half > 0;
}

double tolerance_typical(const Magnitudes *magnitudes)
{
    return has_two_sizes(magnitudes) ? magnitudes->lower_half : magnitudes->answer;
}

bool tolerance_needs_inputs(const Magnitudes *magnitudes)
{
    return magnitudes->count < FEW_ELEMENTS || has_two_sizes(magnitudes);
}

// The fewer digits a type has, the fewer of them may go.
static double default_relative(const ElementType *type)
{
    const unsigned digits = type->format.fraction_bits;
    return (digits >= 10 ? 4 : digits >= 7 ? 2 : 1) * element_epsilon(type);
}

// A result may be small because larger terms cancelled, and then it carries their rounding errors. So the
// absolute error follows the typical size of the results, or where that tells little, of the inputs.
Tolerance tolerance_default(const ElementType *type, const Magnitudes *magnitudes)
{
    const double typical = tolerance_typical(magnitudes), relative = default_relative(type);
    const double inputs = tolerance_needs_inputs(magnitudes) ? magnitudes->inputs : 0;
    const double terms = fmax(typical, fmin(inputs, magnitudes->answer * MOST_CANCELLATION));
    const double smallest_step = magnitudes->answer > 0 ? element_value(type, 1) : 0;
    const Tolerance tolerance = {fmax(fmin(relative * terms, largest_share * typical), smallest_step),
                                 relative};
    return tolerance;
}

uint64_t tolerance_most_inexact(const ElementType *type, uint64_t count)
{
    return element_is_float(type) && type->format.bytes == 1 ? count / 16 + 2 : count;
}

Tolerance tolerance_between(const ElementType *type, double typical, Tolerance given, bool checked)
{
    const double epsilon = element_epsilon(type);
    const double share = fmax(default_relative(type), fmin(checked ? 64 * epsilon : sqrt(epsilon), 0x1p-8));
    const Tolerance tolerance = {fmax(2 * given.absolute, fmin(share, largest_share) * typical),
                                 fmax(2 * given.relative, share)};
    return tolerance;
}

double tolerance_scale(double typical)
{
    return typical <= 0 || (typical >= 0.25 && typical <= 4) ? 1 : typical;
}

// The next of 1, 2 and 5 times a power of ten, with room for the rounding of the comparison.
static double round_up(double value)
{
    const double decade = pow(10, floor(log10(value * 1.01))), lead = value * 1.01 / decade;
    return decade * (lead <= 2 ? 2 : lead <= 5 ? 5 : 10);
}

Advice tolerance_advice(const ElementType *type, double scale, double share)
{
    Advice advice = {""};
    if (!element_is_float(type) || !(share > 0 && share <= near_miss_share))
        return advice;
    const int length = snprintf(advice.text, sizeof advice.text, "; it is off by %.2g at most, so ", share);
    if (scale == 1)
        snprintf(advice.text + length, sizeof advice.text - (size_t)length, "tolerance = %g would accept it",
                 round_up(share));
    else
        snprintf(advice.text + length, sizeof advice.text - (size_t)length,
                 "tolerance = { relative = %g, absolute = %g } would accept it", round_up(share),
                 round_up(share * scale));
    return advice;
}
