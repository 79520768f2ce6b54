#include "runtime/search/recording.h"

#include "gen/base/file.h"
#include "gen/base/json_reader.h"
#include "gen/base/memory.h"
#include "runtime/search/recording_record.h"
#include "runtime/store/document.h"
#include "runtime/store/store.h"

#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

#define LIMIT_BYTES ((size_t)1 << 30)

typedef struct {
    json_t *head;                // the top-level fields, but for the records
    const char *cache, *results; // where the records of either format start
    bool is_document;            // Heddle's own
    Run *run;
} Recording;

// The fields that describe the records may come after them, so the records are only found here.
static bool read_head_field(JsonReader *reader, const char *name, void *context)
{
    Recording *recording = context;
    if ((recording->is_document = string_equal(name, "runs")))
        return false;
    if (string_equal(name, "cache") && json_reader_peek(reader) == '{')
        recording->cache = reader->at;
    else if (string_equal(name, "results") && json_reader_peek(reader) == '[')
        recording->results = reader->at;
    else
        return json_object_set_new(recording->head, name, json_reader_value(reader)) == 0;
    return json_reader_skip(reader);
}

static Result *convert(const Recording *recording, json_t *record, Error *error)
{
    if (recording->cache)
        return recording_from_cache(recording->head, record, error);
    const char *unit = data_string(json_object_get(recording->head, "metadata"), "timeunit");
    double unit_us = recording_unit_us(*unit ? unit : "ms");
    if (unit_us == 0) {
        error_set(error, ERROR_USAGE, "unknown `timeunit` '%s'", unit);
        return NULL;
    }
    return recording_from_t4(record, unit_us, error);
}

static bool read_record(JsonReader *reader, const char *name, void *context)
{
    (void)name;
    const Recording *recording = context;
    json_t *record = json_reader_value(reader);
    Result *result = record ? convert(recording, record, reader->error) : NULL;
    json_decref(record);
    if (result) {
        result->settled = true;
        run_add(recording->run, result);
    }
    return result != NULL;
}

// A file that was cut short gives the records before the cut.
static bool read_records(JsonReader *reader, Recording *recording)
{
    reader->at = recording->cache ? recording->cache : recording->results;
    reader->cut = false;
    return (recording->cache ? json_reader_object : json_reader_array)(reader, read_record, recording) ||
           reader->cut;
}

static Run *start_run(json_t *head, const char *name)
{
    const json_t *metadata = json_object_get(head, "metadata");
    const char *kernel = data_string(head, "kernel_name"), *device = data_string(head, "device_name"), *key;
    kernel = *kernel ? kernel : data_string(metadata, "kernel_name");
    device = *device ? device : data_string(metadata, "device_name");
    char *stem = string_format("%.*s", (int)strcspn(path_name(name), "."), path_name(name));
    Run *run = run_new(*kernel ? kernel : stem, "recorded");
    free(stem);
    if (*device)
        run->device = json_pack("{s:s}", "name", device);
    json_t *values;
    json_object_foreach(json_object_get(head, "tune_params"), key, values) run->total =
        MIN(MAX(run->total, 1) * (double)MAX(json_array_size(values), 1), 1e300);
    return run;
}

static bool parse_plain(const char *bytes, size_t length, const char *name, Runs *runs, Error *error)
{
    JsonReader reader = json_reader_new(bytes, length, true, error);
    while (reader.end > reader.at && !reader.end[-1]) // a crash can leave a file's last block zeroed
        reader.end--;
    if (json_reader_peek(&reader) != '{') {
        error_set(error, ERROR_USAGE,
                  "this is no Kernel Tuner cache, T4 file or Heddle result: each is a JSON object, in UTF-8");
        return json_reader_locate(&reader, name);
    }
    Recording recording = {.head = json_object()};
    const bool closed = json_reader_object(&reader, read_head_field, &recording);
    Run *run = recording.run = start_run(recording.head, name);
    run->complete = closed;
    const bool ok = (closed || reader.cut) &&
                    ((!recording.cache && !recording.results) || read_records(&reader, &recording));
    json_decref(recording.head);
    if (ok && run->count) {
        runs_add(runs, run);
        return true;
    }
    run_free(run);
    if (recording.is_document)
        return document_parse(bytes, length, name, NULL, runs, error);
    if (!ok)
        return json_reader_locate(&reader, name);
    return error_set(error, ERROR_USAGE,
                     "%s holds no records: a Kernel Tuner cache has them in `cache`, a T4 file in "
                     "`results`, and Heddle's JSON in `runs`",
                     name);
}

static bool is_gzip(const void *bytes, size_t length)
{
    return length >= 2 && memcmp(bytes, "\x1F\x8B", 2) == 0;
}

// A stream that was cut short gives what it holds.
static bool gunzip(const char *bytes, size_t length, const char *name, Text *plain, Error *error)
{
    z_stream stream = {.next_in = (const Bytef *)bytes, .avail_in = (uInt)MIN(length, LIMIT_BYTES)};
    int code = inflateInit2(&stream, 16 + MAX_WBITS);
    while (code == Z_OK && plain->length <= LIMIT_BYTES) {
        Bytef chunk[1 << 16];
        stream.next_out = chunk;
        stream.avail_out = sizeof chunk;
        code = inflate(&stream, Z_NO_FLUSH);
        text_add(plain, chunk, sizeof chunk - stream.avail_out);
        if (code == Z_STREAM_END && is_gzip(stream.next_in, stream.avail_in))
            code = inflateReset(&stream);
    }
    bool ok = code == Z_STREAM_END || code == Z_BUF_ERROR;
    if (code == Z_OK)
        error_set(error, ERROR_USAGE, "%s unpacks to more than the limit of %s", name,
                  size_text(LIMIT_BYTES).text);
    else if (!ok)
        error_set(error, ERROR_USAGE, "%s is a damaged gzip file: %s", name,
                  stream.msg ? stream.msg : zError(code));
    inflateEnd(&stream);
    return ok;
}

bool recording_parse(const char *bytes, size_t length, const char *name, Runs *runs, Error *error)
{
    Text plain = {0};
    bool ok = true;
    if (is_gzip(bytes, length)) {
        ok = gunzip(bytes, length, name, &plain, error);
        bytes = plain.data;
        length = plain.length;
    }
    if (ok)
        ok = length ? parse_plain(bytes, length, name, runs, error)
                    : error_set(error, ERROR_USAGE, "%s is empty", name);
    text_free(&plain);
    return ok;
}

bool recording_load(const char *path, Runs *runs, Error *error)
{
    if (store_recognize(path))
        return document_load(path, NULL, runs, error);
    Text text = {0};
    bool ok = file_read(path, LIMIT_BYTES, &text, error) &&
              recording_parse(text.data, text.length, path, runs, error);
    text_free(&text);
    return ok;
}
