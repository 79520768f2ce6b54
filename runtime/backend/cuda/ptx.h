// Reads what Heddle needs to know about a kernel from the PTX that NVRTC wrote.
#pragma once

#include "runtime/backend/kernel_info.h"

typedef struct PtxModule PtxModule;

PtxModule *ptx_read(const char *text); // borrows the text
void ptx_free(PtxModule *module);

// Gives the kernel its parameters' sizes, and the widest accesses in it or in what it calls. `uses_module`
// says whether it calls a function or names a variable. False if the module has no kernel of that symbol.
bool ptx_describe(const PtxModule *module, KernelInfo *kernel, bool *uses_module);

// The variables in global memory that the code, or another variable, refers to. The caller frees them.
Strings ptx_used_globals(const PtxModule *module);
