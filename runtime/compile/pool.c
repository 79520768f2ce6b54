// Hands programs to the workers of a compiler that suits the targets, and decides what follows when one
// fails.
#include "runtime/compile/pool.h"

#include "gen/base/file.h"
#include "gen/base/memory.h"
#include "gen/base/version.h"
#include "runtime/backend/toolchain.h"
#include "runtime/compile/batches.h"
#include "runtime/compile/head.h"
#include "runtime/compile/program.h"
#include "runtime/compile/unit_table.h"
#include "runtime/compile/workers.h"

#include <ctype.h>
#include <string.h>

enum {
    KILL_RETRIES = 3,
    DEFAULT_TIMEOUT_S = 300,
    WAIT_MS = 100,
};

// Part of every key. Raise the number when the way a program is put together or measured changes.
static const char CACHE_FORMAT[] = HEDDLE_VERSION "/4";

struct CompilePool {
    CompileOptions options;
    Workers *workers;
    UnitTable table;
    BatchQueue queue;
    const char *target;
    CompilerNeeds needs; // its targets are all that `target` has been, and batches point to them
    const CompilerInfo *for_host_code; // NULL until a unit needs it
    bool many_follow;
    Includes includes;
    Error failure; // what ended the pool, if anything did

    // The one request for which the caller waits. Its task is an empty batch.
    bool answered;
    CompileReply answer;
};

CompilePool *compile_pool_new(const CompileOptions *options, Error *error)
{
    CompilePool *pool = memory_new(1, sizeof *pool);
    pool->options = *options;
    pool->options.cache = string_copy(options->cache);
    pool->options.timeout_s = options->timeout_s > 0 ? options->timeout_s : DEFAULT_TIMEOUT_S;
    unit_table_open(&pool->table, pool->options.cache);
    batch_queue_open(&pool->queue, options->reproducible);
    pool->target = "";
    pool->workers = workers_new(&pool->options, &pool->needs, error);
    if (pool->workers)
        return pool;
    compile_pool_free(pool);
    return NULL;
}

void compile_pool_abandon(CompilePool *pool)
{
    unit_table_forget_submissions(&pool->table);
    batch_queue_cancel(&pool->queue);
}

void compile_pool_free(CompilePool *pool)
{
    if (!pool)
        return;
    workers_free(pool->workers, free);
    compile_pool_abandon(pool);
    unit_table_close(&pool->table);
    strings_free(&pool->needs.targets);
    free(pool->needs.driver);
    includes_free(&pool->includes);
    compile_reply_free(&pool->answer);
    free((char *)pool->options.cache);
    free(pool);
}

static void settle(CompilePool *pool, Batch *batch, CacheEntry *entry, bool cached)
{
    if (batch->count == 1 || cache_entry_is_divisible(entry)) {
        unit_table_finish(&pool->table, STAILQ_FIRST(&batch->members), entry, cached);
        free(batch);
    } else if (!batch_is_wanted(batch)) {
        batch_cancel(batch);
    } else {
        // Halving would wait out a time-out again at every step, and where one unit has variables, most do.
        batch_queue_split(&pool->queue, batch,
                          entry->cause == CAUSE_TIMEOUT || entry->binary ? 1 : (batch->count + 1) / 2);
    }
}

static bool handle_end(void *context, TaskEnd *end, Error *error)
{
    CompilePool *pool = context;
    Batch *batch = end->task;
    if (!batch->count) {
        pool->answered = true;
        pool->answer = end->reply;
        end->reply = (CompileReply){0};
        free(batch);
    } else if (end->reply.error.kind) {
        *error = end->reply.error;
        batch_cancel(batch);
        return false;
    } else if (end->status == TASK_KILLED && batch->kills++ < KILL_RETRIES) {
        batch_queue_retry(&pool->queue, batch);
    } else {
        settle(pool, batch, &end->reply.entry, false);
    }
    return true;
}

// The compiler that the unit goes to. NULL if that is missing, which ends the pool.
static const CompilerInfo *compiler_of(CompilePool *pool, const Unit *unit)
{
    Error kept_in_pool;
    if (!unit->host_code)
        return compile_pool_about(pool, &kept_in_pool);
    if (!pool->for_host_code && !pool->failure.kind)
        pool->for_host_code =
            pool->options.backend->compiler->for_host_code->open(&pool->needs, &pool->failure);
    return pool->for_host_code;
}

static void fill_program(CompilePool *pool, CompileRequest *request, const Unit *const *units, size_t count,
                         const char *target)
{
    request->program = program_join(units, count, target);
    request->program.many_follow = pool->many_follow;
    request->driver = string_copy(pool->needs.driver);
    const Strings *folders = &compiler_of(pool, units[0])->folders;
    for (size_t k = 0; k < count; k++)
        fingerprint_extend(&request->headers, &includes_follow(&pool->includes, units[k], folders)->headers);
    if (units[0]->plain)
        head_draw_out(&request->program, units[0], includes_follow(&pool->includes, units[0], folders),
                      folders);
}

static void send_program(CompilePool *pool, Batch *batch)
{
    const Unit *units[BATCH_MAX_UNITS];
    CompileRequest request = {.kind = REQUEST_BINARY,
                              .parts = memory_new(batch->count, sizeof(ProgramPart)),
                              .place = program_place(&STAILQ_FIRST(&batch->members)->unit)};
    for (const Compilation *member = STAILQ_FIRST(&batch->members); member;
         member = STAILQ_NEXT(member, link)) {
        units[request.part_count] = &member->unit;
        request.parts[request.part_count++] = (ProgramPart){member->key, member->unit.entries.count};
    }
    fill_program(pool, &request, units, request.part_count, batch->target);
    if (pool->options.reproducible)
        request.program_key = batch_key(batch);
    // A batch that is merely slow gets split as well, which changes the bytes; a build waits longer for it.
    const double timeout_s =
        pool->options.timeout_s * (pool->options.reproducible && batch->count > 1 ? 3 : 1);
    workers_assign(pool->workers, &request, timeout_s, batch);
    compile_request_free(&request);
}

static Batch *next_program(CompilePool *pool)
{
    return batch_queue_next(&pool->queue, workers_compiler(pool->workers)->batch_units,
                            workers_idle(pool->workers) + workers_starting(pool->workers));
}

static void dispatch(CompilePool *pool)
{
    for (Batch *batch; workers_idle(pool->workers) && (batch = next_program(pool));) {
        CacheEntry entry = {0};
        if (pool->options.reproducible &&
            unit_table_recall(&pool->table, batch_key(batch), &STAILQ_FIRST(&batch->members)->unit, &entry))
            settle(pool, batch, &entry, true);
        else
            send_program(pool, batch);
        cache_entry_free(&entry);
    }
}

static bool collect(CompilePool *pool, int wait_ms, Error *error)
{
    if (!pool->failure.kind && workers_collect(pool->workers, wait_ms, handle_end, pool, &pool->failure))
        return true;
    *error = pool->failure;
    return false;
}

bool compile_pool_pump(CompilePool *pool, Error *error)
{
    if (!collect(pool, 0, error))
        return false;
    dispatch(pool);
    return true;
}

const CompilerInfo *compile_pool_about(CompilePool *pool, Error *error)
{
    while (!workers_compiler(pool->workers))
        if (!collect(pool, WAIT_MS, error))
            return NULL;
    return workers_compiler(pool->workers);
}

// Frees `request`, and leaves the reply in `answer`.
static bool ask(CompilePool *pool, CompileRequest *request, Error *error)
{
    compile_reply_free(&pool->answer);
    pool->answered = false;
    bool ok = true;
    while (ok && !workers_idle(pool->workers))
        ok = collect(pool, WAIT_MS, error);
    const double timeout_s = request->kind == REQUEST_LISTING ? pool->options.timeout_s : DEFAULT_TIMEOUT_S;
    if (ok)
        workers_assign(pool->workers, request, timeout_s, batch_new(NULL));
    compile_request_free(request);
    while (ok && !pool->answered)
        ok = collect(pool, WAIT_MS, error);
    if (ok && pool->answer.error.kind) {
        *error = pool->answer.error;
        return false;
    }
    const CacheEntry *lost = &pool->answer.entry;
    return ok && (!lost->cause || error_cause(error, lost->cause, "%s", lost->reason));
}

// Whether the compiler lists the target; with `suffixed`, perhaps with features after the listed name.
static bool is_listed(const CompilerInfo *about, const char *target, bool suffixed)
{
    for (size_t k = 0; k < about->targets.count; k++) {
        const char *name = about->targets.items[k];
        if (string_starts(target, name) &&
            (suffixed ? !isdigit((unsigned char)target[strlen(name)]) : !target[strlen(name)]))
            return true;
    }
    return false;
}

// A compiler may accept a device that is newer than itself and leave the last step to the driver. That gives
// neither machine code nor resource use, so it will not do for a build or a listing.
bool compile_pool_require_listed(const CompilePool *pool, const char *target, Error *error)
{
    const CompilerInfo *about = workers_compiler(pool->workers);
    return is_listed(about, target, true) ||
           toolchain_unknown_target(pool->options.backend->compiler->name, target, &about->targets, error);
}

static void cancel_task(void *batch)
{
    if (batch)
        batch_cancel(batch);
}

// The workers start before the device is known, with the release that the user would prefer.
static bool choose_release(CompilePool *pool, Error *error)
{
    const Compiler *compiler = pool->options.backend->compiler;
    const CompilerInfo *about = compile_pool_about(pool, error);
    if (!about || !compiler->suits || compiler->suits(about, &pool->needs))
        return about != NULL;
    Workers *others = workers_new(&pool->options, &pool->needs, error);
    if (!others)
        return false;
    compile_pool_abandon(pool);
    workers_free(pool->workers, cancel_task);
    pool->workers = others;
    return compile_pool_about(pool, error) != NULL;
}

// A release that was chosen for the last target may have dropped an earlier one.
static bool require_one_release(const CompilePool *pool, Error *error)
{
    const CompilerInfo *about = workers_compiler(pool->workers);
    const Strings *targets = &pool->needs.targets;
    for (size_t k = 0; k + 1 < targets->count; k++)
        if (!is_listed(about, targets->items[k], true))
            return error_set(error, ERROR_USAGE,
                             "no installed %s builds for both %s and %s; give each a command of its own",
                             pool->options.backend->compiler->name, targets->items[k],
                             targets->items[targets->count - 1]);
    return true;
}

static bool add_target(CompilePool *pool, const char *target, Error *error)
{
    strings_add(&pool->needs.targets, target);
    if (!choose_release(pool, error) ||
        (pool->options.reproducible &&
         (!compile_pool_require_listed(pool, target, error) || !require_one_release(pool, error))))
        return false;
    return is_listed(workers_compiler(pool->workers), target, false) ||
           ask(pool, &(CompileRequest){.kind = REQUEST_CHECK_TARGET, .program.target = string_copy(target)},
               error);
}

void compile_pool_driver(CompilePool *pool, const char *driver)
{
    free(pool->needs.driver);
    pool->needs.driver = string_copy(driver);
}

bool compile_pool_target(CompilePool *pool, const char *target, Error *error)
{
    Strings *targets = &pool->needs.targets;
    size_t place = 0;
    while (place < targets->count && !string_equal(targets->items[place], target))
        place++;
    if (place == targets->count && !add_target(pool, target, error)) {
        free(targets->items[--targets->count]);
        return false;
    }
    pool->target = targets->items[place];
    return true;
}

void compile_pool_record(CompilePool *pool, Fingerprint *fingerprint)
{
    includes_free(&pool->includes);
    pool->includes.fingerprint = fingerprint;
}

void compile_pool_expect(CompilePool *pool, double variants)
{
    pool->many_follow = variants > workers_count(pool->workers);
}

const CompilerInfo *compile_pool_about_host_code(const CompilePool *pool)
{
    return pool->for_host_code;
}

Hash compile_pool_key(CompilePool *pool, const Unit *unit)
{
    const CompilerInfo *about = compiler_of(pool, unit);
    if (!about)
        return (Hash){0};
    Hash key = hash_string(CACHE_FORMAT);
    hash_add_string(&key, pool->options.backend->compiler->name);
    hash_add_string(&key, about->version);
    hash_add_string(&key, pool->target);
    hash_add(&key, (const bool[]){unit->plain, unit->shipped, unit->line_info, unit->host_code}, 4);
    hash_add_string(&key, unit->line_info ? unit->name : path_name(unit->name));
    Strings options = includes_other_options(unit);
    hash_add_strings(&key, &options);
    strings_free(&options);
    hash_add_strings(&key, &unit->entries);
    hash_add_strings(&key, &unit->symbols);
    hash_add_string(&key, includes_follow(&pool->includes, unit, &about->folders)->hash.hex);
    hash_add_strings(&key, &unit->preludes);
    hash_add_string(&key, unit->text);
    return key;
}

void compile_pool_submit(CompilePool *pool, const Unit *unit, void *tag)
{
    Compilation *member = unit_table_submit(&pool->table, compile_pool_key(pool, unit), tag);
    if (!member)
        return;
    if (pool->failure.kind) { // the next pump tells of it
        compilation_cancel(member);
        return;
    }
    CacheEntry entry;
    if (!pool->options.reproducible && unit_table_recall(&pool->table, member->key, unit, &entry)) {
        unit_table_finish(&pool->table, member, &entry, true);
        return;
    }
    member->unit = unit_copy(unit);
    if (batch_queue_add(&pool->queue, member, pool->target))
        dispatch(pool);
}

void compile_pool_flush(CompilePool *pool)
{
    batch_queue_flush(&pool->queue);
    dispatch(pool);
}

size_t compile_pool_watch(const CompilePool *pool, struct pollfd *watched)
{
    return workers_watch(pool->workers, watched);
}

const Compiled *compile_pool_take(CompilePool *pool, void **tag)
{
    return unit_table_take(&pool->table, tag);
}

char *compile_pool_listing(CompilePool *pool, const Unit *unit, const char *emit, Error *error)
{
    if (!compile_pool_about(pool, error) || !compile_pool_require_listed(pool, pool->target, error))
        return NULL;
    if (!compiler_of(pool, unit)) {
        *error = pool->failure;
        return NULL;
    }
    CompileRequest request = {.kind = REQUEST_LISTING};
    fill_program(pool, &request, &unit, 1, pool->target);
    request.program.emit = string_equal(emit, "ptx") ? EMIT_PTX : EMIT_ASM;
    return ask(pool, &request, error) ? text_take(&pool->answer.listing) : NULL;
}

size_t compile_pool_jobs(const CompilePool *pool)
{
    return workers_count(pool->workers);
}

CompileCounts compile_pool_counts(const CompilePool *pool)
{
    return pool->table.counts;
}
