// A thread runs until it must wait, and a warp runs until all of it must. That is as far from lockstep as
// CUDA allows, so a missing barrier shows. The order flips with each block and each barrier, so that it shows
// whichever thread is the writer. A fiber goes on to the next thread when its own ends, which makes a kernel
// that never waits a plain loop.
#include "runtime/backend/emu/grid.h"

#include "gen/base/clock.h"
#include "gen/base/memory.h"
#include "runtime/backend/emu/blocks.h"
#include "runtime/backend/emu/fault.h"
#include "runtime/backend/emu/observe.h"

#include <stdio.h>
#include <string.h>

enum { ARGUMENT_ALIGNMENT = 128 };

static struct {
    const EmuKernel *kernel;
    HdEmuState *state;
    void **arguments;
    unsigned traced_blocks;
    Error *error;
    bool failed;
    bool meets; // some thread has come to a barrier of several blocks

    Blocks blocks;
    Warp *warp; // the running thread is lane `state->lane` of this warp of the current block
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

static void open_barrier(Block *block)
{
    block->outcome = block->votes;
    block->votes = (HdEmuVotes){0};
    block->backwards = !block->backwards;
    for (unsigned k = 0; k < grid.blocks.warp_count; k++)
        block->warps[k].ready = block->warps[k].live;
}

static void report_deadlock(void)
{
    const Block *block = grid.blocks.current;
    const Warp *warp = block->warps, *end = warp + grid.blocks.warp_count;
    while (warp < end && !warp->collecting)
        warp++;
    if (warp < end) {
        const unsigned lane = (unsigned)__builtin_ctzll(warp->collecting);
        grid.state->thread = warp->lanes[lane].index;
        fault_from_deadlock(warp, lane, grid.error);
    } else {
        error_cause(grid.error, CAUSE_DEADLOCK,
                    "the barrier of a cluster or a grid waits for threads that wait elsewhere");
    }
    fail();
}

static bool find_ready_warp(void)
{
    Block *block = grid.blocks.current;
    grid.state->tracing = block->number < grid.traced_blocks;
    for (unsigned k = 0; k < grid.blocks.warp_count; k++) {
        grid.warp = &block->warps[block->backwards ? grid.blocks.warp_count - 1 - k : k];
        if (grid.warp->ready)
            return true;
    }
    return false;
}

static bool wake_sleepers(void)
{
    for (Warp *warp = grid.blocks.current->warps; warp < grid.blocks.current->warps + grid.blocks.warp_count;
         warp++) {
        warp->ready = warp->sleeping;
        warp->sleeping = 0;
    }
    return find_ready_warp();
}

// Leaves grid.warp at a warp with a ready lane, unless the launch is over. Other blocks go before this one's
// sleepers, which may be waiting for them.
static bool advance(void)
{
    Block *block = grid.blocks.current;
    const bool held_back = grid.state->tracing && grid.warp->sleeping; // or a sleeper would fall out of step
    if (grid.warp->converging && !held_back) {
        warp_release_hindmost(grid.warp);
        return true;
    }
    if (!block->live && !blocks_any_live(&grid.blocks))
        return blocks_start_next(&grid.blocks) && find_ready_warp();
    if (block->live && block->votes.arrived == block->live)
        open_barrier(block);
    if (!find_ready_warp() && !(blocks_switch(&grid.blocks) && find_ready_warp()) && !wake_sleepers())
        report_deadlock();
    return true;
}

// Chooses the thread that runs next and shows it to the module. NULL: the launch is over.
static inline Lane *next_thread(void)
{
    if (!grid.warp->ready && !advance())
        return NULL;
    Warp *warp = grid.warp;
    const int lane =
        grid.blocks.current->backwards ? 63 - __builtin_clzll(warp->ready) : __builtin_ctzll(warp->ready);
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
        running()->place.depth = 0;
        grid.kernel->entry->call(grid.kernel->entry->function, grid.arguments);
        Warp *warp = grid.warp;
        running()->fiber = NULL;
        warp->live &= ~(1ULL << grid.state->lane);
        grid.blocks.current->live--;
        if (grid.meets)
            blocks_note_exit(&grid.blocks, running());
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
    grid.blocks.current->votes.arrived++;
    grid.blocks.current->votes.agreed += predicate != 0;
    take_turns();
    return grid.blocks.current->outcome;
}

static unsigned long long on_collective(int operation, unsigned long long mask, unsigned long long value,
                                        unsigned source_lane)
{
    Lane *self = running();
    const uint64_t own = 1ULL << grid.state->lane;
    if (!(mask & own)) {
        error_cause(grid.error, CAUSE_FAULT, "lane %u is not in the mask 0x%llx of its own warp operation",
                    grid.state->lane, mask & ~0ULL >> (64 - grid.blocks.warp_size));
        fail();
    }
    self->operation = operation;
    self->mask = mask;
    self->value = value;
    self->source_lane = source_lane & (grid.blocks.warp_size - 1);
    grid.warp->collecting |= own;
    warp_try_collective(grid.warp, grid.state->lane);
    take_turns();
    return self->result;
}

static uint64_t await_warp(const Lane *self)
{
    grid.warp->converging |= 1ULL << grid.state->lane;
    take_turns();
    return self->result;
}

static unsigned long long on_converge(void *frame)
{
    Lane *self = running();
    place_find(&self->place, frame, grid.kernel->code);
    return await_warp(self);
}

// A lane that goes forwards may run on, since it waits for the others at its next access. One that jumps back
// first waits where it came from, or it would join those that are still in the loop's last turn.
static void on_step(void *frame)
{
    Lane *self = running();
    Place next;
    place_find(&next, frame, grid.kernel->code);
    if (place_compare(&next, &self->place) <= 0) {
        self->place.calls[0]++; // just past it, and so in no request that is made there
        await_warp(self);
    }
    self->place = next;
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
    const Origin origin = {.block = (unsigned)grid.blocks.current->number,
                           .warp = (unsigned)(grid.warp - grid.blocks.current->warps)};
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

static void on_arrive(int group)
{
    if (group == HD_EMU_GRID && !grid.state->cooperative) {
        error_cause(grid.error, CAUSE_TRAP, "the grid's barrier needs a launch with `cooperative = true`");
        fail();
    }
    grid.meets = true;
    blocks_arrive(&grid.blocks, group, running());
}

// Even the last to arrive takes its turn, or it would always be the first to go on.
static void on_wait(int group)
{
    do {
        *(blocks_must_wait(&grid.blocks, group, running()) ? &grid.warp->parked : &grid.warp->ready) |=
            1ULL << grid.state->lane;
        take_turns();
    } while (blocks_must_wait(&grid.blocks, group, running()));
}

static void *on_map_shared(void *address, unsigned rank)
{
    void *mapped = blocks_map_shared(&grid.blocks, address, rank);
    if (mapped)
        return mapped;
    if (rank >= grid.blocks.cluster_blocks)
        error_cause(grid.error, CAUSE_FAULT, "a cluster of %zu blocks has no block %u",
                    grid.blocks.cluster_blocks, rank);
    else
        error_cause(grid.error, CAUSE_FAULT,
                    "only an address in this block's shared memory can be mapped to another's");
    fail();
    return NULL;
}

static void prepare(const Launch *launch, unsigned warp_size)
{
    const unsigned *block = launch->block, *cluster = launch->cluster;
    grid.kernel = launch->kernel;
    grid.state = grid.kernel->state;
    *grid.state = (HdEmuState){
        .block_size = {block[0], block[1], block[2]},
        .grid_size = {launch->grid[0], launch->grid[1], launch->grid[2]},
        .cluster_size = {MAX(cluster[0], 1), MAX(cluster[1], 1), MAX(cluster[2], 1)},
        .warp_size = (int)warp_size,
        .cooperative = launch->cooperative,
        .shared = grid.state->shared,
        .host = {on_barrier, on_collective, on_converge, on_step, on_access, on_observe, on_misaligned,
                 on_trap, on_sleep, on_clock, on_arrive, on_wait, on_map_shared},
    };
    grid.arguments = copy_arguments(grid.kernel, launch->arguments);
    blocks_init(&grid.blocks, launch, warp_size);
    grid.traced_blocks = trace_launch(grid.blocks.total, grid.blocks.threads, warp_size);
    if (trace_is_sampled())
        blocks_sample(&grid.blocks, grid.traced_blocks);
    grid.failed = grid.meets = false;
    fault_mark_shared(grid.kernel, launch->shared_bytes);
}

bool emu_grid_run(const Launch *launch, unsigned warp_size, Error *error)
{
    grid.error = error;
    prepare(launch, warp_size);
    blocks_start_next(&grid.blocks);
    find_ready_warp();
    next_thread();
    FiberEnd end = {0};
    const bool ran = fibers_run(run_threads, (unsigned)grid.blocks.count * grid.blocks.threads, &end, error);
    fflush(stdout); // the kernel's printf
    free(grid.arguments);
    blocks_free(&grid.blocks);
    if (end.signal)
        fault_from_signal(&end, error);
    if (end.signal || grid.failed)
        name_thread();
    return ran && !end.signal && !grid.failed && fault_check_shared(grid.kernel, launch->shared_bytes, error);
}
