#include "runtime/session/generating.h"

#include "gen/base/memory.h"
#include "runtime/sweep/variant_result.h"

typedef struct {
    const Environment *environment;
    const Selection *selection;
    Form form;
    Located chosen;
    const Backend *backend;
    Run *run;
    char *text; // the form, once a variant has given it
} Generation;

static char *listing(const Generation *generation, CompilePool *pool, const Unit *unit, Error *error)
{
    char *text = compile_pool_listing(pool, unit, generation->form == FORM_PTX ? "ptx" : "asm", error);
    if (!text) {
        char *located = unit_locate(unit, error->message);
        error_set(error, error->kind, "%s", located);
        free(located);
    }
    return text;
}

// The source or the listing of each of the variant's own units, one after another.
static char *code_of(const Generation *generation, const Plan *plan, Error *error)
{
    const bool compiled = generation->form != FORM_SOURCE;
    CompilePool *pool =
        compiled ? environment_pool(generation->environment, generation->backend, false, error) : NULL;
    bool ok = !compiled || (pool && compile_pool_target(pool, generation->run->arch, error));
    Text code = {0};
    for (size_t k = 0; ok && k < plan->unit_count && plan->units[k].own; k++) {
        char *text =
            compiled ? listing(generation, pool, &plan->units[k], error) : unit_source(&plan->units[k]);
        if ((ok = text != NULL))
            text_printf(&code, "%s%s", k ? "\n" : "", text);
        free(text);
    }
    compile_pool_free(pool);
    if (ok)
        return text_take(&code);
    text_free(&code);
    return NULL;
}

static bool emit(Generation *generation, const Variant *variant, Error *error)
{
    const Plan *plan = variant->plan;
    if (generation->form == FORM_PLAN)
        generation->text = json_dumps(plan->json, JSON_INDENT(2) | JSON_SORT_KEYS);
    else if (!plan->unit_count || !plan->units[0].own)
        error_set(error, ERROR_USAGE, "variant %s has no kernel; see --emit plan", variant->id);
    else
        generation->text = code_of(generation, plan, error);
    if (generation->text && !generation->selection->id && generation->run->valid > 1)
        notify(generation->environment, NOTICE_NOTE,
               "This is %s, the first variant; --id or --set chooses another.", variant->id);
    return generation->text != NULL;
}

static bool generate(Generation *generation, const Point *point, Error *error)
{
    Variant variant;
    bool ok = spec_lower(generation->chosen.spec, point, &variant, error);
    if (ok && variant.plan && generation->form != FORM_NONE) {
        ok = emit(generation, &variant, error);
    } else if (ok) {
        Result *result = variant_result(&variant);
        run_add(generation->run, result);
        if (variant.plan)
            result->status = STATUS_BUILT;
        ok = variant_write_source(&variant, generation->run->spec, generation->backend,
                                  generation->environment->out, result, error);
    }
    variant_free(&variant);
    return ok;
}

static bool generate_searched(Generation *generation, Error *error)
{
    const Space *space = spec_space(generation->chosen.spec);
    const SearchOptions options = selection_search(generation->selection, SEARCH_PAIRS);
    Point one_case = {0}, point;
    Search *search = search_new(space, &options);
    SearchStep step = SEARCH_DONE;
    bool ok;
    do {
        ok = search_begin(search, &one_case, error);
        while (ok && !generation->text && (step = search_next(search, &point, error)) == SEARCH_POINT)
            ok = generate(generation, &point, error);
        ok = ok && step != SEARCH_FAILED;
    } while (ok && !generation->text && space_next_case(space, &one_case));
    search_free(search);
    return ok;
}

static bool generate_all(Generation *generation, const char *name, const json_t *target, Error *error)
{
    Located *chosen = &generation->chosen;
    if (selection_open(generation->environment, generation->selection, name, target, chosen, error))
        generation->run = selection_new_run(chosen->spec, data_string(target, "arch"), error);
    if (generation->run) {
        generation->backend = backend_named(data_string(target, "backend"), error);
        generation->run->complete = generation->selection->id ? generate(generation, &chosen->point, error)
                                                              : generate_searched(generation, error);
    }
    spec_free(chosen->spec);
    return generation->run && generation->run->complete;
}

bool generate_sources(const Environment *environment, const Selection *selection, const char *name,
                      const json_t *target, Runs *runs, Error *error)
{
    Generation generation = {.environment = environment, .selection = selection};
    const bool ok = generate_all(&generation, name, target, error);
    if (generation.run)
        runs_add(runs, generation.run);
    return ok;
}

char *generate_form(const Environment *environment, const Selection *selection, const char *name,
                    const json_t *target, Form form, Error *error)
{
    Generation generation = {.environment = environment, .selection = selection, .form = form};
    if (generate_all(&generation, name, target, error) && !generation.text)
        error_set(error, ERROR_FAILED, "there is no code to show: %s",
                  generation.run->count ? generation.run->results[0]->reason : "no variant was chosen");
    run_free(generation.run);
    return generation.text;
}
