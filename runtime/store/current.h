// Whether stored results still describe the files as they are: for --resume, and for an export. Joining,
// which has only the stored fingerprints to go by, is in load.c.
#pragma once

#include "gen/spec.h"
#include "runtime/store/store.h"

// store_begin for a sweep. The run's provenance holds the spec's fingerprint, which is stored anew before any
// result that made it grow. store_put fails once a file has changed under the sweep, and store_find passes
// over results that were judged otherwise than they would be now. The spec and the run must live until
// store_finish.
bool store_begin_current(Store *store, Spec *spec, Run *run, Error *error);

// Results of a sweep that come in quick succession share a commit. This makes it once it is due, so call it
// a few times a second.
bool store_tick(Store *store, Error *error);

// NULL if a stored result stands for a variant that the spec has just lowered; else what has changed, which
// the caller frees. A result of the first release is held to its source alone.
char *result_change(const Run *run, const Result *result, Spec *spec, const Variant *variant);
