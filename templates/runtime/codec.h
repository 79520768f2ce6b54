// Elements as bits. The host's C, the runtime's kernels, the preludes and exports all use this one text, so it
// keeps to what C and every dialect of C++ share, and includes nothing.
#ifndef HD_CODEC_H
#define HD_CODEC_H

#if defined(__CUDACC__) || defined(__HIP__)
#define HD_ANYWHERE static inline __host__ __device__
#else
#define HD_ANYWHERE static inline
#endif

typedef unsigned long long hd_pattern;

typedef struct {
    unsigned bytes, is_signed;
    unsigned exponent_bits, fraction_bits; // 0 for an integer
    unsigned finite;                       // a float with no infinity, and one NaN of each sign
} hd_format;

typedef enum {
    HD_NEAREST,     // ties to even; too large a value gives infinity, if the format has one
    HD_SATURATE,    // the same, but that and infinity give the largest number
    HD_TOWARD_ZERO, // so that a value below a bound stays below it
} hd_rounding;

typedef union {
    hd_pattern bits;
    double wide;
    unsigned low_bits;
    float single;
} hd_pun;

// The value of a float of up to 32 bits.
HD_ANYWHERE float hd_narrow_value(unsigned bits, unsigned exponent_bits, unsigned fraction_bits, unsigned finite)
{
    const unsigned width = exponent_bits + fraction_bits, size = bits & ((1u << width) - 1);
    const unsigned top = (1u << exponent_bits) - 1, exponent = size >> fraction_bits, rebias = 127 - top / 2;
    hd_pun pun;
    pun.low_bits = (size << (23 - fraction_bits)) + (rebias << 23);
    if (finite ? size == (1u << width) - 1 : exponent == top) {
        pun.low_bits |= 0x7F800000u;
    } else if (exponent == 0 && rebias) {
        pun.low_bits = (rebias + 1 - fraction_bits) << 23;
        pun.single = pun.single * (float)size;
    }
    pun.low_bits |= bits >> width << 31;
    return pun.single;
}

// The bits of a float of up to 32 bits.
HD_ANYWHERE unsigned hd_narrow_bits(double value, unsigned exponent_bits, unsigned fraction_bits, unsigned finite,
                                    hd_rounding rounding)
{
    hd_pun pun;
    pun.wide = value;
    const unsigned width = exponent_bits + fraction_bits, sign = (unsigned)(pun.bits >> 63) << width;
    const unsigned nan = (1u << width) - 1, largest = finite ? nan - 1 : nan - (1u << fraction_bits);
    if (value != value)
        return sign | nan;
    // How many binades the value lies above the smallest normal one.
    const int binade = (int)(pun.bits >> 52 & 0x7FF) - 1025 + (1 << (exponent_bits - 1));
    const int shift = 52 - (int)fraction_bits + (binade < 0 ? -binade : 0);
    if (shift > 54)
        return sign;
    hd_pattern digits = (pun.bits & ((1ull << 52) - 1)) | 1ull << 52;
    if (rounding != HD_TOWARD_ZERO)
        digits += (1ull << (shift - 1)) - 1 + (digits >> shift & 1);
    const hd_pattern size = ((hd_pattern)(binade < 0 ? 0 : binade) << fraction_bits) + (digits >> shift);
    return sign | (size <= largest ? (unsigned)size : largest + (rounding == HD_NEAREST && !finite));
}

HD_ANYWHERE hd_pattern hd_format_mask(const hd_format *format)
{
    return ~0ull >> (64 - 8 * format->bytes);
}

HD_ANYWHERE long long hd_integer_value(const hd_format *format, hd_pattern bits)
{
    const unsigned spare = 64 - 8 * format->bytes;
    return format->is_signed ? (long long)(bits << spare) >> spare : (long long)bits;
}

HD_ANYWHERE double hd_element_value(const hd_format *format, hd_pattern bits)
{
    hd_pun pun;
    pun.bits = bits;
    if (!format->exponent_bits)
        return format->is_signed ? (double)hd_integer_value(format, bits) : (double)bits;
    return format->bytes == 8   ? pun.wide
           : format->bytes == 4 ? pun.single
                                : hd_narrow_value((unsigned)bits, format->exponent_bits, format->fraction_bits,
                                                  format->finite);
}

HD_ANYWHERE hd_pattern hd_float_bits(const hd_format *format, double value, hd_rounding rounding)
{
    hd_pun pun;
    pun.wide = value;
    return format->bytes == 8
               ? pun.bits
               : hd_narrow_bits(value, format->exponent_bits, format->fraction_bits, format->finite, rounding);
}

#endif
