// Follows the macros of a source, to tell which header an `#include MACRO` names. No #if is evaluated.
#pragma once

#include "gen/unit.h"

typedef struct MacroDefinition MacroDefinition;

typedef struct {
    MacroDefinition *definitions; // the latest last
    size_t count;
    size_t depth; // of the open #if lines
} HeaderMacros;

HeaderMacros header_macros_open(const Unit *unit); // with those that its options define
void header_macros_free(HeaderMacros *macros);

// Takes each directive of the source, in order.
void header_macros_read(HeaderMacros *macros, const char *directive);

// Each "NAME" or <NAME> that the operand of an #include may stand for. A macro with parameters has none.
// The caller frees them.
Strings header_macros_expand(const HeaderMacros *macros, const char *operand);
