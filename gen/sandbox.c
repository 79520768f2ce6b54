// The time limit counts ticks of processor time, so a busy machine does not trip it; after one second of
// them, twice the limit on the wall clock counts too, less any suspension. At the limit, a hook raises an
// error at every instruction, which no pcall loop outlasts. A library function that runs no instructions,
// such as a pattern that backtracks, is left by a long jump, and the state is given up.
#include "gen/sandbox.h"

#include "gen/base/deadline.h"
#include "gen/base/interrupt.h"
#include "gen/base/memory.h"
#include "gen/base/text.h"

#include <lualib.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>

enum {
    TICKS_A_SECOND = 10,
    LIMIT_TICKS = SANDBOX_SECONDS * TICKS_A_SECOND,
    GRACE_TICKS = 3,
    WALL_SECONDS = 2 * SANDBOX_SECONDS
};

// Small blocks that Lua frees are kept for it, by size. The collector frees thousands at once, which malloc
// would merge only to split them again.
enum { SIZE_STEP = 16, SIZE_CLASSES = 33, MAX_SPARE_BLOCKS = 1 << 16 };

typedef struct Spare {
    struct Spare *next;
} Spare;

struct Sandbox {
    lua_State *lua;
    size_t used_bytes, spare_count;
    Spare *spares[SIZE_CLASSES];
    Place stopped_at; // where a limit was hit
    bool abandoned;
    sigjmp_buf escape;
};

static Sandbox *volatile running;
static volatile sig_atomic_t ticks, paused, allocating;
static volatile sig_atomic_t limit_s; // the one that applies

Place sandbox_place(lua_State *lua)
{
    Place place = {""};
    lua_Debug frame;
    for (int level = 0; level < 64 && lua_getstack(lua, level, &frame); level++) {
        if (lua_getinfo(lua, "Sl", &frame) && frame.source[0] == '@' && frame.currentline > 0) {
            snprintf(place.text, sizeof place.text, "%s:%d", frame.source + 1, frame.currentline);
            break;
        }
    }
    return place;
}

static size_t size_class(size_t bytes)
{
    return (bytes + SIZE_STEP - 1) / SIZE_STEP;
}

static void *take_block(Sandbox *sandbox, size_t bytes)
{
    const size_t size = size_class(bytes);
    Spare *spare = size < SIZE_CLASSES ? sandbox->spares[size] : NULL;
    if (!spare)
        return malloc(size * SIZE_STEP);
    sandbox->spares[size] = spare->next;
    sandbox->spare_count--;
    return spare;
}

static void drop_block(Sandbox *sandbox, Spare *block, size_t bytes)
{
    const size_t size = size_class(bytes);
    if (!block || size >= SIZE_CLASSES || sandbox->spare_count == MAX_SPARE_BLOCKS) {
        free(block);
        return;
    }
    block->next = sandbox->spares[size];
    sandbox->spares[size] = block;
    sandbox->spare_count++;
}

static void *move_block(Sandbox *sandbox, void *block, size_t old_bytes, size_t new_bytes)
{
    if (size_class(old_bytes) >= SIZE_CLASSES)
        return realloc(block, size_class(new_bytes) * SIZE_STEP);
    void *moved = take_block(sandbox, new_bytes);
    if (moved) {
        memcpy(moved, block, MIN(old_bytes, new_bytes));
        drop_block(sandbox, block, old_bytes);
    }
    return moved;
}

static void *allocate(void *context, void *block, size_t old_bytes, size_t new_bytes)
{
    Sandbox *sandbox = context;
    const size_t without = sandbox->used_bytes - (block ? old_bytes : 0);
    const size_t limit = (size_t)SANDBOX_MEMORY_MIB << 20;
    if (new_bytes > limit - without) {
        // While Lua moves its stack the frames cannot be read; the stack stays far below this size.
        const bool maybe_stack = block && old_bytes % 16 == 0 && new_bytes < (32 << 20);
        if (!maybe_stack)
            sandbox->stopped_at = sandbox_place(sandbox->lua);
        return NULL;
    }
    allocating = true;
    void *moved = NULL;
    if (!new_bytes)
        drop_block(sandbox, block, old_bytes);
    else if (!block)
        moved = take_block(sandbox, new_bytes);
    else
        moved = move_block(sandbox, block, old_bytes, new_bytes);
    allocating = false;
    if (moved || !new_bytes)
        sandbox->used_bytes = without + new_bytes;
    return moved;
}

static void interrupt(lua_State *lua, lua_Debug *frame)
{
    (void)frame;
    if (!running->stopped_at.text[0])
        running->stopped_at = sandbox_place(lua);
    luaL_error(lua, "out of time");
}

static void tick(int signal_number)
{
    (void)signal_number;
    Sandbox *sandbox = running;
    if (!sandbox || paused)
        return;
    static Deadline wall;
    if (++ticks == 1) {
        wall = deadline_after(WALL_SECONDS);
        wall.longest_gap_s = 1; // ticks are far apart on a busy machine
        limit_s = SANDBOX_SECONDS;
    }
    if (deadline_passed(&wall) && ticks >= TICKS_A_SECOND && ticks < LIMIT_TICKS) {
        ticks = LIMIT_TICKS;
        limit_s = WALL_SECONDS;
    }
    if (ticks > 1 && interrupt_signal)
        ticks = MAX(ticks, LIMIT_TICKS);
    if (ticks < LIMIT_TICKS)
        return;
    if (ticks >= LIMIT_TICKS + GRACE_TICKS && !allocating)
        siglongjmp(sandbox->escape, 1);
    lua_sethook(sandbox->lua, interrupt, LUA_MASKCOUNT | LUA_MASKCALL, 1); // made for use in a handler
}

void sandbox_pause(void)
{
    paused = true;
}

void sandbox_resume(void)
{
    ticks = 0;
    paused = false;
}

static int open_libraries(lua_State *lua)
{
    static const luaL_Reg libraries[] = {{LUA_GNAME, luaopen_base},
                                         {LUA_STRLIBNAME, luaopen_string},
                                         {LUA_TABLIBNAME, luaopen_table},
                                         {LUA_MATHLIBNAME, luaopen_math},
                                         {LUA_UTF8LIBNAME, luaopen_utf8}};
    for (size_t k = 0; k < COUNT_OF(libraries); k++)
        luaL_requiref(lua, libraries[k].name, libraries[k].func, 1);
    lua_gc(lua, LUA_GCGEN, 20, 100); // nearly all that lowering makes dies with its variant
    return 0;
}

void sandbox_start_clock(void)
{
    const struct sigaction action = {.sa_handler = tick, .sa_flags = SA_RESTART | SA_NODEFER};
    const struct timeval period = {.tv_usec = 1000000 / TICKS_A_SECOND};
    sigaction(SIGPROF, &action, NULL);
    setitimer(ITIMER_PROF, &(struct itimerval){period, period}, NULL);
}

Sandbox *sandbox_new(void)
{
    sandbox_start_clock();
    Sandbox *sandbox = memory_new(1, sizeof *sandbox);
    sandbox->lua = lua_newstate(allocate, sandbox);
    Error error;
    if (!sandbox->lua || !sandbox_run(sandbox, open_libraries, NULL, &error))
        abort(); // the host is out of memory
    return sandbox;
}

void sandbox_free(Sandbox *sandbox)
{
    if (!sandbox)
        return;
    lua_close(sandbox->lua); // runs no user code: the vocabulary allows no finalizers
    for (size_t size = 0; size < SIZE_CLASSES; size++)
        while (sandbox->spares[size])
            free(take_block(sandbox, size * SIZE_STEP));
    free(sandbox);
}

int sandbox_add_place(lua_State *lua)
{
    const char *message = lua_type(lua, 1) == LUA_TSTRING ? lua_tostring(lua, 1) : "the error has no message";
    const Place place = sandbox_place(lua);
    const char *line = strchr(message, ':');
    while (line && (line[1] < '0' || line[1] > '9'))
        line = strchr(line + 1, ':');
    const bool placed = (line && strncmp(message, "heddle/", 7) != 0) || strncmp(message, "--set", 5) == 0;
    // Lua shortens a long path to "...its/end".
    const size_t tail = line && strncmp(message, "...", 3) == 0 ? (size_t)(line - message) - 3 : 0;
    const char *colon = strrchr(place.text, ':');
    if (tail && colon && (size_t)(colon - place.text) >= tail &&
        memcmp(colon - tail, message + 3, tail) == 0) {
        lua_pushlstring(lua, place.text, (size_t)(colon - place.text));
        lua_pushstring(lua, line);
        lua_concat(lua, 2);
    } else if (placed || !place.text[0]) {
        lua_pushstring(lua, message);
    } else {
        lua_pushfstring(lua, "%s: %s", place.text, message);
    }
    return 1;
}

static bool report(Sandbox *sandbox, int status, Error *error)
{
    if (!interrupt_check(error))
        return false;
    if (ticks >= LIMIT_TICKS)
        error_set(error, ERROR_USAGE,
                  "still running after the time limit of %d seconds; is this loop endless?", (int)limit_s);
    else if (status == LUA_ERRMEM || string_ends(lua_tostring(sandbox->lua, -1), "not enough memory"))
        error_set(error, ERROR_USAGE, "needs more than the memory limit of %d MiB", SANDBOX_MEMORY_MIB);
    else
        return error_set(error, ERROR_USAGE, "%s", lua_tostring(sandbox->lua, -1));
    return error_prefix(error, "%s", sandbox->stopped_at.text[0] ? sandbox->stopped_at.text : "the spec");
}

bool sandbox_run(Sandbox *sandbox, lua_CFunction function, void *data, Error *error)
{
    if (sandbox->abandoned)
        return error_set(error, ERROR_USAGE, "the spec was stopped at its time limit");
    lua_State *lua = sandbox->lua;
    if (sigsetjmp(sandbox->escape, 0)) {
        running = NULL;
        sandbox->abandoned = true;
        if (!sandbox->stopped_at.text[0])
            sandbox->stopped_at = sandbox_place(lua);
        return report(sandbox, LUA_ERRRUN, error);
    }
    sandbox->stopped_at.text[0] = '\0';
    lua_pushcfunction(lua, sandbox_add_place);
    lua_pushcfunction(lua, function);
    lua_pushlightuserdata(lua, data);
    sandbox_resume();
    running = sandbox;
    const int status = lua_pcall(lua, 1, 0, 1);
    running = NULL;
    if (ticks >= LIMIT_TICKS)
        lua_sethook(lua, NULL, 0, 0);
    const bool ok = status == LUA_OK || report(sandbox, status, error);
    lua_settop(lua, 0);
    return ok;
}
