#include "gen/base/interrupt.h"

volatile sig_atomic_t interrupt_signal, interrupt_deferred;

bool interrupt_check(Error *error)
{
    return !interrupt_signal ||
           error_set(error, (ErrorKind)(ERROR_SIGNALLED + interrupt_signal), "interrupted");
}
