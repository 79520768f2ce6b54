// Arithmetic on arrays of floats, four at a time. A length is rounded up to a multiple of eight, so an array
// has room for that, and where a sum depends on them its unused entries are zero.
#pragma once

#include <stddef.h>

typedef float Floats __attribute__((vector_size(16), aligned(4), may_alias));

static inline float vectors_dot(const float *a, const float *b, size_t length)
{
    Floats even = {0}, odd = {0};
    for (size_t k = 0; k < length; k += 8) {
        even += *(const Floats *)(a + k) * *(const Floats *)(b + k);
        odd += *(const Floats *)(a + k + 4) * *(const Floats *)(b + k + 4);
    }
    even += odd;
    return even[0] + even[1] + even[2] + even[3];
}

// to = a * b
static inline void vectors_multiply(float *to, const float *a, const float *b, size_t length)
{
    for (size_t k = 0; k < length; k += 8) {
        *(Floats *)(to + k) = *(const Floats *)(a + k) * *(const Floats *)(b + k);
        *(Floats *)(to + k + 4) = *(const Floats *)(a + k + 4) * *(const Floats *)(b + k + 4);
    }
}

// to += factor * from, for the entries from `first`, rounded down, on
static inline void vectors_add_scaled(float *to, const float *from, float factor, size_t first, size_t length)
{
    for (size_t k = first / 8 * 8; k < length; k += 8) {
        *(Floats *)(to + k) += factor * *(const Floats *)(from + k);
        *(Floats *)(to + k + 4) += factor * *(const Floats *)(from + k + 4);
    }
}
