#include "gen/base/cause.h"

#include <string.h>

static const char *const cause_names[CAUSE_COUNT] = {
    "",         "other",     "unsupported",   "limit",         "memory",    "no-kernel", "compile",
    "crash",    "arguments", "timeout",       "fault",         "trap",      "deadlock",  "killed",
    "mismatch", "unwritten", "out-of-bounds", "input-changed", "reference", "expect"};

const char *cause_name(Cause cause)
{
    return cause_names[cause];
}

Cause cause_named(const char *name)
{
    for (int cause = 0; cause < CAUSE_COUNT; cause++)
        if (strcmp(name ? name : "", cause_names[cause]) == 0)
            return (Cause)cause;
    return CAUSE_OTHER;
}
