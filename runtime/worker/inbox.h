// The worker's end of its channel. Trials may arrive while it waits for the answer to a question; they keep.
#pragma once

#include "runtime/worker/device_context.h"

typedef struct {
    Message *waiting;
    size_t count;
} Inbox;

bool inbox_next(Inbox *inbox, Message *message); // false once the main process is gone

// Puts a question of the checker's to the spec's `expect`, and serves the reads that it makes: see Oracle.
bool inbox_ask(Inbox *inbox, const DeviceContext *context, const Buffers *buffers, Question question,
               Elements *elements, Error *error);
