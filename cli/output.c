#include "cli/output.h"

#include "gen/base/interrupt.h"
#include "gen/base/memory.h"
#include "runtime/report/findings.h"
#include "runtime/report/formats.h"
#include "runtime/session/destination.h"
#include "runtime/store/document.h"
#include "runtime/store/record.h"

static Destinations destinations_of(const Options *options)
{
    return (Destinations){{[OUTPUT_JSON] = options->json,
                           [OUTPUT_CSV] = options->csv,
                           [OUTPUT_T4] = options->t4,
                           [OUTPUT_JUNIT] = options->junit,
                           [OUTPUT_HTML] = options->html,
                           [OUTPUT_MARKDOWN] = options->markdown}};
}

FILE *output_terminal(const Options *options)
{
    const Destinations destinations = destinations_of(options);
    for (size_t k = 0; k < OUTPUT_KINDS; k++)
        if (destination_is_standard(destinations.paths[k]))
            return stderr;
    return stdout;
}

TableOptions output_table(const Options *options)
{
    return (TableOptions){.top = (size_t)options->top, .all = options->all};
}

bool output_check(const Options *options, Error *error)
{
    const Destinations destinations = destinations_of(options);
    Strings inputs = strings_copy(&options->words);
    if (options->build.baseline)
        strings_add(&inputs, options->build.baseline);
    const bool ok = destinations_check(&destinations, &inputs, error);
    strings_free(&inputs);
    return ok;
}

bool output_file(const char *path, FileWriter *write, const void *content, Error *error)
{
    if (!destination_is_standard(path))
        return !path ||
               (destination_check_unread(path, error) && file_write_through(path, write, content, error));
    write(stdout, content); // main checks the stream
    return true;
}

static void write_value(FILE *file, const void *value)
{
    json_dumpf(value, file, JSON_INDENT(2) | RECORD_DIGITS | JSON_ENCODE_ANY);
    fputc('\n', file);
}

bool output_json(const Options *options, const char *key, json_t *list, Error *error)
{
    json_t *document = json_pack("{s:i, s:o}", "format", 1, key, list);
    const bool ok = output_file(options->json, write_value, document, error);
    json_decref(document);
    return ok;
}

typedef struct {
    void (*write)(FILE *file, const Runs *runs);
    const Runs *runs;
} Format;

static void write_format(FILE *file, const void *content)
{
    const Format *format = content;
    format->write(file, format->runs);
}

bool output_files(const Options *options, const Runs *runs, Error *error)
{
    const char *const paths[] = {options->json, options->csv, options->t4, options->junit};
    const Format formats[] = {
        {document_write, runs}, {csv_write, runs}, {t4_write, runs}, {junit_write, runs}};
    findings_attach(runs);
    bool ok = true;
    for (size_t k = 0; k < COUNT_OF(formats); k++) // one that fails does not cost the others
        ok &= output_file(paths[k], write_format, &formats[k], error);
    interrupt_deferred = false; // nothing is left to lose
    return ok;
}

bool output_results(const Options *options, const Runs *runs, bool stored, Error *error)
{
    FILE *terminal = output_terminal(options);
    TableOptions table = output_table(options);
    table.out = stored ? options->environment.out : NULL;
    // The files come first: a pipe that closes early, as `| head` does, ends the process.
    const bool ok = output_files(options, runs, error);
    fflush(stdout);
    for (size_t k = 0; k < runs->count; k++) {
        fputs(k ? "\n" : "", terminal);
        table_print(terminal, runs->runs[k], &table);
    }
    fflush(terminal);
    return ok;
}
