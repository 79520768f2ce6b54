// Judges what a run left in the buffers. Each function is false only if the device fails; a wrong result
// is a Mismatch, and once there is one, nothing more is looked at.
#pragma once

#include "runtime/worker/buffer.h"

typedef struct {
    // "mismatch" (an element), "unwritten", "out-of-bounds" (a gap or a guard zone) or "input-changed"; NULL
    // if none.
    Cause cause;
    char reason[512];
    json_t *details; // buffer, index, got, expected, count; the owner releases it
    const Buffer *buffer;
} Mismatch;

// Against the golden copies where there are any, else against `expect`; and all that must not have changed.
// For a changed input it gives only the cause and the buffer: verify_changed_input finds the place.
bool verify_buffers(Rig *rig, const Buffers *buffers, Mismatch *mismatch, Error *error);

// Only the gaps and guard zones, and the inputs.
bool verify_bounds(Rig *rig, const Buffers *buffers, Mismatch *mismatch, Error *error);

// Only against `expect`.
bool verify_expected(Rig *rig, const Buffer *buffer, Mismatch *mismatch, Error *error);

// `changed` is a copy of the input as the run left it, and the buffer has been filled again.
bool verify_changed_input(Rig *rig, const Buffer *buffer, Address changed, Mismatch *mismatch, Error *error);
