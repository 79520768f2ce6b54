// What a spec has read, and how the files that an earlier run read stand now.
#include "gen/base/file.h"
#include "gen/base/memory.h"
#include "gen/spec_state.h"

Fingerprint *spec_fingerprint(Spec *spec)
{
    return &spec->fingerprint;
}

static int look_in_lua(lua_State *lua)
{
    const Dependency *dependency = lua_touserdata(lua, 1);
    spec_push_entry(lua, "look_again");
    lua_pushstring(lua, dependency_kind_names[dependency->kind]);
    lua_pushstring(lua, dependency->name);
    lua_call(lua, 2, 0);
    return 0;
}

void spec_look_again(Spec *spec, const Fingerprint *earlier)
{
    Fingerprint *now = &spec->fingerprint;
    for (size_t k = 0; k < earlier->count; k++) {
        Dependency *dependency = &earlier->items[k];
        if (fingerprint_find(now, dependency->label))
            continue;
        Error unreadable;
        if (dependency->kind == DEPENDENCY_DATA || dependency->kind == DEPENDENCY_HEADER) {
            char *path = path_join(now->folder, dependency->name);
            fingerprint_add(now, dependency->kind, dependency->name, file_hash(path));
            free(path);
        } else if (!sandbox_run(spec->sandbox, look_in_lua, dependency, &unreadable)) {
            fingerprint_add(now, dependency->kind, dependency->name, (Hash){0});
        }
    }
}
