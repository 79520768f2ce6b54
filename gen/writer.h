// Gathers the text that a template emits, and for each line the place that it came from.
#pragma once

#include <lua.h>

// writer(quotes): a new one, for a <close> variable. A substituted line that holds a quote's `text` comes
// from its `path` and `line`.
//   writer:emitter(path)  the hd_emit of a translated file (gen/template.h)
//   writer:finish()       the text, and its origins as a Unit has them
int writer_new(lua_State *lua);

// own_names(text): the names in it that start with hd_ or HD_, each with a space after it.
int writer_own_names(lua_State *lua);
