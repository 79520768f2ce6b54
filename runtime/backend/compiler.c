#include "runtime/backend/compiler.h"

#include <stdlib.h>

void output_free(Output *output)
{
    text_free(&output->binary);
    text_free(&output->log);
    module_info_free(&output->module);
}

void compiler_info_free(CompilerInfo *info)
{
    free(info->version);
    strings_free(&info->targets);
    strings_free(&info->folders);
    *info = (CompilerInfo){0};
}
