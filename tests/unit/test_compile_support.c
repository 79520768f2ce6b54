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

static glob_t shipped_files(const SearchPath *path, const char *pattern)
{
    char *whole = path_join(path->shipped, pattern);
    glob_t found = {0};
    assert_int_equal(glob(whole, 0, NULL, &found), 0);
    free(whole);
    return found;
}

static Spec *load_aimed(const SearchPath *path, const char *name, const char *target)
{
    Error error = {0};
    json_t *device = json_pack("{ssss}", "arch", target, "backend", backend_for_target(target, &error)->name);
    Spec *spec = spec_load(&(SpecRequest){.name = name, .path = path}, &error);
    REQUIRE(spec && spec_set_target(spec, device, &error));
    json_decref(device);
    return spec;
}

// Of one variant of each case. Units that could stand alone are batched, which is many times faster.
static void add_support_units(Spec *spec, json_t *units)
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
        const json_t *all = json_object_get(variant.plan->json, "units");
        for (size_t k = 1; k < json_array_size(all); k++) {
            json_t *unit = json_copy(json_array_get(all, k));
            json_object_del(unit, "alone");
            json_array_append_new(units, unit);
        }
        variant_free(&variant);
    } while (space_next_case(spec_space(spec), &one_case));
    search_free(search);
}

static void add_runtime_units(const SearchPath *path, const char *target, json_t *units)
{
    Error error = {0};
    Spec *spec = load_aimed(path, "copy", target);
    glob_t files = shipped_files(path, "templates/runtime/*.cu.in");
    for (size_t k = 0; k < files.gl_pathc; k++)
        REQUIRE(json_array_append_new(
                    units,
                    spec_render(spec, strstr(files.gl_pathv[k], "templates/runtime/") + strlen("templates/"),
                                &error)) == 0);
    globfree(&files);
    spec_free(spec);
}

static void support_kernels_build(void **state)
{
    Error error = {0};
    SearchPath path;
    REQUIRE(search_path_init(&path, NULL, 0, &error));
    json_t *list = json_array();
    add_runtime_units(&path, *state, list);
    glob_t specs = shipped_files(&path, "specs/*.lua");
    for (size_t k = 0; k < specs.gl_pathc; k++) {
        Spec *spec = load_aimed(&path, specs.gl_pathv[k], *state);
        add_support_units(spec, list);
        spec_free(spec);
    }
    const size_t count = json_array_size(list);
    assert_true(count > specs.gl_pathc);

    json_t **units = memory_new(count, sizeof(json_t *));
    const Compiled **results = memory_new(count, sizeof(Compiled *));
    for (size_t k = 0; k < count; k++)
        units[k] = json_incref(json_array_get(list, k));
    CompilePool *pool = open_pool(*state);
    compile_all(pool, units, count, results);
    for (size_t k = 0; k < count; k++)
        if (!results[k]->ok)
            fail_msg("%s", results[k]->reason);
    compile_pool_free(pool);
    free(results);
    free(units);
    json_decref(list);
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
