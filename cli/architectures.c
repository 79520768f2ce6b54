#include "cli/architectures.h"

#include "cli/subject.h"
#include "gen/base/memory.h"

#include <stdio.h>
#include <string.h>

static Vendor *vendor_of(const Options *options, const Backend *backend, Architectures *all, Error *error)
{
    for (size_t k = 0; k < all->count; k++)
        if (all->vendors[k].backend == backend)
            return &all->vendors[k];
    CompilePool *pool = subject_pool(options, backend, true, error);
    if (!pool || !compile_pool_about(pool, error)) {
        compile_pool_free(pool);
        return NULL;
    }
    all->vendors = memory_grow(all->vendors, all->count, sizeof *all->vendors);
    all->vendors[all->count] = (Vendor){backend, pool, json_array()};
    return &all->vendors[all->count++];
}

static bool add_name(Vendor *vendor, const char *name, Error *error)
{
    for (size_t k = 0; k < json_array_size(vendor->names); k++)
        if (string_equal(json_string_value(json_array_get(vendor->names, k)), name))
            return true;
    return compile_pool_target(vendor->pool, name, error) &&
           json_array_append_new(vendor->names, json_string(name)) == 0;
}

// Adds every target of each installed compiler that --backend allows. One that is missing is only mentioned.
static bool add_all(const Options *options, Architectures *all, bool quiet, Error *error)
{
    Text missing = {0};
    bool ok = true;
    for (const Backend *backend = backends; backend->name && ok; backend++) {
        if (backend->emulated || (options->backend && !string_equal(options->backend, backend->name)))
            continue;
        Vendor *vendor = vendor_of(options, backend, all, error);
        const Strings *targets = vendor ? &compile_pool_about(vendor->pool, error)->targets : NULL;
        for (size_t k = 0; targets && k < targets->count && ok; k++)
            ok = add_name(vendor, targets->items[k], error);
        ok = ok && (vendor || error->kind == ERROR_MISSING);
        if (!vendor)
            text_printf(&missing, "%s%s", missing.length ? ". " : "", error->message);
    }
    if (ok && !all->count)
        ok = error_set(error, ERROR_MISSING, "%s", missing.data);
    else if (ok && missing.length && !quiet)
        fprintf(stderr, "heddle: --arch all leaves out a vendor: %s\n", missing.data);
    text_free(&missing);
    return ok;
}

static bool unknown_vendor(const Options *options, const char *name, Error *error)
{
    Architectures all = {0};
    Text known = {0};
    add_all(options, &all, true, error);
    for (size_t v = 0; v < all.count; v++)
        for (size_t k = 0; k < json_array_size(all.vendors[v].names); k++)
            text_printf(&known, "%s%s", known.length ? ", " : "",
                        json_string_value(json_array_get(all.vendors[v].names, k)));
    error_set(error, ERROR_USAGE, "unknown target '%s'; the installed compilers know %s", name,
              known.data ? known.data : "none");
    text_free(&known);
    architectures_close(&all);
    return false;
}

static bool add_one(const Options *options, const char *name, Architectures *all, Error *error)
{
    if (string_equal(name, "all"))
        return add_all(options, all, false, error);
    const Backend *backend = backend_for_target(name, error);
    if (!backend || backend->emulated)
        return unknown_vendor(options, name, error);
    if (options->backend && !string_equal(options->backend, backend->name))
        return error_set(error, ERROR_USAGE, "%s is a target of --backend %s, not of %s", name, backend->name,
                         options->backend);
    Vendor *vendor = vendor_of(options, backend, all, error);
    return vendor && add_name(vendor, name, error);
}

bool architectures_open(const Options *options, const char *list, Architectures *architectures, Error *error)
{
    char *copy = string_copy(list);
    bool ok = true;
    for (char *rest = copy, *name; ok && (name = strtok_r(rest, ", ", &rest));)
        ok = add_one(options, name, architectures, error);
    free(copy);
    return ok && (architectures->count || unknown_vendor(options, list, error));
}

void architectures_close(Architectures *architectures)
{
    for (size_t k = 0; k < architectures->count; k++) {
        compile_pool_free(architectures->vendors[k].pool);
        json_decref(architectures->vendors[k].names);
    }
    free(architectures->vendors);
    *architectures = (Architectures){0};
}
