// Decides which units share a program and when it goes out, and what follows when a program fails.
#include "runtime/compile/pool.h"

#include "gen/base/file.h"
#include "gen/base/memory.h"
#include "gen/base/version.h"
#include "runtime/backend/toolchain.h"
#include "runtime/compile/crew.h"
#include "runtime/compile/includes.h"
#include "runtime/compile/ledger.h"
#include "runtime/compile/program.h"

#include <ctype.h>
#include <string.h>

enum {
    USUAL_BATCH = 16,
    MAX_BATCH = 64,
    KILL_RETRIES = 3,
    DEFAULT_TIMEOUT_S = 300,
    WAIT_MS = 100,
};

// Part of every key. Raise the number when the way a program is put together or measured changes.
static const char CACHE_FORMAT[] = HEDDLE_VERSION "/1";

// Jobs with one target and family: all that wait for company, or those of one program.
typedef struct Group {
    STAILQ_HEAD(, Job) jobs;
    size_t count;
    const char *target;
    Hash family;
    bool flushed;
    unsigned kills;
    STAILQ_ENTRY(Group) link;
} Group;
typedef STAILQ_HEAD(Groups, Group) Groups;

struct CompilePool {
    CompileOptions options;
    Crew *crew;
    Ledger ledger;
    Groups waiting, programs;
    Group *open; // the last of `waiting`, while it may still grow
    const char *target;
    json_t *targets, *include_memo;
    Error failure; // what ended the pool, if anything did

    // The one request for which the caller waits. Its task is an empty group.
    json_t *answer;
    Text answer_bytes;
};

static Group *group_new(const char *target)
{
    Group *group = memory_new(1, sizeof *group);
    STAILQ_INIT(&group->jobs);
    group->target = target;
    return group;
}

static Group *group_cut(Group *from, size_t count)
{
    Group *front = group_new(from->target);
    for (; front->count < count; front->count++, from->count--) {
        Job *job = STAILQ_FIRST(&from->jobs);
        STAILQ_REMOVE_HEAD(&from->jobs, link);
        STAILQ_INSERT_TAIL(&front->jobs, job, link);
    }
    return front;
}

static Hash group_key(const Group *group)
{
    Hash key = hash_string("program");
    for (const Job *job = STAILQ_FIRST(&group->jobs); job; job = STAILQ_NEXT(job, link))
        hash_add_string(&key, job->key.hex);
    return key;
}

CompilePool *compile_pool_new(const CompileOptions *options, Error *error)
{
    CompilePool *pool = memory_new(1, sizeof *pool);
    pool->options = *options;
    pool->options.cache = string_copy(options->cache);
    pool->options.timeout_s = options->timeout_s > 0 ? options->timeout_s : DEFAULT_TIMEOUT_S;
    ledger_open(&pool->ledger, pool->options.cache);
    STAILQ_INIT(&pool->waiting);
    STAILQ_INIT(&pool->programs);
    pool->target = "";
    pool->targets = json_object();
    pool->include_memo = json_object();
    pool->crew = crew_new(&pool->options, error);
    if (pool->crew)
        return pool;
    compile_pool_free(pool);
    return NULL;
}

void compile_pool_free(CompilePool *pool)
{
    if (!pool)
        return;
    crew_free(pool->crew, free);
    STAILQ_CONCAT(&pool->programs, &pool->waiting);
    for (Group *group = STAILQ_FIRST(&pool->programs), *next; group; group = next) {
        next = STAILQ_NEXT(group, link);
        free(group);
    }
    ledger_close(&pool->ledger);
    json_decref(pool->targets);
    json_decref(pool->include_memo);
    json_decref(pool->answer);
    text_free(&pool->answer_bytes);
    free((char *)pool->options.cache);
    free(pool);
}

// The parts go ahead of all else, so that a mistake in every unit is found early.
static void split(CompilePool *pool, Group *group, size_t part_size)
{
    Groups parts = STAILQ_HEAD_INITIALIZER(parts);
    while (group->count) {
        Group *part = group_cut(group, MIN(part_size, group->count));
        STAILQ_INSERT_TAIL(&parts, part, link);
    }
    free(group);
    STAILQ_CONCAT(&parts, &pool->programs);
    STAILQ_CONCAT(&pool->programs, &parts);
}

static void settle(CompilePool *pool, Group *group, const json_t *entry, bool cached)
{
    if (!json_object_get(entry, "units") && group->count > 1) {
        // Halving would wait out the time-out again at every step.
        split(pool, group, string_equal(data_string(entry, "cause"), "timeout") ? 1 : (group->count + 1) / 2);
        return;
    }
    size_t index = 0;
    for (Job *job = STAILQ_FIRST(&group->jobs); job; job = STAILQ_NEXT(job, link))
        ledger_finish(&pool->ledger, job, entry, index++, cached);
    free(group);
}

// What stands for the reply of a worker that died. It is never cached: the machine may have been at fault.
static json_t *casualty(const CompilePool *pool, const Reply *reply)
{
    const char *compiler = pool->options.backend->compiler->name;
    if (reply->kind == REPLY_TIMED_OUT)
        return json_pack("{ssso}", "cause", "timeout", "reason",
                         json_sprintf("%s did not finish within %g s", compiler, pool->options.timeout_s));
    return json_pack("{ssso}", "cause", "crash", "reason",
                     json_sprintf("%s crashed with %s", compiler, reply->end));
}

static bool handle_reply(void *context, const Reply *reply, Error *error)
{
    CompilePool *pool = context;
    Group *group = reply->task;
    json_t *entry = reply->message ? json_incref(reply->message) : casualty(pool, reply);
    bool ok = true;
    if (!group->count) {
        pool->answer = json_incref(entry);
        if (reply->bytes)
            text_add(&pool->answer_bytes, reply->bytes->data ? reply->bytes->data : "", reply->bytes->length);
        free(group);
    } else if (json_object_get(entry, "error")) {
        ok = data_to_error(json_object_get(entry, "error"), error);
        free(group);
    } else if (reply->kind == REPLY_KILLED && group->kills++ < KILL_RETRIES) {
        STAILQ_INSERT_HEAD(&pool->programs, group, link);
    } else {
        settle(pool, group, entry, false);
    }
    json_decref(entry);
    return ok;
}

static void send_program(CompilePool *pool, Group *group)
{
    json_t *units = json_array(), *keys = json_array();
    for (const Job *job = STAILQ_FIRST(&group->jobs); job; job = STAILQ_NEXT(job, link)) {
        json_array_append(units, job->unit);
        json_array_append_new(keys, json_string(job->key.hex));
    }
    Text text = {0};
    json_t *request = program_join(units, &text);
    json_object_set_new(request, "target", json_string(group->target));
    json_object_set_new(request, "keys", keys);
    json_object_set_new(request, "place", json_string(ledger_place(json_array_get(units, 0)).hex));
    if (pool->options.reproducible)
        json_object_set_new(request, "program_key", json_string(group_key(group).hex));
    // A batch that is merely slow gets split as well, which changes the bytes; a build waits longer for it.
    const double timeout_s =
        pool->options.timeout_s * (pool->options.reproducible && group->count > 1 ? 3 : 1);
    crew_assign(pool->crew, request, &text, timeout_s, group);
    json_decref(request);
    json_decref(units);
    text_free(&text);
}

// How many of the first waiting units make the next program; 0 while they should wait for more.
static size_t next_batch_size(const CompilePool *pool, const Group *group)
{
    const int64_t preferred = data_integer(crew_about(pool->crew), "batch_units");
    const size_t full = preferred > 0 ? (size_t)MIN(preferred, MAX_BATCH) : USUAL_BATCH;
    if (group == pool->open && !group->flushed)
        return group->count >= full ? full : 0;
    const size_t free_workers = crew_idle(pool->crew) + crew_starting(pool->crew);
    const size_t shares = pool->options.reproducible ? 1 : MAX(free_workers, 1);
    return MIN(full, (group->count + shares - 1) / shares);
}

static Group *next_program(CompilePool *pool)
{
    Group *group = STAILQ_FIRST(&pool->programs);
    if (group) {
        STAILQ_REMOVE_HEAD(&pool->programs, link);
        return group;
    }
    group = STAILQ_FIRST(&pool->waiting);
    const size_t size = group ? next_batch_size(pool, group) : 0;
    if (!size)
        return NULL;
    Group *program = group_cut(group, size);
    if (!group->count) {
        STAILQ_REMOVE_HEAD(&pool->waiting, link);
        pool->open = pool->open == group ? NULL : pool->open;
        free(group);
    }
    return program;
}

static void dispatch(CompilePool *pool)
{
    for (Group *group; crew_idle(pool->crew) && (group = next_program(pool));) {
        json_t *entry = NULL;
        if (pool->options.reproducible)
            entry = ledger_recall(&pool->ledger, group_key(group).hex, STAILQ_FIRST(&group->jobs)->unit);
        if (entry)
            settle(pool, group, entry, true);
        else
            send_program(pool, group);
        json_decref(entry);
    }
}

static bool collect(CompilePool *pool, int wait_ms, Error *error)
{
    if (!pool->failure.kind && crew_collect(pool->crew, wait_ms, handle_reply, pool, &pool->failure))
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

const json_t *compile_pool_about(CompilePool *pool, Error *error)
{
    while (!crew_about(pool->crew))
        if (!collect(pool, WAIT_MS, error))
            return NULL;
    return crew_about(pool->crew);
}

// Takes `request`, and leaves the reply's bytes in `answer_bytes`.
static bool ask(CompilePool *pool, json_t *request, const Text *text, double timeout_s, Error *error)
{
    bool ok = true;
    while (ok && !crew_idle(pool->crew))
        ok = collect(pool, WAIT_MS, error);
    if (ok)
        crew_assign(pool->crew, request, text, timeout_s, group_new(NULL));
    while (ok && !pool->answer)
        ok = collect(pool, WAIT_MS, error);
    json_t *answer = pool->answer;
    pool->answer = NULL;
    if (ok && json_object_get(answer, "error"))
        ok = data_to_error(json_object_get(answer, "error"), error);
    else if (ok && json_object_get(answer, "cause"))
        ok = error_cause(error, cause_named(data_string(answer, "cause")), "%s",
                         data_string(answer, "reason"));
    json_decref(answer);
    json_decref(request);
    return ok;
}

// Whether the compiler lists the target; with `suffixed`, perhaps with features after the listed name.
static bool is_listed(const json_t *about, const char *target, bool suffixed)
{
    const json_t *known = json_object_get(about, "targets");
    for (size_t k = 0; k < json_array_size(known); k++) {
        const char *name = json_string_value(json_array_get(known, k));
        if (string_starts(target, name) &&
            (suffixed ? !isdigit((unsigned char)target[strlen(name)]) : !target[strlen(name)]))
            return true;
    }
    return false;
}

// A compiler may accept a device that is newer than itself and leave the last step to the driver. That gives
// neither machine code nor resource use, so it will not do for a build or a listing.
static bool require_listed(const CompilePool *pool, const char *target, Error *error)
{
    const json_t *about = crew_about(pool->crew);
    return is_listed(about, target, true) ||
           toolchain_unknown_target(pool->options.backend->compiler->name, target,
                                    json_object_get(about, "targets"), error);
}

bool compile_pool_target(CompilePool *pool, const char *target, Error *error)
{
    const json_t *about = compile_pool_about(pool, error);
    if (!about || (pool->options.reproducible && !require_listed(pool, target, error)))
        return false;
    if (!json_object_get(pool->targets, target)) {
        if (!is_listed(about, target, false) &&
            !ask(pool, json_pack("{so}", "check", data_new_string(target)), &(Text){0}, DEFAULT_TIMEOUT_S,
                 error))
            return false;
        json_object_set_new(pool->targets, target, json_string(target));
    }
    pool->target = data_string(pool->targets, target);
    return true;
}

Hash compile_pool_key(CompilePool *pool, const json_t *unit)
{
    Error kept_in_pool;
    const json_t *about = compile_pool_about(pool, &kept_in_pool);
    const bool line_info = data_flag(unit, "line_info");
    const char *name = data_string(unit, "name");
    json_t *settings = json_pack(
        "[ssssbbsoO?O?s]", CACHE_FORMAT, pool->options.backend->compiler->name, data_string(about, "version"),
        pool->target, data_flag(unit, "plain"), line_info, line_info ? name : path_name(name),
        includes_other_options(unit), json_object_get(unit, "entries"), json_object_get(unit, "symbols"),
        includes_hash(unit, json_object_get(about, "folders"), pool->include_memo).hex);
    Hash key = data_hash(settings);
    json_decref(settings);
    const json_t *preludes = json_object_get(unit, "preludes");
    for (size_t k = 0; k < json_array_size(preludes); k++)
        hash_add_string(&key, json_string_value(json_array_get(preludes, k)));
    hash_add_string(&key, data_string(unit, "text"));
    return key;
}

static Group *group_for(CompilePool *pool, const json_t *unit)
{
    const bool alone = program_needs_own(unit);
    const Hash family = program_family(unit);
    Group *group = pool->open;
    if (!alone && group && group->target == pool->target && string_equal(group->family.hex, family.hex))
        return group;
    group = group_new(pool->target);
    group->family = family;
    Groups *queue = alone ? &pool->programs : &pool->waiting;
    STAILQ_INSERT_TAIL(queue, group, link);
    pool->open = alone ? pool->open : group;
    return group;
}

void compile_pool_submit(CompilePool *pool, json_t *unit, void *tag)
{
    Job *job = ledger_claim(&pool->ledger, compile_pool_key(pool, unit), unit, tag);
    if (!job)
        return;
    json_t *entry = pool->options.reproducible ? NULL : ledger_recall(&pool->ledger, job->key.hex, unit);
    if (entry) {
        ledger_finish(&pool->ledger, job, entry, 0, true);
        json_decref(entry);
        return;
    }
    Group *group = group_for(pool, unit);
    STAILQ_INSERT_TAIL(&group->jobs, job, link);
    group->count++;
    if (group != pool->open)
        dispatch(pool);
}

// Outside a reproducible pool, later units may still join what the busy workers have left waiting.
void compile_pool_flush(CompilePool *pool)
{
    if (pool->options.reproducible)
        pool->open = NULL;
    else if (pool->open)
        pool->open->flushed = true;
    dispatch(pool);
}

size_t compile_pool_watch(const CompilePool *pool, struct pollfd *watched)
{
    return crew_watch(pool->crew, watched);
}

const Compiled *compile_pool_take(CompilePool *pool, void **tag)
{
    return ledger_take(&pool->ledger, tag);
}

char *compile_pool_listing(CompilePool *pool, json_t *unit, const char *emit, Error *error)
{
    if (!compile_pool_about(pool, error) || !require_listed(pool, pool->target, error))
        return NULL;
    Text text = {0};
    json_t *units = json_pack("[O]", unit), *request = program_join(units, &text);
    json_object_set_new(request, "target", json_string(pool->target));
    json_object_set_new(request, "emit", json_string(emit));
    const bool ok = ask(pool, request, &text, pool->options.timeout_s, error);
    json_decref(units);
    text_free(&text);
    return ok ? text_take(&pool->answer_bytes) : NULL;
}

CompileCounts compile_pool_counts(const CompilePool *pool)
{
    return pool->ledger.counts;
}
