// No preprocessor runs: a header is written in wherever it may count, and its guard decides, as before,
// whether it does.
#include "runtime/export/flatten.h"

#include "gen/base/file.h"
#include "gen/base/memory.h"
#include "runtime/compile/directives.h"
#include "runtime/export/header_guards.h"
#include "runtime/export/header_macros.h"

#include <string.h>

enum { MAX_FLAT_BYTES = 8 << 20, MAX_HEADER_BYTES = 1 << 30 };
static const char HEADER_TEST[] = "__has_include";

// A file that is being written in, and those that include it.
typedef struct Open {
    const char *path;
    const struct Open *outer;
} Open;

typedef struct {
    const Strings *folders;
    HeaderMacros macros;
    HeaderGuards guards;
    const char *obstacle;
    Text text;
} Flat;

// Links are not followed, since the compiler looks for a header's own includes beside the link.
static char *resolve_in(const char *folder, const char *name)
{
    char *path = path_join(folder, name);
    if (file_exists(path))
        return path;
    free(path);
    return NULL;
}

// The user's own header that is "NAME" or <NAME>; or NULL.
static char *find_header(const Flat *flat, const char *quoted, const Open *open)
{
    char *name = string_format("%.*s", (int)strcspn(quoted + 1, "\">\n"), quoted + 1), *found = NULL;
    if (open && *quoted == '"') {
        char *folder = path_folder(open->path);
        found = resolve_in(folder, name);
        free(folder);
    }
    for (size_t k = 0; !found && k < flat->folders->count; k++)
        found = resolve_in(flat->folders->items[k], name);
    free(name);
    return found;
}

// The same for the start of an operand, which may be a macro, or NULL.
static char *header_path(Flat *flat, const char *operand, const Open *open)
{
    Strings headers = operand ? header_macros_expand(&flat->macros, operand) : (Strings){0};
    char *found = NULL;
    for (size_t k = 0; !found && k < headers.count; k++)
        found = find_header(flat, headers.items[k], open);
    if (found && headers.count > 1) {
        flat->obstacle = "includes a header that only a preprocessor can name";
        free(found);
        found = NULL;
    }
    strings_free(&headers);
    return found;
}

// The export has no such file to be found, so a test for one of the user's headers is answered here.
static void add_directive(Flat *flat, const char *line, const char *end, const Open *open)
{
    const size_t length = strlen(HEADER_TEST);
    for (const char *at = line; (at = memmem(at, (size_t)(end - at), HEADER_TEST, length)); at += length) {
        const char *header = at + length + strspn(at + length, " \t(");
        const char *close = memchr(header, ')', (size_t)(end - header));
        char *path = close && at >= line ? header_path(flat, header, open) : NULL;
        if (path) {
            text_printf(&flat->text, "%.*s1", (int)(at - line), line);
            line = close + 1;
        }
        free(path);
    }
    text_add(&flat->text, line, (size_t)(end - line));
}

static bool follows_word(const char *line, const char *at, const char *word)
{
    while (at > line && strchr(" \t", at[-1]))
        at--;
    return (size_t)(at - line) >= strlen(word) && string_starts(at - strlen(word), word);
}

// A macro may stand for that test, and then has the header for an argument.
static void find_hidden_tests(Flat *flat, const char *directive, const Open *open)
{
    for (const char *at = directive; (at = strpbrk(at, directive_is_test(directive) ? "(," : "(")); at++) {
        if (follows_word(directive, at, HEADER_TEST) || follows_word(directive, at, "defined"))
            continue;
        char *path = header_path(flat, at + 1 + strspn(at + 1, " \t"), open);
        if (path)
            flat->obstacle = "tests for a header through a macro";
        free(path);
    }
}

static bool has_once_operator(const char *text)
{
    for (const char *at = text; (at = strstr(at, "\"once\"")); at++) {
        const char *bracket = memrchr(text, '(', (size_t)(at - text));
        if (bracket && follows_word(text, bracket, "_Pragma"))
            return true;
    }
    return false;
}

static bool add_lines(Flat *flat, const char *text, const Open *open, Error *error);

static bool add_header(Flat *flat, const char *path, const Open *outer, Error *error)
{
    if (flat->text.length > MAX_FLAT_BYTES || header_guards_is_spent(&flat->guards, path))
        return true;
    for (const Open *open = outer; open; open = open->outer) {
        if (file_is_same(open->path, path)) {
            flat->obstacle = "has a header that includes itself";
            return true;
        }
    }
    Text contents = {0};
    bool ok = file_read_text(path, MAX_HEADER_BYTES, &contents, error);
    if (ok && contents.length > 0) {
        if (has_once_operator(contents.data))
            flat->obstacle = "has a header that _Pragma guards";
        text_printf(&flat->text, "// from %s\n", path_name(path));
        ok = add_lines(flat, contents.data, &(Open){path, outer}, error);
        text_printf(&flat->text, "// end of %s", path_name(path));
    }
    text_free(&contents);
    return ok;
}

// A #pragma once, which may stand under an #if, becomes the #define of a guard around the whole file.
static bool add_lines(Flat *flat, const char *text, const Open *open, Error *error)
{
    bool ok = true;
    const size_t number = header_guards_enter(&flat->guards, open ? open->path : "", text);
    char *guard = number ? string_format("HEDDLE_ONCE_%.12s_%zu", hash_string(text).hex, number) : NULL;
    if (guard) {
        text_printf(&flat->text, "#ifndef %s\n", guard);
        header_macros_read(&flat->macros, "ifndef");
    }
    const char *copied = text;
    DirectiveReader reader = {.at = text};
    for (const char *directive; ok && (directive = directive_next(&reader)); copied = reader.at) {
        char *path = header_path(flat, directive_operand(directive, "include"), open);
        if (directive_is_test(directive) || directive_operand(directive, "define"))
            find_hidden_tests(flat, directive, open);
        header_macros_read(&flat->macros, directive);
        header_guards_read(&flat->guards, directive);
        text_add(&flat->text, copied, (size_t)(reader.start - copied));
        if (path)
            ok = add_header(flat, path, open, error);
        else if (guard && header_guards_is_pragma(directive))
            text_printf(&flat->text, "#define %s", guard);
        else
            add_directive(flat, reader.start, reader.at, open);
        free(path);
    }
    text_free(&reader.line);
    text_printf(&flat->text, "%s%s", copied, !*text || string_ends(text, "\n") ? "" : "\n");
    if (guard) {
        text_append(&flat->text, "\n#endif\n"); // the last line may end in a backslash
        header_macros_read(&flat->macros, "endif");
    }
    free(guard);
    return ok;
}

// The files that the options have included ahead of the source.
static char *first_includes(const Strings *options)
{
    Text lines = {0};
    for (size_t k = 0; k < options->count; k++) {
        const char *option = options->items[k], *value = strchr(option, '=');
        if (string_starts(option, "-include") || string_starts(option, "--pre-include"))
            text_printf(&lines, "#include \"%s\"\n",
                        value                    ? value + 1
                        : k + 1 < options->count ? options->items[++k]
                                                 : "");
    }
    return text_take(&lines);
}

char *flatten_unit(const Unit *unit, const char **obstacle, Error *error)
{
    Flat flat = {.folders = &unit->folders, .macros = header_macros_open(unit), .obstacle = ""};
    char *first = first_includes(&unit->options), *source = unit_source(unit);
    const bool ok = add_lines(&flat, first, &(Open){"./", NULL}, error) &&
                    add_lines(&flat, source + strlen(unit->banner), NULL, error);
    if (flat.text.length > MAX_FLAT_BYTES) {
        flat.obstacle = "is too large with its headers written in";
        flat.text.length = 0;
        text_printf(&flat.text, "%s%s\n", first, source + strlen(unit->banner));
    }
    free(source);
    free(first);
    header_macros_free(&flat.macros);
    header_guards_free(&flat.guards);
    *obstacle = flat.obstacle;
    if (ok)
        return text_take(&flat.text);
    text_free(&flat.text);
    return NULL;
}
