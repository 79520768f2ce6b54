// The input is taken as an entry's file, and as the JSON of an entry that is then written, read and damaged.
#include "gen/base/file.h"
#include "runtime/compile/cache.h"
#include "tests/fuzz/fuzz.h"

// Under the current folder.
static const char cache[] = "fuzz-cache", key[] = "0123456789abcdef0123456789abcdef";

// Gives the entry as JSON, or NULL.
static json_t *read_entry(void)
{
    CacheEntry entry = {0};
    json_t *json = cache_read_entry(cache, key, &entry) ? cache_entry_encode(&entry) : NULL;
    cache_entry_free(&entry);
    return json;
}

static json_t *read_as_entry(const Text *contents)
{
    char *path = cache_path(cache, key);
    Error error;
    const bool written = file_write(path, contents->data, contents->length, &error);
    assert(written);
    free(path);
    return read_entry();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Text contents = fuzz_text(data, size);
    json_decref(read_as_entry(&contents));
    assert(!cache_holds_binary(cache, key));

    json_t *given = json_loadb(contents.data, size, 0, NULL);
    CacheEntry entry = cache_entry_decode(given);
    json_t *meant = cache_entry_encode(&entry);
    Error error;
    if (meant && cache_write_entry(cache, key, &entry, &error)) {
        json_t *whole = read_entry();
        assert(json_equal(whole, meant));
        char *path = cache_path(cache, key);
        Text stored = {0};
        if (file_read(path, SIZE_MAX / 2, &stored, &error)) {
            stored.data[size * 31 % stored.length] ^= 1;
            assert(!read_as_entry(&stored));
        }
        text_free(&stored);
        free(path);
        json_decref(whole);
    }
    cache_entry_free(&entry);
    json_decref(given);
    json_decref(meant);
    text_free(&contents);
    return 0;
}
