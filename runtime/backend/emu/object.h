// Reads what the host's compiler made: 64-bit ELF objects and shared objects.
#pragma once

#include "gen/base/hash.h"

#include <elf.h>

// A view of a file's bytes, which the caller keeps alive.
typedef struct {
    const char *bytes;
    const Elf64_Shdr *sections;
    size_t section_count;
    const Elf64_Sym *symbols;
    size_t symbol_count;
    const char *names;
} Object;

bool object_open(Object *object, const Text *file, Error *error);

const char *object_name(const Object *object, const Elf64_Sym *symbol);
const Elf64_Sym *object_find(const Object *object, const char *name);
const char *object_contents(const Object *object, const Elf64_Sym *symbol); // in an unlinked object

// These two read an unlinked object with a section for each variable. The first is false for what is not
// a variable, and for a shared or a __constant__ one. The second gives 0 for what points nowhere.
bool object_is_writable(const Object *object, const Elf64_Sym *symbol);
size_t object_pointee_section(const Object *object, const Elf64_Sym *pointer);

// What a kernel's entry leads to, in an unlinked object with a section for each function and variable.
typedef struct {
    Hash hash;             // of that code and data, and of none of its names
    Strings shared;        // the names of the thread-local variables that it defines; the caller's
    uint64_t shared_bytes; // their sizes together
    unsigned max_threads;  // from __launch_bounds__; else 0
} Reach;
Reach object_reach(const Object *object, const Elf64_Sym *entry);
