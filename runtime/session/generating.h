// A spec's variants as text, with no device.
#pragma once

#include "runtime/session/selection.h"

typedef enum { FORM_NONE, FORM_SOURCE, FORM_PLAN, FORM_PTX, FORM_ASM } Form;

// Writes the source of each selected variant under --out, and appends a run that lists them.
bool generate_sources(const Environment *environment, const Selection *selection, const char *name,
                      const json_t *target, Runs *runs, Error *error);

// The first selected variant that is not skipped, in one form. The caller frees it.
char *generate_form(const Environment *environment, const Selection *selection, const char *name,
                    const json_t *target, Form form, Error *error);
