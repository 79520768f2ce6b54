// Which arguments fit which parameters.
#include "gen/base/memory.h"
#include "runtime/compile/arguments.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

#define SCALAR(kind, bytes)                                                                                  \
    {                                                                                                        \
        bytes, HD_KIND_##kind, HD_KIND_OTHER, 0                                                              \
    }
#define POINTER(kind, bytes)                                                                                 \
    {                                                                                                        \
        8, HD_KIND_POINTER, HD_KIND_##kind, bytes                                                            \
    }

typedef enum { FITS, WARNS, FAILS } Verdict;

static const struct {
    ArgumentKind kind;
    const char *type; // NULL for a struct
    uint64_t value;
    Parameter parameter;
    Verdict verdict;
} samples[] = {
    {ARGUMENT_VALUE, "i32", 2, SCALAR(INTEGER, 4), FITS},
    {ARGUMENT_VALUE, "i32", 2, SCALAR(FLOAT, 4), FAILS},
    {ARGUMENT_VALUE, "u64", 0, SCALAR(FLOAT, 8), FAILS},
    {ARGUMENT_VALUE, "f32", 0, SCALAR(INTEGER, 4), FAILS},
    {ARGUMENT_VALUE, "i32", 2, SCALAR(INTEGER, 8), FAILS},
    {ARGUMENT_VALUE, "i16", 2, SCALAR(FLOAT, 2), FAILS},
    {ARGUMENT_VALUE, "u16", 2, SCALAR(FLOAT, 2), FITS},
    {ARGUMENT_VALUE, "f16", 2, SCALAR(INTEGER, 2), FITS},
    {ARGUMENT_VALUE, "f64", 2, SCALAR(OTHER, 8), FITS},
    {ARGUMENT_VALUE, NULL, 2, SCALAR(FLOAT, 8), FITS},
    {ARGUMENT_VALUE, "u64", 0, POINTER(FLOAT, 4), FITS},
    {ARGUMENT_VALUE, "u64", 1000, POINTER(FLOAT, 4), FAILS},
    {ARGUMENT_VALUE, "f64", 0, POINTER(FLOAT, 4), FAILS},
    {ARGUMENT_GRID_OF, "u32", 0, SCALAR(FLOAT, 4), FAILS},
    {ARGUMENT_TEXTURE, "f32", 0, SCALAR(INTEGER, 8), FITS},
    {ARGUMENT_BUFFER, "f32", 0, SCALAR(INTEGER, 8), WARNS},
    {ARGUMENT_BUFFER, "f64", 0, SCALAR(FLOAT, 8), FAILS},
    {ARGUMENT_BUFFER, "f32", 0, POINTER(FLOAT, 4), FITS},
    {ARGUMENT_BUFFER, "f32", 0, POINTER(OTHER, 0), FITS},
    {ARGUMENT_BUFFER, "f32", 0, POINTER(INTEGER, 1), FITS},
    {ARGUMENT_BUFFER, "u16", 0, POINTER(FLOAT, 2), FITS},
    {ARGUMENT_BUFFER, "f32", 0, POINTER(FLOAT, 8), WARNS},
    {ARGUMENT_BUFFER, "f32", 0, POINTER(FLOAT, 2), WARNS},
    {ARGUMENT_BUFFER, "i32", 0, POINTER(FLOAT, 4), WARNS},
};

static void each_sample_gets_its_verdict(void **state)
{
    (void)state;
    for (size_t k = 0; k < COUNT_OF(samples); k++) {
        const ElementType *type = samples[k].type ? element_type(samples[k].type) : NULL;
        const bool by_value = samples[k].kind == ARGUMENT_VALUE || samples[k].kind == ARGUMENT_GRID_OF;
        Argument argument = {.kind = samples[k].kind,
                             .name = "given",
                             .type = type,
                             .size_bytes = type && by_value ? type->format.bytes : 8,
                             .value = (unsigned char *)&samples[k].value};
        const Step launch = {.arguments = &argument, .argument_count = 1};
        const KernelInfo kernel = {.parameters = (Parameter *)&samples[k].parameter, .parameter_count = 1};
        Strings warnings = {0};
        Error error = {0};
        const bool fits = arguments_fit(&launch, "scale<4>", &kernel, &warnings, &error) &&
                          arguments_fit(&launch, "scale<8>", &kernel, &warnings, &error);
        if (fits != (samples[k].verdict != FAILS) || warnings.count != (samples[k].verdict == WARNS))
            fail_msg("sample %zu: %zu warnings; %s", k, warnings.count, error.message);
        const char *said = warnings.count ? warnings.items[0] : error.message;
        assert_true(samples[k].verdict == FITS ||
                    (strstr(said, "1 of the kernel scale ") && strstr(said, "given")));
        assert_int_equal(error.cause, fits ? CAUSE_NONE : CAUSE_ARGUMENTS);
        strings_free(&warnings);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_sample_gets_its_verdict)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
