// Follows the headers of a source, to tell where an #include surely leaves nothing. No #if is evaluated.
#pragma once

#include "gen/base/text.h"

typedef struct GuardedFile GuardedFile;

typedef struct {
    GuardedFile *files;
    size_t count;
    size_t depth;      // of the open #if lines
    Strings undefined; // the macros that an #undef or a pop_macro has named
} HeaderGuards;

void header_guards_free(HeaderGuards *guards);

// Takes each file where its text begins. Gives its number from 1 if it has a #pragma once, and else 0.
size_t header_guards_enter(HeaderGuards *guards, const char *path, const char *text);

// Takes each directive of the source, in order.
void header_guards_read(HeaderGuards *guards, const char *directive);

// Whether the file counts only once, and has been entered under no other #if than those that are open.
bool header_guards_is_spent(const HeaderGuards *guards, const char *path);

bool header_guards_is_pragma(const char *directive); // #pragma once
