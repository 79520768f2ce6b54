// For tests of the compile pool: a folder and a target for each test, and a way to wait for units.
#pragma once

#include "runtime/compile/pool.h"

#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

static char folder[64];

static int make_folder(void **state)
{
    (void)state;
    snprintf(folder, sizeof folder, "%s", "/tmp/heddle é XXXXXX");
    return mkdtemp(folder) ? 0 : 1;
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static int remove_folder(void **state)
{
    (void)state;
    return nftw(folder, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

static CompilePool *open_pool_in(const char *cache, const char *target)
{
    Error error = {0};
    const CompileOptions options = {.backend = backend_for_target(target, &error), .cache = cache, .jobs = 1};
    CompilePool *pool = compile_pool_new(&options, &error);
    if (!pool || !compile_pool_target(pool, target, &error))
        fail_msg("%s", error.message);
    return pool;
}

static inline CompilePool *open_pool(const char *target)
{
    return open_pool_in(folder, target);
}

// Takes the units.
static void compile_all(CompilePool *pool, Unit *units, size_t count, const Compiled **results)
{
    for (size_t k = 0; k < count; k++) {
        compile_pool_submit(pool, &units[k], &results[k]);
        unit_free(&units[k]);
    }
    compile_pool_flush(pool);
    while (count) {
        void *tag;
        const Compiled *compiled = compile_pool_take(pool, &tag);
        struct pollfd watched[COMPILE_MAX_JOBS];
        Error error = {0};
        if (compiled) {
            *(const Compiled **)tag = compiled;
            count--;
        } else if (poll(watched, compile_pool_watch(pool, watched), 100), !compile_pool_pump(pool, &error)) {
            fail_msg("%s", error.message);
        }
    }
}

#define ON(target, test)                                                                                     \
    {                                                                                                        \
#test " on " target, test, make_folder, remove_folder, target                                        \
    }
