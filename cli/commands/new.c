// heddle new: a starting spec, copied from templates/new/ under the user's name for it.
#include "cli/command.h"
#include "runtime/session/catalog.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool run(const Options *options, Error *error)
{
    const char *given = options->words.items[0];
    char *stem = string_format("%.*s", (int)(strlen(given) - (string_ends(given, ".lua") ? 4 : 0)), given);
    const bool ok = catalog_start(stem, options->source, error);
    if (ok) {
        const char *quote = strpbrk(stem, " $&;()*?<>|`") ? "'" : "";
        printf(options->source ? "Wrote %s.lua and %s.cu. Next:\n" : "Wrote %s.lua. Next:\n", stem, stem);
        printf("  heddle check %s%s.lua%s    check each variant; needs no GPU\n", quote, stem, quote);
        printf("  heddle run %s%s.lua%s      time and rank them\n", quote, stem, quote);
    }
    free(stem);
    return ok;
}

const Command command_new = {"new", "NAME", "Write a starting spec, NAME.lua", 1, 1, run};
