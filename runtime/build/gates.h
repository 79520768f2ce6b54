// The gates of a build: limits on what a kernel may use, and an earlier build that it must not fall behind.
#pragma once

#include "runtime/store/result.h"

typedef struct {
    int64_t max_registers, max_spill_bytes; // -1 for no limit
    const Runs *baseline;                   // or NULL
} Gates;

typedef struct {
    size_t offenders;
    size_t compared; // variants that the baseline has figures of
} Verdict;

// Gives each offender the extra field `gate`, which says what is wrong with it.
Verdict gates_apply(const Gates *gates, const Runs *runs);
