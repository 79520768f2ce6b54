// The files of a build: each variant's sources and binaries under kernels/SPEC/ARCH. They are the same bytes
// whatever the jobs, the cache and the folder.
#pragma once

#include "gen/base/key_set.h"
#include "runtime/sweep/candidate.h"

typedef struct {
    const Backend *backend;
    const char *out;
    Run *run;
    int64_t max_shared_bytes;
    KeySet binaries, units; // already written; already counted in the run's summary
} Artifacts;

// Before compiling. Skips a variant with no kernel, and keeps the reference out of the variants' binaries.
bool artifacts_write_sources(Artifacts *artifacts, Candidate *candidate, Error *error);

// After compiling, well or not: counts its units, and if its status is `built`, writes and describes them.
// Skips a variant whose shared memory is too much for the target, as a device would.
bool artifacts_write_binaries(Artifacts *artifacts, const Candidate *candidate, Error *error);

void artifacts_free(Artifacts *artifacts);
