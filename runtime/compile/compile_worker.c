// A compile worker. It is told its back end and the cache, replies with the compiler's `about`, and then
// answers one request at a time:
//   { check }                  whether the compiler knows that target
//   { target, emit, ... }      a listing, as raw bytes
//   { target, keys, ... }      a cache entry (see cache.h), which it has also stored
// The program's text travels as raw bytes. A failure that is not the source's fault comes back as `error`.
#include "gen/base/memory.h"
#include "runtime/compile/cache.h"
#include "runtime/compile/pool.h"
#include "runtime/process/worker.h"

#include <malloc.h>

static json_t *failure(const Error *error)
{
    return json_pack("{so}", "error", data_from_error(error));
}

static void output_free(Output *output)
{
    text_free(&output->binary);
    text_free(&output->log);
    json_decref(output->kernels);
    json_decref(output->symbols);
}

static json_t *built_entry(const json_t *request, const Output *output, const char *binary)
{
    const json_t *counts = json_object_get(request, "counts");
    json_t *units = json_array();
    for (size_t u = 0, next = 0; u < json_array_size(counts); u++) {
        json_t *kernels = json_array();
        for (json_int_t k = 0; k < json_integer_value(json_array_get(counts, u)); k++)
            json_array_append(kernels, json_array_get(output->kernels, next++));
        json_t *symbols = output->symbols ? json_incref(output->symbols) : json_array();
        json_array_append_new(units, json_pack("{soso}", "kernels", kernels, "symbols", symbols));
    }
    return json_pack("{ssso}", "binary", binary, "units", units);
}

// A refusal of a batch says nothing of any one unit, so it is stored for the program alone.
static bool store(const char *cache, const json_t *request, json_t *entry, Error *error)
{
    const json_t *keys = json_object_get(request, "keys"), *units = json_object_get(entry, "units");
    const char *program_key = data_string(request, "program_key");
    bool ok = !*program_key || cache_write_entry(cache, program_key, entry, error);
    for (size_t u = 0; ok && u < json_array_size(keys) && (units || json_array_size(keys) == 1); u++) {
        json_t *own = json_copy(entry);
        if (units)
            json_object_set_new(own, "units", json_pack("[O]", json_array_get(units, u)));
        ok = cache_write_entry(cache, json_string_value(json_array_get(keys, u)), own, error);
        json_decref(own);
    }
    return ok;
}

static json_t *build(const Compiler *compiler, const char *cache, const json_t *request,
                     const Program *program)
{
    Output output = {0};
    Error error = {0};
    json_t *entry = NULL;
    if (compiler->compile(program, &output, &error)) {
        char *binary = cache_write_binary(cache, &output.binary, compiler->binary_extension, &error);
        entry = binary ? built_entry(request, &output, binary) : NULL;
        free(binary);
    } else if (error.cause) {
        entry = json_pack("{sssoss}", "cause", cause_name(error.cause), "reason",
                          data_new_string(error.message), "place", data_string(request, "place"));
    }
    output_free(&output);
    if (entry && store(cache, request, entry, &error))
        return entry;
    json_decref(entry);
    return failure(&error);
}

static json_t *answer(const Compiler *compiler, const char *cache, const json_t *request, const Text *text,
                      Output *listing)
{
    Error error = {0};
    if (json_object_get(request, "check"))
        return compiler->check_target(data_string(request, "check"), &error) ? json_object()
                                                                             : failure(&error);
    const Program program = {.target = data_string(request, "target"),
                             .text = text->data ? text->data : "",
                             .entries = json_object_get(request, "entries"),
                             .symbols = json_object_get(request, "symbols"),
                             .options = json_object_get(request, "options"),
                             .folders = json_object_get(request, "folders"),
                             .plain = data_flag(request, "plain"),
                             .line_info = data_flag(request, "line_info"),
                             .emit = json_string_value(json_object_get(request, "emit"))};
    if (!program.emit)
        return build(compiler, cache, request, &program);
    return compiler->compile(&program, listing, &error) ? json_object() : failure(&error);
}

static void serve(const Compiler *compiler, const char *cache)
{
    for (bool connected = true; connected;) {
        Text text = {0};
        Output listing = {0};
        json_t *request = channel_receive(WORKER_CHANNEL, &text);
        json_t *reply = request ? answer(compiler, cache, request, &text, &listing) : NULL;
        connected = reply && channel_send(WORKER_CHANNEL, reply, listing.binary.data, listing.binary.length);
        json_decref(reply);
        json_decref(request);
        output_free(&listing);
        text_free(&text);
    }
}

// A compiler's first run pays for paging in and setting up. An empty program pays that while the parent is
// still waiting for the device.
static void warm_up(const Compiler *compiler, const char *target)
{
    Output output = {0};
    Error ignored;
    if (*target && !channel_ready(WORKER_CHANNEL, 0))
        compiler->compile(&(Program){.target = target, .text = ""}, &output, &ignored);
    output_free(&output);
}

int compile_worker_main(void)
{
    // Compilers free their whole heap after each program; keeping it saves faulting the pages in again.
    mallopt(M_TRIM_THRESHOLD, 256 << 20);
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TOP_PAD, 4 << 20);

    Text cache = {0};
    Error error = {0};
    json_t *start = channel_receive(WORKER_CHANNEL, &cache), *about = NULL;
    const Backend *backend = backend_named(data_string(start, "backend"), &error);
    const bool opened = backend && backend->compiler->open(&about, &error);
    json_t *reply = opened ? json_pack("{sO}", "about", about) : failure(&error);
    if (channel_send(WORKER_CHANNEL, reply, NULL, 0) && opened) {
        if (data_flag(start, "warm_up"))
            warm_up(backend->compiler, data_string(about, "warm_up_target"));
        serve(backend->compiler, cache.data);
    }
    json_decref(reply);
    json_decref(about);
    json_decref(start);
    text_free(&cache);
    return opened ? 0 : (int)error.kind;
}
