// Why a variant has its status. The names are part of the results' format; docs/measuring.md lists them.
#pragma once

typedef enum {
    CAUSE_NONE,
    CAUSE_OTHER, // a template's own, or a later release's: the result keeps its name

    // It cannot be done.
    CAUSE_UNSUPPORTED,
    CAUSE_LIMIT,
    CAUSE_MEMORY,
    CAUSE_NO_KERNEL,

    // It does not compile.
    CAUSE_COMPILE,
    CAUSE_CRASH,
    CAUSE_ARGUMENTS,

    // It does not finish.
    CAUSE_TIMEOUT,
    CAUSE_FAULT,
    CAUSE_TRAP,
    CAUSE_DEADLOCK,
    CAUSE_KILLED,

    // It is wrong.
    CAUSE_MISMATCH,
    CAUSE_UNWRITTEN,
    CAUSE_OUT_OF_BOUNDS,
    CAUSE_INPUT_CHANGED,
    CAUSE_REFERENCE,
    CAUSE_EXPECT,

    CAUSE_COUNT
} Cause;

const char *cause_name(Cause cause); // "" for CAUSE_NONE
Cause cause_named(const char *name); // CAUSE_NONE for NULL or ""
