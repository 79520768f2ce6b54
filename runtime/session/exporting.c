#include "runtime/session/exporting.h"

#include "gen/base/key_set.h"
#include "gen/base/memory.h"
#include "runtime/session/stored.h"

#include <string.h>

typedef struct {
    const Environment *environment;
    const char *id;
    SpecRequest spec;
    Runs runs;
    Choices choices;
} Exporter;

static bool choose_winners(Exporter *exporter, const char *arch, Error *error)
{
    const Environment *environment = exporter->environment;
    const SpecRequest *spec = &exporter->spec;
    Choices all = {0};
    const size_t before = exporter->choices.count;
    choices_add_winners(&all, &exporter->runs, &spec->overrides);
    const Backend *backend = environment->backend ? backend_named(environment->backend, error) : NULL;
    for (size_t k = 0; k < all.count; k++)
        if (arch ? string_equal(arch, all.items[k].arch)
                 : !backend || string_starts(all.items[k].arch, backend->target_prefix))
            choices_add(&exporter->choices, all.items[k]);
    free(all.items);
    return exporter->choices.count > before ||
           error_set(error, ERROR_USAGE,
                     "%s holds no timed result of %s%s%s%s; time it on a GPU with `heddle run %s`, or name a "
                     "variant with --id",
                     environment->out, spec->name, arch ? " on " : "", arch ? arch : "",
                     spec->overrides.count ? " with those --set values" : "", spec->name);
}

static bool choose_for(Exporter *exporter, const char *arch, Error *error)
{
    if (!exporter->id)
        return choose_winners(exporter, arch, error);
    Choice choice = choice_by_id(&exporter->runs, exporter->id, arch);
    if (!choice.arch)
        choice.arch = string_equal(exporter->environment->backend, "hip") ? "gfx90a" : "sm_90";
    choices_add(&exporter->choices, choice);
    return true;
}

// The choices point into `list`, which is cut at its commas.
static bool choose(Exporter *exporter, char *list, Error *error)
{
    if (string_equal(exporter->environment->backend, "emu"))
        return error_set(error, ERROR_USAGE, "an export is for a GPU, not for the emulator");
    if (!list || (string_equal(list, "all") && !exporter->id))
        return choose_for(exporter, NULL, error);
    KeySet seen = {0};
    bool ok = true;
    for (const char *arch; ok && (arch = strsep(&list, ","));)
        ok = !key_set_add(&seen, arch, NULL) || choose_for(exporter, arch, error);
    key_set_free(&seen);
    return ok;
}

static void add_notes(const Choices *choices, Strings *notes)
{
    bool partial = false;
    for (size_t k = 0; k < choices->count; k++) {
        const Result *result = choices->items[k].result;
        partial |= choices->items[k].run && !choices->items[k].run->complete;
        if (!result ||
            (result->status == STATUS_OK && !(result->flags & (FLAG_DIFFERENT_ANSWER | FLAG_WEAK_CHECK))))
            continue;
        strings_printf(notes, "%s was %s when it was run.", result->id,
                       result->status != STATUS_OK             ? status_name(result->status)
                       : result->flags & FLAG_DIFFERENT_ANSWER ? "flagged different-answer"
                                                               : "flagged weak-check");
    }
    if (partial)
        strings_add(notes, "the sweep did not finish; `heddle run --resume` may find a better variant.");
}

bool export_spec(const Environment *environment, const Selection *selection, const ExportRequest *request,
                 const char *name, Exports *written, Strings *notes, Error *error)
{
    Exporter exporter = {.environment = environment,
                         .id = selection->id,
                         .spec = selection_request(environment, selection, name, false)};
    Spec *spec = environment_load_kernel(environment, &exporter.spec, error);
    if (!spec)
        return false;
    char *list = string_copy(request->architectures);
    char *folder = request->folder ? string_copy(request->folder)
                                   : string_format("%s/export/%s", environment->out, spec_facts(spec)->name);
    const bool ok =
        stored_load_any(environment->out, spec_facts(spec)->name, &exporter.runs, error) &&
        choose(&exporter, list, error) &&
        export_write(&exporter.choices, &exporter.spec, exporter.id != NULL, folder, written, error);
    add_notes(&exporter.choices, notes);
    free(exporter.choices.items);
    runs_free(&exporter.runs);
    spec_free(spec);
    free(folder);
    free(list);
    return ok;
}
