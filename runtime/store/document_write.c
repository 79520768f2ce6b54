#include "runtime/store/document.h"

#include "gen/base/memory.h"
#include "runtime/store/record.h"

// One call to the stream for a value; json_dumpf makes one for each token.
static void write_value(FILE *file, const json_t *value)
{
    char *text = json_dumps(value, record_digits(value) | JSON_ENCODE_ANY);
    fputs(text ? text : "null", file);
    free(text);
}

// A field or a variant a line, so that grep and diff work on the file.
static void write_run(FILE *file, const Run *run)
{
    json_t *head = record_of_run(run), *value;
    const char *name;
    fputs("{\n", file);
    json_object_foreach(head, name, value)
    {
        json_t *key = json_string(name);
        fputs("  ", file);
        write_value(file, key);
        fputs(": ", file);
        write_value(file, value);
        fputs(",\n", file);
        json_decref(key);
    }
    json_decref(head);
    fputs("  \"variants\": [", file);
    for (size_t k = 0; k < run->count; k++) {
        json_t *record = record_of_result(run->results[k]);
        fputs(k ? ",\n    " : "\n    ", file);
        write_value(file, record);
        json_decref(record);
    }
    fputs(run->count ? "\n  ]\n}" : "]\n}", file);
}

void document_write(FILE *file, const Runs *runs)
{
    fputs("{\"format\": 1, \"runs\": [", file);
    for (size_t k = 0; k < runs->count; k++) {
        fputs(k ? ", " : "", file);
        write_run(file, runs->runs[k]);
    }
    fputs("]}\n", file);
}
