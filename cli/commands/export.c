// heddle export: the stored winners of a spec, or one variant, as standalone source.
#include "cli/command.h"
#include "runtime/session/exporting.h"

#include <stdio.h>

static void print_variants(const Exports *written, const Strings *notes)
{
    for (size_t k = 0; k < written->count; k++) {
        const Exported *variant = &written->items[k];
        printf("%s\n    %s  %s  %s", variant->path, variant->id, variant->case_text, variant->axes_text);
        if (variant->time_us > 0)
            printf("  %.2f us", variant->time_us);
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
    Exports written = {0};
    const bool ok = export_spec(&options->environment, &options->sweep.selection, &request,
                                options->words.items[0], &written, &notes, error);
    if (ok)
        print_variants(&written, &notes);
    exports_free(&written);
    strings_free(&notes);
    return ok;
}

const Command command_export = {"export", "SPEC", "Write each case's winner as standalone CUDA or HIP",
                                1,        1,      run};
