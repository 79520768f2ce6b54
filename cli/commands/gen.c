// heddle gen: writes the source of each variant, or prints one variant in some form.
#include "cli/command.h"
#include "cli/output.h"
#include "cli/subject.h"
#include "gen/base/memory.h"
#include "runtime/sweep/variant_result.h"

typedef struct {
    const Options *options;
    Spec *spec;
    const Backend *backend;
    Run *run;
    bool finished;
} Generation;

static char *listing(const Generation *generation, const Unit *unit, Error *error)
{
    CompilePool *pool = subject_pool(generation->options, generation->backend, false, error);
    char *text = pool && compile_pool_target(pool, generation->run->arch, error)
                     ? compile_pool_listing(pool, unit, generation->options->emit, error)
                     : NULL;
    if (!text) {
        char *located = unit_locate(unit, error->message);
        error_set(error, error->kind, "%s", located);
        free(located);
    }
    if (pool)
        compile_pool_free(pool);
    return text;
}

static bool emit(Generation *generation, const Variant *variant, Error *error)
{
    const char *form = generation->options->emit;
    json_t *unit = json_array_get(json_object_get(variant->plan->json, "units"), 0);
    generation->finished = true;
    if (!*data_string(unit, "banner") && !string_equal(form, "plan"))
        return error_set(error, ERROR_USAGE, "variant %s has no kernel; see --emit plan", variant->id);
    char *text = string_equal(form, "plan") ? json_dumps(variant->plan->json, JSON_INDENT(2) | JSON_SORT_KEYS)
                 : string_equal(form, "source") ? unit_source(variant->plan->units)
                                                : listing(generation, variant->plan->units, error);
    if (!text)
        return false;
    printf("%s%s", text, string_ends(text, "\n") ? "" : "\n");
    free(text);
    if (!generation->options->id && generation->run->valid > 1)
        fprintf(stderr, "This is %s, the first variant; --id or --set chooses another.\n", variant->id);
    return true;
}

static bool generate(Generation *generation, const Point *point, Error *error)
{
    Variant variant;
    bool ok = spec_lower(generation->spec, point, &variant, error);
    if (ok && variant.plan && generation->options->emit) {
        ok = emit(generation, &variant, error);
    } else if (ok) {
        Result *result = variant_result(&variant);
        run_add(generation->run, result);
        if (variant.plan)
            result->status = STATUS_BUILT;
        ok = variant_write_source(&variant, generation->run->spec, generation->backend,
                                  generation->options->out, result, error);
    }
    variant_free(&variant);
    return ok;
}

static bool generate_all(Generation *generation, Error *error)
{
    const Space *space = spec_space(generation->spec);
    const SearchOptions choice = subject_search(generation->options, SEARCH_PAIRS);
    Point one_case = {0}, point;
    if (generation->options->id)
        return spec_find(generation->spec, generation->options->id, &point, error) &&
               generate(generation, &point, error);
    Search *search = search_new(space, &choice);
    SearchStep step = SEARCH_DONE;
    bool ok;
    do {
        ok = search_begin(search, &one_case, error);
        while (ok && !generation->finished && (step = search_next(search, &point, error)) == SEARCH_POINT)
            ok = generate(generation, &point, error);
        ok = ok && step != SEARCH_FAILED;
    } while (ok && !generation->finished && space_next_case(space, &one_case));
    search_free(search);
    return ok;
}

static void print_sources(const Options *options, const Run *run)
{
    FILE *file = output_terminal(options);
    for (size_t k = 0; k < run->count; k++) {
        const Result *result = run->results[k];
        char *case_text = data_pairs(result->case_values), *axes_text = data_pairs(result->axes);
        fprintf(file, "%s  ", result->id);
        if (result->source)
            fprintf(file, "%s/%s  ", options->out, result->source);
        fprintf(file, "%s %s%s%s\n", case_text, axes_text, result->reason ? "  skipped: " : "",
                result->reason ? result->reason : "");
        free(case_text);
        free(axes_text);
    }
}

static bool generate_spec(const Options *options, const char *name, Runs *runs, Error *error)
{
    Generation generation = {.options = options, .spec = subject_load(options, name, false, true, error)};
    const json_t *device = generation.spec ? subject_target(generation.spec, options, error) : NULL;
    generation.run = device ? subject_run(generation.spec, data_string(device, "arch"), error) : NULL;
    bool ok = generation.run != NULL;
    if (ok) {
        runs_add(runs, generation.run);
        generation.backend = backend_named(data_string(device, "backend"), error);
        generation.run->complete = ok = generate_all(&generation, error);
    }
    if (ok && !options->emit)
        print_sources(options, generation.run);
    else if (ok && !generation.finished)
        ok = error_set(error, ERROR_FAILED, "there is no code to show: %s",
                       generation.run->count ? generation.run->results[0]->reason : "no variant was chosen");
    spec_free(generation.spec);
    return ok;
}

static bool run(const Options *options, Error *error)
{
    if (options->emit && (options->json || options->csv))
        return error_set(error, ERROR_USAGE,
                         "--emit prints one variant, and goes with neither --json nor --csv");
    Runs runs = {0};
    bool ok = output_check(options, error);
    for (size_t k = 0; ok && k < options->words.count; k++)
        ok = generate_spec(options, options->words.items[k], &runs, error);
    ok = ok && output_files(options, &runs, error);
    runs_free(&runs);
    return ok;
}

const Command command_gen = {"gen", "SPEC...", "Write each variant's source, or show one variant's code",
                             1,     SIZE_MAX,  run};
