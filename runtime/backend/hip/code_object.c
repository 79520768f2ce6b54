#include "runtime/backend/hip/code_object.h"

#include "gen/base/memory.h"
#include "runtime/backend/elf_file.h"
#include "runtime/backend/hip/comgr.h"
#include "runtime/backend/toolchain.h"

#include <string.h>

// A kernel's descriptor tells the hardware how to start it. Only its offset to the code depends on its place.
enum { DESCRIPTOR_BYTES = 64, DESCRIPTOR_CODE_OFFSET = 16, REGISTER_BYTES = 4 };

typedef struct {
    ElfFile elf;
    const char *processor;
    ComgrKernels kernels;
} CodeObject;

static bool list_function(const CodeObject *object, const ElfSymbol *symbol, Text *listing)
{
    const char *code = elf_symbol_bytes(&object->elf, symbol);
    if (!code || ELF64_ST_TYPE(symbol->entry.st_info) != STT_FUNC)
        return true;
    text_printf(listing, "%s%s:\n", listing->length ? "\n" : "", symbol->name);
    return comgr_disassemble(object->processor, code, symbol->entry.st_size, listing);
}

// From what follows "global_load_": "dwordx4" before gfx11, "b128" since.
static int access_bytes(const char *type)
{
    if (string_starts(type, "dword"))
        return type[strlen("dword")] == 'x' ? REGISTER_BYTES * (int)strtol(type + strlen("dwordx"), NULL, 10)
                                            : REGISTER_BYTES;
    type += string_starts(type, "d16_hi_") ? strlen("d16_hi_")
            : string_starts(type, "d16_")  ? strlen("d16_")
                                           : 0;
    const int bits = (int)strtol(type + 1, NULL, 10);
    return bits ? bits / 8 : string_starts(type, "short") || string_starts(type + 1, "short") ? 2 : 1;
}

// Buffer instructions are left out: compilers use them for spills alone.
static int widest(const char *listing, const char *direction)
{
    int bytes = 0;
    for (const char *at = listing; (at = strstr(at, direction)); at++) {
        const char *opcode = at;
        while (opcode > listing && opcode[-1] != ' ')
            opcode--;
        if (string_starts(opcode, "global_") || string_starts(opcode, "flat_"))
            bytes = MAX(bytes, access_bytes(at + strlen(direction)));
    }
    return bytes;
}

// Code reaches data and functions relative to its own address, so such a kernel is known by the whole loaded
// image and its place there. Variables are filled by name, which makes their names part of the image.
static void hash_image(Hash *hash, const ElfFile *elf, const ElfSymbol *kernel)
{
    const uint64_t place[] = {kernel->entry.st_shndx, kernel->entry.st_value};
    hash_add(hash, place, sizeof place);
    for (size_t k = 0; k < elf->header.e_shnum; k++) {
        const ElfSection section = elf_section(elf, k);
        const uint32_t type = section.header.sh_type;
        if ((section.header.sh_flags & SHF_ALLOC) &&
            (type == SHT_PROGBITS || type == SHT_NOBITS || type == SHT_RELA))
            elf_hash_section(hash, &section);
    }
    for (size_t k = 0; k < elf_symbol_count(elf); k++) {
        const ElfSymbol symbol = elf_symbol(elf, k);
        if (ELF64_ST_TYPE(symbol.entry.st_info) == STT_OBJECT && !string_ends(symbol.name, ".kd")) {
            hash_add_string(hash, symbol.name);
            hash_add(hash, &symbol.entry.st_value, sizeof symbol.entry.st_value);
        }
    }
}

static Hash code_hash(const ElfFile *elf, const ComgrKernel *metadata, const ElfSymbol *kernel,
                      const char *listing)
{
    Hash hash = metadata->hash;
    hash_add(&hash, elf_symbol_bytes(elf, kernel), kernel->entry.st_size);
    char *name = string_format("%s.kd", kernel->name), descriptor[DESCRIPTOR_BYTES] = {0};
    const ElfSymbol symbol = elf_symbol(elf, elf_find_symbol(elf, name));
    free(name);
    const char *bytes = symbol.entry.st_size == DESCRIPTOR_BYTES ? elf_symbol_bytes(elf, &symbol) : NULL;
    if (bytes)
        memcpy(descriptor, bytes, sizeof descriptor);
    memset(descriptor + DESCRIPTOR_CODE_OFFSET, 0, sizeof(uint64_t));
    hash_add(&hash, descriptor, sizeof descriptor);
    if (!bytes || strstr(listing, "s_getpc") || strstr(listing, "s_get_pc") || strstr(listing, "<unknown>"))
        hash_image(&hash, elf, kernel);
    return hash;
}

static const ComgrKernel *find_metadata(const CodeObject *object, const char *name)
{
    for (size_t k = 0; k < object->kernels.count; k++)
        if (string_equal(object->kernels.items[k].name, name))
            return &object->kernels.items[k];
    return NULL;
}

static bool describe(const CodeObject *object, KernelInfo *kernel)
{
    const ComgrKernel *metadata = find_metadata(object, kernel->symbol);
    const ElfSymbol symbol = elf_symbol(&object->elf, elf_find_symbol(&object->elf, kernel->symbol));
    Text listing = {0};
    if (!metadata || !list_function(object, &symbol, &listing) || !listing.length) {
        text_free(&listing);
        return false;
    }
    kernel->code_hash = code_hash(&object->elf, metadata, &symbol, listing.data);
    const bool calls = strstr(listing.data, "s_swappc") || strstr(listing.data, "s_swap_pc");
    for (size_t k = 0; calls && k < elf_symbol_count(&object->elf); k++) {
        const ElfSymbol callee = elf_symbol(&object->elf, k);
        if (!find_metadata(object, callee.name))
            list_function(object, &callee, &listing);
    }
    kernel->load_bytes = widest(listing.data, "_load_");
    kernel->store_bytes = widest(listing.data, "_store_");
    kernel->registers = metadata->registers;
    kernel->spill_bytes = metadata->spilled_registers * REGISTER_BYTES;
    kernel->shared_bytes = metadata->shared_bytes;
    for (size_t k = 0; k < metadata->parameter_count; k++)
        kernel_info_add_parameter(kernel, (Parameter){.size_bytes = metadata->parameter_bytes[k]});
    text_free(&listing);
    return true;
}

// A code object keeps a __constant__ variable that is not `const` among these, where restoring it is
// harmless.
static void list_variables(const ElfFile *elf, ModuleInfo *module)
{
    const ElfSymbol anchor = elf_symbol(elf, elf_find_symbol(elf, CODE_OBJECT_ANCHOR));
    for (size_t k = 0; k < elf_symbol_count(elf); k++) {
        const ElfSymbol symbol = elf_symbol(elf, k);
        const char *section = elf_section(elf, symbol.entry.st_shndx).name;
        if (!symbol.entry.st_size || !(string_equal(section, ".data") || string_equal(section, ".bss")) ||
            string_equal(symbol.name, anchor.name) || !toolchain_is_source_variable(module, symbol.name))
            continue;
        module_info_add_variable_at(module, anchor.name,
                                    (int64_t)(symbol.entry.st_value - anchor.entry.st_value),
                                    symbol.entry.st_size);
    }
}

bool code_object_describe(const char *processor, const Program *program, Output *output, Error *error)
{
    CodeObject object = {.processor = processor};
    bool ok = (comgr_kernels(&output->binary, &object.kernels) && elf_open(&object.elf, &output->binary)) ||
              error_set(error, ERROR_FAILED, "comgr cannot read the code object that hiprtc made");
    for (size_t k = 0; k < output->module.kernel_count && ok; k++)
        ok = describe(&object, &output->module.kernels[k]) ||
             toolchain_no_kernel(program->entries.items[k], error);
    if (ok)
        list_variables(&object.elf, &output->module);
    comgr_kernels_free(&object.kernels);
    return ok;
}

bool code_object_disassemble(const char *processor, Text *binary, Error *error)
{
    CodeObject object = {.processor = processor};
    Text listing = {0};
    bool ok = elf_open(&object.elf, binary);
    for (size_t k = 0; ok && k < elf_symbol_count(&object.elf); k++) {
        const ElfSymbol symbol = elf_symbol(&object.elf, k);
        ok = list_function(&object, &symbol, &listing);
    }
    text_free(binary);
    *binary = listing;
    return ok || error_set(error, ERROR_MISSING, "comgr has no disassembler for %s", processor);
}

static const char *name_at(const ElfFile *elf, uint64_t address)
{
    for (size_t k = 0; k < elf_symbol_count(elf); k++) {
        const ElfSymbol symbol = elf_symbol(elf, k);
        if (symbol.entry.st_size && symbol.entry.st_value == address)
            return symbol.name;
    }
    return NULL;
}

const char *code_object_pointee(const Text *binary, const char *variable)
{
    ElfFile elf;
    const size_t index = elf_open(&elf, binary) ? elf_find_symbol(&elf, variable) : 0;
    for (size_t k = 0; index && k < elf.header.e_shnum; k++) {
        const ElfSection section = elf_section(&elf, k);
        const size_t size = section.bytes && section.header.sh_type == SHT_RELA ? section.header.sh_size : 0;
        Elf64_Rela relocation;
        for (size_t at = 0; at + sizeof relocation <= size; at += sizeof relocation) {
            memcpy(&relocation, section.bytes + at, sizeof relocation);
            if (relocation.r_offset == elf_symbol(&elf, index).entry.st_value &&
                !ELF64_R_SYM(relocation.r_info))
                return name_at(&elf, (uint64_t)relocation.r_addend);
        }
    }
    return NULL;
}
