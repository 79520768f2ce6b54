#include "runtime/build/builder.h"

#include "gen/base/clock.h"
#include "gen/base/file.h"
#include "gen/base/memory.h"

#include <string.h>
#include <sys/queue.h>

// Lowering runs at most two such stretches ahead of compiling, which bounds the units held in memory.
enum { STRETCH_VARIANTS = 2048, WAIT_MS = 200 };

typedef struct Pending {
    Run *run;
    Result *result;
    json_t *unit;
    LIST_ENTRY(Pending) link;
} Pending;

struct Builder {
    const Backend *backend;
    CompilePool *pool;
    const char *out;
    LIST_HEAD(, Pending) pending;
    size_t pending_count, submitted;
    double settled_s; // when the last variant was; runs overlap, so each is charged the waits that it ended
    json_t *seen;     // the binaries, units and code hashes that each run has met
};

Builder *builder_new(const Backend *backend, CompilePool *pool, const char *out)
{
    Builder *builder = memory_new(1, sizeof *builder);
    *builder = (Builder){
        .backend = backend, .pool = pool, .out = out, .settled_s = clock_now_s(), .seen = json_object()};
    return builder;
}

static void pending_free(Pending *pending)
{
    json_decref(pending->unit);
    free(pending);
}

void builder_free(Builder *builder)
{
    if (!builder)
        return;
    for (Pending *pending = LIST_FIRST(&builder->pending), *next; pending; pending = next) {
        next = LIST_NEXT(pending, link);
        pending_free(pending);
    }
    json_decref(builder->seen);
    free(builder);
}

static bool first_meeting(Builder *builder, const Run *run, const char *what)
{
    char *key = string_format("%p %s", (const void *)run, what);
    const bool first = !json_object_get(builder->seen, key);
    json_object_set_nocheck(builder->seen, key, json_true());
    free(key);
    return first;
}

// Archives and CI services refuse the colon of "gfx90a:xnack+" in a path.
static char *path_in_out(const Run *run, const char *name)
{
    char *path = string_format("kernels/%s/%s/%s", run->spec, run->arch, name);
    for (char *colon = path; (colon = strchr(colon, ':'));)
        *colon = '_';
    return path;
}

// A file that is already right keeps its time, so that what depends on it is not built again.
static bool write_changed(const Builder *builder, const char *name, const char *bytes, size_t length,
                          Error *error)
{
    char *path = path_join(builder->out, name);
    Text old = {0};
    Error absent;
    const bool same = file_read(path, length, &old, &absent) && old.length == length &&
                      memcmp(old.data, bytes, length) == 0;
    const bool ok = same || file_write(path, bytes, length, error);
    text_free(&old);
    free(path);
    return ok;
}

static bool place_binary(Builder *builder, const Pending *pending, const char *cached, Error *error)
{
    char *name = pending->result->binary = path_in_out(pending->run, path_name(cached));
    Text bytes = {0};
    const bool ok = !first_meeting(builder, pending->run, name) ||
                    (file_read(cached, SIZE_MAX, &bytes, error) &&
                     write_changed(builder, name, bytes.data, bytes.length, error));
    text_free(&bytes);
    return ok;
}

// A variant may have several kernels, such as the two passes of a sum. The neediest speaks for it.
static int most(const Compiled *compiled, size_t field)
{
    int value = 0;
    for (size_t k = 0; k < compiled->kernel_count; k++)
        value = MAX(value, *(const int *)((const char *)&compiled->kernels[k] + field));
    return value;
}

static void note_kernels(Builder *builder, const Pending *pending, const Compiled *compiled)
{
    Result *result = pending->result;
    Hash code = {0};
    json_t *symbols = json_array();
    for (size_t k = 0; k < compiled->kernel_count; k++) {
        hash_add_string(&code, compiled->kernels[k].code_hash.hex);
        json_array_append_new(symbols, json_string(compiled->kernels[k].symbol));
    }
    result->registers = most(compiled, offsetof(KernelInfo, registers));
    result->spill_bytes = most(compiled, offsetof(KernelInfo, spill_bytes));
    result->shared_bytes = most(compiled, offsetof(KernelInfo, shared_bytes));
    result_set_extra(result, "load_bytes", json_integer(most(compiled, offsetof(KernelInfo, load_bytes))));
    result_set_extra(result, "store_bytes", json_integer(most(compiled, offsetof(KernelInfo, store_bytes))));
    result_set_extra(result, "code_hash", json_string(code.hex));
    result_set_extra(result, "symbols", symbols);
    pending->run->summary.distinct += first_meeting(builder, pending->run, code.hex);
}

static bool settle(Builder *builder, const Pending *pending, const Compiled *compiled, Error *error)
{
    Run *run = pending->run;
    char *unit = string_format("%p", (const void *)compiled);
    *(compiled->cached ? &run->summary.cache_hits : &run->summary.compiled) +=
        first_meeting(builder, run, unit);
    free(unit);
    const double now_s = clock_now_s();
    run->summary.wall_s += now_s - builder->settled_s;
    builder->settled_s = now_s;
    if (compiled->ok) {
        note_kernels(builder, pending, compiled);
        return place_binary(builder, pending, compiled->binary, error);
    }
    Unit unit_ = unit_decode(pending->unit);
    char *reason = unit_locate(&unit_, compiled->reason);
    unit_free(&unit_);
    result_set_outcome(pending->result, STATUS_COMPILE_ERROR, compiled->cause, reason);
    free(reason);
    return true;
}

// Takes in what is finished, and waits until no more than `allowed` variants are not.
static bool collect(Builder *builder, size_t allowed, Error *error)
{
    bool ok = true;
    while (ok && (ok = compile_pool_pump(builder->pool, error))) {
        void *tag;
        for (const Compiled *compiled; ok && (compiled = compile_pool_take(builder->pool, &tag));) {
            Pending *pending = tag;
            ok = settle(builder, pending, compiled, error);
            LIST_REMOVE(pending, link);
            builder->pending_count--;
            pending_free(pending);
        }
        if (!ok || builder->pending_count <= allowed)
            break;
        struct pollfd watched[COMPILE_MAX_JOBS];
        poll(watched, compile_pool_watch(builder->pool, watched), WAIT_MS);
    }
    return ok;
}

static bool submit(Builder *builder, Run *run, Result *result, json_t *unit, Error *error)
{
    Unit decoded = unit_decode(unit);
    char *name = string_format("%s.%s", result->id, builder->backend->source_extension),
         *source = unit_source(&decoded);
    unit_free(&decoded);
    result->source = path_in_out(run, name);
    const bool ok = write_changed(builder, result->source, source, strlen(source), error);
    free(source);
    free(name);
    if (!ok)
        return false;
    Pending *pending = memory_new(1, sizeof *pending);
    *pending = (Pending){.run = run, .result = result, .unit = json_incref(unit)};
    LIST_INSERT_HEAD(&builder->pending, pending, link);
    builder->pending_count++;
    decoded = unit_decode(unit);
    compile_pool_submit(builder->pool, &decoded, pending);
    unit_free(&decoded);
    const bool stretch_ends = ++builder->submitted % STRETCH_VARIANTS == 0;
    if (stretch_ends)
        compile_pool_flush(builder->pool);
    return collect(builder, stretch_ends ? STRETCH_VARIANTS : SIZE_MAX, error);
}

static bool launches_a_kernel(const json_t *plan)
{
    const json_t *steps = json_object_get(plan, "steps");
    for (size_t k = 0; k < json_array_size(steps); k++)
        if (string_equal(data_string(json_array_get(steps, k), "op"), "launch"))
            return true;
    return false;
}

static bool add_point(Builder *builder, Spec *spec, const Point *point, Run *run, Error *error)
{
    Variant variant = {0};
    bool ok = spec_lower(spec, point, &variant, error);
    if (ok) {
        Result *result = result_new();
        memcpy(result->id, variant.id, sizeof result->id);
        result->case_values = json_incref(variant.case_values);
        result->axes = json_incref(variant.axes);
        result_set_outcome(result, variant.plan ? STATUS_BUILT : STATUS_SKIPPED,
                           cause_named(variant.skip_cause), variant.skip_reason);
        if (variant.plan && !launches_a_kernel(variant.plan->json))
            result_set_outcome(result, STATUS_SKIPPED, CAUSE_NO_KERNEL,
                               "it launches no kernel, so there is nothing to build");
        run_add(run, result);
        ok = result->status == STATUS_SKIPPED ||
             submit(builder, run, result, json_array_get(json_object_get(variant.plan->json, "units"), 0),
                    error);
    }
    variant_free(&variant);
    return ok;
}

static bool add_searched(Builder *builder, Spec *spec, const SearchOptions *options, Run *run, Error *error)
{
    Search *search = search_new(spec_space(spec), options);
    Point one_case = {0}, point;
    bool ok;
    do {
        SearchStep step = SEARCH_FAILED;
        ok = search_begin(search, &one_case, error);
        while (ok && (step = search_next(search, &point, error)) == SEARCH_POINT)
            ok = add_point(builder, spec, &point, run, error);
        ok = ok && step != SEARCH_FAILED;
    } while (ok && space_next_case(spec_space(spec), &one_case));
    search_free(search);
    return ok;
}

bool builder_add(Builder *builder, Spec *spec, const SearchOptions *search, const Point *only, Run *run,
                 Error *error)
{

    builder->submitted = 0;
    run->complete =
        compile_pool_target(builder->pool, run->arch, error) &&
        (only ? add_point(builder, spec, only, run, error) : add_searched(builder, spec, search, run, error));
    compile_pool_flush(builder->pool);
    return run->complete && collect(builder, STRETCH_VARIANTS, error);
}

bool builder_finish(Builder *builder, Error *error)
{
    return collect(builder, 0, error);
}
