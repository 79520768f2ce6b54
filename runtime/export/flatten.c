// No preprocessor runs: a header is written in wherever it is included, and its guard decides, as before,
// whether it counts.
#include "runtime/export/flatten.h"

#include "gen/base/file.h"
#include "gen/base/memory.h"
#include "gen/spec.h"

#include <string.h>

enum { MAX_FLAT_BYTES = 8 << 20 };

// A file that is being written in, and those that include it.
typedef struct Open {
    const char *path;
    const struct Open *outer;
} Open;

typedef struct {
    const json_t *folders;
    Text text;
} Flat;

// What follows `#name` on a line, or NULL if it is no such directive.
static const char *directive(const char *line, const char *name)
{
    line += strspn(line, " \t");
    if (*line != '#')
        return NULL;
    line += 1 + strspn(line + 1, " \t");
    return string_starts(line, name) ? line + strlen(name) + strspn(line + strlen(name), " \t") : NULL;
}

static char *resolve_in(const char *folder, const char *name)
{
    char *path = path_join(folder, name), *found = file_exists(path) ? realpath(path, NULL) : NULL;
    free(path);
    return found;
}

static char *included_path(const Flat *flat, const char *line, const Open *open)
{
    const char *quoted = directive(line, "include");
    if (!quoted || (*quoted != '"' && *quoted != '<'))
        return NULL;
    char *name = string_format("%.*s", (int)strcspn(quoted + 1, "\">\n"), quoted + 1), *found = NULL;
    if (open && *quoted == '"') {
        char *folder = path_folder(open->path);
        found = resolve_in(folder, name);
        free(folder);
    }
    for (size_t k = 0; !found && k < json_array_size(flat->folders); k++)
        found = resolve_in(json_string_value(json_array_get(flat->folders, k)), name);
    free(name);
    return found;
}

static bool add_lines(Flat *flat, const char *text, const Open *open, Error *error);

static bool add_header(Flat *flat, const char *path, const Open *outer, Error *error)
{
    for (const Open *open = outer; open; open = open->outer)
        if (string_equal(open->path, path))
            return true; // its guard would leave nothing of it here
    Text contents = {0};
    bool ok = file_read_text(path, MAX_FLAT_BYTES, &contents, error);
    if (ok && contents.length > 0) {
        text_printf(&flat->text, "// from %s\n", path_name(path));
        ok = add_lines(flat, contents.data, &(Open){path, outer}, error);
        text_printf(&flat->text, "// end of %s\n", path_name(path));
    }
    text_free(&contents);
    return ok;
}

static bool add_lines(Flat *flat, const char *text, const Open *open, Error *error)
{
    bool ok = true, guarded = false;
    for (const char *line = text; ok && *line;) {
        const int length = (int)strcspn(line, "\n");
        const char *pragma = directive(line, "pragma");
        char *path = included_path(flat, line, open);
        if (path) {
            ok = add_header(flat, path, open, error);
        } else if (!pragma || !string_starts(pragma, "once")) {
            text_printf(&flat->text, "%.*s\n", length, line);
        } else if (!guarded) {
            const Hash name = hash_string(text);
            text_printf(&flat->text, "#ifndef HEDDLE_ONCE_%.12s\n#define HEDDLE_ONCE_%.12s\n", name.hex,
                        name.hex);
            guarded = true;
        }
        free(path);
        line += length + (line[length] == '\n');
        if (ok && flat->text.length > MAX_FLAT_BYTES)
            ok = error_set(error, ERROR_USAGE,
                           "with its own headers, the source is over the limit of %s for an export",
                           size_text(MAX_FLAT_BYTES).text);
    }
    if (guarded)
        text_append(&flat->text, "#endif\n");
    return ok;
}

char *flatten_unit(const json_t *unit, Error *error)
{
    Flat flat = {.folders = json_object_get(unit, "folders")};
    Unit decoded = unit_decode(unit);
    char *source = unit_source(&decoded);
    unit_free(&decoded);
    const bool ok = add_lines(&flat, source + strlen(data_string(unit, "banner")), NULL, error);
    free(source);
    if (ok)
        return text_take(&flat.text);
    text_free(&flat.text);
    return NULL;
}
