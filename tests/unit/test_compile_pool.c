// The compile pool with the real NVRTC and hiprtc. This program is also its own worker.
#include "gen/base/file.h"
#include "gen/base/memory.h"
#include "runtime/compile/pool.h"
#include "runtime/process/worker.h"
#include "tests/unit/compile_helpers.h"

static Unit named_unit(const char *name, const char *text, const char *entry)
{
    Unit unit = {.name = string_copy(name), .text = string_copy(text)};
    strings_add(&unit.entries, entry);
    return unit;
}

static Unit unit_of(const char *text)
{
    Unit unit = named_unit("unit.cu", text, "kernel");
    strings_add(&unit.preludes, "typedef float real;");
    return unit;
}

static Unit kernel_of(const char *before, const char *body)
{
    char *text =
        string_format("%s\nextern \"C\" __global__ void kernel(real *y, int n)\n{ %s }", before, body);
    Unit unit = unit_of(text);
    free(text);
    return unit;
}

static const Compiled *compile_one(CompilePool *pool, Unit unit)
{
    const Compiled *compiled = NULL;
    compile_all(pool, &unit, 1, &compiled);
    return compiled;
}

static const KernelInfo *first_kernel(const Compiled *compiled)
{
    if (!compiled->ok)
        fail_msg("%s", compiled->reason);
    return compiled->kernels;
}

static const char *code_hash(const Compiled *compiled)
{
    return first_kernel(compiled)->code_hash.hex;
}

static void culprit_stands_alone(void **state)
{
    CompilePool *pool = open_pool(*state);
    Unit units[] = {kernel_of("", "*y = 1;"), kernel_of("", "*y = oops;"), kernel_of("", "*y = 1;"),
                    kernel_of("", "*y = 2;"), kernel_of("", "*y = 3;")};
    const Compiled *results[COUNT_OF(units)];
    compile_all(pool, units, COUNT_OF(units), results);
    assert_true(results[0]->ok && results[3]->ok && results[4]->ok);
    assert_ptr_equal(results[0], results[2]);
    assert_string_equal(results[3]->binary, results[4]->binary);
    assert_int_equal(results[1]->cause, CAUSE_COMPILE);
    assert_true(string_starts(results[1]->reason, "unit.cu:3: ") && strstr(results[1]->reason, "oops"));
    assert_int_equal(compile_pool_counts(pool).compiled, 4);
    compile_pool_free(pool);

    pool = open_pool(*state);
    assert_false(compile_one(pool, kernel_of("", "*y = oops;"))->ok);
    assert_true(compile_one(pool, kernel_of("", "*y = 3;"))->ok);
    assert_int_equal(compile_pool_counts(pool).cache_hits, 2);
    compile_pool_free(pool);
}

#define SHARED_BODY "s[threadIdx.x] = n; __syncthreads(); *y = s[n];"

static Unit different_kernel(size_t index, const char *comment)
{
    static const char *const parts[][2] = {
        {"", "*y = n;"},
        {"", "__shared__ real s[64]; " SHARED_BODY},
        {"", "__shared__ real s[128]; " SHARED_BODY},
        {"", "*y = (double)n * 1.2345678912345;"},
        {"", "*y = (double)n * 1.2345678912346;"},
        {"", "*y = 1.0 / n;"},
        // Those from here on use the module's data or functions.
        {"__constant__ real table[] = {1, 2};", "*y = table[n];"},
        {"__constant__ real table[] = {1, 3};", "*y = table[n];"},
        {"__device__ real table[] = {1, 4};", "*y = table[n];"},
        {"__device__ real table[] = {1, 5};", "*y = table[n];"},
        {"__device__ __attribute__((noinline)) real f(int n) { return n * 2; }", "*y = f(n);"},
        {"__device__ __attribute__((noinline)) real f(int n) { return n * 3; }", "*y = f(n);"},
    };
    char *before = string_format("%s // %s", index < COUNT_OF(parts) ? parts[index][0] : "", comment);
    Unit unit =
        index < COUNT_OF(parts)
            ? kernel_of(before, parts[index][1])
            : unit_of(
                  "extern \"C\" __global__ void __launch_bounds__(64) kernel(real *y, int n) { *y = n; }");
    free(before);
    return unit;
}

static void code_hash_follows_behaviour(void **state)
{
    enum { KERNELS = 13, SELF_CONTAINED = 6 };
    CompilePool *pool = open_pool(*state);
    Unit units[KERNELS];
    const Compiled *alone[KERNELS], *batched[KERNELS];
    for (size_t k = 0; k < KERNELS; k++) {
        alone[k] = compile_one(pool, different_kernel(k, "alone"));
        units[KERNELS - 1 - k] = different_kernel(k, "batched");
    }
    compile_all(pool, units, KERNELS, batched);
    for (size_t k = 0; k < KERNELS; k++) {
        if (k < SELF_CONTAINED)
            assert_string_equal(code_hash(alone[k]), code_hash(batched[KERNELS - 1 - k]));
        for (size_t other = 0; other < k; other++) {
            if (string_equal(code_hash(alone[k]), code_hash(alone[other])) ||
                string_equal(code_hash(batched[KERNELS - 1 - k]), code_hash(batched[KERNELS - 1 - other])))
                fail_msg("kernels %zu and %zu have one hash", other, k);
        }
    }
    assert_int_equal(first_kernel(alone[2])->shared_bytes, 512);
    compile_pool_free(pool);
}

static void write_header(const char *name, const char *text)
{
    Error error;
    char *path = path_join(folder, name);
    assert_true(file_write(path, text, strlen(text), &error));
    free(path);
}

static Unit plain_unit(const char *text, const char *entry, const char *subfolder)
{
    Unit unit = named_unit("my é.cu", text, entry);
    strings_printf(&unit.folders, "%s/%s", folder, subfolder);
    unit.plain = true;
    return unit;
}

static void plain_source_is_described(void **state)
{
    write_header("a/sub/outer.h", "#include \"inner.h\"\n#include <cstdint>\n#include <stddef.h>\n");
    write_header("a/sub/inner.h", "struct Odd { char c[3]; };\n");
    Unit unit = plain_unit(
        "#include \"sub/outer.h\"\nnamespace demo {\n__constant__ int table[4];\n"
        "template <typename T> __global__ void k(T *y, const double *x, Odd o, "
        "std::uint16_t n) { T v = {}; v.x = x[threadIdx.x] + table[n] + o.c[1]; y[threadIdx.x] = v; } }",
        "demo::k<float4>", "a");
    strings_add(&unit.symbols, "demo::table");
    CompilePool *pool = open_pool(*state);
    const Compiled *compiled = compile_one(pool, unit);
    const KernelInfo *kernel = first_kernel(compiled);
    static const unsigned sizes[] = {8, 8, 3, 2};
    assert_int_equal(kernel->parameter_count, COUNT_OF(sizes));
    for (size_t k = 0; k < COUNT_OF(sizes); k++)
        assert_int_equal(kernel->parameters[k].size_bytes, sizes[k]);
    assert_true(string_starts(kernel->symbol, "_ZN4demo1kI"));
    assert_string_equal(compiled->symbols.items[0], "_ZN4demo5tableE");
    assert_int_equal(kernel->load_bytes, 8);
    assert_int_equal(kernel->store_bytes, 16);
    assert_in_range(kernel->registers, 2, 40);

    compiled = compile_one(pool, plain_unit("__global__ void k() {}", "absent", "a"));
    assert_true(!compiled->ok && strstr(compiled->reason, "absent"));
    compiled = compile_one(pool, plain_unit("\n#include \"lost.h\"", "k", "a"));
    assert_true(!compiled->ok && string_starts(compiled->reason, "my é.cu:2: "));
    compiled = compile_one(pool, kernel_of("", "__shared__ real s[100000]; " SHARED_BODY));
    assert_int_equal(compiled->cause, CAUSE_LIMIT);
    compile_pool_free(pool);
}

static void variables_are_listed_and_never_shared(void **state)
{
    CompilePool *pool = open_pool(*state);
    Unit units[] = {kernel_of("__device__ int calls; static __device__ real last[4];",
                              "static int local; *y = last[n] + calls++ + local++; last[n / 2] = n;"),
                    kernel_of("", "*y = sinf(n); printf(\"%d\", n);"),
                    kernel_of("__constant__ const real table[] = {1, 2};",
                              "const real own[] = {1, 5, 7, 9, 3}; *y = table[n] + own[n];"),
                    kernel_of("__device__ int filled;", "*y = filled;")};
    strings_add(&units[3].symbols, "filled");
    const Compiled *results[COUNT_OF(units)];
    compile_all(pool, units, COUNT_OF(units), results);
    for (size_t k = 0; k < COUNT_OF(units); k++) {
        assert_non_null(first_kernel(results[k]));
        assert_int_equal(results[k]->variables.count, k ? 0 : 3);
        assert_true(!k || !string_equal(results[0]->binary, results[k]->binary));
    }
    compile_pool_free(pool);
}

static void assert_kinds(const Compiled *compiled, const Parameter *wanted, size_t count)
{
    assert_int_equal(first_kernel(compiled)->parameter_count, count);
    for (size_t k = 0; k < count; k++) {
        const Parameter *got = &compiled->kernels->parameters[k];
        assert_int_equal(got->size_bytes, wanted[k].size_bytes);
        assert_int_equal(got->kind, wanted[k].kind);
        assert_int_equal(got->pointee_kind, wanted[k].pointee_kind);
        assert_true(!got->pointee_kind || got->pointee_bytes == wanted[k].pointee_bytes);
    }
}

#define PARAMETERS "(const volatile T *__restrict__, Unknown *, float4 *, size_t, double, Half, Mode) {}"

static void parameters_have_kinds(void **state)
{
    static const Parameter mixed[] = {{8, HD_KIND_POINTER, HD_KIND_INTEGER, 2},
                                      {8, HD_KIND_POINTER, 0, 0},
                                      {8, HD_KIND_POINTER, 0, 0},
                                      {8, HD_KIND_INTEGER, 0, 0},
                                      {8, HD_KIND_FLOAT, 0, 0},
                                      {2, HD_KIND_FLOAT, 0, 0},
                                      {4, HD_KIND_INTEGER, 0, 0}};
    static const Parameter usual[] = {{8, HD_KIND_POINTER, HD_KIND_FLOAT, 4}, {4, HD_KIND_INTEGER, 0, 0}};
    Unit units[] = {plain_unit("struct Half { short bits; __device__ operator float() const; };\nstruct "
                               "Unknown; enum Mode { A };\ntemplate <class T> "
                               "__global__ void k" PARAMETERS,
                               "k<short>", "a"),
                    plain_unit("extern \"C\" __global__ void k(float *y, int n) {}", "k", "a"),
                    kernel_of("", "*y = 1;"), kernel_of("", "*y = 2;")};
    const Compiled *results[COUNT_OF(units)];
    CompilePool *pool = open_pool(*state);
    compile_all(pool, units, COUNT_OF(units), results);
    assert_kinds(results[0], mixed, COUNT_OF(mixed));
    for (size_t k = 1; k < COUNT_OF(units); k++)
        assert_kinds(results[k], usual, COUNT_OF(usual));
    assert_string_equal(results[2]->binary, results[3]->binary);
    compile_pool_free(pool);
}

static void source_that_hides_its_kinds_still_compiles(void **state)
{
    static const Parameter unknown[] = {{4, HD_KIND_OTHER, 0, 0}};
    CompilePool *pool = open_pool(*state);
    assert_kinds(compile_one(pool, unit_of("namespace own{ extern \"C\" __global__ void kernel(int) {} }")),
                 unknown, 1);
    compile_pool_free(pool);
}

static void abandoned_units_never_come_back(void **state)
{
    CompilePool *pool = open_pool(*state);
    Unit begun = kernel_of("", "*y = 1;"), waiting = kernel_of("", "*y = 2;");
    compile_pool_submit(pool, &begun, NULL);
    compile_pool_flush(pool);
    compile_pool_submit(pool, &waiting, NULL);
    compile_pool_abandon(pool);
    assert_true(compile_one(pool, kernel_of("", "*y = 3;"))->ok);
    assert_int_equal(compile_pool_counts(pool).compiled, 2);
    assert_true(compile_one(pool, begun)->ok && compile_one(pool, waiting)->ok);
    assert_null(compile_pool_take(pool, &(void *){NULL}));
    compile_pool_free(pool);
}

static Hash key_of(const char *target, const char *text, const char *subfolder)
{
    CompilePool *pool = open_pool(target);
    Unit unit = plain_unit(text, "k", subfolder);
    const Hash key = compile_pool_key(pool, &unit);
    unit_free(&unit);
    compile_pool_free(pool);
    return key;
}

static void key_follows_includes(void **state)
{
    static const char *const texts[] = {"#include \"outer.h\"", " # /* why */ include<outer.h>",
                                        "#define NAME \"outer.h\"\n#include NAME",
                                        "#define QUOTE(x) #x\n#include QUOTE(outer.h)"};
    for (size_t k = 0; k < COUNT_OF(texts); k++) {
        write_header("a/outer.h", "#include \"sub/inner.h\"");
        write_header("b/outer.h", "#include \"sub/inner.h\"");
        write_header("a/sub/inner.h", "#include \"../outer.h\"\nint one;");
        write_header("b/sub/inner.h", "#include \"../outer.h\"\nint one;");
        const Hash key = key_of(*state, texts[k], "a");
        assert_string_equal(key.hex, key_of(*state, texts[k], "b").hex);
        write_header("a/sub/inner.h", "#include \"../outer.h\"\nint two;");
        assert_string_not_equal(key.hex, key_of(*state, texts[k], "a").hex);
    }
    assert_string_not_equal(key_of("sm_80", "", "a").hex, key_of("sm_90", "", "a").hex);
}

static void newer_gpu_gets_ptx(void **state)
{
    CompilePool *pool = open_pool(*state);
    const Compiled *compiled = compile_one(pool, kernel_of("", "*y = n;"));
    assert_int_equal(first_kernel(compiled)->parameter_count, 2);
    Text binary = {0};
    Error error;
    assert_true(file_read(compiled->binary, 1 << 20, &binary, &error));
    assert_non_null(strstr(binary.data, ".entry kernel("));
    assert_int_equal(binary.data[binary.length - 1], 0);
    text_free(&binary);
    compile_pool_free(pool);
}

int main(int argc, char **argv)
{
    if (argc > 1 && string_equal(argv[1], "--worker")) {
        worker_enter();
        return compile_worker_main();
    }
    const struct CMUnitTest tests[] = {
        ON("sm_90", culprit_stands_alone),
        ON("sm_75", code_hash_follows_behaviour),
        ON("sm_90", code_hash_follows_behaviour),
        ON("sm_120", code_hash_follows_behaviour),
        ON("sm_90", plain_source_is_described),
        ON("sm_90", key_follows_includes),
        ON("gfx90a", culprit_stands_alone),
        ON("gfx90a:xnack+", code_hash_follows_behaviour),
        ON("gfx1030", plain_source_is_described),
        ON("sm_990", newer_gpu_gets_ptx),
        ON("sm_90", parameters_have_kinds),
        ON("gfx90a", parameters_have_kinds),
        ON("emu", parameters_have_kinds),
        ON("sm_90", source_that_hides_its_kinds_still_compiles),
        ON("gfx90a", source_that_hides_its_kinds_still_compiles),
        ON("sm_90", variables_are_listed_and_never_shared),
        ON("gfx90a", variables_are_listed_and_never_shared),
        ON("emu", variables_are_listed_and_never_shared),
        ON("sm_90", abandoned_units_never_come_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
