#include "runtime/backend/cuda/nvrtc_log.h"
#include "runtime/backend/cuda/ptx.h"
#include "tests/fuzz/fuzz.h"

// Both readers of NVRTC's text: its PTX and its log.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Text text = fuzz_text(data, size);
    PtxModule *module = ptx_read(text.data);
    KernelInfo kernel = {.symbol = "kernel"};
    bool uses_module;
    assert(ptx_describe(module, &kernel, &uses_module) || !kernel.parameter_count);
    Strings globals = ptx_used_globals(module);
    strings_free(&globals);
    ptx_free(module);

    Error error = {0};
    nvrtc_log_resources(text.data, &kernel);
    assert(!nvrtc_log_refusal(text.data, &error) && error.kind != ERROR_NONE);
    free(kernel.parameters);
    text_free(&text);
    return 0;
}
