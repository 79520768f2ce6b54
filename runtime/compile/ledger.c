#include "runtime/compile/ledger.h"

#include "gen/base/memory.h"
#include "runtime/compile/cache.h"
#include "runtime/compile/program.h"

struct Claim {
    const Job *job;
    void *tag;
    STAILQ_ENTRY(Claim) link;
};

void ledger_open(Ledger *ledger, const char *cache)
{
    *ledger = (Ledger){
        .cache = cache, .places = json_object(), .binaries = json_object(), .strings = json_object()};
    STAILQ_INIT(&ledger->finished);
}

void ledger_close(Ledger *ledger)
{
    for (size_t k = 0; k < ledger->count; k++)
        STAILQ_CONCAT(&ledger->finished, &ledger->jobs[k]->claims);
    for (void *tag; ledger_take(ledger, &tag);)
        continue;
    for (size_t k = 0; k < ledger->count; k++) {
        Job *job = ledger->jobs[k];
        json_decref(job->unit);
        json_decref(job->compiled.kernels);
        json_decref(job->compiled.symbols);
        free(job);
    }
    free(ledger->jobs);
    json_decref(ledger->places);
    json_decref(ledger->binaries);
    json_decref(ledger->strings);
}

Job *ledger_claim(Ledger *ledger, Hash key, json_t *unit, void *tag)
{
    const json_t *place = json_object_get(ledger->places, key.hex);
    Job *job = place ? ledger->jobs[json_integer_value(place)] : memory_new(1, sizeof *job);
    if (!place) {
        job->key = key;
        job->unit = json_incref(unit);
        STAILQ_INIT(&job->claims);
        json_object_set_new(ledger->places, key.hex, json_integer((json_int_t)ledger->count));
        ledger->jobs = memory_grow(ledger->jobs, ledger->count, sizeof(Job *));
        ledger->jobs[ledger->count++] = job;
    }
    Claim *claim = memory_new(1, sizeof *claim);
    *claim = (Claim){.job = job, .tag = tag};
    Claims *queue = job->unit ? &job->claims : &ledger->finished;
    STAILQ_INSERT_TAIL(queue, claim, link);
    return place ? NULL : job;
}

Hash ledger_place(const json_t *unit)
{
    Hash place = program_family(unit);
    hash_add_string(&place, data_string(unit, "name"));
    return place;
}

static const char *binary_path(Ledger *ledger, const char *name)
{
    if (!json_object_get(ledger->binaries, name)) {
        char *path = cache_path(ledger->cache, name);
        json_object_set_new(ledger->binaries, name, json_string_nocheck(path));
        free(path);
    }
    return data_string(ledger->binaries, name);
}

json_t *ledger_recall(Ledger *ledger, const char *key, const json_t *unit)
{
    json_t *entry = cache_read_entry(ledger->cache, key);
    if (!entry)
        return NULL;
    const char *binary = data_string(entry, "binary");
    if (*binary ? json_object_get(ledger->binaries, binary) || cache_holds_binary(ledger->cache, binary)
                : string_equal(data_string(entry, "place"), ledger_place(unit).hex))
        return entry;
    json_decref(entry);
    return NULL;
}

static const char *keep_string(Ledger *ledger, const json_t *entry, const char *field)
{
    const char *string = data_string(entry, field);
    if (!json_object_get(ledger->strings, string))
        json_object_set(ledger->strings, string, json_object_get(entry, field));
    return data_string(ledger->strings, string);
}

void ledger_finish(Ledger *ledger, Job *job, const json_t *entry, size_t index, bool cached)
{
    const json_t *unit = json_array_get(json_object_get(entry, "units"), index);
    job->compiled = (Compiled){.ok = unit != NULL,
                               .cached = cached,
                               .cause = cause_named(data_string(entry, "cause")),
                               .reason = keep_string(ledger, entry, "reason"),
                               .binary = unit ? binary_path(ledger, data_string(entry, "binary")) : NULL,
                               .kernels = json_incref(json_object_get(unit, "kernels")),
                               .symbols = json_incref(json_object_get(unit, "symbols"))};
    json_decref(job->unit);
    job->unit = NULL;
    STAILQ_CONCAT(&ledger->finished, &job->claims);
    ++*(cached ? &ledger->counts.cache_hits : &ledger->counts.compiled);
}

const Compiled *ledger_take(Ledger *ledger, void **tag)
{
    Claim *claim = STAILQ_FIRST(&ledger->finished);
    if (!claim)
        return NULL;
    STAILQ_REMOVE_HEAD(&ledger->finished, link);
    const Compiled *compiled = &claim->job->compiled;
    *tag = claim->tag;
    free(claim);
    return compiled;
}
