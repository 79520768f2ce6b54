// heddle export: the stored winners of a spec, or one variant, as a bundle and as standalone source.
#include "cli/command.h"
#include "cli/output.h"
#include "runtime/session/exporting.h"

static void print_variants(FILE *file, const Exports *written, const Strings *notes)
{
    for (size_t k = 0; k < written->count; k++) {
        const Exported *variant = &written->items[k];
        fprintf(file, "%s\n    %s  %s  %s", variant->path, variant->id, variant->case_text,
                variant->axes_text);
        if (variant->time_us > 0)
            fprintf(file, "  %.2f us", variant->time_us);
        fputc('\n', file);
    }
    if (written->bundle)
        fprintf(
            file,
            "%s\n    for other sizes too: `heddle report` says what is in it, and example/ calls it from C\n",
            written->bundle);
    for (size_t k = 0; k < notes->count; k++)
        fprintf(file, "Note: %s\n", notes->items[k]);
    if (written->count)
        fputs("Beside the sources, `make check` builds, checks and times each; `make` also builds them as a "
              "library.\n",
              file);
}

static json_t *describe(const Exports *written, const Strings *notes)
{
    json_t *variants = json_array();
    for (const Exported *variant = written->items; variant < written->items + written->count; variant++)
        json_array_append_new(
            variants, json_pack("{so ss}", "source", data_new_string(variant->path), "id", variant->id));
    return json_pack("{so so so}", "bundle", written->bundle ? data_new_string(written->bundle) : json_null(),
                     "variants", variants, "notes", data_from_strings(notes));
}

static bool run(const Options *options, Error *error)
{
    const ExportRequest request = {options->build.architectures, options->to, options->only};
    Strings notes = {0};
    Exports written = {0};
    bool ok = export_spec(&options->environment, &options->sweep.selection, &request, options->words.items[0],
                          &written, &notes, error);
    if (ok) {
        print_variants(output_terminal(options), &written, &notes);
        ok = output_json(options, "export", describe(&written, &notes), error);
    }
    exports_free(&written);
    strings_free(&notes);
    return ok;
}

const Command command_export = {
    "export", "SPEC", "Write each case's winner as a bundle, and as standalone CUDA or HIP", 1, 1, run};
