#include "runtime/backend/emu/object.h"

#include "gen/base/memory.h"

#include <string.h>

#ifdef __x86_64__
enum { NO_OP_BYTES = 1 };
#else
enum { NO_OP_BYTES = 4 };
#endif

bool object_open(Object *object, const Text *file, Error *error)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)file->data;
    *object = (Object){.bytes = file->data};
    if (file->length < sizeof *header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
        header->e_ident[EI_CLASS] != ELFCLASS64 ||
        header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr) > file->length)
        return error_set(error, ERROR_FAILED, "the C++ compiler did not make a 64-bit ELF file");
    object->sections = (const Elf64_Shdr *)(file->data + header->e_shoff);
    object->section_count = header->e_shnum;
    for (size_t k = 0; k < object->section_count; k++) {
        const Elf64_Shdr *section = &object->sections[k];
        if (section->sh_type != SHT_SYMTAB)
            continue;
        object->symbols = (const Elf64_Sym *)(file->data + section->sh_offset);
        object->symbol_count = section->sh_size / sizeof(Elf64_Sym);
        object->names = file->data + object->sections[section->sh_link].sh_offset;
    }
    return object->symbols || error_set(error, ERROR_FAILED, "the C++ compiler's output has no symbol table");
}

const char *object_name(const Object *object, const Elf64_Sym *symbol)
{
    return object->names + symbol->st_name;
}

const Elf64_Sym *object_find(const Object *object, const char *name)
{
    for (size_t k = 0; k < object->symbol_count; k++)
        if (string_equal(object_name(object, &object->symbols[k]), name))
            return &object->symbols[k];
    return NULL;
}

const char *object_contents(const Object *object, const Elf64_Sym *symbol)
{
    return object->bytes + object->sections[symbol->st_shndx].sh_offset + symbol->st_value;
}

static bool is_defined(const Object *object, const Elf64_Sym *symbol)
{
    return symbol->st_shndx != SHN_UNDEF && symbol->st_shndx < object->section_count;
}

bool object_is_writable(const Object *object, const Elf64_Sym *symbol)
{
    enum { RETAINED = 1 << 21 }; // SHF_GNU_RETAIN, which older C libraries do not name
    if (ELF64_ST_TYPE(symbol->st_info) != STT_OBJECT || !symbol->st_size || !is_defined(object, symbol))
        return false;
    const Elf64_Shdr *section = &object->sections[symbol->st_shndx];
    const Elf64_Shdr *names = &object->sections[((const Elf64_Ehdr *)object->bytes)->e_shstrndx];
    return (section->sh_flags & (SHF_WRITE | RETAINED)) == SHF_WRITE &&
           !string_starts(object->bytes + names->sh_offset + section->sh_name, ".data.rel.ro");
}

size_t object_pointee_section(const Object *object, const Elf64_Sym *pointer)
{
    for (size_t k = 0; pointer && k < object->section_count; k++) {
        const Elf64_Shdr *table = &object->sections[k];
        if (table->sh_type == SHT_RELA && table->sh_info == pointer->st_shndx && table->sh_size) {
            const Elf64_Rela *relocation = (const Elf64_Rela *)(object->bytes + table->sh_offset);
            return object->symbols[ELF64_R_SYM(relocation->r_info)].st_shndx;
        }
    }
    return 0;
}

// The sections reached so far. Their order stands in for their names in the hash.
typedef struct {
    size_t *queue, count;
    size_t *rank; // for each section, its place in the queue counted from 1, or 0
} Visit;

static size_t visit_section(Visit *visit, size_t section)
{
    if (!visit->rank[section]) {
        visit->queue[visit->count++] = section;
        visit->rank[section] = visit->count;
    }
    return visit->rank[section];
}

static void follow_relocations(const Object *object, const Elf64_Shdr *table, Visit *visit, Text *digest)
{
    const Elf64_Rela *relocations = (const Elf64_Rela *)(object->bytes + table->sh_offset);
    for (size_t k = 0; k < table->sh_size / sizeof *relocations; k++) {
        const Elf64_Sym *target = &object->symbols[ELF64_R_SYM(relocations[k].r_info)];
        const bool defined = is_defined(object, target);
        const uint64_t fields[] = {relocations[k].r_offset, ELF64_R_TYPE(relocations[k].r_info),
                                   (uint64_t)relocations[k].r_addend + target->st_value,
                                   defined ? visit_section(visit, target->st_shndx) : 0};
        text_add(digest, fields, sizeof fields);
        if (!defined && ELF64_ST_TYPE(target->st_info) != STT_TLS)
            text_append(digest, object_name(object, target));
    }
}

static void gather_symbols(const Object *object, const Visit *visit, Reach *reach)
{
    for (size_t k = 0; k < object->symbol_count; k++) {
        const Elf64_Sym *symbol = &object->symbols[k];
        if (!is_defined(object, symbol) || !visit->rank[symbol->st_shndx] || !symbol->st_size)
            continue;
        if (ELF64_ST_TYPE(symbol->st_info) == STT_TLS) {
            strings_add(&reach->shared, object_name(object, symbol));
            reach->shared_bytes += symbol->st_size;
        }
        // An entry's first pointer is to its kernel, ahead of which __launch_bounds__ put its no-ops.
        if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && visit->rank[symbol->st_shndx] == 2)
            reach->max_threads = (unsigned)(symbol->st_value / NO_OP_BYTES);
    }
}

Reach object_reach(const Object *object, const Elf64_Sym *entry)
{
    const size_t count = object->section_count;
    Visit visit = {.queue = memory_new(count, sizeof(size_t)), .rank = memory_new(count, sizeof(size_t))};
    size_t *relocations_of = memory_new(count, sizeof(size_t));
    for (size_t k = 0; k < count; k++)
        if (object->sections[k].sh_type == SHT_RELA)
            relocations_of[object->sections[k].sh_info] = k;

    Text digest = {0};
    visit_section(&visit, entry->st_shndx);
    for (size_t k = 0; k < visit.count; k++) {
        const Elf64_Shdr *section = &object->sections[visit.queue[k]];
        text_add(&digest, &section->sh_size, sizeof section->sh_size);
        if (section->sh_type != SHT_NOBITS)
            text_add(&digest, object->bytes + section->sh_offset, section->sh_size);
        if (relocations_of[visit.queue[k]])
            follow_relocations(object, &object->sections[relocations_of[visit.queue[k]]], &visit, &digest);
    }
    Reach reach = {.hash = hash_bytes(digest.data, digest.length)};
    gather_symbols(object, &visit, &reach);
    text_free(&digest);
    free(relocations_of);
    free(visit.queue);
    free(visit.rank);
    return reach;
}
