// What the compiler's instrumentation calls in a module built for `explain`. It is compiled apart from the
// program so that it is not instrumented itself.
#include "abi.h"

extern "C" {
extern HdEmuState hd_emu_state;

// Every basic block starts here, which keeps a warp's lanes in the same turn of a loop.
void __sanitizer_cov_trace_pc()
{
    if (hd_emu_state.tracing)
        hd_emu_state.host.step(__builtin_frame_address(0));
}

// Plain source has no access helpers, so the thread sanitizer's hooks stand in for them.
#define OBSERVER(name, kind, bytes)                                                                          \
    void __tsan_##name##bytes(const void *address)                                                           \
    {                                                                                                        \
        if (hd_emu_state.tracing)                                                                            \
            hd_emu_state.host.observe(address, bytes, kind, __builtin_frame_address(0));                     \
    }

// A struct that is not aligned to its size moves a word at a time, or a byte.
#define OBSERVERS(name, kind)                                                                                \
    OBSERVER(name, kind, 1)                                                                                  \
    OBSERVER(name, kind, 2)                                                                                  \
    OBSERVER(name, kind, 4)                                                                                  \
    OBSERVER(name, kind, 8)                                                                                  \
    OBSERVER(name, kind, 16)                                                                                 \
    void __tsan_##name##_range(const char *address, unsigned long bytes)                                     \
    {                                                                                                        \
        const unsigned piece = bytes % 4 ? 1 : 4;                                                            \
        for (unsigned long done = 0; hd_emu_state.tracing && done < bytes; done += piece)                    \
            hd_emu_state.host.observe(address + done, piece, kind, __builtin_frame_address(0));              \
    }

OBSERVERS(read, HD_EMU_LOAD)
OBSERVERS(write, HD_EMU_STORE)

void __tsan_init()
{
}

void __tsan_vptr_update(void *, void *)
{
}
}
