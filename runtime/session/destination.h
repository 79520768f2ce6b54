// The files that a command is told to write its results to. A slip on the command line, such as a pattern
// after --csv, must not cost the user a file.
#pragma once

#include "gen/base/text.h"

typedef enum {
    OUTPUT_JSON,
    OUTPUT_CSV,
    OUTPUT_T4,
    OUTPUT_JUNIT,
    OUTPUT_HTML,
    OUTPUT_MARKDOWN,
    OUTPUT_KINDS
} OutputKind;

typedef struct {
    const char *paths[OUTPUT_KINDS]; // NULL where none is wanted
} Destinations;

bool destination_is_standard(const char *path); // standard output; takes NULL too

// Refuses a path that cannot be written, that is named twice, or that is one of the `inputs`, a store, or
// looks like source or data. It makes the folders above the others.
bool destinations_check(const Destinations *destinations, const Strings *inputs, Error *error);

// For just before the write: refuses a path that has since turned out to be read by a spec.
bool destination_check_unread(const char *path, Error *error);
