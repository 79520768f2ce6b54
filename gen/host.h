// What Heddle's own Lua (gen/lua/) gets from C: the table `host`. Specs never see it.
#pragma once

#include "gen/fingerprint.h"

#include <lua.h>

enum { HOST_MAX_FILE_BYTES = 4 << 20 }; // of a spec, template, layout or kernel source

void host_push(lua_State *lua, Fingerprint *fingerprint); // in which what is read is recorded
