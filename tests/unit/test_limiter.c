// The limiter, on counters that tests/bench/counters_truth.py recorded from kernels with a known limit.
#include "runtime/sweep/limiter.h"

#include "gen/base/memory.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static int read_kernels(void **state)
{
    FILE *file = fopen("tests/data/limits/h200.jsonl", "r");
    json_t *kernels = json_array();
    for (json_t *kernel; file && (kernel = json_loadf(file, JSON_DISABLE_EOF_CHECK, NULL));)
        json_array_append_new(kernels, kernel);
    *state = kernels;
    return file ? fclose(file) : -1;
}

static int free_kernels(void **state)
{
    json_decref(*state);
    return 0;
}

static Limiter limiter_of(const json_t *kernel, size_t step_count)
{
    Counters *counters = counters_decode(json_object_get(kernel, "counters"));
    const Limiter limiter = limiter_find(
        &(Workload){counters, data_number(kernel, "kernel_us"), step_count, data_number(kernel, "bytes")});
    counters_free(counters);
    return limiter;
}

static const json_t *kernel_named(const json_t *kernels, const char *name)
{
    size_t k = 0;
    while (k < json_array_size(kernels) &&
           !string_equal(data_string(json_array_get(kernels, k), "kernel"), name))
        k++;
    assert_true(k < json_array_size(kernels));
    return json_array_get(kernels, k);
}

static void kernels_of_every_kind_are_named_rightly(void **state)
{
    size_t right[LIMITER_COUNT] = {0}, wrong = 0;
    for (size_t k = 0; k < json_array_size(*state); k++) {
        const json_t *kernel = json_array_get(*state, k);
        Limiter limiter = limiter_of(kernel, 1);
        const bool is_right = limiter.kind == limiter_named(data_string(kernel, "limit"));
        if (!is_right)
            print_message("%s is called %s: %s\n", data_string(kernel, "kernel"), limiter_name(limiter.kind),
                          limiter.reason);
        right[limiter.kind] += is_right;
        wrong += !is_right;
        limiter_free(&limiter);
    }
    assert_true(wrong <= 1); // small_table: docs/counters.md tells of its kind
    for (LimiterKind kind = LIMITER_DRAM; kind < LIMITER_COUNT; kind++)
        assert_true(right[kind] >= 5);
}

static void the_advice_fits_the_cause(void **state)
{
    static const char *const expected[][3] = {
        {"copy_wide", "DRAM runs at", "only fewer bytes"},
        {"gather_far", "loads queue for", "neighbouring addresses"},
        {"scatter_l2", "store touches 32 sectors", "neighbouring addresses"},
        {"reread_l2", "L2 runs at", "larger tiles"},
        {"banks, stride 32", "is bank conflicts", "pad or swizzle"},
        {"banks_free", "shared memory runs at", "keep more in registers"},
        {"add_to_one", "in global memory", "fewer atomics reach memory"},
        {"add_in_shared", "in shared memory", "several copies"},
        {"multiply_f32", "arithmetic runs at", "fewer instructions"},
        {"sines", "one kind of instruction", "special functions"},
        {"scan's slowest", "KiB in flight an SM", "wider loads"},
        {"copy_few_threads", "occupancy is 12%", "more threads"},
        {"one_chain", "occupancy is 2%", "independent chains"},
        {"read_between_barriers", "at barriers", "smaller blocks"},
        {"copy_tiny", "us of work", "fuse it"},
        {"empty_blocks", "blocks start at", "fewer blocks"},
    };
    for (size_t k = 0; k < COUNT_OF(expected); k++) {
        Limiter limiter = limiter_of(kernel_named(*state, expected[k][0]), 1);
        if (!strstr(limiter.reason, expected[k][1]) || !strstr(limiter.advice, expected[k][2]))
            fail_msg("%s: %s; %s", expected[k][0], limiter.reason, limiter.advice);
        limiter_free(&limiter);
    }
}

static void many_short_steps_are_held_by_their_launches(void **state)
{
    Limiter limiter = limiter_of(kernel_named(*state, "copy_few_threads"), 100);
    assert_int_equal(limiter.kind, LIMITER_LAUNCH);
    limiter_free(&limiter);
}

static Limiter limiter_with_shared_memory_at(double l1_busy_pct, double shared_busy_pct)
{
    json_t *kernel = json_pack("{s:f, s:{s:f, s:f}}", "kernel_us", 100.0, "counters", "l1_busy_pct",
                               l1_busy_pct, "shared_busy_pct", shared_busy_pct);
    const Limiter limiter = limiter_of(kernel, 1);
    json_decref(kernel);
    return limiter;
}

static void passing_the_blame_does_not_hide_the_busiest_unit(void **state)
{
    (void)state;
    Limiter limiter = limiter_with_shared_memory_at(95, 55);
    assert_int_equal(limiter.kind, LIMITER_SHARED);
    assert_string_equal(limiter.reason, "shared memory runs at 55% of its peak, which keeps L1 at 95%");
    limiter_free(&limiter);
    limiter = limiter_with_shared_memory_at(60, 35);
    assert_int_equal(limiter.kind, LIMITER_LATENCY);
    assert_string_equal(limiter.reason, "L1, the busiest unit, runs at 60% of its peak");
    limiter_free(&limiter);
}

static void slow_loads_are_not_blamed_on_a_unit_that_they_do_not_pass(void **state)
{
    (void)state;
    static const struct {
        const char *busiest;
        LimiterKind kind;
    } expected[] = {{"compute_busy_pct", LIMITER_LATENCY},
                    {"shared_busy_pct", LIMITER_LATENCY},
                    {"dram_busy_pct", LIMITER_DRAM}};
    for (size_t k = 0; k < COUNT_OF(expected); k++) {
        json_t *kernel =
            json_pack("{s:f, s:{s:f, s:f, s:f}}", "kernel_us", 100.0, "counters", expected[k].busiest, 25.0,
                      "load_latency_ns", 1500.0, "load_wait_pct", 80.0);
        Limiter limiter = limiter_of(kernel, 1);
        assert_int_equal(limiter.kind, expected[k].kind);
        limiter_free(&limiter);
        json_decref(kernel);
    }
}

// Another chip may lack any of them.
static void a_missing_counter_is_never_quoted(void **state)
{
    for (size_t k = 0; k < json_array_size(*state); k++) {
        for (Counter missing = 0; missing < COUNTER_COUNT; missing++) {
            json_t *kernel = json_deep_copy(json_array_get(*state, k));
            json_object_del(json_object_get(kernel, "counters"), counter_info(missing)->name);
            Limiter limiter = limiter_of(kernel, 1);
            if (strstr(limiter.reason, "nan"))
                fail_msg("without %s: %s", counter_info(missing)->name, limiter.reason);
            limiter_free(&limiter);
            json_decref(kernel);
        }
    }
    Counters *none = counters_new();
    assert_int_equal(limiter_find(&(Workload){none, 100, 1, 0}).kind, LIMITER_NONE);
    counters_free(none);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(kernels_of_every_kind_are_named_rightly),
        cmocka_unit_test(the_advice_fits_the_cause),
        cmocka_unit_test(many_short_steps_are_held_by_their_launches),
        cmocka_unit_test(passing_the_blame_does_not_hide_the_busiest_unit),
        cmocka_unit_test(slow_loads_are_not_blamed_on_a_unit_that_they_do_not_pass),
        cmocka_unit_test(a_missing_counter_is_never_quoted),
    };
    return cmocka_run_group_tests(tests, read_kernels, free_kernels);
}
