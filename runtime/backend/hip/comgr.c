#include "runtime/backend/hip/comgr.h"

#include "gen/base/file.h"
#include "gen/base/memory.h"
#include "runtime/backend/hip/hiprtc_api.h"
#include "runtime/backend/library.h"

#include <dlfcn.h>
#include <string.h>

enum { COMGR_CONSTANTS(API_ENUMERATOR) };

static struct {
    COMGR_FUNCTIONS(API_FIELD)
} comgr;

static const char TRIPLE[] = "amdgcn-amd-amdhsa--";

// Loading it first, from hiprtc's own folder, also decides which one hiprtc gets.
static void *find_library(void *hiprtc)
{
    static const char *const files[] = {"libamd_comgr.so.3", "libamd_comgr.so.2"};
    void *handle = dlsym(hiprtc, "amd_comgr_get_isa_count") ? hiprtc : NULL;
    char *real = realpath(library_path(hiprtc), NULL), *folder = path_folder(real ? real : "/");
    for (size_t k = 0; k < COUNT_OF(files) && !handle; k++) {
        char *path = path_join(folder, files[k]);
        handle = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
        free(path);
    }
    for (size_t k = 0; k < COUNT_OF(files) && !handle; k++)
        handle = dlopen(files[k], RTLD_LAZY | RTLD_LOCAL);
    free(folder);
    free(real);
    return handle;
}

const char *comgr_open(void *hiprtc, Error *error)
{
#define AS_BINDING(name, parameters) {#name, &comgr.name, false},
    const Binding bindings[] = {COMGR_FUNCTIONS(AS_BINDING){0}};
    void *handle = find_library(hiprtc);
    if (!handle)
        error_set(error, ERROR_MISSING,
                  "hiprtc needs libamd_comgr, which was not found. Install ROCm's comgr or Debian's "
                  "libamd-comgr-dev");
    return handle && library_bind(handle, "comgr", bindings, error) ? library_path(handle) : NULL;
}

// ROCm has dropped all before gfx9, and the generic targets need a newer code object than hiprtc's default.
Strings comgr_processors(void)
{
    Strings processors = {0};
    size_t count = 0;
    comgr.amd_comgr_get_isa_count(&count);
    for (size_t k = 0; k < count; k++) {
        const char *name = "";
        comgr.amd_comgr_get_isa_name(k, &name);
        const char *processor = strstr(name, "gfx");
        if (processor && !strchr("678", processor[strlen("gfx")]) && !strstr(processor, "generic"))
            strings_add(&processors, processor);
    }
    return processors;
}

// The entry `key` of `map`, or NULL if that is no string. The caller frees it.
static char *string_in(ComgrHandle map, const char *key)
{
    ComgrHandle node;
    if (comgr.amd_comgr_metadata_lookup(map, key, &node) != AMD_COMGR_STATUS_SUCCESS)
        return NULL;
    size_t size = 0;
    char *string = NULL;
    if (comgr.amd_comgr_get_metadata_string(node, &size, NULL) == AMD_COMGR_STATUS_SUCCESS) {
        string = memory_new(size + 1, 1);
        comgr.amd_comgr_get_metadata_string(node, &size, string);
    }
    comgr.amd_comgr_destroy_metadata(node);
    return string;
}

bool comgr_has_feature(const char *processor, const char *feature)
{
    char *isa = string_format("%s%s", TRIPLE, processor), *setting = NULL;
    ComgrHandle root, features;
    if (comgr.amd_comgr_get_isa_metadata(isa, &root) == AMD_COMGR_STATUS_SUCCESS) {
        if (comgr.amd_comgr_metadata_lookup(root, "Features", &features) == AMD_COMGR_STATUS_SUCCESS) {
            setting = string_in(features, feature);
            comgr.amd_comgr_destroy_metadata(features);
        }
        comgr.amd_comgr_destroy_metadata(root);
    }
    const bool has = setting != NULL;
    free(setting);
    free(isa);
    return has;
}

static void read_list(ComgrHandle map, const char *key, void (*read)(ComgrHandle, void *), void *into)
{
    ComgrHandle list, item;
    if (comgr.amd_comgr_metadata_lookup(map, key, &list) != AMD_COMGR_STATUS_SUCCESS)
        return;
    size_t count = 0;
    comgr.amd_comgr_get_metadata_list_size(list, &count);
    for (size_t k = 0;
         k < count && comgr.amd_comgr_index_list_metadata(list, k, &item) == AMD_COMGR_STATUS_SUCCESS; k++) {
        read(item, into);
        comgr.amd_comgr_destroy_metadata(item);
    }
    comgr.amd_comgr_destroy_metadata(list);
}

// Whatever is read of a kernel goes into its hash.
static int read_number(ComgrHandle map, const char *key, ComgrKernel *kernel)
{
    char *digits = string_in(map, key);
    const int number = digits ? (int)strtol(digits, NULL, 10) : 0;
    hash_add(&kernel->hash, &number, sizeof number);
    free(digits);
    return number;
}

static void read_argument(ComgrHandle node, void *into)
{
    ComgrKernel *kernel = into;
    read_number(node, ".offset", kernel);
    const int bytes = read_number(node, ".size", kernel);
    char *kind = string_in(node, ".value_kind");
    hash_add_string(&kernel->hash, kind ? kind : "");
    if (!kind || !string_starts(kind, "hidden_")) {
        kernel->parameter_bytes = memory_grow(kernel->parameter_bytes, kernel->parameter_count, sizeof bytes);
        kernel->parameter_bytes[kernel->parameter_count++] = (unsigned)bytes;
    }
    free(kind);
}

static void read_kernel(ComgrHandle node, void *into)
{
    ComgrKernel kernel = {.name = string_in(node, ".name")};
    read_list(node, ".args", read_argument, &kernel);
    kernel.registers = read_number(node, ".vgpr_count", &kernel);
    kernel.spilled_registers = read_number(node, ".vgpr_spill_count", &kernel);
    kernel.shared_bytes = read_number(node, ".group_segment_fixed_size", &kernel);
    read_number(node, ".private_segment_fixed_size", &kernel);
    read_number(node, ".max_flat_workgroup_size", &kernel);
    read_number(node, ".wavefront_size", &kernel);
    ComgrKernels *kernels = into;
    kernels->items = memory_grow(kernels->items, kernels->count, sizeof kernel);
    kernels->items[kernels->count++] = kernel;
}

bool comgr_kernels(const Text *code_object, ComgrKernels *kernels)
{
    ComgrHandle data, root;
    if (comgr.amd_comgr_create_data(AMD_COMGR_DATA_KIND_EXECUTABLE, &data) != AMD_COMGR_STATUS_SUCCESS)
        return false;
    const bool ok =
        comgr.amd_comgr_set_data(data, code_object->length, code_object->data) == AMD_COMGR_STATUS_SUCCESS &&
        comgr.amd_comgr_get_data_metadata(data, &root) == AMD_COMGR_STATUS_SUCCESS;
    if (ok) {
        read_list(root, "amdhsa.kernels", read_kernel, kernels);
        comgr.amd_comgr_destroy_metadata(root);
    }
    comgr.amd_comgr_release_data(data);
    return ok;
}

void comgr_kernels_free(ComgrKernels *kernels)
{
    for (size_t k = 0; k < kernels->count; k++) {
        free(kernels->items[k].name);
        free(kernels->items[k].parameter_bytes);
    }
    free(kernels->items);
}

typedef struct {
    const char *code;
    size_t length;
    Text *listing;
} Disassembly;

static uint64_t read_code(uint64_t from, char *to, uint64_t size, void *context)
{
    const Disassembly *disassembly = context;
    if (from >= disassembly->length)
        return 0;
    size = MIN(size, disassembly->length - from);
    memcpy(to, disassembly->code + from, size);
    return size;
}

static void print_instruction(const char *instruction, void *context)
{
    text_printf(((Disassembly *)context)->listing, "    %s\n", instruction + strspn(instruction, " \t"));
}

static void ignore_address(uint64_t address, void *context)
{
    (void)address, (void)context;
}

bool comgr_disassemble(const char *processor, const char *code, size_t length, Text *listing)
{
    enum { WORD_BYTES = 4 };
    char *isa = string_format("%s%s", TRIPLE, processor);
    ComgrHandle disassembler;
    const int status = comgr.amd_comgr_create_disassembly_info(isa, read_code, print_instruction,
                                                               ignore_address, &disassembler);
    free(isa);
    if (status != AMD_COMGR_STATUS_SUCCESS)
        return false;
    Disassembly disassembly = {code, length, listing};
    for (uint64_t address = 0, size = 0; address < length; address += MAX(size, WORD_BYTES)) {
        if (comgr.amd_comgr_disassemble_instruction(disassembler, address, &disassembly, &size) !=
            AMD_COMGR_STATUS_SUCCESS) {
            text_append(listing, "    <unknown>\n");
            size = 0;
        }
    }
    comgr.amd_comgr_destroy_disassembly_info(disassembler);
    return true;
}
