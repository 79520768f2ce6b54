// The plain source: each element is blended with one that another warp put in shared memory. The element type
// and the fault are arguments, so every mutant of every type shares one compile. blend.lua has the same
// numbers.
#include "witness.h"

constexpr unsigned BLOCK = 64, TILE = 16 * BLOCK, APART = 33;

enum { FORM_OUTPUT, FORM_UPDATE, FORM_MASKED };
enum { NONE, ELEMENTS, WARP, WHOLE_BLOCK, PARTNER, ONE_MORE, BARRIER, ONCE, COARSE_INPUT, COARSE_OUTPUT };

struct Problem {
    Format format;
    Bits n;
    double scale, lowest;
    unsigned form;
};

struct Fault {
    unsigned kind;
    Bits first, count; // the elements that it strikes
};

__device__ inline Bits encode(double value, const Format &format)
{
    const int least = 2 - (1 << (format.exponent_bits - 1)), own = value ? ilogb(value) : least;
    const int exponent = own > least ? own : least;
    const Bits significand = (Bits)rint(ldexp(fabs(value), (int)format.fraction_bits - exponent));
    return (Bits)(value < 0) << (8 * format.bytes - 1) |
           (((Bits)(exponent - least) << format.fraction_bits) + significand);
}

__device__ inline Bits partner_of(Bits index, Bits n)
{
    const Bits partner = index / TILE * TILE + (index + APART) % TILE;
    return partner < n ? partner : index / TILE * TILE;
}

template <class Real> __device__ inline Bits blended(Bits own, Bits other, Bits old, const Problem &problem)
{
    const Format &format = problem.format;
    if (!format.exponent_bits)
        return (own | other) ^ (own & other & ~1ull) ^ (problem.form == FORM_UPDATE ? old : 0);
    const Real x = decode(own, format), sum = (Real)0.7 * x + (Real)0.3 * (Real)decode(other, format);
    if (problem.form == FORM_MASKED && x < -1)
        return encode(problem.lowest, format);
    return encode(problem.form == FORM_UPDATE ? sum + (Real)decode(old, format) : sum * (Real)problem.scale,
                  format);
}

__device__ unsigned last_mutant, repeated;

extern "C" __global__ void begin(void *twin, const void *y, Problem problem, unsigned mutant)
{
    if (threadIdx.x == 0) {
        repeated = last_mutant == mutant;
        last_mutant = mutant;
    }
    for (Bits index = threadIdx.x; problem.form == FORM_UPDATE && index < problem.n; index += blockDim.x)
        put_bits(twin, index, problem.format.bytes, bits_at(y, index, problem.format.bytes));
}

extern "C" __global__ void blend(void *y, const void *x, Problem problem, Bits first_tile, Fault fault)
{
    __shared__ Bits tile[TILE];
    const Format format = problem.format;
    const Bits first = (first_tile + blockIdx.x) * TILE, end = problem.n + (fault.kind == ONE_MORE);
    const bool struck = first / TILE == fault.first / TILE,
               in_warp = threadIdx.x / 32 == fault.first % BLOCK / 32;
    if ((fault.kind == WHOLE_BLOCK && struck) || (fault.kind == ONCE && repeated))
        return;
    for (Bits index = first + threadIdx.x; index < first + TILE && index < end; index += BLOCK) {
        const Bits bits = bits_at(x, index, format.bytes);
        tile[index - first] = fault.kind == COARSE_INPUT ? coarsened(bits, format) : bits;
    }
    if (fault.kind != BARRIER)
        __syncthreads();
    if (fault.kind == WARP && struck && in_warp)
        return;
    for (Bits index = first + threadIdx.x; index < first + TILE && index < end; index += BLOCK) {
        const unsigned here = index - fault.first < fault.count ? fault.kind : NONE;
        const Bits own = tile[index - first], old = bits_at(y, index, format.bytes);
        const Bits other = tile[(partner_of(index, problem.n) + (here == PARTNER)) % TILE];
        const Bits bits = format.bytes == 8 ? blended<double>(own, other, old, problem)
                                            : blended<float>(own, other, old, problem);
        if (here != ELEMENTS)
            put_bits(y, index, format.bytes, here == COARSE_OUTPUT ? coarsened(bits, format) : bits);
    }
}

// In double, so that the right kernel differs from it by rounding.
extern "C" __global__ void blend_plainly(void *y, const void *x, Problem problem)
{
    const unsigned bytes = problem.format.bytes;
    for (Bits index = blockIdx.x * blockDim.x + threadIdx.x; index < problem.n;
         index += gridDim.x * blockDim.x) {
        const Bits own = bits_at(x, index, bytes), other = bits_at(x, partner_of(index, problem.n), bytes);
        put_bits(y, index, bytes, blended<double>(own, other, bits_at(y, index, bytes), problem));
    }
}
