#include "gen/base/hash.h"

#include <string.h>
#include <xxhash.h>

static Hash hash_of(XXH128_hash_t value)
{
    Hash hash;
    snprintf(hash.hex, sizeof hash.hex, "%016llx%016llx", (unsigned long long)value.high64,
             (unsigned long long)value.low64);
    return hash;
}

Hash hash_bytes(const void *bytes, size_t length)
{
    return hash_of(XXH3_128bits(bytes, length));
}

Hash hash_stream(FILE *file)
{
    XXH3_state_t *state = XXH3_createState();
    XXH3_128bits_reset(state);
    for (char chunk[1 << 16]; !feof(file) && !ferror(file);)
        XXH3_128bits_update(state, chunk, fread(chunk, 1, sizeof chunk, file));
    const Hash hash = hash_of(XXH3_128bits_digest(state));
    XXH3_freeState(state);
    return hash;
}

Hash hash_string(const char *string)
{
    return hash_bytes(string, strlen(string));
}

Hash hash_from_hex(const char *hex)
{
    Hash hash = {0};
    memcpy(hash.hex, hex, strnlen(hex, sizeof hash.hex - 1));
    return hash;
}

void hash_add(Hash *hash, const void *bytes, size_t length)
{
    const Hash pair[2] = {*hash, hash_bytes(bytes, length)};
    *hash = hash_bytes(pair, sizeof pair);
}

void hash_add_string(Hash *hash, const char *string)
{
    hash_add(hash, string, strlen(string));
}

void hash_add_strings(Hash *hash, const Strings *strings)
{
    hash_add(hash, &strings->count, sizeof strings->count);
    for (size_t k = 0; k < strings->count; k++)
        hash_add_string(hash, strings->items[k]);
}
