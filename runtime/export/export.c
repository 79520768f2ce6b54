#include "runtime/export/export.h"

#include "gen/base/file.h"
#include "gen/base/memory.h"
#include "runtime/backend/backend.h"
#include "runtime/export/buffers.h"
#include "runtime/export/expected.h"
#include "runtime/export/flatten.h"
#include "runtime/worker/check/checker.h"

extern const Embedded embedded_export[];

enum { MOST_CODE_BYTES = 1 << 28, BYTES_A_LINE = 32 };

typedef struct {
    ExportFiles *files;
    Exports *written;
} Export;

static void add_values(json_t *list, json_t *values, bool is_case)
{
    const char *name;
    json_t *value;
    json_object_foreach(values, name, value)
        json_array_append_new(list, json_pack("{ss sO sb}", "name", name, "value", value, "case", is_case));
}

static bool any_blocks(const Steps *steps)
{
    bool blocks = false;
    for (size_t k = 0; k < steps->count; k++)
        blocks |= steps->items[k].blocking;
    return blocks;
}

// What lua/variant.lua is given, less the measurement.
static json_t *make_job(Export *export, const char *folder, Spec *spec, const Point *point,
                        const Variant *variant, Error *error)
{
    const Plan *plan = variant->plan;
    Strings sources = {0}, obstacles = {0}, buffers = {0};
    Text expected = {0};
    bool ok = expected_values(spec, point, plan, &expected, error) &&
              buffers_as_source(plan, folder, export->files, &buffers, error);
    for (size_t k = 0; ok && k < plan->unit_count; k++) {
        const char *obstacle;
        char *source = flatten_unit(&plan->units[k], &obstacle, error);
        strings_add(&obstacles, obstacle);
        ok = source != NULL;
        strings_add(&sources, source);
        free(source);
    }
    json_t *job = NULL;
    if (ok) {
        json_t *values = json_array();
        add_values(values, variant->case_values, true);
        add_values(values, variant->axes, false);
        job = json_pack("{ss ss sO so so so so ss si sb sb}", "spec_name", spec_facts(spec)->name, "id",
                        variant->id, "plan", plan->json, "values", values, "sources",
                        data_from_strings(&sources), "obstacles", data_from_strings(&obstacles), "buffers",
                        data_from_strings(&buffers), "expected", expected.data ? expected.data : "", "passes",
                        (int)plan->passes, "copies_only", !steps_launch_any(&plan->steps), "blocks_host",
                        any_blocks(&plan->steps));
    }
    strings_free(&sources);
    strings_free(&obstacles);
    strings_free(&buffers);
    text_free(&expected);
    return job;
}

static void add_measurement(json_t *job, const Spec *spec, const Choice *choice, bool timed)
{
    const json_t *settings = timed ? json_object_get(choice->run->provenance, "settings") : NULL;
    const char *cache = data_string(settings, "cache");
    json_object_set_new(job, "arch", data_new_string(choice->arch));
    json_object_set_new(job, "time_us", json_real(timed ? choice->result->time_us : 0));
    json_object_set_new(job, "device_name",
                        json_string(timed ? data_string(choice->run->device, "name") : ""));
    json_object_set_new(job, "hot",
                        json_boolean(*cache ? string_equal(cache, "hot") : spec_facts(spec)->hot));
}

// A run knows what the variant was compiled for. Without one, its source must tell.
static void add_target(json_t *job, const Choice *choice, const Backend *backend)
{
    const char *compiled_for = choice->run ? data_string(choice->result->extra, "target") : "";
    char *target = *compiled_for ? string_copy(compiled_for) : NULL;
    const json_t *sources = json_object_get(job, "sources");
    for (size_t k = 0; !target && backend->specific_target && k < json_array_size(sources); k++)
        target = backend->specific_target(choice->arch, json_string_value(json_array_get(sources, k)));
    json_object_set_new(job, "target", data_new_string(target ? target : choice->arch));
    free(target);
}

// Writes a binary as string literals, in a file that is named by its hash, and sets the module's `file`.
static bool add_binary(Export *export, const char *folder, json_t *module, Error *error)
{
    Text bytes = {0}, text = {0};
    if (!file_read(data_string(module, "path"), MOST_CODE_BYTES, &bytes, error))
        return false;
    text_append(&text, "// Exported by Heddle: the machine code that was checked.");
    for (size_t k = 0; k < bytes.length; k++)
        text_printf(&text, "%s\\%o",
                    k % BYTES_A_LINE ? ""
                    : k              ? "\"\n\""
                                     : "\n\"",
                    (unsigned char)bytes.data[k]);
    text_append(&text, "\"\n");
    char *name = string_format("code/%.16s.inc", hash_bytes(bytes.data, bytes.length).hex);
    export_files_add(export->files, folder, name, text.data, false);
    json_object_set_new(module, "file", json_string(name));
    free(name);
    text_free(&bytes);
    text_free(&text);
    return true;
}

static json_t *render_variant(Export *export, const char *folder, const Winner *winner, Error *error)
{
    for (size_t k = 0; k < json_array_size(winner->code); k++)
        if (!add_binary(export, folder, json_array_get(winner->code, k), error))
            return NULL;
    json_t *job = make_job(export, folder, winner->spec, &winner->point, &winner->variant, error);
    if (!job)
        return NULL;
    json_object_set_new(job, "code", winner->code ? json_incref(winner->code) : json_array());
    add_measurement(job, winner->spec, &winner->choice, winner->timed);
    add_target(job, &winner->choice, winner->backend);
    json_object_set_new(job, "backend", json_string(winner->backend->name));
    json_t *rendered = spec_call(winner->spec, &winner->point, embedded_export, "variant", job, error);
    json_decref(job);
    return rendered;
}

static void add_files(Export *export, const char *folder, const json_t *rendered)
{
    size_t k;
    json_t *file;
    json_array_foreach(json_object_get(rendered, "files"), k, file)
        export_files_add(export->files, folder, data_string(file, "name"), data_string(file, "text"), false);
}

static bool add_checker_kernels(Spec *spec, Text *kernels, Error *error)
{
    static const char *const files[] = {CHECKER_FILES};
    bool ok = true;
    for (size_t k = 0; ok && k < COUNT_OF(files); k++) {
        Unit unit;
        if ((ok = spec_render(spec, files[k], &unit, error)))
            text_append(kernels, unit.text);
        unit_free(&unit);
    }
    return ok;
}

static bool render_shared(Export *export, Spec *spec, const Point *point, const Backend *backend,
                          json_t *summaries, const char *folder, Error *error)
{
    Text kernels = {0};
    json_t *job = NULL, *rendered = NULL;
    if (add_checker_kernels(spec, &kernels, error)) {
        job = json_pack("{ss ss sO ss}", "name", spec_facts(spec)->name, "backend", backend->name, "winners",
                        summaries, "kernels", kernels.data);
        rendered = spec_call(spec, point, embedded_export, "folder", job, error);
    }
    add_files(export, folder, rendered);
    const bool ok = rendered != NULL;
    text_free(&kernels);
    json_decref(job);
    json_decref(rendered);
    return ok;
}

static void add_exported(Exports *exports, const char *folder, const json_t *summary)
{
    exports->items = memory_grow(exports->items, exports->count, sizeof *exports->items);
    exports->items[exports->count++] = (Exported){.path = path_join(folder, data_string(summary, "file")),
                                                  .id = string_copy(data_string(summary, "id")),
                                                  .case_text = string_copy(data_string(summary, "case")),
                                                  .axes_text = string_copy(data_string(summary, "axes")),
                                                  .time_us = data_number(summary, "time_us")};
}

void exports_free(Exports *exports)
{
    for (size_t k = 0; k < exports->count; k++) {
        free(exports->items[k].path);
        free(exports->items[k].id);
        free(exports->items[k].case_text);
        free(exports->items[k].axes_text);
    }
    free(exports->items);
    free(exports->bundle);
}

static bool render_vendor(Export *export, const Winners *winners, const Backend *backend, const char *folder,
                          Error *error)
{
    json_t *summaries = json_array();
    const Winner *last = NULL;
    bool ok = true;
    for (const Winner *winner = winners->items; ok && winner < winners->items + winners->count; winner++) {
        if (winner->backend != backend)
            continue;
        json_t *rendered = render_variant(export, folder, last = winner, error);
        if ((ok = rendered != NULL)) {
            json_t *summary = json_object_get(rendered, "summary");
            add_exported(export->written, folder, summary);
            json_array_append(summaries, summary);
            add_files(export, folder, rendered);
        }
        json_decref(rendered);
    }
    ok = ok && (!last || render_shared(export, last->spec, &last->point, backend, summaries, folder, error));
    json_decref(summaries);
    return ok;
}

bool export_source(const Winners *winners, const char *folder, ExportFiles *files, Exports *written,
                   Error *error)
{
    Export export = {files, written};
    bool ok = true, mixed = false;
    for (size_t k = 0; k < winners->count; k++)
        mixed = mixed || winners->items[k].backend != winners->items[0].backend;
    for (const Backend *backend = backends; ok && backend->name; backend++) {
        char *own = mixed ? path_join(folder, backend->name) : string_copy(folder);
        ok = backend->emulated || render_vendor(&export, winners, backend, own, error);
        free(own);
    }
    return ok;
}
