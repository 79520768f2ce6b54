#include "runtime/cluster/script.h"

#include "gen/base/file.h"
#include "gen/base/memory.h"

#include <string.h>

// A backslash turns a pattern's replacements off, and with them the task's number.
bool script_opens_log(const char *folder)
{
    return strchr(folder, '\\') != NULL;
}

static void add_quoted(Text *script, const char *word)
{
    text_append(script, "'");
    for (; *word; word++) {
        if (*word == '\'')
            text_append(script, "'\\''");
        else if (*word == '\r')
            text_append(script, "\r''"); // sbatch refuses a script with CR LF in it
        else
            text_add(script, word, 1);
    }
    text_append(script, "'");
}

static void add_line(Text *script, const char *before, const char *word, const char *after)
{
    text_append(script, before);
    add_quoted(script, word);
    text_printf(script, "%s\n", after);
}

static void add_arguments(Text *script, Strings arguments)
{
    for (size_t k = 0; k < arguments.count; k++) {
        text_append(script, " ");
        add_quoted(script, arguments.items[k]);
    }
}

// The variables are written out because a site, or --export=NONE, may withhold the environment.
static Text open_script(const char *start, const char *folder, const char *log)
{
    static const char *const variables[] = {"HEDDLE_PATH", "HEDDLE_CACHE"};
    Text script = {0};
    text_append(&script, "#!/bin/sh\n# Written by `heddle run --slurm`.\n");
    add_line(&script, "folder=", folder, "");
    if (script_opens_log(folder))
        text_printf(&script, "exec >>\"$folder/%s\" 2>&1\n", log);
    add_line(&script, "cd ", start, " || exit");
    for (size_t k = 0; k < COUNT_OF(variables); k++) {
        if (getenv(variables[k])) {
            text_printf(&script, "export %s", variables[k]);
            add_line(&script, "=", getenv(variables[k]), "");
        }
    }
    char *executable = path_executable();
    add_line(&script, "heddle=", executable ? executable : "heddle", "");
    free(executable);
    return script;
}

char *script_for_tasks(const SlurmRequest *request, const char *start, const char *folder)
{
    Text script = open_script(start, folder, "task-$SLURM_ARRAY_TASK_ID.log");
    text_append(&script, request->resume
                             ? "set -- --resume\n"
                             : "if [ \"${SLURM_RESTART_COUNT:-0}\" -gt 0 ]; then set -- --resume; fi\n");
    text_append(&script, "exec \"$heddle\" run");
    add_arguments(&script, request->run);
    text_printf(
        &script,
        " \\\n    --shard \"$SLURM_ARRAY_TASK_ID/%u\" --out \"$folder/shard-$SLURM_ARRAY_TASK_ID\" \"$@\"\n",
        request->shard_count);
    return text_take(&script);
}

char *script_for_merge(const SlurmRequest *request, const char *start, const char *folder)
{
    Text script = open_script(start, folder, "merge.log");
    text_append(&script,
                "set --\n"
                "for shard in \"$folder\"/shard-*/; do\n"
                "    if [ -s \"${shard}results.db\" ]; then set -- \"$@\" \"${shard%/}\"; fi\n"
                "done\n"
                "if [ $# -eq 0 ]; then\n"
                "    printf 'heddle: no task stored a result; see the logs in %s\\n' \"$folder\" >&2\n"
                "    exit 1\n"
                "fi\n"
                "exec \"$heddle\" merge \"$@\"");
    add_arguments(&script, request->merge);
    add_line(&script, " --out=", request->out, "");
    return text_take(&script);
}
