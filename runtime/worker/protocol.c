#include "runtime/worker/protocol.h"

#include "runtime/process/worker.h"

#include <stdio.h>

void message_send(int channel, MessageKind kind, json_t *data, const void *head, size_t head_bytes,
                  const void *tail, size_t tail_bytes)
{
    json_t *envelope = json_pack("[i o?]", (int)kind, data);
    Text joined = {0};
    if (tail_bytes) {
        text_add(&joined, head, head_bytes);
        text_add(&joined, tail, tail_bytes);
    }
    channel_send(channel, envelope, tail_bytes ? joined.data : head, head_bytes + tail_bytes);
    text_free(&joined);
    json_decref(envelope);
}

bool message_receive(int channel, Message *message)
{
    *message = (Message){0};
    json_t *envelope = channel_receive(channel, &message->bytes);
    message->kind = (MessageKind)json_integer_value(json_array_get(envelope, 0));
    message->data = json_incref(json_array_get(envelope, 1));
    json_decref(envelope);
    if (!envelope)
        message_free(message);
    return envelope != NULL;
}

void message_free(Message *message)
{
    json_decref(message->data);
    text_free(&message->bytes);
    message->data = NULL;
}

json_t *modules_encode(const Compiled *const *units, size_t count)
{
    json_t *modules = json_array();
    for (size_t u = 0; u < count; u++) {
        json_t *kernels = json_array();
        for (size_t k = 0; k < units[u]->kernel_count; k++)
            json_array_append_new(kernels, json_string(units[u]->kernels[k].symbol));
        json_array_append_new(modules,
                              json_pack("{so so so so}", "binary", data_new_string(units[u]->binary),
                                        "kernels", kernels, "symbols", data_from_strings(&units[u]->symbols),
                                        "variables", data_from_strings(&units[u]->variables)));
    }
    return modules;
}

Module *modules_decode(const json_t *json)
{
    Module *modules = memory_new(json_array_size(json), sizeof *modules);
    for (size_t k = 0; k < json_array_size(json); k++) {
        const json_t *one = json_array_get(json, k);
        modules[k] = (Module){string_copy(data_string(one, "binary")), data_strings(one, "kernels"),
                              data_strings(one, "symbols"), data_strings(one, "variables")};
    }
    return modules;
}

void modules_free(Module *modules, size_t count)
{
    for (size_t k = 0; k < count; k++) {
        free(modules[k].binary);
        strings_free(&modules[k].kernels);
        strings_free(&modules[k].symbols);
        strings_free(&modules[k].variables);
    }
    free(modules);
}

json_t *runnable_encode(const Plan *plan, const Compiled *const *units, const Hash *data_key)
{
    return json_pack("[o o s]", plan_without_units(plan), modules_encode(units, plan->unit_count),
                     data_key->hex);
}

bool runnable_decode(json_t *json, Runnable *runnable, Error *error)
{
    const json_t *modules = json_array_get(json, 1);
    *runnable = (Runnable){json_incref(json),
                           plan_decode(json_array_get(json, 0), error),
                           modules_decode(modules),
                           json_array_size(modules),
                           {""}};
    snprintf(runnable->data_key.hex, sizeof runnable->data_key.hex, "%s",
             json_string_value(json_array_get(json, 2)));
    return runnable->plan != NULL;
}

void runnable_free(Runnable *runnable)
{
    modules_free(runnable->modules, runnable->module_count);
    plan_free(runnable->plan);
    json_decref(runnable->json);
    *runnable = (Runnable){0};
}

json_t *element_json(const ElementType *type, uint64_t bits)
{
    const Number number = element_number(type, bits);
    if (!number.is_float && (type->format.is_signed || number.integer >= 0))
        return json_integer(number.integer);
    return isfinite(number.real) ? json_real(number.real) : json_string(element_text(type, bits).text);
}
