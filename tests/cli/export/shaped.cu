__global__ void pick(unsigned short *y, const unsigned short *x, const bool *keep, unsigned short otherwise)
{
    const unsigned i = blockIdx.x * 5 + threadIdx.x;
    y[blockIdx.x + threadIdx.x * 8] = keep[i] ? x[i] : otherwise;
}
