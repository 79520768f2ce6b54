// NVIDIA's run-time compiler, behind the Compiler table.
#include "gen/base/file.h"
#include "gen/base/memory.h"
#include "runtime/backend/cuda/cubin.h"
#include "runtime/backend/cuda/nvrtc_api.h"
#include "runtime/backend/cuda/nvrtc_headers.h"
#include "runtime/backend/cuda/nvrtc_log.h"
#include "runtime/backend/cuda/ptx.h"
#include "runtime/backend/library.h"
#include "runtime/backend/toolchain.h"

#include <ctype.h>
#include <dlfcn.h>
#include <string.h>

enum { NVRTC_CONSTANTS(API_ENUMERATOR) };

static struct {
    NVRTC_FUNCTIONS(API_FIELD)
    int release; // 1209 for 12.9
    char *root;
    CompilerInfo info;
} nvrtc;

static const Library library = {
    .what = "NVRTC",
    .variable = "HEDDLE_NVRTC",
    .files = (const char *const[]){"libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2", NULL},
    .roots = (const char *const[]){"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "/usr/local/cuda", NULL},
    .advice = "Install the CUDA toolkit or PyPI's nvidia-cuda-nvrtc (./bootstrap does)",
};

// NVRTC asks the loader for this library by its bare name, which fails where NVRTC itself was found by a
// path.
static void preload_builtins(const char *nvrtc_file, int major, int minor)
{
    char *folder = path_folder(nvrtc_file);
    char *path = string_format("%s/libnvrtc-builtins.so.%d.%d", folder, major, minor);
    dlopen(path, RTLD_LAZY | RTLD_GLOBAL);
    free(path);
    free(folder);
}

// The headers beside the library are the ones that match it. NVIDIA's wheels for 12 keep them apart.
static bool find_folders(Error *error)
{
    const char *const roots[] = {nvrtc.root, getenv("CUDA_HOME"), getenv("CUDA_PATH"), "/usr/local/cuda"};
    static const char *const places[] = {"include", "../cuda_runtime/include", "targets/x86_64-linux/include",
                                         "targets/sbsa-linux/include"};
    if (!toolchain_add_shipped(&nvrtc.info.folders, "templates/include", error))
        return false;
    bool found = false;
    for (size_t r = 0; r < COUNT_OF(roots) && !found; r++)
        for (size_t p = 0; roots[r] && p < COUNT_OF(places) && !found; p++)
            found = toolchain_add_folder(&nvrtc.info.folders, roots[r], places[p], "cuda_fp16.h");
    const char *include = found ? nvrtc.info.folders.items[1] : NULL;
    if (found && !toolchain_add_folder(&nvrtc.info.folders, include, "cccl", "cub/cub.cuh"))
        toolchain_add_folder(&nvrtc.info.folders, include, "../../cuda_cccl/include", "cub/cub.cuh");
    return true;
}

static Strings list_targets(void)
{
    int count = 0;
    nvrtc.nvrtcGetNumSupportedArchs(&count);
    int *numbers = memory_new((size_t)count + 1, sizeof *numbers);
    nvrtc.nvrtcGetSupportedArchs(numbers);
    Strings targets = {0};
    for (int k = 0; k < count; k++)
        strings_printf(&targets, "sm_%d", numbers[k]);
    free(numbers);
    return targets;
}

static const CompilerInfo *open_nvrtc(Error *error)
{
#define AS_BINDING(name, parameters) {#name, &nvrtc.name, false},
    const Binding bindings[] = {NVRTC_FUNCTIONS(AS_BINDING){0}};
    void *handle = library_open(&library, error);
    if (!handle || !library_bind(handle, library.what, bindings, error))
        return NULL;
    int major = 0, minor = 0;
    nvrtc.nvrtcVersion(&major, &minor);
    nvrtc.release = major * 100 + minor;
    const char *file = library_path(handle);
    preload_builtins(file, major, minor);
    nvrtc.root = toolchain_root(file);
    nvrtc.info = (CompilerInfo){
        .version = string_format("NVRTC %d.%d (%s)", major, minor, toolchain_build_mark(file).hex),
        .targets = list_targets(),
        .slow_first_run = true};
    return find_folders(error) ? &nvrtc.info : NULL;
}

static long compute_of(const char *target, char **suffix)
{
    const bool named = string_starts(target, "sm_") && isdigit((unsigned char)target[3]) && target[3] != '0';
    return strtol(named ? target + strlen("sm_") : "", suffix, 10);
}

// The newest architecture of NVRTC's that is not newer than `compute`; or 0.
static long nearest_known(long compute)
{
    long nearest = 0;
    for (size_t k = 0; k < nvrtc.info.targets.count; k++) {
        const long known = compute_of(nvrtc.info.targets.items[k], NULL);
        nearest = known <= compute ? MAX(nearest, known) : nearest;
    }
    return nearest;
}

static bool check_target(const char *target, Error *error)
{
    char *suffix;
    const long compute = compute_of(target, &suffix), nearest = nearest_known(compute);
    const bool specific = string_equal(suffix, "a") && compute >= 90 && nvrtc.release >= 1200;
    const bool family = string_equal(suffix, "f") && compute >= 100 && nvrtc.release >= 1209;
    return (nearest && (!*suffix || (nearest == compute && (specific || family)))) ||
           toolchain_unknown_target("nvrtc", target, &nvrtc.info.targets, error);
}

// A GPU that NVRTC does not know gets PTX, which its driver compiles.
static Strings own_options(const Program *program)
{
    const long compute = compute_of(program->target, NULL), nearest = nearest_known(compute);
    Strings options = {0};
    if (nearest == compute)
        strings_printf(&options, "--gpu-architecture=%s", program->target);
    else
        strings_printf(&options, "--gpu-architecture=compute_%ld", nearest);
    strings_add(&options, "--ptxas-options=-v");
    if (nvrtc.release >= 1209) // its own cache would start the driver in every worker
        strings_add(&options, "--no-cache");
    if (!toolchain_has_option(program, "std"))
        strings_add(&options, "--std=c++17");
    if (program->line_info && !toolchain_has_option(program, "lineinfo"))
        strings_add(&options, "--generate-line-info");
    if (program->plain && !toolchain_has_option(program, "default-device"))
        strings_add(&options, "--device-as-default-execution-space");
    return options;
}

static bool invoke(RtcProgram handle, const Program *program, Text *log, Error *error)
{
    Strings options = own_options(program);
    toolchain_add_program_options(&options, program, &nvrtc.info.folders);
    const int result = nvrtc.nvrtcCompileProgram(handle, (int)options.count, (const char **)options.items);
    strings_free(&options);
    rtc_fetch(handle, nvrtc.nvrtcGetProgramLogSize, nvrtc.nvrtcGetProgramLog, log);
    for (char *end; (end = memchr(log->data, '\0', log->length));) // each stage's part ends in a NUL
        *end = '\n';
    if (result == NVRTC_SUCCESS)
        return true;
    if (result == NVRTC_ERROR_COMPILATION || result == NVRTC_ERROR_INVALID_OPTION ||
        result == NVRTC_ERROR_NAME_EXPRESSION_NOT_VALID)
        return nvrtc_log_refusal(log->data, error) ||
               toolchain_blame_macro(program, &nvrtc.info.folders, error);
    if (result == NVRTC_ERROR_BUILTIN_OPERATION_FAILURE)
        return error_set(error, ERROR_MISSING, "NVRTC lacks its libnvrtc-builtins. %s", library.advice);
    return error_set(error, ERROR_FAILED, "nvrtcCompileProgram failed with error %d: %s", result, log->data);
}

static bool describe(const PtxModule *ptx, const Output *output, KernelInfo *kernel)
{
    bool uses_module;
    if (!ptx_describe(ptx, kernel, &uses_module))
        return false;
    ElfFile cubin;
    if (elf_open(&cubin, &output->binary) && elf_find_symbol(&cubin, kernel->symbol)) {
        kernel->code_hash = cubin_code_hash(&cubin, kernel->symbol, uses_module);
    } else { // with no machine code to compare, a kernel is the same as itself alone
        hash_add(&kernel->code_hash, output->binary.data, output->binary.length);
        hash_add_string(&kernel->code_hash, kernel->symbol);
    }
    nvrtc_log_resources(output->log.data, kernel);
    return true;
}

static bool describe_all(const Program *program, const char *text, Output *output, Error *error)
{
    PtxModule *ptx = ptx_read(text);
    ModuleInfo *module = &output->module;
    bool ok = true;
    for (size_t k = 0; k < module->kernel_count && ok; k++)
        ok = describe(ptx, output, &module->kernels[k]) ||
             toolchain_no_kernel(program->entries.items[k], error);
    Strings globals = ptx_used_globals(ptx);
    for (size_t k = 0; k < globals.count; k++)
        if (toolchain_is_source_variable(module, globals.items[k]))
            strings_add(&module->variables, globals.items[k]);
    strings_free(&globals);
    ptx_free(ptx);
    return ok;
}

static const char *lower_name(RtcProgram handle, const char *expression, size_t ordinal, const Text *binary)
{
    (void)ordinal, (void)binary;
    const char *name = NULL;
    return nvrtc.nvrtcGetLoweredName(handle, expression, &name) == NVRTC_SUCCESS ? name : NULL;
}

static bool collect(const RtcRun *run, Output *output, Error *error)
{
    const Emit emit = run->program->emit;
    Text ptx = {0};
    rtc_fetch(run->handle, nvrtc.nvrtcGetPTXSize, nvrtc.nvrtcGetPTX, &ptx);
    if (emit != EMIT_PTX)
        rtc_fetch(run->handle, nvrtc.nvrtcGetCUBINSize, nvrtc.nvrtcGetCUBIN, &output->binary);
    if (!output->binary.length) // the driver wants the NUL at the end of PTX
        text_add(&output->binary, ptx.data, strlen(ptx.data) + (emit == EMIT_BINARY));
    const bool ok =
        rtc_lower_names(run, output, error) && describe_all(run->program, ptx.data, output, error);
    text_free(&ptx);
    if (ok)
        rtc_read_kinds(run, output);
    return ok && (emit != EMIT_ASM || cubin_disassemble(&output->binary, nvrtc.root, error));
}

static bool attempt(RtcRun *run, const NvrtcHeaders *headers, Output *output, Error *error)
{
    // NVRTC also looks for includes beside the program, so it is put where there are none.
    char *source = rtc_source(run);
    const int result =
        nvrtc.nvrtcCreateProgram(&run->handle, source, "/nonexistent/program.cu", (int)headers->count,
                                 (const char *const *)headers->texts, (const char *const *)headers->names);
    free(source);
    if (result != NVRTC_SUCCESS)
        return error_set(error, ERROR_FAILED, "nvrtcCreateProgram failed with error %d", result);
    Strings names = rtc_names(run);
    for (size_t k = 0; k < names.count; k++)
        nvrtc.nvrtcAddNameExpression(run->handle, names.items[k]);
    strings_free(&names);
    const bool ok = invoke(run->handle, run->program, &output->log, error) && collect(run, output, error);
    nvrtc.nvrtcDestroyProgram(&run->handle);
    return ok;
}

static bool compile(const Program *program, Output *output, Error *error)
{
    RtcRun run = {.program = program, .with_kinds = rtc_wants_kinds(program), .lower = lower_name};
    NvrtcHeaders headers = {0};
    bool ok;
    while (!(ok = attempt(&run, &headers, output, error)) &&
           (nvrtc_headers_mend(&headers, error) || rtc_drop_kinds(&run, &output->log)))
        output_free(output);
    nvrtc_headers_free(&headers);
    return ok;
}

const Compiler nvrtc_compiler = {"nvrtc", "cubin", open_nvrtc, check_target, compile};
