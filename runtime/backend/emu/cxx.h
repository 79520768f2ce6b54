// Runs the host's C++ compiler, and says what its refusals mean for a kernel.
#pragma once

#include "gen/base/text.h"

// A command line that starts with the words of $CXX, or with "c++".
Strings cxx_command(void);
void cxx_add(Strings *command, const char *words); // separated by spaces

// Adds those of the user's options that mean the same to the host's compiler.
void cxx_add_options(Strings *command, const Strings *options);

// Frees the command. Appends what it prints to `log`. If it runs and fails, the error is its first
// complaint, with the cause "compile" or "unsupported".
bool cxx_run(Strings *command, Text *log, Error *error);
