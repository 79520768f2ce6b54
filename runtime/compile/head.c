#include "runtime/compile/head.h"

#include "gen/base/file.h"
#include "gen/base/memory.h"
#include "runtime/compile/directives.h"

#include <string.h>

enum { MAX_FILE_BYTES = 16 << 20, NO_LINE = -1 };

typedef enum { LINE_LIBRARY, LINE_DEFINE, LINE_UNDEF, LINE_IF, LINE_ELSE, LINE_ENDIF } LineKind;

typedef struct {
    LineKind kind;
    char *text;
    char *macro;   // that it defines or undefines
    long opening;  // the #if whose branch holds it, or which it continues or ends
    bool is_risky; // code, or a macro of the source's own, may depend on its place
    bool is_kept;
} Line;

// The source's directives, with those of the user's headers in place of each #include.
typedef struct {
    Line *lines;
    size_t count;
    long opening;
    bool host_code, in_prelude, met_code, stopped;
    Strings folders; // the user's
    const Strings *own_folders;
    KeySet files;
} Outline;

// Takes the text.
static Line *add_line(Outline *outline, LineKind kind, char *text)
{
    outline->lines = memory_grow(outline->lines, outline->count, sizeof *outline->lines);
    Line *line = &outline->lines[outline->count];
    *line = (Line){.kind = kind, .text = text, .opening = outline->opening};
    if (kind == LINE_IF)
        outline->opening = (long)outline->count;
    if (kind == LINE_ENDIF)
        outline->opening = outline->lines[outline->opening].opening;
    outline->count++;
    return line;
}

static char *find_in(const Strings *folders, const char *name)
{
    for (size_t k = 0; k < folders->count; k++) {
        char *path = path_join(folders->items[k], name);
        if (file_exists(path))
            return path;
        free(path);
    }
    return NULL;
}

static void read_text(Outline *outline, const char *text, const char *folder);

static void read_file(Outline *outline, const char *path)
{
    char *real = realpath(path, NULL), *folder = path_folder(path);
    Text contents = {0};
    Error ignored;
    if (real && key_set_add(&outline->files, real, NULL)) {
        outline->stopped = !file_read(path, MAX_FILE_BYTES, &contents, &ignored);
        read_text(outline, contents.data ? contents.data : "", folder);
    }
    text_free(&contents);
    free(folder);
    free(real);
}

// A header that is in none of the folders is the system's, which only host code can use. A user's own copy of
// a library, such as a newer CUB, is a library still.
static void read_include(Outline *outline, const char *operand, char *folder)
{
    const bool quoted = *operand == '"';
    char *name = string_format("%.*s", (int)strcspn(operand + 1, "\">"), operand + 1);
    char *users = quoted && folder ? find_in(&(Strings){&folder, 1}, name) : NULL;
    users = users ? users : find_in(&outline->folders, name);
    char *own = find_in(outline->own_folders, name);
    const bool is_systems = !own && !users && !quoted && outline->host_code;
    if (is_systems || (own && (!users || (!quoted && strchr(name, '/')))))
        add_line(outline, LINE_LIBRARY, string_format("include <%s>", name))->is_risky = outline->met_code;
    else if (users)
        read_file(outline, users);
    free(own);
    free(users);
    free(name);
}

// Whether what follows the directive might mean something else at the top of the program.
static bool ends_outline(const char *directive, const DirectiveReader *reader)
{
    if (string_starts(directive, "include")) {
        const char *operand = directive_operand(directive, "include");
        return reader->braces || !operand || (*operand != '"' && *operand != '<');
    }
    if (directive_operand(directive, "pragma"))
        return strstr(directive, "_macro") || strstr(directive, "pack");
    return directive_is_test(directive) && strstr(directive, "__has_include") && strchr(directive, '"');
}

static void read_directive(Outline *outline, const char *directive, const char *folder)
{
    const char *included = directive_operand(directive, "include"),
               *defined = directive_operand(directive, "define");
    const char *macro = defined ? defined : directive_operand(directive, "undef");
    if (included) {
        read_include(outline, included, (char *)folder);
    } else if (macro && *macro) {
        Line *line = add_line(outline, defined ? LINE_DEFINE : LINE_UNDEF, string_copy(directive));
        line->macro = string_format("%.*s", (int)strcspn(macro, "( \t\r"), macro);
        line->is_risky = !outline->in_prelude;
    } else if (directive_nesting(directive) == DIRECTIVE_OPENS) {
        add_line(outline, LINE_IF, string_copy(directive));
    } else if (outline->opening != NO_LINE && directive_nesting(directive) == DIRECTIVE_TURNS) {
        add_line(outline, LINE_ELSE, string_copy(directive));
    } else if (outline->opening != NO_LINE && directive_nesting(directive) == DIRECTIVE_CLOSES) {
        add_line(outline, LINE_ENDIF, string_copy("endif"));
    }
}

static void read_text(Outline *outline, const char *text, const char *folder)
{
    DirectiveReader reader = {.at = text};
    for (const char *directive; !outline->stopped && (directive = directive_next(&reader));) {
        outline->met_code |= reader.met_code;
        outline->stopped = ends_outline(directive, &reader);
        if (!outline->stopped)
            read_directive(outline, directive, folder);
    }
    outline->met_code |= reader.met_code;
    outline->stopped |= reader.braces != 0;
    text_free(&reader.line);
}

// Names with an underscore in front are the implementation's, which may read them in headers that are built
// in.
static bool is_read(const char *macro, const KeySet *read, const Reached *reached)
{
    return *macro == '_' || string_equal(macro, "NDEBUG") || key_set_find(read, macro, NULL) ||
           key_set_find(&reached->library_macros, macro, NULL);
}

static bool tests_a_library(const Line *line, const Reached *reached)
{
    bool found = false;
    const char *at = directive_is_test(line->text) ? line->text : "";
    for (char *word; !found && (word = identifier_next(&at)); free(word))
        found = key_set_find(&reached->library_definitions, word, NULL);
    return found;
}

static bool is_needed(const Outline *outline, size_t place, size_t end, const KeySet *read,
                      const Reached *reached)
{
    const Line *line = &outline->lines[place];
    if (place < end && tests_a_library(line, reached))
        return true;
    if (line->kind == LINE_ELSE || line->kind == LINE_ENDIF)
        return outline->lines[line->opening].is_kept;
    return line->kind == LINE_LIBRARY || (line->macro && place < end && is_read(line->macro, read, reached));
}

// Keeps the line with the conditions around it, and notes the macros that they read.
static void keep(Outline *outline, long place, KeySet *read)
{
    for (; place != NO_LINE && !outline->lines[place].is_kept; place = outline->lines[place].opening) {
        Line *line = &outline->lines[place];
        line->is_kept = true;
        const char *at = line->kind == LINE_LIBRARY ? "" : line->text;
        for (char *word; (word = identifier_next(&at)); free(word))
            key_set_add(read, word, NULL);
    }
}

static void keep_needed(Outline *outline, const Reached *reached)
{
    size_t end = outline->count;
    while (end && outline->lines[end - 1].kind != LINE_LIBRARY)
        end--;
    KeySet read = {0};
    for (bool grew = true; grew;) {
        grew = false;
        for (size_t k = 0; k < outline->count; k++) {
            if (!outline->lines[k].is_kept && is_needed(outline, k, end, &read, reached)) {
                keep(outline, (long)k, &read);
                grew = true;
            }
        }
    }
    key_set_free(&read);
}

static bool opens_branch(const Line *line)
{
    return line->kind == LINE_IF || line->kind == LINE_ELSE;
}

// Each branch that is taken and each macro that is defined leaves a mark. Those macros are taken back at the
// end, since the source will define them again.
static void write_pass(Text *head, const Outline *outline, const char *mark, bool with_libraries)
{
    Text undoing = {0};
    for (size_t k = 0, place = 0; k < outline->count; place += outline->lines[k++].is_kept) {
        const Line *line = &outline->lines[k];
        if (!line->is_kept || (line->kind == LINE_LIBRARY && !with_libraries))
            continue;
        text_printf(head, "#%s\n", line->text);
        if (line->kind == LINE_DEFINE || opens_branch(line))
            text_printf(head, "#define %s%zu\n", mark, place);
        if (line->kind == LINE_DEFINE)
            text_printf(&undoing, "#ifdef %s%zu\n#undef %s\n#endif\n", mark, place, line->macro);
    }
    text_append(head, undoing.data ? undoing.data : "");
    text_free(&undoing);
}

// The second pass sees what the source will see: every library's macros, from its first line on.
static void write_head(Program *program, const Outline *outline, const Reached *reached)
{
    Text head = {0}, differences = {0};
    for (size_t k = 0, place = 0; k < outline->count; place += outline->lines[k++].is_kept) {
        const Line *line = &outline->lines[k];
        program->head_is_risky |= line->is_kept && line->is_risky;
        if (line->is_kept && opens_branch(line))
            text_printf(&differences, " || defined(HD_HEAD_%zu) != defined(HD_AGAIN_%zu)", place, place);
    }
    write_pass(&head, outline, "HD_HEAD_", true);
    if (differences.length) {
        write_pass(&head, outline, "HD_AGAIN_", false);
        text_printf(&head, "#if 0%s\n#error " HEAD_MISLEADS "\n#endif\n", differences.data);
    }
    if (head.length) // with the hash, equal heads have read equal files
        program->head = string_format("%s// %s\n", head.data, reached->hash.hex);
    text_free(&head);
    text_free(&differences);
}

void head_draw_out(Program *program, const Unit *unit, const Reached *reached, const Strings *own_folders)
{
    if (!unit->plain || !*reached->hash.hex)
        return;
    Outline outline = {.opening = NO_LINE,
                       .host_code = unit->host_code,
                       .in_prelude = true,
                       .folders = includes_folders(unit),
                       .own_folders = own_folders};
    for (size_t k = 0; k < unit->preludes.count; k++)
        read_text(&outline, unit->preludes.items[k], NULL);
    outline.in_prelude = false;
    read_text(&outline, unit->text, NULL);
    while (outline.opening != NO_LINE)
        add_line(&outline, LINE_ENDIF, string_copy("endif"));
    keep_needed(&outline, reached);
    write_head(program, &outline, reached);
    for (size_t k = 0; k < outline.count; k++) {
        free(outline.lines[k].text);
        free(outline.lines[k].macro);
    }
    free(outline.lines);
    strings_free(&outline.folders);
    key_set_free(&outline.files);
}
