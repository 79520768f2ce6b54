// AMD's code object manager, which comes with hiprtc: it knows the targets, reads metadata and disassembles.
#pragma once

#include "gen/base/hash.h"

// Loads the one that belongs to this hiprtc. Returns its file, which belongs to the loader.
const char *comgr_open(void *hiprtc, Error *error);

Strings comgr_processors(void); // "gfx90a" and so on: those that ROCm can run
bool comgr_has_feature(const char *processor, const char *feature);

// What a code object's metadata says of a kernel.
typedef struct {
    char *name;
    int registers, spilled_registers, shared_bytes;
    unsigned *parameter_bytes; // without the hidden ones, which the runtime passes
    size_t parameter_count;
    Hash hash; // of all that bears on how it is launched
} ComgrKernel;

typedef struct {
    ComgrKernel *items;
    size_t count;
} ComgrKernels;

// False if the code object cannot be read. The caller frees `kernels`, which starts zeroed.
bool comgr_kernels(const Text *code_object, ComgrKernels *kernels);
void comgr_kernels_free(ComgrKernels *kernels);

// Appends an instruction a line. False if the processor has no disassembler.
bool comgr_disassemble(const char *processor, const char *code, size_t length, Text *listing);
