// The probe's Lua (lua/), which decides what to measure and what it means. The executable carries it.
#pragma once

#include "runtime/store/result.h"

// Calls a function of lua/main.lua on the runs so far.
json_t *analysis_ask(const char *entry, const Runs *runs, const json_t *device, int round, Error *error);
