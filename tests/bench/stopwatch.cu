// The device side of stopwatch.py: the vendor's libraries, a way to launch Heddle's kernels, and the one
// stopwatch that times both. Each function gives 0, or the error of the call that failed.
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <cub/device/device_transform.cuh>
#include <cublas_v2.h>
#include <cuda.h>
#include <thrust/iterator/zip_iterator.h>

#define TRY(call)                                                                                            \
    if (const int failure = (call))                                                                          \
    return failure

typedef unsigned long long u64;

namespace
{

constexpr size_t WORKSPACE_BYTES = 1 << 30;
constexpr int GRID = 4096, BLOCK = 256, MOST_SAMPLES = 32;

cudaStream_t stream;
cublasHandle_t blas;
void *workspace;
uint4 *eviction;
size_t eviction_count;
volatile unsigned *gate;
cudaEvent_t starts[MOST_SAMPLES], stops[MOST_SAMPLES];

__device__ u64 mix(u64 x)
{
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9;
    x = (x ^ x >> 27) * 0x94D049BB133111EB;
    return x ^ x >> 31;
}

// Floats get either sign, as in Heddle's default fill.
__global__ void draw(void *data, size_t count, bool floats, double lo, double hi, u64 seed)
{
    for (size_t i = blockIdx.x * BLOCK + threadIdx.x; i < count; i += GRID * BLOCK) {
        const u64 bits = mix(seed + i * 0x9E3779B97F4A7C15);
        const double share = (bits >> 11) * 0x1p-53;
        if (floats)
            ((float *)data)[i] = (lo + share * (hi - lo)) * (bits & 1 ? -1 : 1);
        else
            ((int *)data)[i] = lo + share * (hi - lo + 1);
    }
}

__global__ void digest(const unsigned *words, size_t count, bool ordered, u64 *total)
{
    u64 own = 0;
    for (size_t i = blockIdx.x * BLOCK + threadIdx.x; i < count; i += GRID * BLOCK)
        own += mix(words[i] + (ordered ? i << 32 : 0));
    atomicAdd(total, own);
}

// The buffer holds zeros, so nothing is written.
__global__ void evict(uint4 *lines, size_t count)
{
    for (size_t i = blockIdx.x * BLOCK + threadIdx.x; i < count; i += GRID * BLOCK) {
        const uint4 line = lines[i];
        if (line.x | line.y | line.z | line.w)
            lines[0] = line;
    }
}

struct Triad {
    float s;
    __device__ float operator()(float b, float c) const
    {
        return b + s * c;
    }
};

struct Below {
    int limit;
    __device__ bool operator()(int x) const
    {
        return x < limit;
    }
};

struct BothBelow {
    int limit;
    template <class Row> __device__ unsigned operator()(Row row) const
    {
        return thrust::get<0>(row) < limit && thrust::get<1>(row) < limit;
    }
};

} // namespace

// Lets CUB use its own faster paths for plain pointers.
template <> struct cuda::proclaims_copyable_arguments<Triad> : cuda::std::true_type {
};

extern "C" {

int start()
{
    int l2_bytes;
    TRY(cudaDeviceGetAttribute(&l2_bytes, cudaDevAttrL2CacheSize, 0));
    eviction_count = 2 * (size_t)l2_bytes / sizeof(uint4);
    TRY(cudaMalloc(&eviction, eviction_count * sizeof(uint4)));
    TRY(cudaMemset(eviction, 0, eviction_count * sizeof(uint4)));
    TRY(cudaMalloc(&workspace, WORKSPACE_BYTES));
    TRY(cudaHostAlloc((void **)&gate, sizeof *gate, cudaHostAllocMapped));
    TRY(cudaStreamCreate(&stream));
    for (int k = 0; k < MOST_SAMPLES; k++) {
        TRY(cudaEventCreate(&starts[k]));
        TRY(cudaEventCreate(&stops[k]));
    }
    evict<<<GRID, BLOCK, 0, stream>>>(eviction, eviction_count); // loads the module while no gate is shut
    TRY(cublasCreate(&blas));
    return cublasSetStream(blas, stream);
}

int own_stream(cudaStream_t *own)
{
    *own = stream;
    return 0;
}

int allocate(void **data, u64 bytes)
{
    return cudaMalloc(data, bytes);
}
int release(void *data)
{
    return cudaFree(data);
}

int randomise(void *data, u64 count, u64 floats, double lo, double hi, u64 seed)
{
    draw<<<GRID, BLOCK, 0, stream>>>(data, count, floats, lo, hi, seed);
    return cudaStreamSynchronize(stream);
}

int checksum(const unsigned *words, u64 count, u64 ordered, u64 *total)
{
    TRY(cudaMemsetAsync(workspace, 0, sizeof *total, stream));
    digest<<<GRID, BLOCK, 0, stream>>>(words, count, ordered, (u64 *)workspace);
    return cudaMemcpy(total, workspace, sizeof *total, cudaMemcpyDeviceToHost);
}

int find_kernel(CUfunction *kernel, const char *path, const char *symbol, u64 block, u64 shared,
                int *resident)
{
    CUmodule module;
    int sms;
    TRY(cuModuleLoad(&module, path));
    TRY(cuModuleGetFunction(kernel, module, symbol));
    TRY(cuFuncSetAttribute(*kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared));
    TRY(cuOccupancyMaxActiveBlocksPerMultiprocessor(resident, *kernel, block, shared));
    TRY(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));
    *resident *= sms;
    return 0;
}

int launch(CUfunction kernel, const unsigned *sizes, u64 shared, void **arguments)
{
    return cuLaunchKernel(kernel, sizes[0], sizes[1], sizes[2], sizes[3], sizes[4], sizes[5], shared, stream,
                          arguments, nullptr);
}

int shut_gate()
{
    TRY(cudaStreamSynchronize(stream));
    *gate = 0;
    return cuStreamWaitValue32(stream, (CUdeviceptr)gate, 1, CU_STREAM_WAIT_VALUE_EQ);
}

int begin_sample(u64 k)
{
    evict<<<GRID, BLOCK, 0, stream>>>(eviction, eviction_count);
    return cudaEventRecord(starts[k], stream);
}

int end_sample(u64 k)
{
    return cudaEventRecord(stops[k], stream);
}

int open_gate()
{
    *gate = 1;
    return cudaStreamSynchronize(stream);
}

int sample_ms(u64 k, float *ms)
{
    return cudaEventElapsedTime(ms, starts[k], stops[k]);
}

int library_copy(float *c, const float *a, u64 n)
{
    return cudaMemcpyAsync(c, a, n * sizeof *a, cudaMemcpyDeviceToDevice, stream);
}

int library_set(void *data, u64 value, u64 bytes)
{
    return cudaMemsetAsync(data, value, bytes, stream);
}

int library_triad(float *a, const float *b, const float *c, double s, u64 n)
{
    return cub::DeviceTransform::Transform(cuda::std::make_tuple(b, c), a, (int)n, Triad{(float)s}, stream);
}

int library_sum(float *total, const float *x, u64 n)
{
    size_t bytes = WORKSPACE_BYTES;
    return cub::DeviceReduce::Sum(workspace, bytes, x, total, (int)n, stream);
}

int library_scan(u64 *count, const int *a, const int *b, u64 limit, u64 n)
{
    size_t bytes = WORKSPACE_BYTES;
    return cub::DeviceReduce::TransformReduce(workspace, bytes, thrust::make_zip_iterator(a, b), count,
                                              (int)n, cuda::std::plus<unsigned>(), BothBelow{(int)limit}, 0u,
                                              stream);
}

int library_transpose(float *b, const float *a, u64 rows, u64 columns)
{
    const float one = 1, zero = 0;
    return cublasSgeam(blas, CUBLAS_OP_T, CUBLAS_OP_N, rows, columns, &one, a, columns, &zero, b, rows, b,
                       rows);
}

int library_select(int *rows, u64 *count, const int *x, u64 limit, u64 n)
{
    size_t bytes = WORKSPACE_BYTES;
    return cub::DeviceSelect::If(workspace, bytes, x, rows, count, n, Below{(int)limit}, stream);
}

int library_prefix_sum(unsigned *totals, const unsigned *x, u64 n)
{
    size_t bytes = WORKSPACE_BYTES;
    return cub::DeviceScan::InclusiveSum(workspace, bytes, x, totals, (int)n, stream);
}

int library_histogram(unsigned *counts, u64 bins, const int *keys, u64 n)
{
    size_t bytes = WORKSPACE_BYTES;
    return cub::DeviceHistogram::HistogramEven(workspace, bytes, keys, counts, (int)bins + 1, 0, (int)bins,
                                               (int)n, stream);
}
}
