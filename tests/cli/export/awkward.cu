// What a namespace or an offline compiler could take otherwise than the run-time compiler did.
#ifdef __HIP_PLATFORM_AMD__
#include <hip/hip_runtime.h>
#endif
#if __has_include("include/choice.h")
#include CHOICE /* a comment may go on, and hold what is no directive:
#include "include/choice.h"
*/
#else
#define CHOSEN 0
#endif
#include <cuda_fp16.h>

#ifdef __CUDACC_RTC__
typedef unsigned long long uint64_t;
#endif

#if defined(__HIP__)
#define ON_AMD __device__
#else
#define ON_AMD
#endif

ON_AMD const float weights[] = {1, 2, 3, 4};

struct Pair {
    float a, b;
    ON_AMD Pair(float first) : a{first}, b(0.5f) {}
    ON_AMD float sum() const { return a + b; }
};

__device__ int max(Pair, int) { return -1; } // must not hide the built-in overloads
ON_AMD float halved(float x);

namespace own {
__device__ float4 one() { return {1, 1, 1, 1}; }
}
__device__ float4 operator+(float4 l, Pair r) { return {l.x + r.sum(), 0, 0, 0}; }

extern "C" __global__ void spread(float *y, const float *x, int n)
{
    const char *text = "extern \"C\" {";
#pragma unroll STEPS
    for (uint64_t i = threadIdx.x; i < (uint64_t)n; i += 32)
        y[i] = (own::one() + Pair(halved(max(x[i], 0.75f)))).x * weights[i % 4] + CHOSEN + (text[8] - 'C');
}

ON_AMD float halved(float x) { return x / 2; }

extern "C" {
__global__ void plainly(float *y, const float *x, int n)
{
    for (int i = 0; i < n; i++)
        y[i] = ((x[i] > 0.75f ? x[i] : 0.75f) / 2 + 1.5f) * (i % 4 + 1) + 7;
}
}
