// A spec's `expect` is Lua in the main process, and the data that it reads is on the device. These are the
// two sides of the exchange that brings them together:
//
//   worker: {"expect": BUFFER, "counts": {NAME: count}} and the indices
//   main:   {"read": NAME, "first": I, "count": N} or {"read": NAME, "sampled": true}, as often as it needs
//   worker: the elements, as Numbers
//   main:   {"step": S} and the Numbers, of which those that expectation_step_of says are set; 0 for none
#pragma once

#include "runtime/worker/buffer.h"

// Buffers up to this many elements are checked, and read, in full.
enum { EXPECT_IN_FULL = 1 << 20, EXPECT_END_ELEMENTS = 64, EXPECT_WIDEST_STEP = 256 };

// A slow `expect` is run on both ends and every 256th of the indices, then every 128th, and so on while time
// lasts. This is the widest step that takes in the k-th of `count`.
static inline unsigned expectation_step_of(size_t k, size_t count)
{
    const bool at_end = k < EXPECT_END_ELEMENTS || k + EXPECT_END_ELEMENTS >= count;
    return at_end ? EXPECT_WIDEST_STEP : 1U << __builtin_ctzll(k | EXPECT_WIDEST_STEP);
}

// In the worker: fills the buffer's `expected_*`, or leaves them empty where `expect` would be too slow.
bool expectation_ask(Rig *rig, const Buffers *buffers, Buffer *buffer, Error *error);

// In the main process: answers the worker's question. A worker that dies meanwhile is no error here.
bool expectation_answer(Spec *spec, const Point *point, int channel, const json_t *question,
                        const Text *indices, Error *error);
