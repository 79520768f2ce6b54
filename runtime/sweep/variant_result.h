// The start of a variant's result: its label and its source on disk.
#pragma once

#include "gen/spec.h"
#include "runtime/backend/backend.h"
#include "runtime/store/result.h"

// A result with the variant's id and values; `skipped`, with the reason, if it has no plan.
Result *variant_result(const Variant *variant);

// Writes the variant's source under `out`, named by its content so that no run overwrites another's, and
// notes the path and the hash in the result.
bool variant_write_source(const Variant *variant, const char *spec_name, const Backend *backend,
                          const char *out, Result *result, Error *error);
