// The device worker: the one process that owns a GPU's context and buffers. protocol.h has its messages.
#pragma once

// The body of `heddle --worker device`.
int device_worker_main(void);
