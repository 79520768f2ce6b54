// heddle export: the stored winners of a spec, or one variant, as standalone source.
#include "cli/command.h"
#include "runtime/session/exporting.h"

#include <stdio.h>

static void print_variants(const json_t *variants, const Strings *notes)
{
    for (size_t k = 0; k < json_array_size(variants); k++) {
        const json_t *variant = json_array_get(variants, k);
        printf("%s\n    %s  %s  %s", data_string(variant, "path"), data_string(variant, "id"),
               data_string(variant, "case"), data_string(variant, "axes"));
        if (data_number(variant, "time_us") > 0)
            printf("  %.2f us", data_number(variant, "time_us"));
        putchar('\n');
    }
    for (size_t k = 0; k < notes->count; k++)
        printf("Note: %s\n", notes->items[k]);
    puts("In that folder, `make check` builds, checks and times each; `make` also builds them as a library.");
}

static bool run(const Options *options, Error *error)
{
    const ExportRequest request = {options->build.architectures, options->to};
    Strings notes = {0};
    json_t *variants = export_spec(&options->environment, &options->sweep.selection, &request,
                                   options->words.items[0], &notes, error);
    if (variants)
        print_variants(variants, &notes);
    json_decref(variants);
    strings_free(&notes);
    return variants != NULL;
}

const Command command_export = {"export", "SPEC", "Write each case's winner as standalone CUDA or HIP",
                                1,        1,      run};
