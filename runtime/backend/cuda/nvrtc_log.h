// Reads NVRTC's log: the first error, and ptxas's report of each kernel's resources.
#pragma once

#include "runtime/backend/kernel_info.h"

// Always false: the refusal that the log tells of.
bool nvrtc_log_refusal(const char *log, Error *error);

// Sets `registers`, `spill_bytes` and `shared_bytes` in `kernel`, if the log has them.
void nvrtc_log_resources(const char *log, KernelInfo *kernel);
