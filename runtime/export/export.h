// Writes chosen variants as source that needs nothing of Heddle. The text comes from lua/ and text/ here.
#pragma once

#include "runtime/export/choice.h"

typedef struct {
    char *path, *id, *case_text, *axes_text;
    double time_us; // 0 if it has none
} Exported;

typedef struct {
    Exported *items;
    size_t count;
} Exports;

void exports_free(Exports *exports);

// Writes under `folder`, with a folder for each vendor if there are two, and writes nothing unless all of it
// can be made. A stored winner whose source has changed is refused; a variant named `by_id` only loses its
// time. Adds each variant to `written`.
bool export_write(const Choices *choices, const SpecRequest *request, bool by_id, const char *folder,
                  Exports *written, Error *error);
