// A command is one file in cli/commands/: NAME.c defines `const Command command_NAME`, and the build
// gathers them into `commands`.
#pragma once

#include "cli/options.h"
#include "runtime/session/verdict.h"

typedef struct {
    const char *name;
    const char *arguments; // in help: "SPEC..."
    const char *about;     // one line
    size_t least, most;    // how many arguments it takes

    // False is an error, which main prints unless its message is empty; its kind is the exit status.
    bool (*run)(const Options *options, Error *error);
} Command;

extern const Command *const commands[]; // by name; ends with NULL

// For a command that has shown its results, and ends with the verdict that it took on them before.
static inline bool command_failed(const Error *verdict, Error *error)
{
    *error = *verdict;
    return false;
}

// What `check` and `run` share.
bool command_sweep(const Options *options, Purpose purpose, Demand demand, Error *error);
