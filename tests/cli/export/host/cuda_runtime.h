// Enough of the CUDA runtime to run an export's main on the host, so that its checks are tested with
// no GPU. Threads run one after another, so there are no barriers or shuffles.
// clang-format off
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <utility>

#define __global__
#define __device__
#define __constant__

// Only for the checker's short cut, which compares in full when its sum comes out wrong.
#define __shared__ static
inline void __syncthreads() {}

struct dim3 {
    unsigned x, y, z;
    dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};
struct uint4 { unsigned x, y, z, w; };
struct float4 { float x, y, z, w; };
inline dim3 gridDim, blockDim, blockIdx, threadIdx;

enum cudaError_t { cudaSuccess, cudaErrorMemoryAllocation };
enum { cudaDevAttrMultiProcessorCount = 2, cudaDevAttrL2CacheSize = 64 }; // each is also its own value
enum { cudaFuncAttributeMaxDynamicSharedMemorySize, cudaResourceTypeLinear, cudaChannelFormatKindUnsigned,
       cudaReadModeElementType, cudaStreamNonBlocking, cudaEventDisableTiming, cudaMemcpyDefault, cudaHostRegisterMapped };
using cudaStream_t = void *;
using cudaEvent_t = void *;
using cudaTextureObject_t = unsigned long long;
struct cudaResourceDesc { int resType; struct { struct { void *devPtr; struct { int x, y, z, w, f; } desc; size_t sizeInBytes; } linear; } res; };
struct cudaTextureDesc { int readMode; };
struct cudaDeviceProp { int major = 9, minor = 0; };

#define SUCCEEDS(name, parameters, work) inline cudaError_t name parameters { work; return cudaSuccess; }
#define IGNORED(name) SUCCEEDS(name, (...), )
IGNORED(cudaGetDevice) IGNORED(cudaGetDeviceProperties) IGNORED(cudaFuncSetAttribute) IGNORED(cudaHostRegister)
IGNORED(cudaStreamCreateWithFlags) IGNORED(cudaStreamWaitEvent) IGNORED(cudaStreamSynchronize)
IGNORED(cudaEventCreate) IGNORED(cudaEventCreateWithFlags) IGNORED(cudaEventRecord) IGNORED(cudaDeviceSynchronize)
SUCCEEDS(cudaEventElapsedTime, (float *ms, ...), *ms = 1)
SUCCEEDS(cudaDeviceGetAttribute, (int *value, int attribute, int), *value = attribute)
SUCCEEDS(cudaOccupancyMaxActiveBlocksPerMultiprocessor, (int *blocks, ...), *blocks = 1)
SUCCEEDS(cudaMalloc, (void **block, size_t bytes), *block = std::aligned_alloc(256, (bytes + 255) / 256 * 256))
SUCCEEDS(cudaHostAlloc, (void **block, size_t bytes, int), cudaMalloc(block, bytes))
SUCCEEDS(cudaMemcpy, (void *to, const void *from, size_t bytes, ...), std::memcpy(to, from, bytes))
SUCCEEDS(cudaMemset, (void *to, int value, size_t bytes, ...), std::memset(to, value, bytes))
SUCCEEDS(cudaCreateTextureObject, (cudaTextureObject_t *made, cudaResourceDesc *over, ...), *made = (size_t)over->res.linear.devPtr)
#define cudaMemcpyAsync cudaMemcpy
#define cudaMemsetAsync cudaMemset
#define cudaMemcpyToSymbolAsync(symbol, ...) cudaMemcpy(&symbol, __VA_ARGS__)
inline const char *cudaGetErrorString(cudaError_t) { return "error"; }

template <typename T> T tex1Dfetch(cudaTextureObject_t texture, int i) { return ((const T *)texture)[i]; }
template <typename T> T atomicAdd(T *to, T value) { return std::exchange(*to, *to + value); }
template <typename T> T atomicMax(T *to, T value) { return std::exchange(*to, std::max(*to, value)); }
inline float max(float a, float b) { return std::max(a, b); }
inline long long __double_as_longlong(double value) { long long bits; std::memcpy(&bits, &value, 8); return bits; }

template <typename... P, size_t... K> void call_kernel(void (*kernel)(P...), void **arguments, std::index_sequence<K...>)
{
    kernel(*(P *)arguments[K]...);
}

// Last thread first, so that an order which only holds by luck does not.
template <typename... P> cudaError_t cudaLaunchKernel(void (*kernel)(P...), dim3 grid, dim3 block, void **arguments, ...)
{
    const auto place = [](size_t k, dim3 in) { return dim3(k % in.x, k / in.x % in.y, k / in.x / in.y); };
    gridDim = grid, blockDim = block;
    for (size_t b = (size_t)grid.x * grid.y * grid.z; b-- > 0;)
        for (size_t t = block.x * block.y * block.z; t-- > 0;) {
            blockIdx = place(b, grid), threadIdx = place(t, block);
            call_kernel(kernel, arguments, std::index_sequence_for<P...>());
        }
    return cudaSuccess;
}
