#include "runtime/probe/analysis.h"

#include "gen/base/embedded.h"
#include "gen/convert.h"
#include "gen/sandbox.h"
#include "runtime/store/record.h"

extern const Embedded embedded_probe[];

static json_t *runs_as_data(const Runs *runs)
{
    json_t *list = json_array();
    for (size_t r = 0; r < runs->count; r++) {
        json_t *variants = json_array();
        for (size_t k = 0; k < runs->runs[r]->count; k++)
            json_array_append_new(variants, record_of_result(runs->runs[r]->results[k]));
        json_array_append_new(list,
                              json_pack("{s:s, s:o}", "spec", runs->runs[r]->spec, "variants", variants));
    }
    return list;
}

// import(name): what lua/NAME.lua returns.
static int import(lua_State *lua)
{
    const char *name = lua_pushfstring(lua, "%s.lua", luaL_checkstring(lua, 1));
    const Embedded *file = embedded_find(embedded_probe, name);
    luaL_argcheck(lua, file, 1, "no such module");
    if (!file || luaL_loadbuffer(lua, file->text, file->length, lua_pushfstring(lua, "=probe/%s", name)))
        return lua_error(lua);
    lua_call(lua, 0, 1);
    return 1;
}

typedef struct {
    const char *entry;
    json_t *request, *answer;
} Question;

static int answer(lua_State *lua)
{
    static const char *const units[] = {"Ki", "Mi", "Gi"};
    Question *question = lua_touserdata(lua, 1);
    for (int k = 0; k < 3; k++) {
        lua_pushinteger(lua, 1LL << 10 * (k + 1));
        lua_setglobal(lua, units[k]);
    }
    lua_register(lua, "import", import);
    lua_pushcfunction(lua, import);
    lua_pushliteral(lua, "main");
    lua_call(lua, 1, 1);
    lua_getfield(lua, -1, question->entry);
    convert_push(lua, question->request);
    lua_call(lua, 1, 1);
    question->answer = convert_to_json(lua, -1);
    return 0;
}

json_t *analysis_ask(const char *entry, const Runs *runs, const json_t *device, int round, Error *error)
{
    Question question = {.entry = entry,
                         .request =
                             json_pack("{s:o, s:o, s:i}", "runs", runs_as_data(runs), "device",
                                       device ? json_deep_copy(device) : json_object(), "round", round)};
    Sandbox *sandbox = sandbox_new();
    sandbox_run(sandbox, answer, &question, error);
    sandbox_free(sandbox);
    json_decref(question.request);
    return question.answer;
}
