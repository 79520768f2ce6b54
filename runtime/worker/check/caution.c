#include "runtime/worker/check/caution.h"

#include "runtime/worker/check/tolerance.h"
#include "runtime/worker/check/tools.h"

#include <stdio.h>
#include <string.h>

typedef enum { IDLE_ZEROS, IDLE_UNTOUCHED } Idleness;
typedef enum { IDLE_FAILS, IDLE_TOLERATED, IDLE_IS_THE_ANSWER } IdleVerdict;

// How the result at `place` would fare in its strictest pass. Poison never passes.
static bool judge_idle(const Checker *checker, const Dataset *dataset, size_t place, Idleness idleness,
                       IdleVerdict *verdict, Error *error)
{
    *verdict = IDLE_IS_THE_ANSWER;
    for (unsigned pass = 0; pass < dataset->recipe.passes && *verdict != IDLE_FAILS; pass++) {
        const Buffer *buffer = dataset->passes[pass].items[place];
        const Address idle = idleness == IDLE_ZEROS ? 0 : buffer->initial;
        Finding finding = finding_in(buffer, idle, buffer->golden, HD_FIND_DIFFERENT);
        hd_tally found = {};
        found.count = idleness == IDLE_UNTOUCHED && !idle && buffer->valid;
        // Most answers show in their first elements that they are neither.
        const uint64_t lengths[] = {MIN(buffer->valid, (uint64_t)4096), buffer->valid};
        for (size_t k = 0; buffer->answer && !found.count && k < COUNT_OF(lengths); k++) {
            finding.valid = lengths[k];
            if (!tool_find(checker, &finding, &found, NULL, error))
                return false;
        }
        const uint64_t most = buffer->plan->has_tolerance
                                  ? buffer->valid
                                  : tolerance_most_inexact(buffer->plan->type, buffer->valid);
        *verdict = found.count || found.sum > most ? IDLE_FAILS : found.sum ? IDLE_TOLERATED : *verdict;
    }
    return true;
}

// One output may rightly be zeros or stay as it was, such as an error flag. That weakens the check only if
// all do.
static bool try_idleness(const Checker *checker, const Dataset *dataset, Idleness idleness, Caution *caution,
                         Error *error)
{
    const char *what = idleness == IDLE_ZEROS ? "zeros" : "leaving it as it began", *example = NULL;
    bool all_idle = true;
    for (size_t k = 0; k < dataset->recipe.buffer_count && !*caution->text; k++) {
        const Buffer *buffer = dataset->passes[0].items[k];
        IdleVerdict verdict = IDLE_IS_THE_ANSWER;
        if (buffer->answer && !judge_idle(checker, dataset, k, idleness, &verdict, error))
            return false;
        if (verdict == IDLE_TOLERATED)
            snprintf(caution->text, sizeof caution->text,
                     "for %s, %s would pass too: the tolerance is wider than what the kernel has to do; "
                     "narrow it, or "
                     "give other data",
                     buffer->plan->name, what);
        all_idle &= verdict == IDLE_IS_THE_ANSWER;
        example = buffer->answer && !example ? buffer->plan->name : example;
    }
    if (all_idle && example && !*caution->text)
        snprintf(caution->text, sizeof caution->text,
                 "for %s, %s would pass too, since that is the right answer on this data", example, what);
    return true;
}

// An answer that has overflowed everywhere is the same whatever was left out of it.
static void try_overflow(const Dataset *dataset, Caution *caution)
{
    const char *example = NULL;
    for (size_t k = 0; k < dataset->recipe.passes * dataset->recipe.buffer_count; k++) {
        const Buffer *buffer = &dataset->storage[k];
        if (buffer->answer &&
            (buffer->answer != ANSWER_WHOLE || !element_is_float(buffer->plan->type) || buffer->typical > 0))
            return;
        example = buffer->answer && !example ? buffer->plan->name : example;
    }
    if (example)
        snprintf(caution->text, sizeof caution->text,
                 "the answer for %s is infinite or NaN wherever it is not zero; give other data", example);
}

bool caution_weak_check(const Checker *checker, const Dataset *dataset, Caution *caution, Error *error)
{
    *caution->text = '\0';
    const bool ok = try_idleness(checker, dataset, IDLE_ZEROS, caution, error) &&
                    try_idleness(checker, dataset, IDLE_UNTOUCHED, caution, error);
    if (!*caution->text)
        try_overflow(dataset, caution);
    return ok;
}

static bool compare_answers(const Checker *checker, const Buffer *mine, const Buffer *theirs,
                            Caution *caution, Error *error)
{
    const PlanBuffer *plan = mine->plan;
    if (plan->compare == COMPARE_UNORDERED) {
        const bool bitwise =
            mine->columns && theirs->columns && !plan->has_tolerance && plan->type == theirs->plan->type;
        if (bitwise && mine->rows_hash != theirs->rows_hash)
            snprintf(caution->text, sizeof caution->text, "%s holds other rows", plan->name);
        return true;
    }
    const ElementType *coarser =
        element_epsilon(plan->type) > element_epsilon(theirs->plan->type) ? plan->type : theirs->plan->type;
    const Tolerance allowed =
        tolerance_between(coarser, theirs->typical, plan->tolerance, mine->answer != ANSWER_NONE);
    const Address memory = mine->answer ? mine->golden : mine->mirror;
    const bool gaps = mine->answer == ANSWER_SAMPLED || theirs->answer == ANSWER_SAMPLED;
    Finding finding = {buffer_view(mine, memory),
                       buffer_view(theirs, theirs->golden),
                       gaps ? HD_FIND_DIFFERENT_KNOWN : HD_FIND_DIFFERENT,
                       {},
                       mine->answer ? MIN(mine->valid, theirs->valid) : theirs->valid};
    finding.allowance.absolute = allowed.absolute;
    finding.allowance.relative = allowed.relative;
    hd_tally found = {};
    uint64_t here = 0, there = 0;
    if (!tool_find(checker, &finding, &found, NULL, error) ||
        (found.count &&
         (!tool_read(checker, mine, memory, NULL, found.earliest, 1, &here, error) ||
          !tool_read(checker, theirs, theirs->golden, NULL, found.earliest, 1, &there, error))))
        return false;
    if (found.count)
        snprintf(caution->text, sizeof caution->text, "%s[%llu] is %s here and %s there", plan->name,
                 (unsigned long long)found.earliest, element_text(plan->type, here).text,
                 element_text(theirs->plan->type, there).text);
    return true;
}

static size_t place_named(const Buffers *buffers, const char *name)
{
    size_t place = 0;
    while (place < buffers->count && strcmp(buffers->items[place]->plan->name, name) != 0)
        place++;
    return place;
}

bool caution_different_answer(const Checker *checker, const Dataset *dataset, const Dataset *standard,
                              Caution *caution, Error *error)
{
    const Buffers *mine = &dataset->passes[0], *theirs = &standard->passes[0];
    bool ok = true;
    *caution->text = '\0';
    for (int counted = 0; counted < 2; counted++) {
        for (size_t k = 0; ok && k < mine->count && !*caution->text; k++) {
            const Buffer *buffer = mine->items[k];
            const size_t place = place_named(theirs, buffer->plan->name);
            // Beside checked outputs, one that `expect` leaves out may hold anything, such as times.
            const bool wanted = buffer->answer ? dataset != standard : !dataset->checked_by;
            if (!buffer_is_result(buffer) || !wanted || place == theirs->count ||
                counted != (buffer->plan->counted_by != NO_BUFFER))
                continue;
            if (theirs->items[place]->answer || theirs->items[place]->adopted)
                ok = compare_answers(checker, buffer, theirs->items[place], caution, error);
            else if (dataset == standard)
                ok = answer_adopt(checker, theirs, place, error);
        }
    }
    return ok;
}
