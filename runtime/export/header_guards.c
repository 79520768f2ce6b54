#include "runtime/export/header_guards.h"

#include "gen/base/file.h"
#include "gen/base/memory.h"
#include "runtime/compile/directives.h"

#include <string.h>

struct GuardedFile {
    char *path;
    char *macro;           // of an #ifndef and its #define around all the text; or NULL
    bool has_pragma, once; // the latter: outside any #if
    bool entered;          // within the #if lines that were open at `depth`, and still are
    size_t depth;
};

void header_guards_free(HeaderGuards *guards)
{
    for (size_t k = 0; k < guards->count; k++) {
        free(guards->files[k].path);
        free(guards->files[k].macro);
    }
    free(guards->files);
    strings_free(&guards->undefined);
}

bool header_guards_is_pragma(const char *directive)
{
    const char *pragma = directive_operand(directive, "pragma");
    return pragma && directive_operand(pragma, "once");
}

// X, for `#ifndef X` and `#if !defined(X)`; else NULL.
static char *absent_macro(const char *directive)
{
    const char *at = directive_operand(directive, "ifndef"), *test = directive_operand(directive, "if");
    if (test && *test == '!')
        at = directive_operand(test + 1 + strspn(test + 1, " \t"), "defined");
    char *macro = at ? identifier_next(&at) : NULL;
    if (macro && !at[strspn(at, " \t\r\n)")])
        return macro;
    free(macro);
    return NULL;
}

static bool defines(const char *directive, const char *macro)
{
    const char *defined = directive_operand(directive, "define");
    return macro && defined && directive_operand(defined, macro);
}

static GuardedFile scan(const char *path, const char *text)
{
    GuardedFile file = {.path = string_copy(path)};
    bool encloses = true;
    size_t depth = 0, count = 0;
    DirectiveReader reader = {.at = text};
    for (const char *directive; (directive = directive_next(&reader)); reader.met_code = false) {
        const DirectiveNesting nesting = directive_nesting(directive);
        encloses &= depth || !reader.met_code;
        if (header_guards_is_pragma(directive)) {
            file.has_pragma = true;
            file.once |= !depth;
        } else if (++count == 1) {
            file.macro = absent_macro(directive);
        } else {
            encloses &= count == 2 ? defines(directive, file.macro) : depth > (nesting == DIRECTIVE_TURNS);
        }
        depth += nesting == DIRECTIVE_OPENS;
        depth -= depth && nesting == DIRECTIVE_CLOSES;
    }
    if (!encloses || reader.met_code) {
        free(file.macro);
        file.macro = NULL;
    }
    return file;
}

static size_t place_of(const HeaderGuards *guards, const char *path)
{
    size_t k = 0;
    while (k < guards->count && !file_is_same(guards->files[k].path, path))
        k++;
    return k;
}

size_t header_guards_enter(HeaderGuards *guards, const char *path, const char *text)
{
    const size_t k = place_of(guards, path);
    if (k == guards->count) {
        guards->files = memory_grow(guards->files, guards->count, sizeof *guards->files);
        guards->files[guards->count++] = scan(path, text);
    }
    GuardedFile *file = &guards->files[k];
    file->depth = file->entered ? file->depth : guards->depth;
    file->entered = true;
    return file->has_pragma ? k + 1 : 0;
}

void header_guards_read(HeaderGuards *guards, const char *directive)
{
    const char *pragma = directive_operand(directive, "pragma"),
               *popped = pragma && directive_operand(pragma, "pop_macro") ? strchr(pragma, '"') : NULL,
               *undefined = popped ? popped + 1 : directive_operand(directive, "undef");
    const DirectiveNesting nesting = directive_nesting(directive);
    char *macro = undefined ? identifier_next(&undefined) : NULL;
    if (macro) {
        strings_add(&guards->undefined, macro);
    } else if (nesting == DIRECTIVE_OPENS) {
        guards->depth++;
    } else if (guards->depth && nesting != DIRECTIVE_OTHER) {
        for (size_t k = 0; k < guards->count; k++)
            guards->files[k].entered &= guards->files[k].depth < guards->depth;
        guards->depth -= nesting == DIRECTIVE_CLOSES;
    }
    free(macro);
}

bool header_guards_is_spent(const HeaderGuards *guards, const char *path)
{
    const size_t k = place_of(guards, path);
    const GuardedFile *file = k < guards->count ? &guards->files[k] : NULL;
    return file && file->entered &&
           (file->once || (file->macro && !strings_contain(&guards->undefined, file->macro)));
}
