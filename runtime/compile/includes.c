#include "runtime/compile/includes.h"

#include "gen/base/file.h"
#include "gen/base/memory.h"

#include <glob.h>
#include <string.h>

enum { MAX_HEADER_BYTES = 256 << 20 };

// Stands in a list of names for an #include whose file only the preprocessor can name.
static const char COMPUTED[] = "";

typedef struct {
    json_t *folders;     // the user's, then the compiler's
    size_t user_folders; // how many
    json_t *seen;        // the real paths of the files already hashed
    bool computed;       // one of the user's files has a computed #include
    Hash hash;
} Walk;

// If the option at `*index` is one of `flags`, returns its value and moves past a separate one.
static const char *option_value(const Strings *options, size_t *index, const char *const *flags)
{
    const char *option = options->items[*index];
    for (; *flags; flags++) {
        if (!string_starts(option, *flags))
            continue;
        const char *value = option + strlen(*flags);
        return *value                      ? value + strspn(value, "= ")
               : ++*index < options->count ? options->items[*index]
                                           : NULL;
    }
    return NULL;
}

static const char *const folder_flags[] = {"-I", "--include-path", "-isystem", "-iquote", NULL};
static const char *const file_flags[] = {"-include", "--pre-include", "-imacros", NULL};

static void add_option_values(json_t *values, const Strings *options, const char *const *flags)
{
    for (size_t k = 0; k < options->count; k++) {
        const char *value = option_value(options, &k, flags);
        if (value)
            json_array_append_new(values, json_string_nocheck(value));
    }
}

Strings includes_other_options(const Unit *unit)
{
    Strings others = {0};
    for (size_t k = 0; k < unit->options.count; k++)
        if (!option_value(&unit->options, &k, folder_flags) && k < unit->options.count)
            strings_add(&others, unit->options.items[k]);
    return others;
}

static const char *skip_blanks(const char *at)
{
    for (;;) {
        at += strspn(at, " \t");
        const char *comment_end = string_starts(at, "/*") ? strstr(at, "*/") : NULL;
        if (comment_end)
            at = comment_end + 2;
        else if (at[0] == '\\' && (at[1] == '\n' || at[1] == '\r'))
            at += 1 + strspn(at + 1, "\r\n");
        else
            return at;
    }
}

static bool add_quoted(json_t *names, const char *at)
{
    const size_t length = *at == '"' ? strcspn(at + 1, "\"\n") : *at == '<' ? strcspn(at + 1, ">\n") : 0;
    if (length)
        json_array_append_new(names, json_stringn_nocheck(at + 1, length));
    return length > 0;
}

// A macro that stands for a quoted name counts too, since `#include MACRO` may follow.
static void add_names(json_t *names, const char *text)
{
    for (const char *at = text ? strchr(text, '#') : NULL; at; at = strchr(at, '#')) {
        at = skip_blanks(at + 1);
        if (string_starts(at, "include")) {
            if (!add_quoted(names, skip_blanks(at + strcspn(at, " \t\n\"</\\"))))
                json_array_append_new(names, json_string(COMPUTED));
        } else if (string_starts(at, "define")) {
            at = skip_blanks(at + strlen("define"));
            add_quoted(names, skip_blanks(at + strcspn(at, " \t\n")));
        }
    }
}

static void walk_names(Walk *walk, const json_t *names, const char *beside, bool users);

static void walk_file(Walk *walk, const char *path, bool users)
{
    char *real = realpath(path, NULL);
    const json_t *known = real ? json_object_get(walk->seen, real) : NULL;
    Text contents = {0};
    Error ignored;
    if (known) {
        hash_add_string(&walk->hash, json_string_value(known));
    } else if (real && file_read(path, MAX_HEADER_BYTES, &contents, &ignored)) {
        const Hash hash = hash_bytes(contents.data, contents.length);
        json_object_set_new_nocheck(walk->seen, real, json_string(hash.hex));
        hash_add_string(&walk->hash, hash.hex);
        json_t *names = json_array();
        add_names(names, contents.data);
        char *folder = path_folder(path);
        walk_names(walk, names, folder, users);
        free(folder);
        json_decref(names);
    }
    text_free(&contents);
    free(real);
}

static void walk_in(Walk *walk, const char *folder, const char *name, bool users)
{
    char *path = path_join(folder, name);
    if (file_exists(path))
        walk_file(walk, path, users);
    free(path);
}

// Every match counts, not only the first: that covers #include_next, and both rules of search.
static void walk_names(Walk *walk, const json_t *names, const char *beside, bool users)
{
    for (size_t k = 0; k < json_array_size(names); k++) {
        const char *name = json_string_value(json_array_get(names, k));
        if (string_equal(name, COMPUTED)) {
            walk->computed |= users;
            continue;
        }
        hash_add_string(&walk->hash, name);
        if (beside)
            walk_in(walk, beside, name, users);
        for (size_t f = 0; f < json_array_size(walk->folders); f++)
            walk_in(walk, json_string_value(json_array_get(walk->folders, f)), name, f < walk->user_folders);
    }
}

// A computed #include may name any header in or just under the folder.
static void walk_headers(Walk *walk, const char *folder)
{
    Text pattern = {0};
    for (const char *c = folder; *c; c++)
        text_printf(&pattern, "%s%c", strchr("*?[]{},\\", *c) ? "\\" : "", *c);
    text_append(&pattern, "/{,*/,*/*/}*.{h,hh,hpp,hxx,cuh,inc,inl,def}");
    glob_t found = {0};
    glob(pattern.data, GLOB_BRACE, NULL, &found);
    for (size_t k = 0; k < found.gl_pathc; k++) {
        hash_add_string(&walk->hash, path_name(found.gl_pathv[k]));
        walk_file(walk, found.gl_pathv[k], true);
    }
    globfree(&found);
    text_free(&pattern);
}

static Hash walk_all(const json_t *names, json_t *folders, const Strings *own_folders)
{
    Walk walk = {.folders = folders, .user_folders = json_array_size(folders), .seen = json_object()};
    for (size_t k = 0; k < own_folders->count; k++)
        json_array_append_new(folders, json_string_nocheck(own_folders->items[k]));
    walk_names(&walk, names, NULL, true);
    for (size_t f = 0; walk.computed && f < walk.user_folders; f++)
        walk_headers(&walk, json_string_value(json_array_get(folders, f)));
    json_decref(walk.seen);
    return walk.hash;
}

Hash includes_hash(const Unit *unit, const Strings *own_folders, json_t *memo)
{
    const Strings *options = &unit->options;
    json_t *names = json_array(), *folders = json_array();
    add_option_values(names, options, file_flags);
    if (json_array_size(names))
        json_array_append_new(folders, json_string(".")); // where compilers look first for such a file
    for (size_t k = 0; k < unit->preludes.count; k++)
        add_names(names, unit->preludes.items[k]);
    add_names(names, unit->text);

    Hash hash = {0};
    if (json_array_size(names)) {
        for (size_t k = 0; k < unit->folders.count; k++)
            json_array_append_new(folders, json_string_nocheck(unit->folders.items[k]));
        add_option_values(folders, options, folder_flags);
        Hash question = data_hash(names);
        hash_add_string(&question, data_hash(folders).hex);
        if (!json_object_get(memo, question.hex))
            json_object_set_new(memo, question.hex, json_string(walk_all(names, folders, own_folders).hex));
        hash = hash_string(data_string(memo, question.hex));
    }
    json_decref(names);
    json_decref(folders);
    return hash;
}
