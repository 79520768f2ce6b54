#include "runtime/compile/cache.h"

#include "gen/base/file.h"
#include "gen/base/memory.h"

#include <string.h>

enum { HASH_DIGITS = sizeof(Hash) - 1, MAX_ENTRY_BYTES = 16 << 20, MAX_BINARY_BYTES = 1 << 30 };

char *cache_path(const char *cache, const char *name)
{
    return string_format("%s/%.2s/%s", cache, name, name);
}

static bool write_named(const char *cache, const char *name, const Text *contents, Error *error)
{
    char *path = cache_path(cache, name);
    const bool ok = file_write(path, contents->data, contents->length, error);
    free(path);
    return ok;
}

static bool read_named(const char *cache, const char *name, size_t limit_bytes, Text *contents)
{
    char *path = cache_path(cache, name);
    Error ignored;
    const bool ok = file_exists(path) && file_read(path, limit_bytes, contents, &ignored);
    free(path);
    return ok;
}

// The key is part of the checksum, so that an entry under the wrong name counts as damaged.
static Hash checksum(const char *key, const char *json, size_t length)
{
    Hash hash = hash_string(key);
    hash_add(&hash, json, length);
    return hash;
}

bool cache_write_entry(const char *cache, const char *key, const CacheEntry *entry, Error *error)
{
    json_t *encoded = cache_entry_encode(entry);
    char *json = json_dumps(encoded, JSON_COMPACT);
    json_decref(encoded);
    Text contents = {0};
    text_printf(&contents, "%s%s", checksum(key, json, strlen(json)).hex, json);
    const bool ok = write_named(cache, key, &contents, error);
    text_free(&contents);
    free(json);
    return ok;
}

bool cache_read_entry(const char *cache, const char *key, CacheEntry *entry)
{
    Text contents = {0};
    json_t *encoded = NULL;
    if (read_named(cache, key, MAX_ENTRY_BYTES, &contents) && contents.length > HASH_DIGITS) {
        const char *json = contents.data + HASH_DIGITS;
        const size_t length = contents.length - HASH_DIGITS;
        if (string_starts(contents.data, checksum(key, json, length).hex))
            encoded = json_loadb(json, length, 0, NULL);
    }
    text_free(&contents);
    if (!encoded)
        return false;
    *entry = cache_entry_decode(encoded);
    json_decref(encoded);
    return true;
}

char *cache_write_binary(const char *cache, const Text *binary, const char *extension, Error *error)
{
    char *name = string_format("%s.%s", hash_bytes(binary->data, binary->length).hex, extension);
    if (write_named(cache, name, binary, error))
        return name;
    free(name);
    return NULL;
}

bool cache_holds_binary(const char *cache, const char *name)
{
    Text contents = {0};
    const bool whole = read_named(cache, name, MAX_BINARY_BYTES, &contents) &&
                       string_starts(name, hash_bytes(contents.data, contents.length).hex);
    text_free(&contents);
    return whole;
}
