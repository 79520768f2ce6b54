// Writes chosen variants as source that needs nothing of Heddle. The text comes from lua/ and text/ here.
#pragma once

#include "runtime/export/choice.h"

// Writes under `folder`, with a folder for each vendor if there are two, and writes nothing unless all of it
// can be made. A stored winner whose source has changed is refused; a variant named `by_id` only loses its
// time. Gives, for each variant: { path, arch, id, case, axes, time_us }.
json_t *export_write(const Choices *choices, const SpecRequest *request, bool by_id, const char *folder,
                     Error *error);
