// Builds variants with no device: writes each one's source and binary under an --out folder, and notes what
// its kernels use. The files are the same bytes whatever the jobs, the cache and the folder.
#pragma once

#include "gen/spec.h"
#include "runtime/compile/pool.h"
#include "runtime/search/search.h"
#include "runtime/store/result.h"

typedef struct Builder Builder;

// Borrows both. The pool must be reproducible.
Builder *builder_new(const Backend *backend, CompilePool *pool, const char *out);
void builder_free(Builder *builder);

// Adds to `run` the variants that the search picks, or the one of `only`, for the run's architecture,
// at which the spec must be aimed. It does not wait for the last of them, so one spec's tail overlaps the
// next spec: the results are whole only after builder_finish.
bool builder_add(Builder *builder, Spec *spec, const SearchOptions *search, const Point *only, Run *run,
                 Error *error);

bool builder_finish(Builder *builder, Error *error);
