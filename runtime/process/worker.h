// Worker processes. A worker is this executable started again as `heddle --worker ROLE`; it exchanges
// messages with its parent over a socket: one JSON value each, with optional raw bytes. It leads its own
// process group, so Ctrl-C reaches only the parent, and it dies, with its children, when the parent does.
#pragma once

#include "gen/base/data.h"

#include <sys/types.h>

enum { WORKER_CHANNEL = 3 }; // the worker's end of the socket

typedef struct {
    pid_t pid;   // 0 when not running
    int channel; // poll it for replies
} Worker;

bool worker_start(Worker *worker, const char *role, Error *error);

// Starts a copy of this process that only runs `body`. It has none of this one's files open.
bool worker_fork(Worker *worker, void (*body)(const void *context), const void *context);

// Kills the worker's group without waiting. worker_stop must follow.
void worker_kill(const Worker *worker);

// Kills the worker's group and waits until the worker is gone. Returns how it ended, for a message about
// a worker that closed its channel: "signal 11 (Segmentation fault)", "exit status 1".
typedef struct {
    int signal; // 0 if it exited
    char text[64];
} WorkerEnd;
WorkerEnd worker_stop(Worker *worker);

// A worker calls this first.
void worker_enter(void);

// Both block. `message` is borrowed. Sending gives false, and receiving NULL, once the other side is gone.
// Raw bytes are appended to `bytes`, which may be NULL where none are expected.
bool channel_send(int channel, const json_t *message, const void *bytes, size_t length);
json_t *channel_receive(int channel, Text *bytes);

// Whether a message, or the end of the channel, arrives within the time, counted as by a Deadline.
bool channel_ready(int channel, double timeout_s);
