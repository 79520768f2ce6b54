#include "runtime/compile/batches.h"

#include "gen/base/memory.h"
#include "runtime/compile/program.h"

enum { USUAL_UNITS = 16 };

Batch *batch_new(const char *target)
{
    Batch *batch = memory_new(1, sizeof *batch);
    STAILQ_INIT(&batch->members);
    batch->target = target;
    return batch;
}

static Batch *batch_cut(Batch *from, size_t count)
{
    Batch *front = batch_new(from->target);
    for (; front->count < count; front->count++, from->count--) {
        Compilation *member = STAILQ_FIRST(&from->members);
        STAILQ_REMOVE_HEAD(&from->members, link);
        STAILQ_INSERT_TAIL(&front->members, member, link);
    }
    return front;
}

Hash batch_key(const Batch *batch)
{
    Hash key = hash_string("program");
    for (const Compilation *member = STAILQ_FIRST(&batch->members); member;
         member = STAILQ_NEXT(member, link))
        hash_add_string(&key, member->key.hex);
    return key;
}

bool batch_is_wanted(const Batch *batch)
{
    for (const Compilation *member = STAILQ_FIRST(&batch->members); member;
         member = STAILQ_NEXT(member, link))
        if (!STAILQ_EMPTY(&member->submissions))
            return true;
    return false;
}

void batch_cancel(Batch *batch)
{
    for (Compilation *member = STAILQ_FIRST(&batch->members), *next; member; member = next) {
        next = STAILQ_NEXT(member, link);
        compilation_cancel(member);
    }
    free(batch);
}

void batch_queue_open(BatchQueue *queue, bool reproducible)
{
    *queue = (BatchQueue){.reproducible = reproducible};
    STAILQ_INIT(&queue->waiting);
    STAILQ_INIT(&queue->programs);
}

void batch_queue_cancel(BatchQueue *queue)
{
    STAILQ_CONCAT(&queue->programs, &queue->waiting);
    for (Batch *batch = STAILQ_FIRST(&queue->programs), *next; batch; batch = next) {
        next = STAILQ_NEXT(batch, link);
        batch_cancel(batch);
    }
    STAILQ_INIT(&queue->programs);
    queue->open = NULL;
}

static Batch *batch_for(BatchQueue *queue, const Unit *unit, const char *target)
{
    const bool alone = program_needs_own(unit);
    const Hash family = program_family(unit);
    Batch *batch = queue->open;
    if (!alone && batch && batch->target == target && string_equal(batch->family.hex, family.hex))
        return batch;
    batch = batch_new(target);
    batch->family = family;
    Batches *list = alone ? &queue->programs : &queue->waiting;
    STAILQ_INSERT_TAIL(list, batch, link);
    queue->open = alone ? queue->open : batch;
    return batch;
}

bool batch_queue_add(BatchQueue *queue, Compilation *member, const char *target)
{
    Batch *batch = batch_for(queue, &member->unit, target);
    STAILQ_INSERT_TAIL(&batch->members, member, link);
    batch->count++;
    return batch != queue->open;
}

// Outside a reproducible pool, later units may still join what the busy workers have left waiting.
void batch_queue_flush(BatchQueue *queue)
{
    if (queue->reproducible)
        queue->open = NULL;
    else if (queue->open)
        queue->open->flushed = true;
}

// How many of the batch's first units make the next program; 0 while they should wait for more.
static size_t next_size(const BatchQueue *queue, const Batch *batch, unsigned preferred_units,
                        size_t free_workers)
{
    const size_t full = preferred_units > 0 ? (size_t)MIN(preferred_units, BATCH_MAX_UNITS) : USUAL_UNITS;
    if (batch == queue->open && !batch->flushed)
        return batch->count >= full ? full : 0;
    const size_t shares = queue->reproducible ? 1 : MAX(free_workers, 1);
    return MIN(full, (batch->count + shares - 1) / shares);
}

Batch *batch_queue_next(BatchQueue *queue, unsigned preferred_units, size_t free_workers)
{
    Batch *batch = STAILQ_FIRST(&queue->programs);
    if (batch) {
        STAILQ_REMOVE_HEAD(&queue->programs, link);
        return batch;
    }
    batch = STAILQ_FIRST(&queue->waiting);
    const size_t size = batch ? next_size(queue, batch, preferred_units, free_workers) : 0;
    if (!size)
        return NULL;
    Batch *program = batch_cut(batch, size);
    if (!batch->count) {
        STAILQ_REMOVE_HEAD(&queue->waiting, link);
        queue->open = queue->open == batch ? NULL : queue->open;
        free(batch);
    }
    return program;
}

void batch_queue_retry(BatchQueue *queue, Batch *batch)
{
    STAILQ_INSERT_HEAD(&queue->programs, batch, link);
}

void batch_queue_split(BatchQueue *queue, Batch *batch, size_t part_size)
{
    Batches parts = STAILQ_HEAD_INITIALIZER(parts);
    while (batch->count) {
        Batch *part = batch_cut(batch, MIN(part_size, batch->count));
        STAILQ_INSERT_TAIL(&parts, part, link);
    }
    free(batch);
    STAILQ_CONCAT(&parts, &queue->programs);
    STAILQ_CONCAT(&queue->programs, &parts);
}
