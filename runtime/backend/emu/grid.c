// A thread runs until it must wait, and a warp runs until all of it must. That is as far from lockstep as
// CUDA allows, so a missing barrier shows. The order flips with each block and each barrier, so that it shows
// whichever thread is the writer. A fiber goes on to the next thread when its own ends, which makes a kernel
// that never waits a plain loop.
#include "runtime/backend/emu/grid.h"

#include "gen/base/clock.h"
#include "gen/base/memory.h"
#include "runtime/backend/emu/fault.h"
#include "runtime/backend/emu/observe.h"

#include <stdio.h>
#include <string.h>

enum { MAX_WARPS = EMU_MAX_THREADS / 32, ARGUMENT_ALIGNMENT = 128 };

static struct {
    const EmuKernel *kernel;
    HdEmuState *state;
    void **arguments;
    size_t dynamic_bytes;
    unsigned threads, warp_size, warp_count, traced_blocks;
    Error *error;
    bool failed;

    uint64_t blocks_started;
    Lane lanes[EMU_MAX_THREADS];
    Warp warps[MAX_WARPS], *warp; // the running thread is lane `state->lane` of `warp`
    bool backwards;
    unsigned live;             // threads of this block
    HdEmuVotes votes, outcome; // of the barrier that is filling, and of the last one
} grid;

static void name_thread(void)
{
    const uint3 thread = grid.state->thread, block = grid.state->block;
    error_prefix(grid.error, "thread (%u, %u, %u) of block (%u, %u, %u)", thread.x, thread.y, thread.z,
                 block.x, block.y, block.z);
}

// Ends the launch, with grid.error already set.
static void fail(void)
{
    grid.failed = true;
    fibers_leave();
}

static void start_block(void)
{
    const uint64_t index = grid.blocks_started++;
    const uint3 size = grid.state->grid_size;
    grid.state->block = (uint3){(unsigned)(index % size.x), (unsigned)(index / size.x % size.y),
                                (unsigned)(index / size.x / size.y)};
    for (unsigned k = 0; k < grid.warp_count; k++) {
        const unsigned lanes = MIN(grid.warp_size, grid.threads - k * grid.warp_size);
        const uint64_t all = ~0ULL >> (64 - lanes);
        grid.warps[k] = (Warp){.lanes = &grid.lanes[(size_t)k * grid.warp_size], .live = all, .ready = all};
    }
    grid.state->tracing = index < grid.traced_blocks;
    grid.live = grid.threads;
    grid.votes = (HdEmuVotes){0};
    grid.backwards = index % 2;
    grid.warp = &grid.warps[grid.backwards ? grid.warp_count - 1 : 0];

    const int garbage = index % 2 ? 0xFB : 0x7B; // huge as any type, and of either sign
    for (size_t k = 0; k < grid.kernel->shared_count; k++)
        memset(grid.kernel->shared[k].start, garbage, grid.kernel->shared[k].bytes);
    if (grid.kernel->dynamic_shared)
        memset(grid.kernel->dynamic_shared, garbage, grid.dynamic_bytes);
}

static void open_barrier(void)
{
    grid.outcome = grid.votes;
    grid.votes = (HdEmuVotes){0};
    grid.backwards = !grid.backwards;
    for (unsigned k = 0; k < grid.warp_count; k++)
        grid.warps[k].ready = grid.warps[k].live;
}

static void report_deadlock(void)
{
    const Warp *warp = grid.warps;
    while (!warp->collecting)
        warp++;
    const unsigned lane = (unsigned)__builtin_ctzll(warp->collecting);
    grid.state->thread = warp->lanes[lane].index;
    fault_from_deadlock(warp, lane, grid.error);
    fail();
}

static bool find_ready_warp(void)
{
    for (unsigned k = 0; k < grid.warp_count; k++) {
        grid.warp = &grid.warps[grid.backwards ? grid.warp_count - 1 - k : k];
        if (grid.warp->ready)
            return true;
    }
    return false;
}

static bool wake_sleepers(void)
{
    for (unsigned k = 0; k < grid.warp_count; k++) {
        grid.warps[k].ready = grid.warps[k].sleeping;
        grid.warps[k].sleeping = 0;
    }
    return find_ready_warp();
}

// Leaves grid.warp at a warp with a ready lane, unless the launch is over.
static bool advance(void)
{
    const uint3 size = grid.state->grid_size;
    const bool held_back = grid.state->tracing && grid.warp->sleeping; // or a sleeper would fall out of step
    if (grid.warp->converging && !held_back) {
        warp_release_hindmost(grid.warp);
    } else if (!grid.live) {
        if (grid.blocks_started == (uint64_t)size.x * size.y * size.z)
            return false;
        start_block();
    } else {
        if (grid.votes.arrived == grid.live)
            open_barrier();
        if (!find_ready_warp() && !wake_sleepers())
            report_deadlock();
    }
    return true;
}

// Chooses the thread that runs next and shows it to the module. NULL: the launch is over.
static inline Lane *next_thread(void)
{
    if (!grid.warp->ready && !advance())
        return NULL;
    Warp *warp = grid.warp;
    const int lane = grid.backwards ? 63 - __builtin_clzll(warp->ready) : __builtin_ctzll(warp->ready);
    warp->ready &= ~(1ULL << lane);
    grid.state->lane = (unsigned)lane;
    grid.state->thread = warp->lanes[lane].index;
    return &warp->lanes[lane];
}

static Lane *running(void)
{
    return &grid.warp->lanes[grid.state->lane];
}

// Returns when the running thread has been made ready and its turn has come.
static void take_turns(void)
{
    Lane *self = running();
    self->fiber = fiber_current();
    const Lane *next = next_thread();
    if (next != self)
        fiber_switch(next->fiber);
}

static void run_threads(void)
{
    for (;;) {
        grid.kernel->entry->call(grid.kernel->entry->function, grid.arguments);
        Warp *warp = grid.warp;
        running()->fiber = NULL;
        warp->live &= ~(1ULL << grid.state->lane);
        grid.live--;
        FOR_EACH_LANE(lane, warp->collecting) // they may have been waiting for this one alone
        if (warp->collecting >> lane & 1)
            warp_try_collective(warp, (unsigned)lane);
        const Lane *next = next_thread();
        if (!next || next->fiber)
            fiber_retire(next ? next->fiber : NULL);
    }
}

static HdEmuVotes on_barrier(int predicate)
{
    grid.votes.arrived++;
    grid.votes.agreed += predicate != 0;
    take_turns();
    return grid.outcome;
}

static unsigned long long on_collective(int operation, unsigned long long mask, unsigned long long value,
                                        unsigned source_lane)
{
    Lane *self = running();
    const uint64_t own = 1ULL << grid.state->lane;
    if (!(mask & own)) {
        error_cause(grid.error, CAUSE_FAULT, "lane %u is not in the mask 0x%llx of its own warp operation",
                    grid.state->lane, mask & ~0ULL >> (64 - grid.warp_size));
        fail();
    }
    self->operation = operation;
    self->mask = mask;
    self->value = value;
    self->source_lane = source_lane & (grid.warp_size - 1);
    grid.warp->collecting |= own;
    warp_try_collective(grid.warp, grid.state->lane);
    take_turns();
    return self->result;
}

static unsigned long long on_converge(void *frame)
{
    Lane *self = running();
    place_find(&self->place, frame, grid.kernel->code);
    grid.warp->converging |= 1ULL << grid.state->lane;
    take_turns();
    return self->result;
}

static void on_misaligned(const void *address, unsigned alignment, const char *file, unsigned line)
{
    error_cause(grid.error, CAUSE_FAULT,
                "misaligned address: an access that needs %u-byte alignment is off by %u", alignment,
                (unsigned)((uintptr_t)address % alignment));
    if (file)
        error_prefix(grid.error, "%s:%u", file, line);
    fail();
}

static void on_access(const void *address, unsigned bytes, int kind, void *frame)
{
    if (bytes && (uintptr_t)address % bytes)
        on_misaligned(address, bytes, NULL, 0);
    if (!grid.state->tracing || !bytes || (unsigned)kind >= REQUEST_KINDS)
        return;
    running()->value = (uintptr_t)address;
    const uint64_t lanes = on_converge(frame);
    if ((grid.warp->ready | 1ULL << grid.state->lane) != lanes) // the first to go on reports for all
        return;
    const Origin origin = {.block = (unsigned)grid.blocks_started - 1,
                           .warp = (unsigned)(grid.warp - grid.warps)};
    observe_request(grid.kernel, grid.arguments, grid.warp,
                    &(Request){.kind = (RequestKind)kind, .bytes = bytes, .lanes = lanes}, origin);
}

static void on_observe(const void *address, unsigned bytes, int kind, void *frame)
{
    kind = observe_kind(grid.kernel, address, kind == HD_EMU_STORE);
    if (kind >= 0)
        on_access(address, bytes, kind, frame);
}

static void on_trap(const char *assertion, const char *file, unsigned line)
{
    if (assertion)
        error_cause(grid.error, CAUSE_TRAP, "%s:%u: the assertion `%s` failed", file, line, assertion);
    else
        error_cause(grid.error, CAUSE_TRAP, "the kernel called __trap()");
    fail();
}

// One tick a nanosecond.
static long long on_clock(void)
{
    static long long last;
    const long long now = (long long)(clock_now_s() * 1e9);
    last = MAX(last + 1, now);
    return last;
}

static void on_sleep(unsigned nanoseconds)
{
    const long long end = on_clock() + MIN(nanoseconds, 1000000); // a GPU's longest sleep
    do {
        grid.warp->sleeping |= 1ULL << grid.state->lane;
        take_turns();
    } while (on_clock() < end);
}

// The caller's bytes need not be aligned for the parameters' types. One allocation holds it all.
static void **copy_arguments(const EmuKernel *kernel, void **given)
{
    const size_t count = kernel->entry->parameters;
    size_t bytes = count * sizeof(void *);
    for (size_t k = 0; k < count; k++)
        bytes += kernel->parameter_bytes[k] + ARGUMENT_ALIGNMENT;
    void **arguments = memory_new(bytes + 1, 1);
    char *next = (char *)(arguments + count);
    for (size_t k = 0; k < count; k++) {
        next += -(uintptr_t)next % ARGUMENT_ALIGNMENT;
        arguments[k] = memcpy(next, given[k], kernel->parameter_bytes[k]);
        next += kernel->parameter_bytes[k];
    }
    return arguments;
}

static void prepare(const Launch *launch, unsigned warp_size)
{
    const unsigned *block = launch->block;
    grid.kernel = launch->kernel;
    grid.state = grid.kernel->state;
    *grid.state = (HdEmuState){
        .block_size = {block[0], block[1], block[2]},
        .grid_size = {launch->grid[0], launch->grid[1], launch->grid[2]},
        .warp_size = (int)warp_size,
        .shared = grid.state->shared,
        .host = {on_barrier, on_collective, on_converge, on_access, on_observe, on_misaligned, on_trap,
                 on_sleep, on_clock},
    };
    grid.arguments = copy_arguments(grid.kernel, launch->arguments);
    grid.dynamic_bytes = launch->shared_bytes;
    grid.threads = block[0] * block[1] * block[2];
    grid.warp_size = warp_size;
    grid.warp_count = (grid.threads + warp_size - 1) / warp_size;
    grid.blocks_started = 0;
    grid.traced_blocks =
        trace_launch((uint64_t)launch->grid[0] * launch->grid[1] * launch->grid[2], grid.threads, warp_size);
    grid.failed = false;
    for (unsigned k = 0; k < grid.threads; k++) {
        grid.lanes[k].fiber = NULL;
        grid.lanes[k].index = (uint3){k % block[0], k / block[0] % block[1], k / block[0] / block[1]};
    }
    fault_mark_shared(grid.kernel, grid.dynamic_bytes);
}

bool emu_grid_run(const Launch *launch, unsigned warp_size, Error *error)
{
    grid.error = error;
    prepare(launch, warp_size);
    start_block();
    next_thread();
    FiberEnd end = {0};
    const bool ran = fibers_run(run_threads, grid.threads, &end, error);
    fflush(stdout); // the kernel's printf
    free(grid.arguments);
    if (end.signal)
        fault_from_signal(&end, error);
    if (end.signal || grid.failed)
        name_thread();
    return ran && !end.signal && !grid.failed && fault_check_shared(grid.kernel, grid.dynamic_bytes, error);
}
