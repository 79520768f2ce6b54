#include "gen/base/key_set.h"

#include "gen/base/memory.h"

#include <search.h>
#include <string.h>

typedef struct {
    const char *key; // follows the entry, in the same block
    size_t number;
} Entry;

static int by_key(const void *a, const void *b)
{
    return strcmp(((const Entry *)a)->key, ((const Entry *)b)->key);
}

bool key_set_find(const KeySet *set, const char *key, size_t *number)
{
    Entry *const *found = tfind(&(Entry){.key = key}, &set->root, by_key);
    if (found && number)
        *number = (*found)->number;
    return found != NULL;
}

bool key_set_add(KeySet *set, const char *key, size_t *number)
{
    if (key_set_find(set, key, number))
        return false;
    const size_t bytes = strlen(key) + 1;
    Entry *entry = memory_new(1, sizeof *entry + bytes);
    *entry = (Entry){memcpy(entry + 1, key, bytes), set->count++};
    if (!tsearch(entry, &set->root, by_key))
        abort(); // the host is out of memory
    if (number)
        *number = entry->number;
    return true;
}

void key_set_free(KeySet *set)
{
    tdestroy(set->root, free);
    *set = (KeySet){0};
}
