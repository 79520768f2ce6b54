// A plan's buffers as C++ source, so that an export's checker gets the very structs that a sweep's does.
#pragma once

#include "gen/plan.h"
#include "runtime/export/files.h"

// Gives the initializer of each PlanBuffer. The data files that they name become copies under `folder`.
bool buffers_as_source(const Plan *plan, const char *folder, ExportFiles *files, Strings *initializers,
                       Error *error);
