// heddle gen: writes the source of each variant, or prints one variant in some form.
#include "cli/command.h"
#include "cli/output.h"
#include "runtime/session/devices.h"

#include <stdlib.h>

static void print_sources(const Options *options, const Run *run)
{
    FILE *file = output_terminal(options);
    for (size_t k = 0; k < run->count; k++) {
        const Result *result = run->results[k];
        char *case_text = data_pairs(result->case_values), *axes_text = data_pairs(result->axes);
        fprintf(file, "%s  ", result->id);
        if (result->source)
            fprintf(file, "%s/%s  ", options->environment.out, result->source);
        fprintf(file, "%s %s%s%s\n", case_text, axes_text, result->reason ? "  skipped: " : "",
                result->reason ? result->reason : "");
        free(case_text);
        free(axes_text);
    }
}

static bool generate(const Options *options, const char *name, const json_t *target, Runs *runs, Error *error)
{
    const Selection *selection = &options->sweep.selection;
    if (options->emit == FORM_NONE) {
        const bool ok = generate_sources(&options->environment, selection, name, target, runs, error);
        if (ok)
            print_sources(options, runs->runs[runs->count - 1]);
        return ok;
    }
    char *text = generate_form(&options->environment, selection, name, target, options->emit, error);
    if (!text)
        return false;
    printf("%s%s", text, string_ends(text, "\n") ? "" : "\n");
    free(text);
    return true;
}

static bool run(const Options *options, Error *error)
{
    if (options->emit && (options->json || options->csv))
        return error_set(error, ERROR_USAGE,
                         "--emit prints one variant, and goes with neither --json nor --csv");
    Runs runs = {0};
    json_t *target = target_choose(&options->environment, options->build.architectures, error);
    bool ok = target != NULL;
    for (size_t k = 0; ok && k < options->words.count; k++)
        ok = generate(options, options->words.items[k], target, &runs, error);
    ok = ok && output_files(options, &runs, error);
    runs_free(&runs);
    json_decref(target);
    return ok;
}

const Command command_gen = {"gen", "SPEC...", "Write each variant's source, or show one variant's code",
                             1,     SIZE_MAX,  run};
