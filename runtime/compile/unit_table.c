#include "runtime/compile/unit_table.h"

#include "gen/base/memory.h"
#include "runtime/compile/program.h"

struct Submission {
    const Compilation *compilation;
    void *tag;
    STAILQ_ENTRY(Submission) link;
};

void unit_table_open(UnitTable *table, const char *cache)
{
    *table = (UnitTable){.cache = cache};
    STAILQ_INIT(&table->finished);
}

void unit_table_forget_submissions(UnitTable *table)
{
    for (size_t k = 0; k < table->keys.count; k++)
        STAILQ_CONCAT(&table->finished, &table->compilations[k]->submissions);
    for (void *tag; unit_table_take(table, &tag);)
        continue;
}

void unit_table_close(UnitTable *table)
{
    unit_table_forget_submissions(table);
    for (size_t k = 0; k < table->keys.count; k++) {
        unit_free(&table->compilations[k]->unit);
        free(table->compilations[k]);
    }
    for (size_t k = 0; k < table->entry_count; k++)
        cache_entry_free(&table->entries[k]);
    free(table->entries);
    free(table->compilations);
    key_set_free(&table->keys);
    key_set_free(&table->binaries);
    strings_free(&table->binary_paths);
}

Compilation *unit_table_submit(UnitTable *table, Hash key, void *tag)
{
    size_t number;
    if (key_set_add(&table->keys, key.hex, &number)) {
        table->compilations = memory_grow(table->compilations, number, sizeof(Compilation *));
        table->compilations[number] = memory_copy(&(Compilation){.key = key}, sizeof(Compilation));
        STAILQ_INIT(&table->compilations[number]->submissions);
    }
    Compilation *compilation = table->compilations[number];
    Submission *submission =
        memory_copy(&(Submission){.compilation = compilation, .tag = tag}, sizeof *submission);
    Submissions *queue =
        compilation->state == COMPILATION_FINISHED ? &table->finished : &compilation->submissions;
    STAILQ_INSERT_TAIL(queue, submission, link);
    if (compilation->state != COMPILATION_UNWANTED)
        return NULL;
    compilation->state = COMPILATION_PENDING;
    return compilation;
}

void compilation_cancel(Compilation *compilation)
{
    unit_free(&compilation->unit);
    compilation->state = COMPILATION_UNWANTED;
    STAILQ_NEXT(compilation, link) = NULL;
}

bool unit_table_recall(UnitTable *table, Hash key, const Unit *unit, CacheEntry *entry)
{
    if (!cache_read_entry(table->cache, key.hex, entry))
        return false;
    if (entry->binary ? key_set_find(&table->binaries, entry->binary, NULL) ||
                            cache_holds_binary(table->cache, entry->binary)
                      : string_equal(entry->place.hex, program_place(unit).hex))
        return true;
    cache_entry_free(entry);
    return false;
}

static const char *binary_path(UnitTable *table, const char *name)
{
    size_t number;
    if (key_set_add(&table->binaries, name, &number)) {
        char *path = cache_path(table->cache, name);
        strings_add(&table->binary_paths, path);
        free(path);
    }
    return table->binary_paths.items[number];
}

void unit_table_finish(UnitTable *table, Compilation *first, CacheEntry *entry, bool cached)
{
    const ModuleInfo *module = &entry->module;
    const bool alone = !STAILQ_NEXT(first, link);
    size_t next_kernel = 0;
    for (Compilation *compilation = first; compilation; compilation = STAILQ_NEXT(compilation, link)) {
        Compiled *compiled = &compilation->compiled;
        *compiled = (Compiled){
            .ok = entry->binary != NULL, .cached = cached, .cause = entry->cause, .reason = entry->reason};
        if (compiled->ok) {
            compiled->binary = binary_path(table, entry->binary);
            compiled->kernel_count = alone ? module->kernel_count : compilation->unit.entries.count;
            compiled->kernels = compiled->kernel_count ? module->kernels + next_kernel : NULL;
            compiled->symbols = module->symbols;
            compiled->variables = module->variables;
            next_kernel += compiled->kernel_count;
        }
        unit_free(&compilation->unit);
        compilation->state = COMPILATION_FINISHED;
        STAILQ_CONCAT(&table->finished, &compilation->submissions);
        ++*(cached ? &table->counts.cache_hits : &table->counts.compiled);
    }
    table->entries = memory_grow(table->entries, table->entry_count, sizeof *entry);
    table->entries[table->entry_count++] = *entry;
    *entry = (CacheEntry){0};
}

const Compiled *unit_table_take(UnitTable *table, void **tag)
{
    Submission *submission = STAILQ_FIRST(&table->finished);
    if (!submission)
        return NULL;
    STAILQ_REMOVE_HEAD(&table->finished, link);
    const Compiled *compiled = &submission->compilation->compiled;
    *tag = submission->tag;
    free(submission);
    return compiled;
}
