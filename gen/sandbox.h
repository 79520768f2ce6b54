// A Lua state with bounds on memory and time. What a spec may call is decided in gen/lua/vocabulary.lua;
// this file makes sure that whatever it does ends.
#pragma once

#include "gen/base/error.h"

#include <lauxlib.h>
#include <lua.h>

enum { SANDBOX_MEMORY_MIB = 256, SANDBOX_SECONDS = 3 };

typedef struct Sandbox Sandbox;

Sandbox *sandbox_new(void);
void sandbox_free(Sandbox *sandbox);

// For a forked process, which has its parent's sandboxes but not the timer of their limit.
void sandbox_start_clock(void);

// Calls `function` in protected mode with `data` as its one argument, a light userdata.
bool sandbox_run(Sandbox *sandbox, lua_CFunction function, void *data, Error *error);

// Stops the clock around work that is the host's and not the spec's. Resuming starts it from zero.
void sandbox_pause(void);
void sandbox_resume(void);

// "FILE:LINE" of the innermost running function that came from a user's file, or "".
typedef struct {
    char text[1024];
} Place;
Place sandbox_place(lua_State *lua);

// A message handler that gives a place to an error that lacks one, while the stack still stands.
int sandbox_add_place(lua_State *lua);
