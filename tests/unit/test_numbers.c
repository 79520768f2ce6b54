// Intervals, element conversions and layout expressions, against values worked out independently.
#include "gen/base/memory.h"
#include "gen/base/random.h"
#include "gen/element.h"
#include "gen/expression.h"
#include "runtime/sweep/statistics.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static Result summary_of(float *samples, size_t count)
{
    Result result = {.samples_us = samples, .sample_count = count};
    statistics_summarize(&result);
    return result;
}

static void the_interval_uses_the_ranks_of_the_sign_test(void **state)
{
    (void)state;
    static const size_t ranks[][3] = {{6, 1, 6}, {9, 2, 8}, {20, 6, 15}, {100, 40, 61}};
    float samples[100];
    for (size_t k = 0; k < COUNT_OF(ranks); k++) {
        for (size_t sample = 0; sample < ranks[k][0]; sample++)
            samples[sample] = (float)(ranks[k][0] - sample);
        const Result result = summary_of(samples, ranks[k][0]);
        assert_true(result.time_us == (double)(ranks[k][0] + 1) / 2);
        assert_true(result.interval_us[0] == (double)ranks[k][1] &&
                    result.interval_us[1] == (double)ranks[k][2]);
    }
}

static void the_interval_covers_the_median_at_every_count(void **state)
{
    (void)state;
    Random random = {1};
    float samples[40];
    for (size_t count = 2; count <= COUNT_OF(samples); count++) {
        int covered = 0;
        for (int trial = 0; trial < 2000; trial++) {
            for (size_t k = 0; k < count; k++)
                samples[k] = (float)(100 + 10 * (random_unit(&random) + random_unit(&random) - 1));
            const Result result = summary_of(samples, count);
            covered += result.interval_us[0] <= 100 && result.interval_us[1] >= 100;
        }
        assert_in_range(covered, 1870, 2000);
    }
}

static void every_narrow_float_comes_back_from_its_value(void **state)
{
    (void)state;
    for (const ElementType *type = element_types(); type->name; type++)
        for (uint64_t bits = 0;
             element_is_float(type) && type->format.bytes <= 2 && bits <= hd_format_mask(&type->format);
             bits++)
            if (!isnan(element_value(type, bits)))
                assert_int_equal(element_bits(type, element_number(type, bits)), bits);
}

static void narrow_floats_have_their_published_values(void **state)
{
    (void)state;
    static const struct {
        const char *type;
        double value;
        uint64_t bits;
        bool exact;
    } known[] = {
        {"f16", 0.333251953125, 0x3555, true}, {"f16", 0x1p-24, 1, true},
        {"f16", 65504, 0x7BFF, true},          {"f16", 2049, 0x6800, false},
        {"f16", 65520, 0x7C00, false},         {"f16", 0x1p-25, 0, false},
        {"f16", 0x1.1p-25, 1, false},          {"bf16", -1.5, 0xBFC0, true},
        {"bf16", 0x1p-133, 1, true},           {"bf16", 257, 0x4380, false},
        {"bf16", 259, 0x4382, false},          {"f8e4m3", 448, 0x7E, true},
        {"f8e4m3", 0x1p-9, 1, true},           {"f8e4m3", 1e6, 0x7E, false},
        {"f8e5m2", 57344, 0x7B, true},         {"f8e5m2", 1e6, 0x7B, false},
        {"f8e5m2", -INFINITY, 0xFC, true},     {"bool", 7, 1, false},
    };
    for (size_t k = 0; k < COUNT_OF(known); k++) {
        const ElementType *type = element_type(known[k].type);
        assert_int_equal(element_bits(type, (Number){.is_float = true, .real = known[k].value}),
                         known[k].bits);
        assert_int_equal(element_value(type, known[k].bits) == known[k].value, known[k].exact);
    }
    assert_true(isnan(element_value(element_type("f8e4m3"), 0x7F)));
}

static void singles_round_as_the_host_does(void **state)
{
    (void)state;
    Random random = {3};
    for (int k = 0; k < 100000; k++) {
        const double value = ldexp(random_unit(&random) - 0.5, (int)random_below(&random, 300) - 160);
        const hd_pun rounded = {.single = (float)value};
        assert_int_equal(element_bits(element_type("f32"), (Number){.is_float = true, .real = value}),
                         rounded.low_bits);
    }
}

static void integers_wrap_as_in_c(void **state)
{
    (void)state;
    assert_int_equal(element_bits(element_type("u8"), (Number){.integer = 300}), 44);
    assert_int_equal(element_bits(element_type("i16"), (Number){.is_float = true, .real = -2.5}), 0xFFFE);
    assert_int_equal(element_number(element_type("i8"), 0x80).integer, -128);
    assert_string_equal(element_text(element_type("u64"), UINT64_MAX).text, "18446744073709551615");
}

#pragma GCC diagnostic ignored "-Wparentheses"
#define AS_IN_C(expression) assert_int_equal(value_of(#expression), (expression))

static int64_t value_of(const char *text)
{
    Error error;
    int64_t value = 0;
    Expression *expression = expression_parse(text, &error);
    assert_non_null(expression);
    assert_true(expression_value(expression, &(SlotPlace){37, 3, 128, 4, 32}, &value, &error));
    expression_free(expression);
    return value;
}

static void a_slot_has_the_value_that_c_gives_it(void **state)
{
    (void)state;
    enum { BLOCK = 128, ITEMS = 4, WARP = 32 };
    const int thread = 37, item = 3;
    AS_IN_C(thread / WARP * WARP * ITEMS + item * WARP + thread % WARP);
    AS_IN_C(thread ^ item << 2 | BLOCK >> 3 & 0x1F);
    AS_IN_C(item % 2 ? BLOCK - 1 - thread : item > 1 ? 5 : 6);
    AS_IN_C(-thread / ITEMS + ~item - !WARP + -thread % ITEMS);
    AS_IN_C((thread > 99 && BLOCK / (ITEMS - item) > 0) + (item == 3 || item <= 1) + 010);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_interval_uses_the_ranks_of_the_sign_test),
        cmocka_unit_test(the_interval_covers_the_median_at_every_count),
        cmocka_unit_test(every_narrow_float_comes_back_from_its_value),
        cmocka_unit_test(narrow_floats_have_their_published_values),
        cmocka_unit_test(singles_round_as_the_host_does),
        cmocka_unit_test(integers_wrap_as_in_c),
        cmocka_unit_test(a_slot_has_the_value_that_c_gives_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
