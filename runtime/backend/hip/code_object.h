// AMD's machine code: each kernel's resources, what makes two kernels the same, and the listing.
#pragma once

#include "runtime/backend/compiler.h"

// An exported variable that every program must define: the others are found by their distance from it.
#define CODE_OBJECT_ANCHOR "hd_anchor"

// Completes the output's `module`, whose kernels have their symbols, from its `binary`.
bool code_object_describe(const char *processor, const Program *program, Output *output, Error *error);

// Replaces the code object in `binary` by the listing of all its functions.
bool code_object_disassemble(const char *processor, Text *binary, Error *error);

// The name of what the pointer `variable` points to, inside `binary`; or NULL.
const char *code_object_pointee(const Text *binary, const char *variable);
