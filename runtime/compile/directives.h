// Reads the preprocessor's directives out of C++ text, without acting on them.
#pragma once

#include "gen/base/text.h"

// It starts as `DirectiveReader reader = {.at = text}`.
typedef struct {
    const char *at;
    const char *start; // of the last directive, which ends at `at`
    long braces;       // how many are open
    bool met_code;     // anything but directives and comments
    Text line;         // the last directive, after its #, as one line without comments
} DirectiveReader;

// Returns the next directive's name, such as "ifdef", followed by its operand; NULL at the end of the text,
// where the reader is freed.
const char *directive_next(DirectiveReader *reader);

// What follows the directive's name, if it is `name`; else NULL.
const char *directive_operand(const char *directive, const char *name);
bool directive_is_test(const char *directive); // #if, #elif, #ifdef or their kin

// What a directive does to the nesting of #if lines. #elif and #else are DIRECTIVE_TURNS.
typedef enum { DIRECTIVE_OTHER, DIRECTIVE_OPENS, DIRECTIVE_TURNS, DIRECTIVE_CLOSES } DirectiveNesting;
DirectiveNesting directive_nesting(const char *directive);

// Moves `*at` past the next identifier, and returns a copy of it; or NULL. The caller frees it.
char *identifier_next(const char **at);
