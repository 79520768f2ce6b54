// heddle check: runs every variant at small sizes and compares its results, on a GPU or on the emulator.
#include "cli/command.h"

static bool run(const Options *options, Error *error)
{
    return command_sweep(options, PURPOSE_CHECK, options->strict ? DEMAND_ALL_CHECKED : DEMAND_EVERY_CASE,
                         error);
}

const Command command_check = {
    "check", "SPEC...", "Check every variant at small sizes, with or without a GPU", 1, SIZE_MAX, run};
