#include "runtime/report/commands.h"

#include "gen/base/file.h"
#include "gen/base/key_set.h"
#include "runtime/report/figures.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_WALKED = 100000 };

void command_append_word(Text *line, const char *word)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
    const char *quote = *word && !word[strspn(word, plain)] ? "" : "'";
    text_append(line, quote);
    for (; *word; word++)
        text_printf(line, *word == '\'' ? "'\\'%c" : "%c", *word);
    text_append(line, quote);
}

static void add_option(Text *line, const char *option, const char *value)
{
    text_printf(line, " %s ", option);
    command_append_word(line, value);
}

static bool is_shipped(const Run *run, const char *path)
{
    Error ignored;
    char *root = path_shipped(&ignored),
         *shipped = string_format("%s/specs/%s.lua", root ? root : "", run->spec);
    const bool same = file_is_same(shipped, path);
    free(shipped);
    free(root);
    return same;
}

// The spec as the command named it, unless it is the user's own and that name no longer leads to it.
static const char *spec_word(const Run *run, const Strings *command)
{
    const char *path = data_string(run->provenance, "spec_path"), *typed = run->spec;
    char *file = string_format("%s.lua", run->spec);
    for (size_t k = 2; k < command->count; k++)
        if (string_equal(path_name(command->items[k]), file))
            typed = command->items[k];
    free(file);
    if (!file_exists(path) || file_is_same(typed, path))
        return typed;
    return is_shipped(run, path) && typed == run->spec ? typed : path;
}

static void add_every_value(Text *line, Result *const *results, size_t count, Part part)
{
    const Names names = results_names(results, count, part);
    for (size_t n = 0; n < names.count; n++) {
        const Name *name = &names.items[n];
        KeySet seen = {0};
        Text setting = {0}, value = {0};
        for (size_t k = 0; k < count; k++) {
            value.length = 0;
            data_append_value(&value, json_object_get(result_part(results[k], part), name->text));
            if (value.length && key_set_add(&seen, value.data, NULL))
                text_printf(&setting, "%s%s%s", setting.length ? "" : name->text, setting.length ? "," : "=",
                            value.data);
        }
        if (setting.length)
            add_option(line, "--set", setting.data);
        text_free(&setting);
        text_free(&value);
        key_set_free(&seen);
    }
    free(names.items);
}

void command_append_values(Text *line, Result *const *results, size_t count)
{
    add_every_value(line, results, count, PART_CASE);
    add_every_value(line, results, count, PART_AXES);
}

bool command_has_spec(const Run *run)
{
    return *data_string(run->provenance, "spec_hash");
}

bool command_needs_pins(const Run *run, const char *store)
{
    return !store && (run->valid > MOST_WALKED || data_flag(run->provenance, "auto_axes"));
}

const char *command_arch(const Run *run, const char *store)
{
    return !store && run->arch && *run->arch ? run->arch : NULL;
}

// A run that is joined from several may have values that its own --set lacks.
static void add_settings(Text *line, const Run *run)
{
    if (json_object_get(run->provenance, "joined")) {
        command_append_values(line, run->results, run->count);
        return;
    }
    Strings settings = data_strings(run->provenance, "set");
    for (size_t k = 0; k < settings.count; k++)
        add_option(line, "--set", settings.items[k]);
    strings_free(&settings);
}

char *command_words(const Run *run, const char *store)
{
    Strings command = data_strings(run->provenance, "command");
    Text line = {0};
    command_append_word(&line, spec_word(run, &command));
    for (size_t k = 2; k < command.count; k++) {
        if (string_equal(command.items[k - 1], "--path"))
            add_option(&line, "--path", command.items[k]);
        else if (string_starts(command.items[k], "--path="))
            add_option(&line, "--path", command.items[k] + strlen("--path="));
    }
    if (!store && !command_needs_pins(run, store))
        add_settings(&line, run);
    else if (store && !string_equal(store, "out"))
        add_option(&line, "--out", store);
    strings_free(&command);
    return text_take(&line);
}
