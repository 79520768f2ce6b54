#include "runtime/store/document.h"

#include "gen/base/file.h"
#include "gen/base/json_reader.h"
#include "gen/base/key_set.h"
#include "gen/base/memory.h"
#include "runtime/store/rank.h"
#include "runtime/store/record.h"
#include "runtime/store/store.h"

#include <string.h>

#define DOCUMENT_LIMIT_BYTES ((size_t)2 << 30)

typedef struct {
    const char *spec;
    Runs *runs;
    bool has_format, has_runs;
    ValuePool pool;
    json_t *head; // the fields of the run being read
    Run *body;    // its results
    KeySet ids;   // and theirs
} Document;

static bool read_variant(JsonReader *reader, const char *name, void *context)
{
    (void)name;
    Document *document = context;
    json_t *record = json_reader_value(reader);
    Result *result = record ? record_to_result(record, &document->pool, reader->error) : NULL;
    json_decref(record);
    if (!result)
        return false;
    run_add(document->body, result);
    return key_set_add(&document->ids, result->id, NULL) ||
           error_set(reader->error, ERROR_USAGE, "variant %s appears twice in one run", result->id);
}

static bool read_run_field(JsonReader *reader, const char *name, void *context)
{
    Document *document = context;
    if (string_equal(name, "variants"))
        return json_reader_array(reader, read_variant, document);
    return json_object_set_new(document->head, name, json_reader_value(reader)) == 0;
}

static bool read_run(JsonReader *reader, const char *name, void *context)
{
    (void)name;
    Document *document = context;
    document->head = json_object();
    Run *body = document->body = run_new("", "");
    Run *run = json_reader_object(reader, read_run_field, document)
                   ? record_to_run(document->head, reader->error)
                   : NULL;
    const bool ok = run != NULL;
    if (run && (!document->spec || string_equal(document->spec, run->spec))) {
        for (size_t k = 0; k < body->count; k++)
            run_add(run, body->results[k]);
        body->count = 0;
        run_rank(run);
        runs_add(document->runs, run);
    } else {
        run_free(run);
    }
    run_free(body);
    json_decref(document->head);
    key_set_free(&document->ids);
    return ok;
}

static bool read_document_field(JsonReader *reader, const char *name, void *context)
{
    Document *document = context;
    if (string_equal(name, "runs")) {
        document->has_runs = true;
        return json_reader_array(reader, read_run, document);
    }
    json_t *value = json_reader_value(reader);
    bool ok = value != NULL;
    if (ok && string_equal(name, "format")) {
        document->has_format = json_number_value(value) == 1;
        if (json_number_value(value) > 1)
            ok = error_set(reader->error, ERROR_USAGE,
                           "format %g is from a newer Heddle; this one reads format 1",
                           json_number_value(value));
    }
    json_decref(value);
    return ok;
}

bool document_parse(const char *bytes, size_t length, const char *name, const char *spec, Runs *runs,
                    Error *error)
{
    if (length == 0)
        return error_set(error, ERROR_USAGE, "%s is empty", name);
    if (memchr(bytes, '\0', MIN(length, 8)))
        return error_set(error, ERROR_USAGE, "%s is UTF-16 or binary; results are UTF-8 JSON or a store",
                         name);
    if (string_equal((char[]){bytes[0], bytes[length > 1], '\0'}, "\x1F\x8B"))
        return error_set(error, ERROR_USAGE, "%s is compressed; gunzip it first", name);
    JsonReader reader = json_reader_new(bytes, length, false, error);
    Document document = {.spec = spec, .runs = runs};
    bool ok = json_reader_peek(&reader) == '{'
                  ? json_reader_object(&reader, read_document_field, &document)
                  : error_set(error, ERROR_USAGE, "'{' expected; this is not the JSON that --json writes");
    value_pool_free(&document.pool);
    if (ok && (json_reader_peek(&reader) || reader.at < reader.end))
        ok = error_set(error, ERROR_USAGE, "text follows the end of the document");
    if (!ok)
        return json_reader_locate(&reader, name);
    return (document.has_format && document.has_runs) ||
           error_set(error, ERROR_USAGE,
                     "%s lacks `\"format\": 1` or `runs`; it is not the JSON that --json writes", name);
}

bool document_load(const char *path, const char *spec, Runs *runs, Error *error)
{
    if (store_recognize(path)) {
        Store *store = store_open(path, false, error);
        const bool ok = store && store_load(store, spec, runs, error);
        store_close(store);
        return ok;
    }
    Text text = {0};
    const bool ok = file_read(path, DOCUMENT_LIMIT_BYTES, &text, error) &&
                    document_parse(text.data, text.length, path, spec, runs, error);
    text_free(&text);
    return ok;
}
