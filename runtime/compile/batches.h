// Decides which units share a program, and the order in which programs go out. A queue owns its batches, and
// the unit table owns their members.
#pragma once

#include "runtime/compile/unit_table.h"

enum { BATCH_MAX_UNITS = 64 };

// Compilations with one target and family: all that wait for company, or those of one program.
typedef struct Batch {
    STAILQ_HEAD(, Compilation) members;
    size_t count;
    const char *target;
    Hash family;
    bool flushed;
    unsigned kills;
    STAILQ_ENTRY(Batch) link;
} Batch;
typedef STAILQ_HEAD(Batches, Batch) Batches;

typedef struct {
    Batches waiting, programs;
    Batch *open;       // the last of `waiting`, while it may still grow
    bool reproducible; // as in CompileOptions
} BatchQueue;

Batch *batch_new(const char *target);
Hash batch_key(const Batch *batch);
bool batch_is_wanted(const Batch *batch); // whether anybody waits for one of its members
void batch_cancel(Batch *batch);          // cancels its members, and frees it

void batch_queue_open(BatchQueue *queue, bool reproducible);
void batch_queue_cancel(BatchQueue *queue); // leaves it empty

// Targets are borrowed, and compared by address. True if the member needs a program to itself.
bool batch_queue_add(BatchQueue *queue, Compilation *member, const char *target);

// Lets the open batch go out though it is not full.
void batch_queue_flush(BatchQueue *queue);

// The next program, which the caller then owns; NULL while all that is there should wait for more.
// `preferred_units` is CompilerInfo.batch_units.
Batch *batch_queue_next(BatchQueue *queue, unsigned preferred_units, size_t free_workers);

// Both take a program back, whole or in parts. It goes ahead of all else, so that a mistake in every unit is
// found early.
void batch_queue_retry(BatchQueue *queue, Batch *batch);
void batch_queue_split(BatchQueue *queue, Batch *batch, size_t part_size);
