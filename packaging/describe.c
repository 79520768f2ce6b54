// Prints the commands and their options as JSON, from which the build makes the man page and the completions.
#include "cli/command.h"
#include "gen/base/version.h"

#include <jansson.h>

static const char *kind_of(const Option *option)
{
    switch (option->type) {
    case OPTION_FLAG:
        return "flag";
    case OPTION_FILE:
        return "file";
    case OPTION_FOLDER:
        return "folder";
    case OPTION_CHOICE:
    case OPTION_ENUM:
        return "choice";
    case OPTION_LIST:
    case OPTION_OVERRIDE:
        return "list";
    default:
        return "value";
    }
}

int main(void)
{
    json_t *all_commands = json_array(), *all_options = json_array();
    for (const Command *const *command = commands; *command; command++)
        json_array_append_new(all_commands, json_pack("{ss ss ss}", "name", (*command)->name, "arguments",
                                                      (*command)->arguments, "about", (*command)->about));
    for (const Option *option = option_table; option->name; option++) {
        json_t *takers = json_array();
        for (const Command *const *command = commands; *command; command++)
            if (option_applies(option, (*command)->name))
                json_array_append_new(takers, json_string((*command)->name));
        json_array_append_new(all_options,
                              json_pack("{ss ss? ss ss ss? so}", "name", option->name, "value", option->value,
                                        "kind", kind_of(option), "help", option->help, "default",
                                        option->fallback, "commands", takers));
    }
    json_t *all =
        json_pack("{ss so so}", "version", HEDDLE_VERSION, "commands", all_commands, "options", all_options);
    const int status = json_dumpf(all, stdout, JSON_INDENT(1));
    json_decref(all);
    return status != 0;
}
