// A sharded sweep as two Slurm jobs: an array with a task for each shard, and a merge that waits for them
// all. Each task has a store of its own, because SQLite cannot be shared over a network file system.
#pragma once

#include "gen/base/text.h"

typedef struct {
    unsigned shard_count;
    bool resume;     // even a task's first start reuses what its store holds
    const char *out; // where the merge goes; the tasks' stores and logs go under it
    Strings run;     // of `heddle run`, but for --shard, --out and --resume
    Strings merge;   // of `heddle merge`, but for the stores and --out
    Strings sbatch;  // the user's options
} SlurmRequest;

typedef struct {
    char *
        folder; // holds the scripts, the logs and the tasks' stores; the caller frees it, even after an error
    unsigned long array_id, merge_id;
} SlurmJobs;

// The jobs run this executable, in the current folder. A missing sbatch is ERROR_MISSING.
bool slurm_submit(const SlurmRequest *request, SlurmJobs *jobs, Error *error);
