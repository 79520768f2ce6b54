#include "runtime/report/formats.h"

#include "gen/base/memory.h"
#include "runtime/report/findings.h"

#include <string.h>

void markup_write_text(FILE *file, const char *text)
{
    json_t *valid = data_new_string(text);
    for (const char *c = json_string_value(valid); *c; c++) {
        if (strchr("<>&\"'\n\r\t", *c)) {
            fprintf(file, "&#%d;", *c);
        } else if (string_starts(c, "\xEF\xBF\xBE") || string_starts(c, "\xEF\xBF\xBF")) {
            fputc('?', file); // XML has no way to write these two, nor the control characters
            c += 2;
        } else {
            fputc((unsigned char)*c < 0x20 ? '?' : *c, file);
        }
    }
    json_decref(valid);
}

static void write_attribute(FILE *file, const char *name, const char *value)
{
    fprintf(file, " %s=\"", name);
    markup_write_text(file, value);
    fputc('"', file);
}

// A variant that trips a gate keeps its status, and fails here.
static bool fails(const Result *result)
{
    return result_failed(result) || *data_string(result->extra, "gate");
}

static void write_outcome(FILE *file, const Result *result)
{
    const bool gated = fails(result) && !result_failed(result);
    const char *reason = result->reason ? result->reason : status_name(result->status);
    reason = gated ? data_string(result->extra, "gate") : reason;
    char *first_line = string_format("%.*s", (int)strcspn(reason, "\n"), reason);
    fputs(fails(result) ? "<failure" : "<skipped", file);
    if (fails(result))
        write_attribute(file, "type", gated ? "gate" : status_name(result->status));
    write_attribute(file, "message", first_line);
    fputc('>', file);
    markup_write_text(file, reason);
    fputs(fails(result) ? "</failure>" : "</skipped>", file);
    free(first_line);
}

static void write_remarks(FILE *file, const Result *result)
{
    Text text = {0};
    if (result->status == STATUS_UNCHECKED)
        text_append(&text, "\nunchecked: the spec gives nothing to check against");
    for (const VerdictFlag *flag = verdict_flags; flag->name; flag++)
        if (result->flags & flag->flag)
            text_printf(&text, "\n%s: %s", flag->name, flag->meaning);
    if (text.length && result->reason)
        text_printf(&text, "\n%s", result->reason);
    if (text.length) {
        fputs("<system-out>", file);
        markup_write_text(file, text.data + 1);
        fputs("</system-out>", file);
    }
    text_free(&text);
}

// Without this, a sweep that was stopped would be a suite in which all passed.
static void write_unfinished(FILE *file, const char *suite)
{
    fputs("    <testcase", file);
    write_attribute(file, "classname", suite);
    fputs(" name=\"the remaining variants\"><failure type=\"unfinished\" message=\"the sweep ended before "
          "them\"/>"
          "</testcase>\n",
          file);
}

static void write_case(FILE *file, const char *suite, const Result *result)
{
    char *values = data_pairs(result->case_values), *axes = data_pairs(result->axes);
    char *name =
        string_format("%s%s%s%s[%s]", values, *values ? " " : "", axes, *axes ? " " : "", result->id);
    fputs("    <testcase", file);
    write_attribute(file, "classname", suite);
    write_attribute(file, "name", name);
    fprintf(file, " time=\"%.6f\">", result->time_us * 1e-6);
    if (result->status == STATUS_SKIPPED || fails(result))
        write_outcome(file, result);
    write_remarks(file, result);
    fputs("</testcase>\n", file);
    free(values);
    free(axes);
    free(name);
}

static void write_counts(FILE *file, Run *const *runs, size_t count, bool with_skipped)
{
    size_t tests = 0, failures = 0, skipped = 0;
    for (size_t r = 0; r < count; r++) {
        tests += runs[r]->count + !runs[r]->complete;
        failures += !runs[r]->complete;
        for (size_t k = 0; k < runs[r]->count; k++) {
            const Result *result = runs[r]->results[k];
            failures += fails(result);
            skipped += result->status == STATUS_SKIPPED && !fails(result);
        }
    }
    fprintf(file, " tests=\"%zu\" failures=\"%zu\" errors=\"0\"", tests, failures);
    fprintf(file, with_skipped ? " skipped=\"%zu\">\n" : ">\n", skipped);
}

void junit_write(FILE *file, const Runs *runs)
{
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"heddle\"", file);
    write_counts(file, runs->runs, runs->count, false);
    for (size_t r = 0; r < runs->count; r++) {
        const Run *run = runs->runs[r];
        char *suite = string_format("%s.%s", run->spec, run->arch ? run->arch : "");
        fputs("  <testsuite", file);
        write_attribute(file, "name", suite);
        write_counts(file, &runs->runs[r], 1, true);
        for (size_t k = 0; k < run->count; k++)
            write_case(file, suite, run->results[k]);
        if (!run->complete)
            write_unfinished(file, suite);
        fputs("  </testsuite>\n", file);
        free(suite);
    }
    fputs("</testsuites>\n", file);
}
