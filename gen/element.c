#include "gen/element.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

const ElementType *element_types(void)
{
    // Bytes, signed, exponent bits, fraction bits, finite.
    static const ElementType types[] = {
        {"u8", {1, 0, 0, 0, 0}, false},     {"i8", {1, 1, 0, 0, 0}, false},
        {"u16", {2, 0, 0, 0, 0}, false},    {"i16", {2, 1, 0, 0, 0}, false},
        {"u32", {4, 0, 0, 0, 0}, false},    {"i32", {4, 1, 0, 0, 0}, false},
        {"u64", {8, 0, 0, 0, 0}, false},    {"i64", {8, 1, 0, 0, 0}, false},
        {"f16", {2, 1, 5, 10, 0}, false},   {"f32", {4, 1, 8, 23, 0}, false},
        {"f64", {8, 1, 11, 52, 0}, false},  {"bf16", {2, 1, 8, 7, 0}, false},
        {"f8e4m3", {1, 1, 4, 3, 1}, false}, {"f8e5m2", {1, 1, 5, 2, 0}, false},
        {"bool", {1, 0, 0, 0, 0}, true},    {NULL, {0, 0, 0, 0, 0}, false},
    };
    return types;
}

const ElementType *element_type(const char *name)
{
    const ElementType *type = element_types();
    while (type->name && strcmp(type->name, name) != 0)
        type++;
    return type->name ? type : NULL;
}

Number element_number(const ElementType *type, uint64_t bits)
{
    const Number number = {element_is_float(type), hd_integer_value(&type->format, bits),
                           element_value(type, bits)};
    return number;
}

double element_value(const ElementType *type, uint64_t bits)
{
    return hd_element_value(&type->format, bits);
}

static uint64_t wrapped(double value)
{
    if (!isfinite(value))
        return 0;
    const double nearest = nearbyint(value); // 0.29 * 100 is meant to be 29
    const double size = fmod(fabs(fabs(value - nearest) < 1e-9 ? nearest : value), 0x1p64);
    return value < 0 ? -(uint64_t)size : (uint64_t)size;
}

uint64_t element_bits(const ElementType *type, Number number)
{
    const double real = number.is_float ? number.real : (double)number.integer;
    if (type->boolean)
        return real != 0;
    // A GPU's conversions to one byte saturate.
    const bool saturates = type->format.bytes == 1 && isfinite(real);
    if (element_is_float(type))
        return hd_float_bits(&type->format, real, saturates ? HD_SATURATE : HD_NEAREST);
    return (number.is_float ? wrapped(real) : (uint64_t)number.integer) & hd_format_mask(&type->format);
}

Number element_highest(const ElementType *type)
{
    const hd_format *format = &type->format;
    if (element_is_float(type))
        return element_number(type, hd_float_bits(format, DBL_MAX, HD_SATURATE));
    return element_number(
        type, type->boolean ? 1 : hd_format_mask(format) >> (format->is_signed || format->bytes == 8));
}

double element_epsilon(const ElementType *type)
{
    return element_is_float(type) ? ldexp(1, -(int)type->format.fraction_bits) : 0;
}

ElementText element_text(const ElementType *type, uint64_t bits)
{
    ElementText result;
    const Number number = element_number(type, bits);
    if (number.is_float)
        snprintf(result.text, sizeof result.text, "%.*g", 1 + 2 * (int)type->format.bytes,
                 isnan(number.real) ? NAN : number.real);
    else if (type->format.is_signed)
        snprintf(result.text, sizeof result.text, "%lld", (long long)number.integer);
    else
        snprintf(result.text, sizeof result.text, "%llu", (unsigned long long)bits);
    return result;
}
