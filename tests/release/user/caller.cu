// A program written against the first release's export of axpy.lua, with its launch function and its picker.
#include "axpy.h"

#include <cstdio>

static float *filled(float value)
{
    float values[300], *copy = nullptr;
    for (float &each : values)
        each = value;
    cudaMalloc((void **)&copy, sizeof values);
    cudaMemcpy(copy, values, sizeof values, cudaMemcpyDefault);
    return copy;
}

int main()
{
    cudaError_t (*direct)(float *, const float *, float, cudaStream_t) = axpy_sm_90_01c06d2f;
    const axpy_variant *best = axpy_pick(axpy_current_arch(), 300, "f32");
    if (!best || axpy_pick("sm_10", 300, "f32") || axpy_pick("sm_90", 300, "f64"))
        return 1;
    float *y = filled(1), *x = filled(10), last = 0;
    if (direct(y, x, 2.0f, nullptr) != cudaSuccess || best->launch(y, x, 3.0f, nullptr) != cudaSuccess)
        return 2;
    cudaMemcpy(&last, y + 299, sizeof last, cudaMemcpyDefault);
    std::printf("%s %g\n", best->id, last);
}
