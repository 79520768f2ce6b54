#include "runtime/export/export.h"

#include "gen/base/file.h"
#include "gen/base/memory.h"
#include "runtime/backend/backend.h"
#include "runtime/export/expected.h"
#include "runtime/export/flatten.h"
#include "runtime/store/current.h"

#include <stdio.h>
#include <string.h>

// In the first line of every file that an export makes, and so may replace.
static const char mark[] = "Exported by Heddle";

typedef struct {
    const SpecRequest *request;
    bool by_id;
    json_t *files;    // by path: { text } or { from }, a file to copy
    json_t *variants; // what export_write gives
} Export;

static void add_values(json_t *list, json_t *values, bool is_case)
{
    const char *name;
    json_t *value;
    json_object_foreach(values, name, value)
        json_array_append_new(list, json_pack("{ss sO sb}", "name", name, "value", value, "case", is_case));
}

// What templates/export/variant.lua is given.
static json_t *make_job(Spec *spec, const Point *point, const Variant *variant, Error *error)
{
    json_t *sources = json_array(), *values = json_array(),
           *units = json_object_get(variant->plan->json, "units");
    add_values(values, variant->case_values, true);
    add_values(values, variant->axes, false);
    json_t *job = json_pack("{sO ss sO so so}", "spec", spec_facts(spec)->json, "id", variant->id, "plan",
                            variant->plan->json, "values", values, "sources", sources);
    bool ok =
        json_object_set_new(job, "expected", expected_values(spec, point, variant->plan->json, error)) == 0;
    for (size_t k = 0; ok && k < json_array_size(units); k++) {
        char *source = flatten_unit(json_array_get(units, k), error);
        ok = source && json_array_append_new(sources, data_new_string(source)) == 0;
        free(source);
    }
    if (ok)
        return job;
    json_decref(job);
    return NULL;
}

static void add_measurement(json_t *job, const Choice *choice, bool timed)
{
    const json_t *settings = timed ? json_object_get(choice->run->provenance, "settings") : NULL;
    const char *cache = data_string(settings, "cache");
    json_object_set_new(job, "arch", data_new_string(choice->arch));
    json_object_set_new(job, "time_us", json_real(timed ? choice->result->time_us : 0));
    json_object_set_new(job, "device_name",
                        json_string(timed ? data_string(choice->run->device, "name") : ""));
    json_object_set_new(job, "cache",
                        json_string(*cache ? cache : data_string(json_object_get(job, "spec"), "cache")));
}

static json_t *render_variant(const Export *export, Spec *spec, const Point *point, const Choice *choice,
                              const Backend *backend, Error *error)
{
    Variant variant = {0};
    json_t *job = NULL, *rendered = NULL;
    bool ok = spec_lower(spec, point, &variant, error);
    if (ok && !variant.plan)
        ok = error_set(error, ERROR_USAGE, "variant %s is skipped on %s: %s", variant.id, choice->arch,
                       variant.skip_reason);
    char *change = ok && choice->run ? result_change(choice->run, choice->result, spec, &variant) : NULL;
    if (change && !export->by_id)
        ok = error_set(error, ERROR_USAGE,
                       "the source of %s has changed since variant %s won on %s (%s differs); run it again, "
                       "or take that "
                       "variant as it is now with --id %s",
                       export->request->name, choice->id, choice->arch, change, choice->id);
    if (ok && (job = make_job(spec, point, &variant, error))) {
        add_measurement(job, choice, choice->run && !change);
        json_object_set_new(job, "backend", json_string(backend->name));
        rendered = spec_call(spec, "export/variant", "render", job, error);
    }
    free(change);
    json_decref(job);
    variant_free(&variant);
    return rendered;
}

static void add_files(Export *export, const char *folder, const json_t *rendered)
{
    size_t k;
    json_t *file;
    json_array_foreach(json_object_get(rendered, "files"), k, file)
    {
        char *path = path_join(folder, data_string(file, "name"));
        json_object_set_nocheck(export->files, path, file);
        free(path);
    }
}

static bool render_shared(Export *export, Spec *spec, const Backend *backend, json_t *summaries,
                          const char *folder, Error *error)
{
    json_t *job = json_pack("{ss ss sO}", "name", spec_facts(spec)->name, "backend", backend->name, "winners",
                            summaries);
    json_t *rendered = spec_call(spec, "export/folder", "render", job, error);
    add_files(export, folder, rendered);
    json_decref(job);
    json_decref(rendered);
    return rendered != NULL;
}

static bool is_for(const Choice *choice, const Backend *backend)
{
    return string_starts(choice->arch, backend->target_prefix);
}

static bool render_vendor(Export *export, const Choices *choices, const Backend *backend, const char *folder,
                          Error *error)
{
    json_t *summaries = json_array();
    Spec *spec = NULL;
    bool ok = true;
    for (size_t k = 0; ok && k < choices->count; k++) {
        const Choice *choice = &choices->items[k];
        if (!is_for(choice, backend))
            continue;
        Point point;
        spec_free(spec);
        spec = choice_locate(choice, export->request, &point, error);
        json_t *rendered = spec ? render_variant(export, spec, &point, choice, backend, error) : NULL;
        if ((ok = rendered != NULL)) {
            json_t *summary = json_object_get(rendered, "summary");
            char *path = path_join(folder, data_string(summary, "file"));
            json_object_set_new(summary, "path", data_new_string(path));
            json_array_append(summaries, summary);
            add_files(export, folder, rendered);
            free(path);
        }
        json_decref(rendered);
    }
    ok = ok && (!spec || render_shared(export, spec, backend, summaries, folder, error));
    json_array_extend(export->variants, summaries);
    json_decref(summaries);
    spec_free(spec);
    return ok;
}

static bool may_replace(const char *path, Error *error)
{
    char start[sizeof mark + 8] = "";
    FILE *file = fopen(path, "re");
    if (!file)
        return true;
    const bool ours = fread(start, 1, sizeof start - 1, file) == 0 || strstr(start, mark);
    fclose(file);
    return ours ||
           error_set(error, ERROR_USAGE,
                     "%s was not made by an export, and would be replaced; choose another folder with --to",
                     path);
}

static bool write_file(const char *path, const json_t *file, Error *error)
{
    const json_t *text = json_object_get(file, "text");
    if (text)
        return file_write(path, json_string_value(text), json_string_length(text), error);
    Text data = {0};
    const bool ok = file_read(data_string(file, "from"), SIZE_MAX / 2, &data, error) &&
                    file_write(path, data.data, data.length, error);
    text_free(&data);
    return ok;
}

static bool write_files(json_t *files, Error *error)
{
    const char *path;
    json_t *file;
    bool ok = true;
    json_object_foreach(files, path, file) ok =
        ok && (!json_object_get(file, "text") || may_replace(path, error)); // a copy is named by its hash
    json_object_foreach(files, path, file) ok = ok && write_file(path, file, error);
    return ok;
}

json_t *export_write(const Choices *choices, const SpecRequest *request, bool by_id, const char *folder,
                     Error *error)
{
    Export export = {request, by_id, json_object(), json_array()};
    const Backend *first = NULL;
    bool ok = true, mixed = false;
    for (size_t k = 0; ok && k < choices->count; k++) {
        const Backend *backend = backend_for_target(choices->items[k].arch, error);
        first = first ? first : backend;
        mixed = mixed || backend != first;
        ok = backend != NULL;
    }
    for (const Backend *backend = backends; ok && backend->name; backend++) {
        char *own = mixed ? path_join(folder, backend->name) : string_copy(folder);
        ok = render_vendor(&export, choices, backend, own, error);
        free(own);
    }
    ok = ok && write_files(export.files, error);
    json_decref(export.files);
    if (ok)
        return export.variants;
    json_decref(export.variants);
    return NULL;
}
