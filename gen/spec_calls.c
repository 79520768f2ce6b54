// The two things that call a spec millions of times, and so bypass JSON: rules and `expect`.
#include "gen/spec_state.h"

#include "gen/base/interrupt.h"

// Their addresses are keys in the registry.
static char rules_key, v_key;

int spec_note_device(lua_State *lua)
{
    Spec *spec = lua_touserdata(lua, lua_upvalueindex(1));
    spec->read |= SPACE_READ_DEVICE;
    return 0;
}

// v[name], with the upvalues: the Spec, each dimension's values by its name (its number is at index 0), and
// the table of all other names.
static int read_dimension(lua_State *lua)
{
    Spec *spec = lua_touserdata(lua, lua_upvalueindex(1));
    lua_pushvalue(lua, 2);
    if (lua_rawget(lua, lua_upvalueindex(2)) == LUA_TNIL) {
        lua_pushvalue(lua, 2);
        lua_gettable(lua, lua_upvalueindex(3));
        return 1;
    }
    lua_rawgeti(lua, 3, 0);
    const lua_Integer dimension = lua_tointeger(lua, 4);
    spec->read |= 1ULL << dimension;
    lua_rawgeti(lua, 3, spec->judged->at[dimension] + 1);
    return 1;
}

void spec_prepare_rules(lua_State *lua, Spec *spec)
{
    lua_pushlightuserdata(lua, spec);
    spec_push_entry(lua, "judging");
    lua_call(lua, 0, 4); // values by name, other names, the rules, a metatable for v
    lua_insert(lua, -5);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, &rules_key);
    lua_pushcclosure(lua, read_dimension, 3);
    lua_setfield(lua, -2, "__index");
    lua_newuserdatauv(lua, 0, 0);
    lua_insert(lua, -2);
    lua_setmetatable(lua, -2);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, &v_key);
}

typedef struct {
    size_t rule;
    bool passes;
} Judgement;

static int run_rule(lua_State *lua)
{
    Judgement *judgement = lua_touserdata(lua, 1);
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &rules_key);
    lua_rawgeti(lua, -1, (lua_Integer)judgement->rule + 1);
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &v_key);
    lua_call(lua, 1, 1);
    judgement->passes = lua_toboolean(lua, -1);
    return 0;
}

bool spec_judge(void *context, size_t rule, const Point *point, bool *passes, uint64_t *read, Error *error)
{
    Spec *spec = context;
    Judgement judgement = {.rule = rule};
    static const Point nowhere; // for a `v` that the spec kept and reads later
    spec->judged = point;
    spec->read = 0;
    const bool ok = interrupt_check(error) && sandbox_run(spec->sandbox, run_rule, &judgement, error);
    spec->judged = &nowhere;
    *passes = judgement.passes;
    *read = spec->read;
    return ok;
}

typedef struct {
    Spec *spec;
    const Point *point;
    const char *buffer;
    const uint64_t *indices;
    size_t count;
    ElementReader *read;
    void *context;
    Number *values;
    Error read_error;
} Expectation;

static Expectation *expecting; // not an upvalue, since a spec could keep the closure past the call

// read(buffer, index), behind `at`.
static int read_element(lua_State *lua)
{
    if (!expecting)
        return luaL_error(lua, "`at` can be read only while `expect` runs");
    Number value;
    if (!expecting->read(expecting->context, luaL_checkstring(lua, 1), (uint64_t)luaL_checkinteger(lua, 2),
                         &value, &expecting->read_error))
        return luaL_error(lua, "the read failed");
    if (value.is_float)
        lua_pushnumber(lua, value.real);
    else
        lua_pushinteger(lua, value.integer);
    return 1;
}

static int run_expect(lua_State *lua)
{
    const Expectation *expectation = lua_touserdata(lua, 1);
    spec_push_entry(lua, "expectation");
    spec_push_point(lua, expectation->spec, expectation->point);
    lua_pushstring(lua, expectation->buffer);
    lua_pushcfunction(lua, read_element);
    lua_call(lua, 3, 1);
    for (size_t k = 0; k < expectation->count; k++) {
        sandbox_resume(); // each element has the whole time limit
        lua_pushvalue(lua, -1);
        lua_pushinteger(lua, (lua_Integer)expectation->indices[k]);
        lua_call(lua, 1, 1);
        expectation->values[k] =
            (Number){!lua_isinteger(lua, -1), lua_tointeger(lua, -1), lua_tonumber(lua, -1)};
        lua_pop(lua, 1);
    }
    return 0;
}

bool spec_expect(Spec *spec, const Point *point, const char *buffer, const uint64_t *indices, size_t count,
                 ElementReader *read, void *context, Number *values, Error *error)
{
    Expectation expectation = {spec, point, buffer, indices, count, read, context, values, {0}};
    expecting = &expectation;
    const bool ok = sandbox_run(spec->sandbox, run_expect, &expectation, error);
    expecting = NULL;
    if (expectation.read_error.kind != ERROR_NONE)
        *error = expectation.read_error;
    return ok && expectation.read_error.kind == ERROR_NONE;
}
