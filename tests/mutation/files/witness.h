// Says how far a mutant's output is from the right kernel's. It shares no code with the checker, and it
// prints its finding, so that the finding is there whatever the verdict.
typedef unsigned long long Bits;

struct Format {
    unsigned bytes, exponent_bits, fraction_bits; // an integer has no exponent
    unsigned finite;                              // the top exponent holds numbers too
};

__device__ inline Bits bits_at(const void *array, Bits index, unsigned bytes)
{
    return bytes == 1   ? ((const unsigned char *)array)[index]
           : bytes == 2 ? ((const unsigned short *)array)[index]
           : bytes == 4 ? ((const unsigned *)array)[index]
                        : ((const Bits *)array)[index];
}

__device__ inline void put_bits(void *array, Bits index, unsigned bytes, Bits bits)
{
    if (bytes == 1)
        ((unsigned char *)array)[index] = bits;
    else if (bytes == 2)
        ((unsigned short *)array)[index] = bits;
    else if (bytes == 4)
        ((unsigned *)array)[index] = bits;
    else
        ((Bits *)array)[index] = bits;
}

constexpr double NO_NUMBER = 1e308; // stands for NaN and the infinities

__device__ inline double decode(Bits bits, const Format &format)
{
    const Bits one = 1ull << format.fraction_bits, fraction = bits % one;
    const int top = (1 << format.exponent_bits) - 1, exponent = bits >> format.fraction_bits & top;
    if (exponent == top && (!format.finite || fraction == one - 1))
        return NO_NUMBER;
    const double size = ldexp((double)(exponent ? one + fraction : fraction),
                              (exponent ? exponent : 1) - top / 2 - (int)format.fraction_bits);
    return bits >> (8 * format.bytes - 1) ? -size : size;
}

// Rounds to the precision of the next narrower type: f64 to f32, f32 to f16, and 16 bits to f8.
__device__ inline Bits coarsened(Bits bits, const Format &format)
{
    const Bits step = 1ull << (format.fraction_bits - (format.bytes == 8 ? 23 : format.bytes == 4 ? 10 : 3));
    return (bits + step / 2) / step * step;
}

__device__ inline Bits scrambled(Bits bits)
{
    for (int round = 0; round < 3; round++)
        bits = (bits ^ bits >> 31) * 0xD6E8FEB86659FD93ull + 1;
    return bits;
}

__device__ inline double mean_size(const void *array, Bits count, const Format &format)
{
    double total = 0, seen = 0;
    for (Bits index = 0; index < count; index += count / 256 | 1) {
        const double size = fabs(decode(bits_at(array, index, format.bytes), format));
        total += size < NO_NUMBER ? size : 0;
        seen += size < NO_NUMBER;
    }
    return seen ? total / seen : 0;
}

constexpr int WITNESS_BLOCK = 128;

// Prints the largest change in steps: units in the last place of the right value, or of `typical` if that is
// larger. A `typical` of 0 is the mean size. Any change to an integer, or to an unordered output, is "no
// number" of steps. With `counter_bytes`, only as many elements as `counter` says are compared.
extern "C" __global__ void witness(unsigned mutant, const void *got, const void *right, Bits count,
                                   Format format, double typical, unsigned unordered, const void *counter,
                                   unsigned counter_bytes)
{
    __shared__ double worsts[WITNESS_BLOCK];
    __shared__ Bits balances[WITNESS_BLOCK];
    if (counter_bytes && bits_at(counter, 0, counter_bytes) < count)
        count = bits_at(counter, 0, counter_bytes);
    double worst = 0;
    Bits balance = 0;
    for (Bits index = threadIdx.x; index < count; index += WITNESS_BLOCK) {
        const Bits a = bits_at(got, index, format.bytes), b = bits_at(right, index, format.bytes);
        if (a == b)
            continue;
        if (unordered) {
            balance += scrambled(a) - scrambled(b);
        } else if (!format.exponent_bits || decode(a, format) == NO_NUMBER ||
                   decode(b, format) == NO_NUMBER) {
            worst = NO_NUMBER;
        } else {
            typical = typical ? typical : fmax(mean_size(right, count, format), 1e-300);
            const double size =
                fmax(fmax(fabs(decode(b, format)), typical), decode(1ull << format.fraction_bits, format));
            const double share = fabs(decode(a, format) - decode(b, format)) / size;
            worst = fmax(worst, fmin(ldexp(share, (int)format.fraction_bits), NO_NUMBER));
        }
    }
    worsts[threadIdx.x] = worst;
    balances[threadIdx.x] = balance;
    __syncthreads();
    if (threadIdx.x > 0)
        return;
    for (int thread = 1; thread < WITNESS_BLOCK; thread++) {
        worst = fmax(worst, worsts[thread]);
        balance += balances[thread];
    }
    printf("witness %u %g\n", mutant, balance ? NO_NUMBER : worst);
}
