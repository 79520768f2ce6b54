#include "runtime/session/catalog.h"

#include "gen/base/file.h"
#include "gen/base/key_set.h"
#include "gen/base/memory.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { MAX_STARTER_BYTES = 1 << 20 };

static const char placeholder[] = "@NAME@";

static bool read_starter(const char *starter, const char *name, Text *text, Error *error)
{
    char *shipped = path_shipped(error);
    if (!shipped)
        return false;
    char *path = string_format("%s/templates/new/%s", shipped, starter);
    Text raw = {0};
    const bool ok = file_read_text(path, MAX_STARTER_BYTES, &raw, error);
    const char *rest = raw.data ? raw.data : "";
    for (const char *found; (found = strstr(rest, placeholder)); rest = found + strlen(placeholder))
        text_printf(text, "%.*s%s", (int)(found - rest), rest, name);
    text_append(text, rest);
    text_free(&raw);
    free(path);
    free(shipped);
    return ok;
}

static bool create(const char *path, const Text *text, Error *error)
{
    FILE *file = fopen(path, "wxe");
    if (!file && errno == EEXIST)
        return error_set(error, ERROR_USAGE, "%s exists already, and was left as it is; choose another name",
                         path);
    if (!file)
        return error_set(error, ERROR_USAGE, "cannot create %s: %s", path, strerror(errno));
    const bool written = fwrite(text->data, 1, text->length, file) == text->length;
    if (fclose(file) == 0 && written)
        return true;
    error_set(error, ERROR_USAGE, "cannot write %s: %s", path, strerror(errno));
    unlink(path);
    return false;
}

static bool start_file(const char *starter, const char *stem, const char *path, Error *error)
{
    Text text = {0};
    char *folder = path_folder(path);
    const bool ok = read_starter(starter, path_name(stem), &text, error) && folder_make(folder, error) &&
                    create(path, &text, error);
    free(folder);
    text_free(&text);
    return ok;
}

// The name goes into a Lua string and into comments.
static bool check_name(const char *name, Error *error)
{
    bool plain = *name != '\0' && *name != '.' && *name != '-';
    for (const char *at = name; *at; at++)
        plain = plain && (unsigned char)*at >= ' ' && !strchr("\"'\\", *at);
    return plain ||
           error_set(error, ERROR_USAGE,
                     "a spec's name cannot be empty, start with . or -, or hold quotes, backslashes or "
                     "control characters");
}

bool catalog_start(const char *stem, bool own_source, Error *error)
{
    char *spec = string_format("%s.lua", stem), *source = string_format("%s.cu", stem);
    bool ok = check_name(path_name(stem), error) &&
              start_file(own_source ? "source.lua" : "body.lua", stem, spec, error);
    if (ok && own_source && !(ok = start_file("source.cu", stem, source, error)))
        unlink(spec); // both or neither
    free(source);
    free(spec);
    return ok;
}

// The first folder that has a name wins, as it does when the spec is run.
static void list_folder(const Environment *environment, const char *root, const char *below, KeySet *seen,
                        json_t *specs)
{
    char *folder = string_format("%s%s", root, below);
    Text names = {0};
    folder_list(folder, ".lua", &names);
    for (size_t at = 0; at < names.length; at += strlen(names.data + at) + 1) {
        const char *name = names.data + at;
        char *path = string_format("%s/%s.lua", folder, name);
        const SpecRequest request = {.name = path, .folders = environment->folders};
        Error ignored; // a folder may also hold templates and helpers, which are no specs
        Spec *spec = key_set_find(seen, name, NULL) ? NULL : spec_load(&request, &ignored);
        if (spec && spec_facts(spec)->has_kernel && key_set_add(seen, name, NULL))
            json_array_append_new(specs, json_pack("{s:s, s:s, s:s}", "name", name, "about",
                                                   spec_facts(spec)->about, "path", spec_facts(spec)->path));
        spec_free(spec);
        free(path);
    }
    text_free(&names);
    free(folder);
}

json_t *catalog_list(const Environment *environment, Error *error)
{
    SearchPath path;
    KeySet seen = {0};
    json_t *specs = search_path_init(&path, &environment->folders, error) ? json_array() : NULL;
    for (size_t k = 0; specs && k < path.count; k++) {
        list_folder(environment, path.folders[k], "", &seen, specs);
        list_folder(environment, path.folders[k], "/specs", &seen, specs);
    }
    if (specs)
        list_folder(environment, path.shipped, "/specs", &seen, specs);
    key_set_free(&seen);
    search_path_free(&path);
    return specs;
}
