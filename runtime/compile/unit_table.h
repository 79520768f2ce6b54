// The pool's record of units: one compilation for each distinct key, who asked for it, and what became of it.
#pragma once

#include "gen/base/key_set.h"
#include "runtime/compile/cache.h"
#include "runtime/compile/pool.h"

#include <sys/queue.h>

typedef struct Submission Submission;
typedef STAILQ_HEAD(Submissions, Submission) Submissions;

typedef enum { COMPILATION_UNWANTED, COMPILATION_PENDING, COMPILATION_FINISHED } CompilationState;

typedef struct Compilation {
    Hash key;
    CompilationState state;
    Unit unit;               // while it waits for a compiler
    Submissions submissions; // those that wait for it
    Compiled compiled;
    STAILQ_ENTRY(Compilation) link; // for the pool's batches
} Compilation;

typedef struct {
    const char *cache;
    KeySet keys;
    Compilation **compilations; // by the number of the key
    KeySet binaries;            // those known to be whole
    Strings binary_paths;       // by the number of the binary
    CacheEntry *entries;        // what the finished compilations point into
    size_t entry_count;
    Submissions finished;
    CompileCounts counts;
} UnitTable;

void unit_table_open(UnitTable *table, const char *cache);
void unit_table_close(UnitTable *table);

// Records a submission. Returns its compilation if that has yet to be started, and else NULL.
Compilation *unit_table_submit(UnitTable *table, Hash key, void *tag);

// The cache's entry, if it and its binary are whole. `unit` is the first of those that it is about.
bool unit_table_recall(UnitTable *table, Hash key, const Unit *unit, CacheEntry *entry);

// Takes the entry, and finishes `first` and those linked after it with their parts of it.
void unit_table_finish(UnitTable *table, Compilation *first, CacheEntry *entry, bool cached);

const Compiled *unit_table_take(UnitTable *table, void **tag);

void unit_table_forget_submissions(UnitTable *table);

// For a pending compilation that nobody waits for. Its next submission starts it again.
void compilation_cancel(Compilation *compilation);
