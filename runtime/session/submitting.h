// A sweep that is handed to Slurm.
#pragma once

#include "runtime/cluster/slurm.h"
#include "runtime/session/selection.h"

// Checks the specs here, since a mistake found now saves a wait in the queue, and then calls slurm_submit.
bool submit_specs(const Environment *environment, const Selection *selection, const Strings *names,
                  const SlurmRequest *request, SlurmJobs *jobs, Error *error);
