// Stands before a template's kernel, whose text instrument.lua makes call these. The fault is chosen as the
// kernel runs, so all the mutants of a kernel share one compile.
enum {
    MUTANT_NONE,
    MUTANT_IDLE,
    MUTANT_ONCE,
    MUTANT_BLOCK,
    MUTANT_WARP,
    MUTANT_NEXT_BLOCK,
    MUTANT_NEXT_THREAD,
    MUTANT_BARRIER
};
constexpr unsigned MUTANT_SLOTS = 4096;

__device__ struct {
    unsigned fault, place, other_place, patience, ran_once;
    unsigned waits[MUTANT_SLOTS];
} mutant_state;

extern "C" __global__ void mutant_plant(unsigned mutant, unsigned fault, unsigned place, unsigned other_place,
                                        unsigned patience)
{
    if (fault == MUTANT_ONCE) {
        fault = mutant_state.ran_once == mutant ? MUTANT_IDLE : MUTANT_NONE;
        mutant_state.ran_once = mutant;
    }
    mutant_state.fault = fault;
    mutant_state.place = place;
    mutant_state.other_place = other_place;
    mutant_state.patience = patience;
    memset(mutant_state.waits, 0, sizeof mutant_state.waits);
}

__device__ inline unsigned mutant_thread()
{
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}
__device__ inline unsigned mutant_block()
{
    return blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
}
__device__ inline unsigned mutant_threads()
{
    return blockDim.x * blockDim.y * blockDim.z;
}

__device__ inline bool mutant_strikes(unsigned fault)
{
    return mutant_state.fault == fault &&
           mutant_block() == mutant_state.place % (gridDim.x * gridDim.y * gridDim.z);
}

__device__ inline bool mutant_leaves()
{
    const unsigned warp = mutant_state.other_place % mutant_threads() / warpSize;
    return mutant_state.fault == MUTANT_IDLE || mutant_strikes(MUTANT_BLOCK) ||
           (mutant_strikes(MUTANT_WARP) && mutant_thread() / warpSize == warp);
}

__device__ inline unsigned mutant_block_x()
{
    return mutant_strikes(MUTANT_NEXT_BLOCK) ? (blockIdx.x + 1) % gridDim.x : blockIdx.x;
}

// The thread stays in its warp, so that the warp still meets at its shuffles.
__device__ inline unsigned mutant_thread_x()
{
    return threadIdx.x ^ (mutant_strikes(MUTANT_NEXT_THREAD) &&
                          mutant_thread() == mutant_state.other_place % mutant_threads());
}

// A fault may leave threads waiting for what never comes.
__device__ inline void mutant_wait()
{
    volatile unsigned &waits =
        mutant_state.waits[(mutant_block() * mutant_threads() + mutant_thread()) % MUTANT_SLOTS];
    waits = waits + 1;
    if (waits > mutant_state.patience)
        __trap();
}

__device__ inline void mutant_barrier(unsigned place)
{
    mutant_wait();
    if (mutant_state.fault != MUTANT_BARRIER || mutant_state.place != place)
        __syncthreads();
}
