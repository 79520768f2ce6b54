// A build: specs compiled for some architectures with no GPU, judged by the gates, and listed in a manifest.
#pragma once

#include "runtime/build/gates.h"
#include "runtime/session/selection.h"

typedef struct {
    const char *architectures;              // with commas between them, or "all"; NULL for a usual one
    int64_t max_registers, max_spill_bytes; // -1 for no limit
    const char *baseline;                   // the manifest of an earlier build, or NULL
} BuildRequest;

typedef struct {
    Runs runs;
    Verdict verdict;
    char *manifest;     // its path
    bool manifest_kept; // it is the baseline, and this build fell behind it
} Build;

// Free `build` even after an error. An offender of a gate is no error.
bool build_specs(const Environment *environment, const Selection *selection, const BuildRequest *request,
                 const Strings *names, Build *build, Error *error);
void build_free(Build *build);

// Whether no variant failed or tripped a gate. The error has no message: the results say what is wrong.
bool build_passed(const Build *build, Error *error);
