#include "runtime/export/header_macros.h"

#include "gen/base/memory.h"
#include "runtime/compile/directives.h"
#include "runtime/compile/includes.h"

#include <string.h>

enum { MOST_EXPANSIONS = 256 };

struct MacroDefinition {
    char *name, *value; // a macro with parameters has those at the start of its value
    size_t depth;
    bool doubtful; // an earlier one may hold: its #if has ended, or a macro was popped
};

static void define(HeaderMacros *macros, const char *text)
{
    const size_t length = strcspn(text, " \t(=");
    const char *value = text + length + (text[length] == '=');
    macros->definitions = memory_grow(macros->definitions, macros->count, sizeof *macros->definitions);
    macros->definitions[macros->count++] =
        (MacroDefinition){string_format("%.*s", (int)length, text), string_copy(value + strspn(value, " \t")),
                          macros->depth, false};
}

HeaderMacros header_macros_open(const Unit *unit)
{
    HeaderMacros macros = {0};
    Strings options = includes_macros(unit);
    for (size_t k = 0; k < options.count; k++)
        define(&macros, options.items[k]);
    strings_free(&options);
    return macros;
}

void header_macros_free(HeaderMacros *macros)
{
    for (size_t k = 0; k < macros->count; k++) {
        free(macros->definitions[k].name);
        free(macros->definitions[k].value);
    }
    free(macros->definitions);
}

void header_macros_read(HeaderMacros *macros, const char *directive)
{
    const char *defined = directive_operand(directive, "define"),
               *pragma = directive_operand(directive, "pragma");
    const DirectiveNesting nesting = directive_nesting(directive);
    if (defined) {
        define(macros, defined);
    } else if (pragma && directive_operand(pragma, "pop_macro")) {
        for (size_t k = 0; k < macros->count; k++)
            macros->definitions[k].doubtful = true;
    } else if (nesting == DIRECTIVE_OPENS) {
        macros->depth++;
    } else if (macros->depth && nesting != DIRECTIVE_OTHER) {
        for (size_t k = macros->count; k-- > 0 && macros->definitions[k].depth >= macros->depth;)
            macros->definitions[k].doubtful = true;
        macros->depth -= nesting == DIRECTIVE_CLOSES;
    }
}

static void expand(const HeaderMacros *macros, const char *text, Strings *headers, int *expansions)
{
    if (*text == '"' || *text == '<') {
        char *header = string_format("%.*s", (int)strcspn(text + 1, "\">\n") + 2, text);
        if (!strings_contain(headers, header))
            strings_add(headers, header);
        free(header);
        return;
    }
    const size_t length = strcspn(text, " \t\r\n/(),");
    for (size_t k = ++*expansions <= MOST_EXPANSIONS ? macros->count : 0; k-- > 0;) {
        const MacroDefinition *definition = &macros->definitions[k];
        if (strncmp(definition->name, text, length) != 0 || definition->name[length])
            continue;
        expand(macros, definition->value, headers, expansions);
        if (!definition->doubtful)
            break;
    }
}

Strings header_macros_expand(const HeaderMacros *macros, const char *operand)
{
    int expansions = 0;
    Strings headers = {0};
    expand(macros, operand, &headers, &expansions);
    return headers;
}
