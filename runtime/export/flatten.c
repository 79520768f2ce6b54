// No preprocessor runs: a header is written in wherever it is included, and its guard decides, as before,
// whether it counts.
#include "runtime/export/flatten.h"

#include "gen/base/file.h"
#include "gen/base/memory.h"
#include "runtime/compile/directives.h"
#include "runtime/export/header_macros.h"

#include <string.h>

enum { MAX_FLAT_BYTES = 8 << 20 };
static const char HEADER_TEST[] = "__has_include";

// A file that is being written in, and those that include it.
typedef struct Open {
    const char *path, *text;
    const struct Open *outer;
} Open;

typedef struct {
    const Strings *folders;
    HeaderMacros macros;
    Strings once; // the files that have #pragma once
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

// A macro may stand for that test, and then has the header for an argument.
static void find_hidden_tests(Flat *flat, const char *directive, const Open *open)
{
    for (const char *at = directive; (at = strpbrk(at, "\"<")); at++) {
        const char *word = at;
        while (word > directive && strchr(" \t(", word[-1]))
            word--;
        const bool answered = word - directive >= (long)strlen(HEADER_TEST) &&
                              string_starts(word - strlen(HEADER_TEST), HEADER_TEST);
        char *path = answered ? NULL : find_header(flat, at, open);
        if (path)
            flat->obstacle = "tests for a header through a macro";
        free(path);
    }
}

// Whether a header leaves nothing where it includes itself: it has #pragma once, or one #if around all its
// directives.
static bool is_guarded(const char *text)
{
    bool once = false, enclosed = true;
    size_t depth = 0, count = 0;
    DirectiveReader reader = {.at = text};
    for (const char *directive; (directive = directive_next(&reader)); count++) {
        const char *pragma = directive_operand(directive, "pragma");
        const DirectiveNesting nesting = directive_nesting(directive);
        once |= pragma && directive_operand(pragma, "once");
        enclosed &= depth ? depth > 1 || nesting != DIRECTIVE_TURNS : nesting == DIRECTIVE_OPENS && !count;
        depth += nesting == DIRECTIVE_OPENS;
        depth -= depth && nesting == DIRECTIVE_CLOSES;
    }
    return once || enclosed;
}

// What stands for #pragma once. Files with the same text each count, so the guard has the file's number.
static void open_guard(Flat *flat, const char *path, const char *text)
{
    size_t k = 0;
    while (k < flat->once.count && !file_is_same(flat->once.items[k], path))
        k++;
    if (k == flat->once.count)
        strings_add(&flat->once, path);
    const Hash name = hash_string(text);
    text_printf(&flat->text, "#ifndef HEDDLE_ONCE_%.12s_%zu\n#define HEDDLE_ONCE_%.12s_%zu", name.hex, k,
                name.hex, k);
    header_macros_read(&flat->macros, "ifndef");
}

static bool add_lines(Flat *flat, const char *text, const Open *open, Error *error);

static bool add_header(Flat *flat, const char *path, const Open *outer, Error *error)
{
    for (const Open *open = outer; open; open = open->outer) {
        if (!file_is_same(open->path, path))
            continue;
        if (!is_guarded(open->text))
            flat->obstacle = "has a header that includes itself";
        return true;
    }
    Text contents = {0};
    bool ok = file_read_text(path, MAX_FLAT_BYTES, &contents, error);
    if (ok && contents.length > 0) {
        text_printf(&flat->text, "// from %s\n", path_name(path));
        ok = add_lines(flat, contents.data, &(Open){path, contents.data, outer}, error);
        text_printf(&flat->text, "// end of %s", path_name(path));
    }
    text_free(&contents);
    return ok;
}

static bool add_lines(Flat *flat, const char *text, const Open *open, Error *error)
{
    bool ok = true, guarded = false;
    const char *copied = text;
    DirectiveReader reader = {.at = text};
    for (const char *directive; ok && (directive = directive_next(&reader)); copied = reader.at) {
        const char *pragma = directive_operand(directive, "pragma");
        char *path = header_path(flat, directive_operand(directive, "include"), open);
        header_macros_read(&flat->macros, directive);
        if (directive_is_test(directive))
            find_hidden_tests(flat, directive, open);
        text_add(&flat->text, copied, (size_t)(reader.start - copied));
        if (path) {
            ok = add_header(flat, path, open, error);
        } else if (!pragma || !directive_operand(pragma, "once")) {
            add_directive(flat, reader.start, reader.at, open);
        } else if (!guarded) {
            open_guard(flat, open ? open->path : "", text);
            guarded = true;
        }
        free(path);
        if (ok && flat->text.length > MAX_FLAT_BYTES)
            ok = error_set(error, ERROR_USAGE,
                           "with its own headers, the source is over the limit of %s for an export",
                           size_text(MAX_FLAT_BYTES).text);
    }
    text_free(&reader.line);
    text_printf(&flat->text, "%s%s", copied, !*text || string_ends(text, "\n") ? "" : "\n");
    if (guarded) {
        text_append(&flat->text, "\n#endif\n"); // the last line may end in a backslash
        header_macros_read(&flat->macros, "endif");
    }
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
    const bool ok = add_lines(&flat, first, &(Open){"./", "", NULL}, error) &&
                    add_lines(&flat, source + strlen(unit->banner), NULL, error);
    free(source);
    free(first);
    header_macros_free(&flat.macros);
    strings_free(&flat.once);
    *obstacle = flat.obstacle;
    if (ok)
        return text_take(&flat.text);
    text_free(&flat.text);
    return NULL;
}
