#include "runtime/report/commands.h"

#include "gen/base/file.h"
#include "gen/base/key_set.h"
#include "gen/base/memory.h"
#include "gen/set.h"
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

// Whether --set reads `text` as one value that is spelt so. "a,b" and "64Mi" can come only from a spec.
static bool is_settable(const char *text)
{
    Overrides overrides = {0};
    Error ignored;
    char *setting = string_format("name=%s", text);
    const Override *parsed = overrides_parse(&overrides, setting, &ignored);
    Text read = {0};
    data_append_value(&read, parsed ? json_array_get(parsed->values, 0) : NULL);
    const bool same = parsed && string_equal(read.data, text);
    text_free(&read);
    overrides_free(&overrides);
    free(setting);
    return same;
}

// NULL if one of the values cannot be set.
static json_t *pins_of(Result *const *results, size_t count, Part part, const char *name)
{
    json_t *pins = json_array();
    KeySet seen = {0};
    Text text = {0};
    bool settable = true;
    for (size_t k = 0; settable && k < count; k++) {
        json_t *value = json_object_get(result_part(results[k], part), name);
        text.length = 0;
        data_append_value(&text, value);
        if (value && key_set_add(&seen, text.data, NULL) && (settable = is_settable(text.data)))
            json_array_append_new(pins, json_pack("[O, s]", value, text.data));
    }
    text_free(&text);
    key_set_free(&seen);
    if (settable)
        return pins;
    json_decref(pins);
    return NULL;
}

json_t *command_pins(Result *const *results, size_t count)
{
    static const Part parts[] = {PART_CASE, PART_AXES};
    json_t *all = json_object();
    for (size_t p = 0; p < COUNT_OF(parts); p++) {
        const Names names = results_names(results, count, parts[p]);
        for (size_t n = 0; n < names.count; n++) {
            json_t *pins = pins_of(results, count, parts[p], names.items[n].text);
            if (pins)
                json_object_set_new(all, names.items[n].text, pins);
        }
        free(names.items);
    }
    return all;
}

void command_append_values(Text *line, Result *const *results, size_t count)
{
    json_t *all = command_pins(results, count), *pins;
    const char *name;
    json_object_foreach(all, name, pins)
    {
        Text setting = {0};
        text_append(&setting, name);
        for (size_t k = 0; k < json_array_size(pins); k++)
            text_printf(&setting, "%s%s", k ? "," : "=",
                        json_string_value(json_array_get(json_array_get(pins, k), 1)));
        add_option(line, "--set", setting.data);
        text_free(&setting);
    }
    json_decref(all);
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
