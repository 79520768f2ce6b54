#include "gen/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

// Formats into a copy first, because the arguments may point into the error itself.
static void set_message(Error *error, const char *format, va_list arguments)
{
    char message[sizeof error->message];
    vsnprintf(message, sizeof message, format, arguments);
    memcpy(error->message, message, strlen(message) + 1);
}

bool error_set(Error *error, ErrorKind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_message(error, format, arguments);
    va_end(arguments);
    error->kind = kind;
    error->cause = CAUSE_NONE;
    return false;
}

bool error_cause(Error *error, Cause cause, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_message(error, format, arguments);
    va_end(arguments);
    error->kind = ERROR_FAILED;
    error->cause = cause;
    return false;
}

bool error_prefix(Error *error, const char *format, ...)
{
    Error prefix;
    va_list arguments;
    va_start(arguments, format);
    set_message(&prefix, format, arguments);
    va_end(arguments);
    Error before = *error;
    error_set(error, before.kind, "%s: %s", prefix.message, before.message);
    error->cause = before.cause;
    return false;
}
