// The compile cache: a folder that any number of processes may share.
//
// An entry is a small file under a key, and a binary is named by the hash of its bytes. Both are written in
// one step and checked when read, so that a cut or damaged file is simply not there.
#pragma once

#include "gen/base/data.h"
#include "runtime/backend/kernel_info.h"

// What became of a unit, or of a whole program. It owns all that it points to.
typedef struct {
    char *binary; // its name in the cache; NULL if the compiler refused
    ModuleInfo module;

    Cause cause;
    char *reason;
    Hash place; // a reason names files by their paths, so it holds only in the same place
} CacheEntry;

// Whether the entry of a program of several units holds for each of them. A refusal says nothing of any one
// unit, and units with variables would share their state.
static inline bool cache_entry_is_divisible(const CacheEntry *entry)
{
    return entry->binary && !entry->module.variables.count;
}

json_t *cache_entry_encode(const CacheEntry *entry);
CacheEntry cache_entry_decode(const json_t *json);
void cache_entry_free(CacheEntry *entry);

bool cache_write_entry(const char *cache, const char *key, const CacheEntry *entry, Error *error);
bool cache_read_entry(const char *cache, const char *key, CacheEntry *entry); // false if absent or damaged

// Returns the binary's name, which the caller frees.
char *cache_write_binary(const char *cache, const Text *binary, const char *extension, Error *error);
bool cache_holds_binary(const char *cache, const char *name);

char *cache_path(const char *cache, const char *name); // the caller frees it
