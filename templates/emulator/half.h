// _Float16, for the compilers whose C++ lacks it (GCC before 12 on x86-64, and before 13 on AArch64).
#pragma once

#if defined(__aarch64__) && !defined(__clang__) && __GNUC__ < 13
typedef __fp16 _Float16;
#elif !defined(__FLT16_MAX__) || defined(HD_EMU_SOFT_HALF)
#include "../runtime/codec.h"
#define _Float16 HdEmuHalf
struct HdEmuHalf {
    unsigned short bits;

    HdEmuHalf() = default;
    HdEmuHalf(double value) : bits(hd_narrow_bits(value, 5, 10, 0, HD_NEAREST))
    {
    }

    operator float() const
    {
        return hd_narrow_value(bits, 5, 10, 0);
    }
};
#endif
