#include "runtime/compile/includes.h"

#include "gen/base/file.h"
#include "gen/base/memory.h"
#include "runtime/compile/directives.h"

#include <ctype.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>

enum { MAX_HEADER_BYTES = 256 << 20 };

// Stands in a list of names for an #include whose file only the preprocessor can name.
static const char COMPUTED[] = "";

typedef struct {
    Includes *includes;
    Strings folders; // the user's
    const Strings *own_folders;
    KeySet seen; // the real paths of the files already hashed
    Hash *seen_hashes;
    bool computed; // one of the user's files has a computed #include
    Hash hash;
    Fingerprint headers;

    // The compiler's headers that the user's files name, and a hash of all that is read among them.
    Text library_names;
    Hash library_hash;
    KeySet library_macros, library_definitions;
} Walk;

// Whose a file is.
typedef enum { OWNER_USER, OWNER_COMPILER } Owner;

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

static const char *const folder_flags[] = {"-I",      "--include-path", "-isystem", "--system-include",
                                           "-iquote", "-idirafter",     NULL};
static const char *const file_flags[] = {"-include", "--pre-include", "-imacros", NULL};
static const char *const macro_flags[] = {"-D", "--define-macro", NULL};

static void add_option_values(Strings *values, const Strings *options, const char *const *flags)
{
    for (size_t k = 0; k < options->count; k++) {
        const char *value = option_value(options, &k, flags);
        if (value)
            strings_add(values, value);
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

Strings includes_folders(const Unit *unit)
{
    Strings folders = strings_copy(&unit->folders);
    add_option_values(&folders, &unit->options, folder_flags);
    return folders;
}

Strings includes_macros(const Unit *unit)
{
    Strings macros = {0};
    add_option_values(&macros, &unit->options, macro_flags);
    return macros;
}

static void add_macros(Walk *walk, const char *text)
{
    DirectiveReader reader = {.at = text};
    for (const char *directive; (directive = directive_next(&reader));) {
        const char *defined = directive_operand(directive, "define");
        const char *at = defined ? defined : directive_is_test(directive) ? directive : "";
        for (char *word; (word = identifier_next(&at)); free(word)) {
            key_set_add(&walk->library_macros, word, NULL);
            if (defined)
                key_set_add(&walk->library_definitions, word, NULL);
            at = defined ? "" : at;
        }
    }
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

static bool add_quoted(Strings *names, const char *at)
{
    const size_t length = *at == '"' ? strcspn(at + 1, "\"\n") : *at == '<' ? strcspn(at + 1, ">\n") : 0;
    if (length)
        strings_printf(names, "%.*s", (int)length, at + 1);
    return length > 0;
}

// A word such as ../tables/sine.txt, which a macro may put in quotes. Gives its length.
static size_t add_bare(Strings *names, const char *at)
{
    size_t length = 0;
    while (isalnum((unsigned char)at[length]) || (at[length] && strchr("_./-", at[length])))
        length++;
    const char *dot = memrchr(at, '.', length);
    if (dot && dot > at && isalpha((unsigned char)dot[1]) && strspn(at, "0123456789-") < (size_t)(dot - at))
        strings_printf(names, "%.*s", (int)length, at);
    return length;
}

static void add_macro_value(Strings *names, const char *at)
{
    if (!add_quoted(names, at))
        add_bare(names, at);
}

static void add_operand(Strings *names, const char *at)
{
    if (add_quoted(names, skip_blanks(at)))
        return;
    strings_add(names, COMPUTED);
    while (*at && *at != '\n') {
        const size_t length = add_bare(names, at);
        at += length ? length : 1;
    }
}

// A macro that stands for a file's name counts too, since `#include MACRO` may follow.
static void add_names(Strings *names, const char *text)
{
    for (const char *at = text ? strchr(text, '#') : NULL; at; at = strchr(at, '#')) {
        at = skip_blanks(at + 1);
        if (string_starts(at, "include")) {
            add_operand(names, at + strcspn(at, " \t\n\"</\\"));
        } else if (string_starts(at, "define")) {
            at = skip_blanks(at + strlen("define"));
            add_macro_value(names, skip_blanks(at + strcspn(at, " \t\n")));
        }
    }
    for (const char *at = text; at && (at = strstr(at, "__has_include"));) {
        at = skip_blanks(at + strspn(at, "_abcdefghijklmnopqrstuvwxyz"));
        if (*at == '(')
            add_operand(names, at + 1);
    }
}

static void walk_names(Walk *walk, const Strings *names, const char *beside, Owner owner);

// Whether the file is a user's own copy of one of the compiler's headers.
static bool is_in_library(const Walk *walk, const char *path)
{
    bool found = false;
    for (size_t f = 0; f < walk->folders.count; f++) {
        const char *name =
            string_starts(path, walk->folders.items[f]) ? path + strlen(walk->folders.items[f]) : "";
        for (size_t k = 0; *name && k < walk->own_folders->count && !found; k++) {
            char *own = string_format("%s/%s", walk->own_folders->items[k], name);
            found = file_exists(own);
            free(own);
        }
    }
    return found;
}

// Gives the hash of the file's contents, which is empty if there is no such file.
static Hash walk_file(Walk *walk, const char *path, Owner owner)
{
    struct stat status;
    char *real = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? realpath(path, NULL) : NULL;
    Text contents = {0};
    Error ignored;
    Hash hash = {0};
    size_t place;
    if (real && key_set_find(&walk->seen, real, &place)) {
        hash = walk->seen_hashes[place];
    } else if (real && file_read(path, MAX_HEADER_BYTES, &contents, &ignored)) {
        key_set_add(&walk->seen, real, &place);
        walk->seen_hashes = memory_grow(walk->seen_hashes, place, sizeof hash);
        walk->seen_hashes[place] = hash = hash_bytes(contents.data, contents.length);
        Strings names = {0};
        add_names(&names, contents.data);
        if (owner == OWNER_COMPILER || is_in_library(walk, path))
            add_macros(walk, contents.data);
        char *folder = path_folder(path);
        walk_names(walk, &names, folder, owner);
        free(folder);
        strings_free(&names);
    }
    if (*hash.hex)
        hash_add_string(&walk->hash, hash.hex);
    if (*hash.hex && owner == OWNER_COMPILER)
        hash_add_string(&walk->library_hash, hash.hex);
    text_free(&contents);
    free(real);
    return hash;
}

static void record_header(Walk *walk, const char *path, Hash hash)
{
    fingerprint_add(&walk->headers, DEPENDENCY_HEADER, path, hash);
    if (walk->includes->fingerprint)
        fingerprint_add_path(walk->includes->fingerprint, DEPENDENCY_HEADER, path, hash);
}

// The thousands of names that a library seeks in vain in a user's folder show in the cache key alone.
static void walk_in(Walk *walk, const char *folder, Owner owner, const char *name, Owner asker)
{
    char *path = path_join(folder, name);
    const Hash hash = walk_file(walk, path, owner);
    if (owner == OWNER_USER && (asker == OWNER_USER || *hash.hex))
        record_header(walk, path, hash);
    if (owner == OWNER_COMPILER && asker == OWNER_USER && *hash.hex)
        text_printf(&walk->library_names, "%s%s", walk->library_names.length ? " " : "", name);
    free(path);
}

// Every match counts, not only the first: that covers #include_next, and both rules of search.
static void walk_names(Walk *walk, const Strings *names, const char *beside, Owner owner)
{
    for (size_t k = 0; k < names->count; k++) {
        const char *name = names->items[k];
        if (string_equal(name, COMPUTED)) {
            walk->computed |= owner == OWNER_USER;
            continue;
        }
        hash_add_string(&walk->hash, name);
        if (beside)
            walk_in(walk, beside, owner, name, owner);
        for (size_t f = 0; f < walk->folders.count; f++)
            walk_in(walk, walk->folders.items[f], OWNER_USER, name, owner);
        for (size_t f = 0; f < walk->own_folders->count; f++)
            walk_in(walk, walk->own_folders->items[f], OWNER_COMPILER, name, owner);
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
        record_header(walk, found.gl_pathv[k], walk_file(walk, found.gl_pathv[k], OWNER_USER));
    }
    globfree(&found);
    text_free(&pattern);
}

static Reached walk_all(Walk *walk, const Strings *names)
{
    walk_names(walk, names, NULL, OWNER_USER);
    for (size_t f = 0; walk->computed && f < walk->folders.count; f++)
        walk_headers(walk, walk->folders.items[f]);
    if (walk->library_names.length && walk->includes->fingerprint)
        fingerprint_add(walk->includes->fingerprint, DEPENDENCY_LIBRARY, walk->library_names.data,
                        walk->library_hash);
    key_set_free(&walk->seen);
    free(walk->seen_hashes);
    text_free(&walk->library_names);
    return (Reached){walk->hash, walk->headers, walk->library_macros, walk->library_definitions};
}

static void add_defined_names(Strings *names, const Unit *unit)
{
    Strings macros = includes_macros(unit);
    for (size_t k = 0; k < macros.count; k++)
        if (strchr(macros.items[k], '='))
            add_macro_value(names, strchr(macros.items[k], '=') + 1);
    strings_free(&macros);
}

const Reached *includes_follow(Includes *includes, const Unit *unit, const Strings *own_folders)
{
    Walk walk = {.includes = includes, .own_folders = own_folders};
    Strings names = {0};
    add_option_values(&names, &unit->options, file_flags);
    if (names.count)
        strings_add(&walk.folders, "."); // where compilers look first for such a file
    for (size_t k = 0; k < unit->preludes.count; k++)
        add_names(&names, unit->preludes.items[k]);
    add_names(&names, unit->text);
    if (names.count)
        add_defined_names(&names, unit);

    static const Reached nothing;
    const Reached *reached = &nothing;
    if (names.count) {
        Strings folders = includes_folders(unit);
        strings_extend(&walk.folders, &folders);
        strings_free(&folders);
        Hash question = {0};
        hash_add_strings(&question, &names);
        hash_add_strings(&question, &walk.folders);
        hash_add_strings(&question, own_folders);
        size_t place;
        if (key_set_add(&includes->questions, question.hex, &place)) {
            includes->answers = memory_grow(includes->answers, place, sizeof *reached);
            includes->answers[place] = walk_all(&walk, &names);
        }
        reached = &includes->answers[place];
    }
    strings_free(&names);
    strings_free(&walk.folders);
    return reached;
}

void includes_free(Includes *includes)
{
    for (size_t k = 0; k < includes->questions.count; k++) {
        fingerprint_free(&includes->answers[k].headers);
        key_set_free(&includes->answers[k].library_macros);
        key_set_free(&includes->answers[k].library_definitions);
    }
    key_set_free(&includes->questions);
    free(includes->answers);
    *includes = (Includes){0};
}

bool includes_unchanged(const Fingerprint *headers, Error *error)
{
    for (size_t k = 0; k < headers->count; k++)
        if (!string_equal(file_hash(headers->items[k].name).hex, headers->items[k].hash.hex))
            return error_set(error, ERROR_USAGE, "header %s changed during the run; run it again",
                             headers->items[k].name);
    return true;
}
