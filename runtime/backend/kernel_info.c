#include "runtime/backend/kernel_info.h"

#include "gen/base/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

KernelInfo *module_info_add_kernel(ModuleInfo *module, const char *symbol)
{
    module->kernels = memory_grow(module->kernels, module->kernel_count, sizeof *module->kernels);
    KernelInfo *kernel = &module->kernels[module->kernel_count++];
    *kernel = (KernelInfo){.symbol = string_copy(symbol)};
    kernel->registers = kernel->spill_bytes = kernel->shared_bytes = -1;
    kernel->load_bytes = kernel->store_bytes = -1;
    return kernel;
}

void module_info_free(ModuleInfo *module)
{
    for (size_t k = 0; k < module->kernel_count; k++) {
        free(module->kernels[k].symbol);
        free(module->kernels[k].parameters);
    }
    free(module->kernels);
    strings_free(&module->symbols);
    strings_free(&module->variables);
    *module = (ModuleInfo){0};
}

void kernel_info_add_parameter(KernelInfo *kernel, Parameter parameter)
{
    kernel->parameters = memory_grow(kernel->parameters, kernel->parameter_count, sizeof parameter);
    kernel->parameters[kernel->parameter_count++] = parameter;
}

void parameter_set_kinds(Parameter *parameter, unsigned long code)
{
    parameter->kind = (HdKind)(code % HD_KIND_BASE);
    parameter->pointee_kind = (HdKind)(code / HD_KIND_BASE % HD_KIND_BASE);
    parameter->pointee_bytes = (unsigned)(code / HD_KIND_BASE / HD_KIND_BASE);
}

void module_info_add_variable_at(ModuleInfo *module, const char *base, int64_t offset_bytes,
                                 uint64_t size_bytes)
{
    strings_printf(&module->variables, "%s %+" PRId64 " %" PRIu64, base, offset_bytes, size_bytes);
}

bool variable_place(const char *name, VariablePlace *place)
{
    char *rest = strchr(name, ' ');
    if (!rest)
        return false;
    snprintf(place->base, sizeof place->base, "%.*s", (int)(rest - name), name);
    place->offset_bytes = strtoll(rest, &rest, 10);
    place->size_bytes = strtoull(rest, NULL, 10);
    return true;
}
