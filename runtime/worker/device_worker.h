// The device worker: the one process that owns a GPU's context and buffers.
#pragma once

// The body of `heddle --worker device`.
int device_worker_main(void);
