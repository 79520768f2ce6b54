// From an id, or the start of one, to a variant: the one lookup behind every command's --id.
#pragma once

#include "gen/spec.h"
#include "runtime/store/result.h"

typedef enum {
    PLACE_OWN_CASE,    // in a case that the request has
    PLACE_STORED_CASE, // in one that only a stored run had
    PLACE_OTHER_SIZE,  // at the sizes of another command
} IdPlace;

typedef struct {
    Spec *spec; // aimed at the target, and holding the point. The caller frees it; NULL after an error
    Point point;
    IdPlace place;
} Located;

// The first result with the id. It is an error if there is none, or if two variants fit.
const Result *lookup_result(const Runs *runs, const char *id, Error *error);

// Looks among the `stored` results, which know what --set added to a run and spare a walk through a large
// space. Then looks in the request's space, and last at the sizes of `run`, `check` and `explain`.
bool lookup_id(const SpecRequest *request, const json_t *target, const Runs *stored, const char *id,
               Located *found, Error *error);

// The variant with a result's values. The space is changed only where it lacks one of them.
bool lookup_stored(const SpecRequest *request, const json_t *target, const Result *result, Located *found,
                   Error *error);

// The same for axes alone; the point's case is the first.
bool lookup_axes(const SpecRequest *request, const json_t *target, const json_t *axes, Located *found,
                 Error *error);

// Sets the dimensions whose value in the result the space has, and says whether those are all.
bool lookup_point(const Space *space, const Result *wanted, Point *point);

// Whether each override has the result's value among its own.
bool result_is_within(const Result *result, const Overrides *overrides);
