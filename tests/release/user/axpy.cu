__global__ void axpy(float *y, const float *x, float a, unsigned n)
{
    const unsigned i = blockIdx.x * BLOCK + threadIdx.x;
    if (i < n)
        y[i] += SIGN * a * x[i];
}
