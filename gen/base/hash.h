// Content hashes (XXH3, 128 bits) as hexadecimal text, for cache keys and variant ids.
#pragma once

#include "gen/base/text.h"

#include <stdio.h>

typedef struct {
    char hex[33];
} Hash;

Hash hash_bytes(const void *bytes, size_t length);
Hash hash_string(const char *string);
Hash hash_stream(FILE *file);        // as hash_bytes of all that is left in it
Hash hash_from_hex(const char *hex); // a hash that was written out; "" gives the zeroed one

// Folds one more field into `hash`, which may start zeroed. Field boundaries count: "ab", "c" is not "a",
// "bc".
void hash_add(Hash *hash, const void *bytes, size_t length);
void hash_add_string(Hash *hash, const char *string);
void hash_add_strings(Hash *hash, const Strings *strings);
