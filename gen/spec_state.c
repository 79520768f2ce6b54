#include "gen/spec_state.h"

static char main_key; // its address is the registry's key of gen/lua/main.lua

void spec_keep_main(lua_State *lua)
{
    lua_rawsetp(lua, LUA_REGISTRYINDEX, &main_key);
}

void spec_push_entry(lua_State *lua, const char *name)
{
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &main_key);
    lua_getfield(lua, -1, name);
    lua_remove(lua, -2);
}

void spec_push_point(lua_State *lua, const Spec *spec, const Point *point)
{
    lua_createtable(lua, (int)spec->space.dimension_count, 0);
    for (size_t d = 0; d < spec->space.dimension_count; d++) {
        lua_pushinteger(lua, point->at[d] + 1);
        lua_rawseti(lua, -2, (lua_Integer)d + 1);
    }
}
