// Specs as files: those that can be run by name, and a new one to start from.
#pragma once

#include "runtime/session/environment.h"

// An array with each spec's `name`, `about` and `path`, in the order of the search path.
json_t *catalog_list(const Environment *environment, Error *error);

// Writes STEM.lua, and with `own_source` STEM.cu, from templates/new/. It replaces nothing.
bool catalog_start(const char *stem, bool own_source, Error *error);
