// A set of strings that numbers them from 0, in order of first appearance. With an array beside it, it is a
// map. It starts as `KeySet set = {0}`, and keeps its own copy of each key.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    void *root;
    size_t count;
} KeySet;

// Adds the key if it is new, and says whether it was. `number` may be NULL.
bool key_set_add(KeySet *set, const char *key, size_t *number);

// Whether the key is there. `number` may be NULL.
bool key_set_find(const KeySet *set, const char *key, size_t *number);

void key_set_free(KeySet *set);
