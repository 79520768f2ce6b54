#include "gen/base/memory.h"
#include "runtime/report/formats.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

static Result *add_result(Run *run, Status status, const char *reason)
{
    Result *result = result_new();
    snprintf(result->id, sizeof result->id, "id%zu", run->count);
    result_set_outcome(result, status, CAUSE_NONE, reason);
    run_add(run, result);
    return result;
}

static char *xml_of(const Runs *runs)
{
    char *xml = NULL;
    size_t length = 0;
    FILE *file = open_memstream(&xml, &length);
    junit_write(file, runs);
    fclose(file);
    return xml;
}

static void failures_gates_and_users_text(void **state)
{
    (void)state;
    Runs runs = {0};
    Run *run = run_new("a\"b", "sm_90");
    run->complete = true;
    runs_add(&runs, run);
    add_result(run, STATUS_OK, NULL)->axes = json_pack("{s:s}", "type", "pair<int>");
    add_result(run, STATUS_SKIPPED, "not UTF-8: \xFF");
    add_result(run, STATUS_COMPILE_ERROR, "x < y && ]]>\x1B\nsecond line");
    result_set_extra(add_result(run, STATUS_BUILT, NULL), "gate", json_string("more registers"));
    char *xml = xml_of(&runs);
    static const char *const parts[] = {
        "<testsuite name=\"a&#34;b.sm_90\" tests=\"4\" failures=\"2\" errors=\"0\" skipped=\"1\">",
        "name=\"type=pair&#60;int&#62; [id0]\"",
        "<skipped message=\"not UTF-8: ?\">",
        "<failure type=\"compile-error\" message=\"x &#60; y &#38;&#38; ]]&#62;?\">",
        "&#10;second line</failure>",
        "<failure type=\"gate\" message=\"more registers\">",
    };
    for (size_t k = 0; k < COUNT_OF(parts); k++)
        if (!strstr(xml, parts[k]))
            fail_msg("no %s in %s", parts[k], xml);
    free(xml);
    runs_free(&runs);
}

static void a_sweep_that_was_stopped_fails(void **state)
{
    (void)state;
    Runs runs = {0};
    Run *run = run_new("copy", "sm_90");
    runs_add(&runs, run);
    add_result(run, STATUS_OK, NULL);
    char *xml = xml_of(&runs);
    assert_non_null(strstr(xml, "tests=\"2\" failures=\"1\""));
    assert_non_null(strstr(xml, "<failure type=\"unfinished\""));
    free(xml);
    runs_free(&runs);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(failures_gates_and_users_text),
                                       cmocka_unit_test(a_sweep_that_was_stopped_fails)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
