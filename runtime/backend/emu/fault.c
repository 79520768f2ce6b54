#include "runtime/backend/emu/fault.h"

#include "runtime/backend/emu/heap.h"

#include <signal.h>
#include <string.h>

enum { GUARD_BYTE = 0xC3 };

bool fault_from_signal(const FiberEnd *end, Error *error)
{
    if (end->signal == SIGFPE)
        return error_cause(
            error, CAUSE_FAULT,
            "an integer division by zero or overflow; a GPU would go on with an undefined result");
    if (end->signal == SIGILL || end->signal == SIGTRAP)
        return error_cause(error, CAUSE_TRAP, "the kernel ran a trap instruction");
    if (end->stack_overflow)
        return error_cause(error, CAUSE_FAULT,
                           "stack overflow: a thread has %s for its local variables and calls",
                           size_text(FIBER_STACK_BYTES).text);
    const Allocation *near = emu_heap_find(end->address);
    const char *address = end->address;
    if (!near)
        return error_cause(error, CAUSE_FAULT, "illegal address: 0x%llx is in no buffer",
                           (unsigned long long)(uintptr_t)address);
    const bool before = address < near->start;
    return error_cause(error, CAUSE_FAULT, "illegal address: %td bytes %s of %s (%zu bytes)",
                       before ? near->start - address : address - (near->start + near->bytes),
                       before ? "before the start" : "past the end", near->what, near->bytes);
}

bool fault_from_deadlock(const Warp *warp, unsigned lane, Error *error)
{
    const uint64_t wanted = warp->lanes[lane].mask & warp->live, absent = wanted & ~warp->collecting;
    return error_cause(error, CAUSE_DEADLOCK, "a warp operation waits for lanes 0x%llx, %s",
                       (unsigned long long)(absent ? absent : wanted),
                       absent ? "which wait at __syncthreads()"
                              : "some of which wait in one of another kind or mask");
}

void fault_mark_shared(const EmuKernel *kernel, size_t dynamic_bytes)
{
    if (kernel->dynamic_shared)
        memset(kernel->dynamic_shared + dynamic_bytes, GUARD_BYTE, EMU_SHARED_GUARD_BYTES);
}

bool fault_check_shared(const EmuKernel *kernel, size_t dynamic_bytes, Error *error)
{
    for (size_t k = dynamic_bytes; kernel->dynamic_shared && k < dynamic_bytes + EMU_SHARED_GUARD_BYTES; k++)
        if ((unsigned char)kernel->dynamic_shared[k] != GUARD_BYTE)
            return error_cause(error, CAUSE_FAULT,
                               "illegal address: the kernel wrote byte %zu of dynamic shared memory, and the "
                               "launch gives it %zu bytes",
                               k, dynamic_bytes);
    return true;
}
