#include "runtime/worker/inbox.h"

#include "runtime/process/worker.h"
#include "runtime/worker/check/tools.h"

#include <string.h>

bool inbox_next(Inbox *inbox, Message *message)
{
    if (!inbox->count)
        return message_receive(WORKER_CHANNEL, message);
    *message = inbox->waiting[0];
    memmove(inbox->waiting, inbox->waiting + 1, --inbox->count * sizeof *message);
    return true;
}

static bool serve_read(const Checker *checker, const Buffers *buffers, const Elements *questioned,
                       const ElementsWanted *wanted, Error *error)
{
    const Buffer *buffer = buffers->items[wanted->buffer];
    const size_t count = wanted->as_questioned ? questioned->count : (size_t)wanted->count;
    uint64_t *bits = memory_new(count, sizeof *bits);
    for (size_t k = 0; k < count; k++)
        bits[k] =
            wanted->as_questioned ? MIN(questioned->indices[k], buffer->plan->count - 1) : wanted->first + k;
    const bool ok = tool_read(checker, buffer, buffer->initial ? buffer->initial : buffer->mirror, bits, 0,
                              count, bits, error);
    message_send(WORKER_CHANNEL, MESSAGE_ELEMENTS, NULL, bits, ok ? count * sizeof *bits : 0, NULL, 0);
    free(bits);
    return ok;
}

bool inbox_ask(Inbox *inbox, const DeviceContext *context, const Buffers *buffers, Question question,
               Elements *elements, Error *error)
{
    message_send(WORKER_CHANNEL, MESSAGE_QUESTION, NULL, &question, sizeof question, elements->indices,
                 elements->count * sizeof *elements->indices);
    Message message;
    bool ok = true;
    while (message_receive(WORKER_CHANNEL, &message) && message.kind != MESSAGE_ANSWER) {
        if (message.kind == MESSAGE_READ) {
            ok &= serve_read(&context->checker, buffers, elements, (const void *)message.bytes.data, error);
            message_free(&message);
        } else {
            inbox->waiting = memory_resize(inbox->waiting, inbox->count + 1, sizeof message);
            inbox->waiting[inbox->count++] = message;
        }
    }
    elements->count = message.bytes.length / sizeof *elements->bits;
    if (elements->count)
        memcpy(elements->bits, message.bytes.data, message.bytes.length);
    message_free(&message);
    return ok;
}
