#include "runtime/sweep/expectation.h"

#include "gen/base/clock.h"
#include "gen/base/deadline.h"
#include "gen/base/interrupt.h"

enum {
    LINE_ELEMENTS = 64,
    LINES = 256,
    MOST_FETCHED_WHOLE = 1 << 23,
    ELEMENTS_A_MISS = 8192, // fetching this many more costs what one more fetch does
    READS_AN_INDEX =
        2048, // past these two allowances, `expect` is a reduction over a large buffer, and is given up
    SPARE_READS = 1 << 19,
    READS_A_LOOK = 1024, // at the clock
    FIRST_CHUNK = 16,
};

static const double alone_budget_s = 10, beside_budget_s = 1, least_budget_s = 0.01, chunk_s = 0.1;

typedef struct {
    uint64_t first;
    Text bits;
} Line;

// What has been fetched of one buffer: all of it; or of a large one, some lines, and the elements at the
// indices in question, since most `expect` functions read just those.
typedef struct {
    Text whole, questioned;
    Line lines[LINES];
    uint64_t misses;
} Fetched;

typedef struct {
    uint64_t index; // first, for order_u64
    size_t slot;
} Slot;

typedef struct {
    const Expectation *expectation;
    const Plan *plan;
    int channel;
    Fetched *fetched[PLAN_MAX_BUFFERS];

    const uint64_t *indices;
    size_t index_count;
    size_t first, count; // of the chunk that is being evaluated
    Slot *sorted;        // that chunk, once a large buffer is read

    Deadline deadline;
    uint64_t reads, far_reads;
    bool gave_up;
} Reader;

static bool fetch(const Reader *reader, ElementsWanted wanted, Text *bits)
{
    Message reply;
    text_free(bits);
    message_send(reader->channel, MESSAGE_READ, NULL, &wanted, sizeof wanted, NULL, 0);
    if (message_receive(reader->channel, &reply)) {
        *bits = reply.bytes;
        json_decref(reply.data);
    }
    return bits->length > 0;
}

static const uint64_t *bits_in(const Text *bits)
{
    return (const void *)bits->data;
}

static const Slot *slot_of(Reader *reader, uint64_t index)
{
    if (!reader->sorted) {
        reader->sorted = memory_new(reader->count, sizeof *reader->sorted);
        for (size_t k = 0; k < reader->count; k++)
            reader->sorted[k] = (Slot){reader->indices[reader->first + k], reader->first + k};
        qsort(reader->sorted, reader->count, sizeof *reader->sorted, order_u64);
    }
    return bsearch(&index, reader->sorted, reader->count, sizeof *reader->sorted, order_u64);
}

static const uint64_t *find_bits(Reader *reader, size_t place, uint64_t index)
{
    const uint64_t count = reader->plan->buffers[place].count;
    if (!reader->fetched[place])
        reader->fetched[place] = memory_new(1, sizeof(Fetched));
    Fetched *fetched = reader->fetched[place];
    if (count > EXPECT_IN_FULL && ++reader->far_reads > SPARE_READS + READS_AN_INDEX * reader->index_count)
        return NULL;
    const bool worth_all =
        count <= EXPECT_IN_FULL || (count <= MOST_FETCHED_WHOLE && fetched->misses > count / ELEMENTS_A_MISS);
    if (worth_all)
        return fetched->whole.length ||
                       fetch(reader, (ElementsWanted){place, false, 0, count}, &fetched->whole)
                   ? bits_in(&fetched->whole) + index
                   : NULL;
    const Slot *slot = slot_of(reader, index);
    if (slot)
        return fetched->questioned.length ||
                       fetch(reader, (ElementsWanted){place, true, 0, 0}, &fetched->questioned)
                   ? bits_in(&fetched->questioned) + slot->slot
                   : NULL;
    const uint64_t first = index / LINE_ELEMENTS * LINE_ELEMENTS;
    Line *line = &fetched->lines[hd_mix(first) % LINES];
    if (!line->bits.length || line->first != first) {
        line->first = first;
        fetched->misses++;
        if (!fetch(reader, (ElementsWanted){place, false, first, MIN(LINE_ELEMENTS, count - first)},
                   &line->bits))
            return NULL;
    }
    return bits_in(&line->bits) + (index - first);
}

static bool must_stop(Reader *reader)
{
    return deadline_passed(&reader->deadline) || interrupt_signal;
}

static bool read_element(void *context, const char *buffer, uint64_t index, Number *value, Error *error)
{
    Reader *reader = context;
    size_t place = 0;
    while (!string_equal(reader->plan->buffers[place].name, buffer))
        place++;
    const uint64_t *bits =
        ++reader->reads % READS_A_LOOK == 0 && must_stop(reader) ? NULL : find_bits(reader, place, index);
    reader->gave_up |= !bits;
    if (!bits)
        return error_set(error, ERROR_FAILED, "the elements of %s could not be read in time", buffer);
    *value = element_number(reader->plan->buffers[place].type, *bits);
    return true;
}

static void reader_free(Reader *reader)
{
    for (size_t k = 0; k < PLAN_MAX_BUFFERS; k++) {
        Fetched *fetched = reader->fetched[k];
        if (!fetched)
            continue;
        for (size_t line = 0; line < LINES; line++)
            text_free(&fetched->lines[line].bits);
        text_free(&fetched->whole);
        text_free(&fetched->questioned);
        free(fetched);
    }
}

// Goes by chunks that grow while they are quick. A chunk in which time runs out is lost.
static bool evaluate(Reader *reader, const Point *point, const PlanBuffer *buffer, uint64_t *bits,
                     Error *error)
{
    bool ok = true;
    for (size_t chunk = FIRST_CHUNK; ok && reader->first < reader->index_count && !must_stop(reader);) {
        const double start_s = clock_now_s();
        reader->count = MIN(chunk, reader->index_count - reader->first);
        Number *values = memory_new(reader->count, sizeof *values);
        ok = spec_expect(reader->expectation->spec, point, buffer->name, reader->indices + reader->first,
                         reader->count, read_element, reader, values, error);
        for (size_t k = 0; ok && k < reader->count; k++)
            bits[reader->first++] = element_bits(buffer->type, values[k]);
        free(values);
        free(reader->sorted);
        reader->sorted = NULL;
        const double room = fmin(chunk_s, reader->deadline.left_s / 2) / fmax(clock_now_s() - start_s, 1e-6);
        chunk = (size_t)fmax(1, (double)chunk * fmin(room, 8));
    }
    return ok || reader->gave_up || interrupt_signal;
}

bool expectation_answer(Expectation *expectation, const Candidate *candidate, int channel,
                        const Message *question, Error *error)
{
    const Question *asked = (const void *)question->bytes.data;
    const double share_s = (beside_budget_s - expectation->beside_spent_s) / (expectation->cases_left + 0.5);
    const double budget_s = asked->beside_answer ? fmax(share_s, least_budget_s) : alone_budget_s;
    Reader reader = {.expectation = expectation,
                     .plan = candidate->variant.plan,
                     .channel = channel,
                     .indices = (const void *)(asked + 1),
                     .index_count = (question->bytes.length - sizeof *asked) / sizeof(uint64_t),
                     .deadline = deadline_after(budget_s)};
    uint64_t *bits = memory_new(reader.index_count, sizeof *bits);
    const bool ok = evaluate(&reader, &candidate->point, &reader.plan->buffers[asked->buffer], bits, error);
    message_send(channel, MESSAGE_ANSWER, NULL, bits, reader.first * sizeof *bits, NULL, 0);
    expectation->beside_spent_s += asked->beside_answer ? budget_s - reader.deadline.left_s : 0;
    free(bits);
    reader_free(&reader);
    return ok;
}
