// Compares the arguments of a launch with the parameters of its compiled kernel.
#pragma once

#include "gen/plan.h"
#include "runtime/backend/kernel_info.h"

// False if the kernel would misread an argument. `entry` is its name in the source. A buffer whose elements
// may not be what the kernel expects adds to `warnings`, unless the same warning is there already.
bool arguments_fit(const Step *launch, const char *entry, const KernelInfo *kernel, Strings *warnings,
                   Error *error);
