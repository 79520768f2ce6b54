// Command lines that a report suggests. They must find the run's spec and its variants again.
#pragma once

#include "runtime/store/result.h"

// What follows the command's name, quoted for a shell: the spec, and the options under which its ids are
// known. `store` is the --out folder that holds the run, or NULL for a run from a file. The caller frees it.
char *command_words(const Run *run, const char *store);

bool command_has_spec(const Run *run); // false for another tuner's recording, which no command can take up

// Whether an id might not be found again by a walk through the space: that is too large, or holds a
// template's suggestions for another device. The words then lack the run's --set, and a command must give the
// values of its variants.
bool command_needs_pins(const Run *run, const char *store);

// For each case and axis, its values among the results as pairs of the value and its text for --set. A name
// is left out if --set cannot spell one of them, so that the spec's own values stand.
json_t *command_pins(Result *const *results, size_t count);
void command_append_values(Text *line, Result *const *results, size_t count); // a --set for each of those

// The --arch that `explain` needs to compile two variants as the run did; NULL where the store tells it.
const char *command_arch(const Run *run, const char *store);

void command_append_word(Text *line, const char *word); // in quotes if a shell would change it
