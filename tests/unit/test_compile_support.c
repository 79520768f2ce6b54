// `heddle build` compiles the variants. A sweep also needs each spec's reference and set-up kernels, and the
// runtime's own: these must build for both vendors too.
#include "gen/base/file.h"
#include "gen/base/memory.h"
#include "gen/spec.h"
#include "runtime/compile/pool.h"
#include "runtime/process/worker.h"
#include "runtime/search/search.h"
#include "tests/unit/compile_helpers.h"

#include <glob.h>

#define REQUIRE(condition)                                                                                   \
    do {                                                                                                     \
        if (!(condition))                                                                                    \
            fail_msg("%s", error.message);                                                                   \
    } while (0)

typedef struct {
    Unit *items;
    size_t count;
} Units;

static Unit *add_unit(Units *units)
{
    units->items = memory_grow(units->items, units->count, sizeof(Unit));
    return &units->items[units->count++];
}

static glob_t shipped_files(const SearchPath *path, const char *pattern)
{
    char *whole = path_join(path->shipped, pattern);
    glob_t found = {0};
    assert_int_equal(glob(whole, 0, NULL, &found), 0);
    free(whole);
    return found;
}

static Spec *load_aimed(const char *name, const char *target)
{
    Error error = {0};
    json_t *device = json_pack("{ssss}", "arch", target, "backend", backend_for_target(target, &error)->name);
    Spec *spec = spec_load(&(SpecRequest){.name = name}, &error);
    REQUIRE(spec && spec_set_target(spec, device, &error));
    json_decref(device);
    return spec;
}

// Of one variant of each case. Units that could stand alone are batched, which is many times faster.
static void add_support_units(Spec *spec, Units *units)
{
    Error error = {0};
    Search *search =
        search_new(spec_space(spec), &(SearchOptions){.strategy = SEARCH_EXHAUSTIVE, .budget = 1});
    Point one_case = {0}, point;
    do {
        Variant variant = {0};
        REQUIRE(search_begin(search, &one_case, &error));
        if (search_next(search, &point, &error) == SEARCH_POINT)
            REQUIRE(spec_lower(spec, &point, &variant, &error));
        for (size_t k = 1; variant.plan && k < variant.plan->unit_count; k++) { // a skipped one has no plan
            Unit *unit = add_unit(units);
            *unit = unit_copy(&variant.plan->units[k]);
            unit->alone = false;
        }
        variant_free(&variant);
    } while (space_next_case(spec_space(spec), &one_case));
    search_free(search);
}

static void add_runtime_units(const SearchPath *path, const char *target, Units *units)
{
    Error error = {0};
    Spec *spec = load_aimed("copy", target);
    glob_t files = shipped_files(path, "templates/runtime/*.cu.in");
    for (size_t k = 0; k < files.gl_pathc; k++)
        REQUIRE(spec_render(spec, strstr(files.gl_pathv[k], "templates/runtime/") + strlen("templates/"),
                            add_unit(units), &error));
    globfree(&files);
    spec_free(spec);
}

static void support_kernels_build(void **state)
{
    Error error = {0};
    SearchPath path;
    REQUIRE(search_path_init(&path, &(Strings){0}, &error));
    Units units = {0};
    add_runtime_units(&path, *state, &units);
    glob_t specs = shipped_files(&path, "specs/*.lua");
    for (size_t k = 0; k < specs.gl_pathc; k++) {
        Spec *spec = load_aimed(specs.gl_pathv[k], *state);
        add_support_units(spec, &units);
        spec_free(spec);
    }
    const size_t count = units.count;
    assert_true(count > specs.gl_pathc);

    const Compiled **results = memory_new(count, sizeof(Compiled *));
    const char *shared = getenv("HEDDLE_CACHE"); // the vendors' verdicts need not be sought twice
    CompilePool *pool = open_pool_in(shared && *shared ? shared : folder, *state);
    compile_all(pool, units.items, count, results);
    for (size_t k = 0; k < count; k++)
        if (!results[k]->ok)
            fail_msg("%s", results[k]->reason);
    compile_pool_free(pool);
    free(results);
    free(units.items);
    globfree(&specs);
    search_path_free(&path);
}

int main(int argc, char **argv)
{
    if (argc > 1 && string_equal(argv[1], "--worker")) {
        worker_enter();
        return compile_worker_main();
    }
    const struct CMUnitTest tests[] = {ON("sm_75", support_kernels_build),
                                       ON("gfx90a", support_kernels_build)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
