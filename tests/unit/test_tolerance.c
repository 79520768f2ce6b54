// The rules of tolerance, and the checker's arithmetic on the host: layouts, fills and samples.
#include "runtime/worker/check/answer.h"
#include "runtime/worker/check/tolerance.h"
#include "runtime/worker/check/tools.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static Tolerance default_for(const char *type, double answer, double inputs, uint64_t count)
{
    return tolerance_default(element_type(type), &(Magnitudes){answer, answer / 2, inputs, count});
}

static void many_singles_get_four_units_in_the_last_place(void **state)
{
    (void)state;
    const Tolerance tolerance = default_for("f32", 8, 1e9, 256);
    assert_true(tolerance.relative == 0x1p-21 && tolerance.absolute == 0x1p-18);
}

static void a_few_results_may_carry_the_errors_of_larger_inputs(void **state)
{
    (void)state;
    assert_true(default_for("f32", 1, 64, 255).absolute == 0x1p-15);
    assert_true(default_for("f32", 1, 1e9, 1).absolute == 0x1p-11);
}

static void no_default_is_near_the_size_of_the_answer(void **state)
{
    (void)state;
    static const uint64_t counts[] = {1, 255, 256, 1 << 30};
    for (const ElementType *type = element_types(); type->name; type++) {
        for (size_t k = 0; element_is_float(type) && k < COUNT_OF(counts); k++) {
            const Tolerance tolerance = default_for(type->name, 0.25, 400, counts[k]);
            assert_true(tolerance.absolute > 0 && tolerance.absolute <= 0.25 / 64);
            // A coarser step than that is allowed in few elements only.
            assert_true(tolerance.relative <= 1.0 / 64 || tolerance_most_inexact(type, 1 << 20) < 1 << 17);
        }
    }
}

static void sentinels_take_no_part(void **state)
{
    (void)state;
    const Magnitudes mixed = {.answer = 1e19, .lower_half = 2, .inputs = 2, .count = 1000};
    assert_true(tolerance_typical(&mixed) == 2);
    assert_true(tolerance_default(element_type("f32"), &mixed).absolute == 0x1p-20);
    const Magnitudes halves = {.answer = 1e3, .lower_half = 1e-2, .inputs = 2, .count = 1000};
    assert_true(tolerance_default(element_type("bf16"), &halves).absolute <= 1e-2 / 64);
}

static void subnormal_answers_may_be_a_step_off_and_zeros_may_not(void **state)
{
    (void)state;
    assert_true(default_for("f16", 1e-6, 0, 1000).absolute == 0x1p-24);
    assert_true(default_for("f16", 0, 1, 1000).absolute == 0);
}

static void advice_names_a_tolerance_that_accepts_a_near_miss_only(void **state)
{
    (void)state;
    const ElementType *single = element_type("f32");
    assert_non_null(
        strstr(tolerance_advice(single, 1, 1.2e-5).text, "off by 1.2e-05 at most, so tolerance = 2e-05 "));
    assert_non_null(strstr(tolerance_advice(single, 1, 2e-5).text, "tolerance = 5e-05 "));
    assert_non_null(
        strstr(tolerance_advice(single, 1e-4, 3e-3).text, "{ relative = 0.005, absolute = 5e-07 }"));
    assert_string_equal(tolerance_advice(single, 1, 0.18).text, "");
    assert_string_equal(tolerance_advice(single, 1, NAN).text, "");
    assert_string_equal(tolerance_advice(element_type("i32"), 1, 1e-5).text, "");
}

static void each_element_of_a_strided_shape_is_found_again_and_nothing_else(void **state)
{
    (void)state;
    const PlanBuffer plan = {.name = "a",
                             .type = element_type("u16"),
                             .count = 24,
                             .offset = 3,
                             .rank = 4,
                             .shape = {2, 1, 3, 4},
                             .strides = {2, 999, 30, 5}};
    const Buffer buffer = buffer_describe(&plan, 0);
    const hd_view view = buffer_layout(&buffer);
    assert_int_equal(hd_position(&view, 12 + 2 * 4 + 3) - view.first, 2 + 2 * 30 + 3 * 5);
    size_t elements = 0;
    for (uint64_t position = view.first - 10; position < view.first + 200; position++) {
        const uint64_t index = hd_index_at(&view, position);
        elements += index < plan.count;
        assert_true(index >= plan.count || hd_position(&view, index) == position);
    }
    assert_int_equal(elements, plan.count);
}

static double drawn(const char *type_name, Fill fill, uint64_t index)
{
    const ElementType *type = element_type(type_name);
    const hd_fill made = fill_for_kernel(&fill, type);
    return element_value(type, hd_filled(&type->format, &made, index));
}

static void normal_and_zipf_have_their_distributions(void **state)
{
    (void)state;
    enum { DRAWS = 40000 };
    double sum = 0, squares = 0, keys[4] = {0};
    for (uint64_t k = 0; k < DRAWS; k++) {
        const double value = drawn("f32", (Fill){.kind = FILL_NORMAL, .lo = 5, .hi = 2}, k);
        sum += value;
        squares += (value - 5) * (value - 5);
        keys[(int)drawn("i32", (Fill){.kind = FILL_ZIPF, .lo = 4, .hi = 1}, k)]++;
        assert_in_range(drawn("u8", (Fill){.kind = FILL_NORMAL, .lo = 250, .hi = 20}, k), 100, 255);
    }
    assert_true(fabs(sum / DRAWS - 5) < 0.04 && fabs(squares / DRAWS - 4) < 0.12);
    for (int key = 0; key < 4; key++)
        assert_true(fabs(keys[key] / DRAWS - 0.48 / (key + 1)) < 0.01);
}

static void a_sample_is_whole_or_spread_and_has_both_ends(void **state)
{
    (void)state;
    static const uint64_t sizes[] = {1,         2, 127, 128, 129, 1000, EXPECT_IN_FULL, EXPECT_IN_FULL + 1,
                                     5ULL << 30};
    for (size_t k = 0; k < COUNT_OF(sizes); k++) {
        Elements sample = answer_sample(sizes[k]);
        assert_int_equal(sample.count, sizes[k] <= EXPECT_IN_FULL ? sizes[k] : 4096 + 128);
        qsort(sample.indices, sample.count, sizeof(uint64_t), order_u64);
        assert_true(sample.indices[0] == 0 && sample.indices[sample.count - 1] == sizes[k] - 1);
        for (size_t at = 1; at < sample.count; at++)
            assert_in_range(sample.indices[at] - sample.indices[at - 1], 1, sizes[k] / 2048 + 2);
        elements_free(&sample);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(many_singles_get_four_units_in_the_last_place),
        cmocka_unit_test(a_few_results_may_carry_the_errors_of_larger_inputs),
        cmocka_unit_test(no_default_is_near_the_size_of_the_answer),
        cmocka_unit_test(sentinels_take_no_part),
        cmocka_unit_test(subnormal_answers_may_be_a_step_off_and_zeros_may_not),
        cmocka_unit_test(advice_names_a_tolerance_that_accepts_a_near_miss_only),
        cmocka_unit_test(each_element_of_a_strided_shape_is_found_again_and_nothing_else),
        cmocka_unit_test(normal_and_zipf_have_their_distributions),
        cmocka_unit_test(a_sample_is_whole_or_spread_and_has_both_ends),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
