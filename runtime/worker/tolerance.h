// The error allowed in an output: the spec's, the one that the reference worked out, or the default.
#pragma once

#include "runtime/worker/buffer.h"

// Sets the buffer's `absolute` and `relative`, once its golden copy or its expected elements are there.
bool tolerance_set(Rig *rig, const Buffers *buffers, Buffer *buffer, Error *error);
