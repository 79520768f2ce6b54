// `heddle build`: compiles specs for architectures with no GPU, writes a manifest, and applies the gates.
#include "cli/architectures.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/subject.h"
#include "gen/base/file.h"
#include "gen/base/memory.h"
#include "runtime/build/builder.h"
#include "runtime/build/gates.h"
#include "runtime/build/tally.h"
#include "runtime/store/document.h"

#include <string.h>

static const char USUAL_TARGET[] = "sm_90";

// Loads every spec once before any compiling, so that a mistake in the last shows at once.
static bool check_specs(const Options *options, Error *error)
{
    json_t *paths = json_object();
    bool ok = true;
    for (size_t k = 0; k < options->words.count && options->words.count > 1 && ok; k++) {
        Spec *spec = subject_load(options, options->words.items[k], false, true, error);
        const char *name = spec ? data_string(spec_facts(spec), "name") : "";
        ok = spec && (!json_object_get(paths, name) ||
                      error_set(error, ERROR_USAGE,
                                "%s and %s are both named '%s'; build them into different --out folders",
                                data_string(paths, name), options->words.items[k], name));
        json_object_set_new(paths, name, data_new_string(options->words.items[k]));
        spec_free(spec);
    }
    json_decref(paths);
    return ok;
}

static bool add_run(const Options *options, const Vendor *vendor, Builder *builder, const char *name,
                    const char *arch, Runs *runs, Error *error)
{
    Spec *spec = subject_load(options, name, false, true, error);
    Run *run = spec && subject_aim(spec, options, arch, error) ? subject_run(spec, arch, error) : NULL;
    const SearchOptions search = subject_search(options, SEARCH_PAIRS);
    if (run) {
        runs_add(runs, run);
        run->extra = json_pack("{ss}", "compiler", compile_pool_about(vendor->pool, error)->version);
    }
    const bool ok = run && builder_add(builder, spec, &search, options->id, run, error);
    spec_free(spec);
    return ok;
}

static bool build_for(const Options *options, const Vendor *vendor, Runs *runs, Error *error)
{
    Builder *builder = builder_new(vendor->backend, vendor->pool, options->out);
    bool ok = true;
    for (size_t a = 0; a < json_array_size(vendor->names) && ok; a++)
        for (size_t s = 0; s < options->words.count && ok; s++)
            ok = add_run(options, vendor, builder, options->words.items[s],
                         json_string_value(json_array_get(vendor->names, a)), runs, error);
    ok = ok && builder_finish(builder, error);
    builder_free(builder);
    return ok;
}

static bool build_all(const Options *options, Runs *runs, Error *error)
{
    if (string_equal(options->backend, "emu"))
        return error_set(error, ERROR_USAGE,
                         "build is for GPUs; `heddle check` compiles and runs on the emulator");
    if (!options->arch)
        fprintf(stderr, "heddle: no --arch, so building for %s\n", USUAL_TARGET);
    Architectures architectures = {0};
    bool ok =
        architectures_open(options, options->arch ? options->arch : USUAL_TARGET, &architectures, error);
    for (size_t k = 0; k < architectures.count && ok; k++)
        ok = build_for(options, &architectures.vendors[k], runs, error);
    architectures_close(&architectures);
    return ok;
}

// The summaries are left out: they depend on the cache and the clock.
static void write_manifest(FILE *file, const void *subject)
{
    const Runs *runs = subject;
    Run *copies = memory_new(runs->count, sizeof *copies);
    Runs bare = {0};
    for (size_t k = 0; k < runs->count; k++) {
        copies[k] = *runs->runs[k];
        memset(&copies[k].summary, 0, sizeof copies[k].summary);
        runs_add(&bare, &copies[k]);
    }
    document_write(file, &bare);
    free(bare.runs);
    free(copies);
}

static bool same_file(const char *a, const char *b)
{
    char *real_a = a ? realpath(a, NULL) : NULL, *real_b = b ? realpath(b, NULL) : NULL;
    const bool same = real_a && string_equal(real_a, real_b);
    free(real_a);
    free(real_b);
    return same;
}

static bool conclude(const Options *options, const Runs *runs, const Runs *baseline, Error *error)
{
    const Verdict verdict = gates_apply(&(Gates){options->max_registers, options->max_spill, baseline}, runs);
    if (baseline && !verdict.compared)
        return error_set(error, ERROR_USAGE,
                         "%s has none of these variants for these architectures, so it can guard nothing",
                         options->baseline);

    // Replacing the baseline with the build that broke it would let the next attempt pass.
    char *manifest = path_join(options->out, "manifest.json");
    const bool keep = verdict.offenders && same_file(manifest, options->baseline);
    bool ok =
        (keep || output_file(manifest, write_manifest, runs, error)) && output_files(options, runs, error);
    FILE *terminal = output_terminal(options);
    if (ok) {
        fflush(stdout);
        const size_t failures =
            tally_print(terminal, runs, &(TableOptions){.top = (size_t)options->top, .all = options->all});
        if (baseline)
            fprintf(terminal, "Compared %zu variants with %s.\n", verdict.compared, options->baseline);
        fprintf(terminal, keep ? "Left %s as it was, since it is the baseline.\n" : "Wrote %s.\n", manifest);
        ok = (!failures && !verdict.offenders) || command_failed(error);
    }
    free(manifest);
    return ok;
}

static bool run_build(const Options *options, Error *error)
{
    Runs runs = {0}, baseline = {0};
    const bool ok = output_check(options, error) && check_specs(options, error) &&
                    (!options->baseline || document_load(options->baseline, NULL, &baseline, error)) &&
                    build_all(options, &runs, error) &&
                    conclude(options, &runs, options->baseline ? &baseline : NULL, error);
    runs_free(&runs);
    runs_free(&baseline);
    return ok;
}

const Command command_build = {
    "build", "SPEC...", "Compile every variant for some architectures, with no GPU", 1, SIZE_MAX, run_build};
