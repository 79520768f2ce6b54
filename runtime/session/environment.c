#include "runtime/session/environment.h"

#include "gen/base/file.h"
#include "gen/base/memory.h"

#include <stdarg.h>
#include <stdio.h>

enum { LEAST_COMPILE_SECONDS = 15 };

void notify(const Environment *environment, NoticeKind kind, const char *format, ...)
{
    char text[4096];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (environment->listener.notice)
        environment->listener.notice(environment->listener.context, kind, text);
}

Spec *environment_load(const Environment *environment, const SpecRequest *request, Error *error)
{
    Spec *spec = spec_load(request, error);
    for (size_t k = 0; spec && k < spec_facts(spec)->warnings.count; k++)
        notify(environment, NOTICE_WARNING, "%s", spec_facts(spec)->warnings.items[k]);
    return spec;
}

Spec *environment_load_kernel(const Environment *environment, const SpecRequest *request, Error *error)
{
    Spec *spec = environment_load(environment, request, error);
    if (!spec || spec_facts(spec)->has_kernel)
        return spec;
    error_set(error, ERROR_USAGE, "%s:1: the spec names no kernel: it needs a `template` or a `source`",
              spec_facts(spec)->path);
    spec_free(spec);
    return NULL;
}

CompilePool *environment_pool(const Environment *environment, const Backend *backend, bool reproducible,
                              Error *error)
{
    const char *named = getenv("HEDDLE_CACHE");
    char *cache = named && *named ? string_copy(named) : path_join(environment->out, "cache");
    // A short --timeout is meant for kernels that hang, and must not fail a slow compile.
    const double timeout_s =
        reproducible ? environment->timeout_s : MAX(environment->timeout_s, LEAST_COMPILE_SECONDS);
    const CompileOptions settings = {backend, cache, (unsigned)environment->jobs, timeout_s, reproducible};
    CompilePool *pool = compile_pool_new(&settings, error);
    free(cache);
    return pool;
}

void notify_warnings(const Environment *environment, const Run *run)
{
    Strings warnings = data_strings(run->extra, "warnings");
    for (size_t k = 0; k < warnings.count; k++)
        notify(environment, NOTICE_WARNING, "%s", warnings.items[k]);
    strings_free(&warnings);
}
