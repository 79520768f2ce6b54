// Ctrl-C and SIGTERM. The program's handler ends the process at once, unless there are results that would be
// lost. Then it only sets `interrupt_signal`, which every long loop and wait looks at.
#pragma once

#include "gen/base/error.h"

#include <signal.h>

extern volatile sig_atomic_t interrupt_signal;   // 0 until one comes
extern volatile sig_atomic_t interrupt_deferred; // set by whoever holds such results

// False, with ERROR_SIGNALLED, once a signal has come.
bool interrupt_check(Error *error);
