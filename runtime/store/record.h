// A result, and a run without its results, as JSON objects: the one encoding that documents and the store
// share. Fields that this release does not know pass through `extra`.
#pragma once

#include "gen/base/key_set.h"
#include "runtime/store/result.h"

// Flags for Jansson that print 0.1 as 0.1.
#define RECORD_DIGITS JSON_REAL_PRECISION(15)

// Those, or all digits for a result with a case or an axis that needs them: its id was made from that value.
size_t record_digits_for(json_t *case_values, json_t *axes);
size_t record_digits(const json_t *record);

json_t *record_of_result(const Result *result); // without its key and samples
json_t *record_of_run(const Run *run);

// Through it equal cases and values are held once, which is most of the memory of a large run. It starts as
// `ValuePool pool = {0}`, and may be freed before the results that were read through it.
typedef struct {
    KeySet keys;
    json_t **values;
} ValuePool;

void value_pool_free(ValuePool *pool);

Result *record_to_result(json_t *record, ValuePool *pool, Error *error);
Run *record_to_run(json_t *record, Error *error);

json_t *record_flags(unsigned flags); // their names, as an array
