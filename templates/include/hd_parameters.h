// Tells Heddle the kinds of a kernel's parameters. It precedes every program, and adds no code. Macros from
// the user's options are in force, so every name has the prefix.
#pragma once

#include "hd_parameter_kinds.h"

// The vendors' 16-bit floats are classes that convert to float.
template <class HdType, class = float> struct HdClassKind {
    enum { hd_kind = HD_KIND_OTHER, hd_bytes = 0 };
};
template <class HdType> struct HdClassKind<HdType, decltype(float(*(HdType *)0))> {
    enum {
        hd_kind = __is_enum(HdType)     ? HD_KIND_INTEGER
                  : sizeof(HdType) == 2 ? HD_KIND_FLOAT
                                        : HD_KIND_OTHER,
        hd_bytes = sizeof(HdType)
    };
};

template <class HdType> struct HdKindOf : HdClassKind<HdType> {
};
template <class HdType> struct HdKindOf<const HdType> : HdKindOf<HdType> {
};
template <class HdType> struct HdKindOf<volatile HdType> : HdKindOf<HdType> {
};
template <class HdType> struct HdKindOf<const volatile HdType> : HdKindOf<HdType> {
};

#define HD_KIND_OF(type, kind)                                                                               \
    template <> struct HdKindOf<type> {                                                                      \
        enum { hd_kind = kind, hd_bytes = sizeof(type) };                                                    \
    };
HD_KIND_OF(bool, HD_KIND_INTEGER)
HD_KIND_OF(char, HD_KIND_INTEGER)
HD_KIND_OF(signed char, HD_KIND_INTEGER)
HD_KIND_OF(unsigned char, HD_KIND_INTEGER)
HD_KIND_OF(short, HD_KIND_INTEGER)
HD_KIND_OF(unsigned short, HD_KIND_INTEGER)
HD_KIND_OF(int, HD_KIND_INTEGER)
HD_KIND_OF(unsigned, HD_KIND_INTEGER)
HD_KIND_OF(long, HD_KIND_INTEGER)
HD_KIND_OF(unsigned long, HD_KIND_INTEGER)
HD_KIND_OF(long long, HD_KIND_INTEGER)
HD_KIND_OF(unsigned long long, HD_KIND_INTEGER)
HD_KIND_OF(float, HD_KIND_FLOAT)
HD_KIND_OF(double, HD_KIND_FLOAT)
#undef HD_KIND_OF

template <class HdType> struct HdCodeOf {
    enum { hd_code = HdKindOf<HdType>::hd_kind };
};
template <class HdType> struct HdCodeOf<HdType *> {
    enum {
        hd_code = unsigned(HD_KIND_POINTER) +
                  unsigned(HD_KIND_BASE) *
                      (HdKindOf<HdType>::hd_kind + unsigned(HD_KIND_BASE) * HdKindOf<HdType>::hd_bytes)
    };
};

// The mangled name of hd_signature<decltype(hd_codes_of(KERNEL))> spells out the codes. NVRTC names a kernel
// that is only declared; hiprtc takes an address.
#ifndef HD_EMU
template <unsigned...> struct HdCodes {
};
template <class... HdType> __device__ HdCodes<HdCodeOf<HdType>::hd_code...> hd_codes_of(void (*)(HdType...));
#ifdef __CUDACC_RTC__
template <class> __global__ void hd_signature();
#else
template <class> __device__ char hd_signature;
#endif
#endif
