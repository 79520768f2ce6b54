// Errors as values. A function that can fail returns false or NULL and fills the caller's Error;
// only cli/ prints one.
#pragma once

#include "gen/base/cause.h"

#include <stdbool.h>

// Each kind is also the exit status that it leads to.
typedef enum {
    ERROR_NONE = 0,
    ERROR_FAILED = 1,
    ERROR_USAGE = 2,
    ERROR_MISSING = 3,
    ERROR_SIGNALLED = 128, // plus the number of the signal
} ErrorKind;

typedef struct {
    ErrorKind kind;
    Cause cause; // where the error is one variant's outcome; else CAUSE_NONE
    char message[2048];
} Error;

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

// All three return false, so that `return error_set(...)` ends a failing function.
bool error_set(Error *error, ErrorKind kind, const char *format, ...) PRINTF_LIKE(3);
bool error_cause(Error *error, Cause cause, const char *format, ...) PRINTF_LIKE(3);
bool error_prefix(Error *error, const char *format, ...) PRINTF_LIKE(2); // adds "PREFIX: " in front
