#include "gen/writer.h"

#include "gen/base/memory.h"
#include "gen/base/text.h"

#include <ctype.h>
#include <lauxlib.h>
#include <string.h>

enum { MAX_SOURCE_BYTES = 8 << 20, QUOTES = 1, LAST_PATH = 2 }; // the last two number its user values

static const char type_name[] = "heddle.writer";

typedef struct {
    Text text, origins, pending;
    lua_Integer lines, last_line;
} Writer;

static bool ends_blank(const Text *text)
{
    return text->length < 2 || (text->data[text->length - 1] == '\n' && text->data[text->length - 2] == '\n');
}

static void add_number(Text *text, lua_Integer number)
{
    char digits[24], *first = digits + sizeof digits;
    *--first = ' ';
    for (lua_Unsigned rest = (lua_Unsigned)number; rest || *first == ' '; rest /= 10)
        *--first = (char)('0' + rest % 10);
    text_add(text, first, (size_t)(digits + sizeof digits - first));
}

// Notes that the next line comes from `line` of the path on top of the stack, which it pops.
static void note_origin(lua_State *lua, Writer *writer, lua_Integer line)
{
    lua_getiuservalue(lua, lua_upvalueindex(1), LAST_PATH);
    const bool follows = lua_rawequal(lua, -1, -2) && line == writer->last_line + 1;
    lua_pop(lua, 1);
    writer->lines++;
    writer->last_line = line;
    if (!follows) {
        add_number(&writer->origins, writer->lines);
        add_number(&writer->origins, line);
        text_append(&writer->origins, lua_tostring(lua, -1));
        text_add(&writer->origins, "\n", 1);
    }
    lua_setiuservalue(lua, lua_upvalueindex(1), LAST_PATH);
}

// Pushes the path of the first quote that the text holds, and sets its line; or else pushes the template's.
static void push_source(lua_State *lua, const char *text, size_t length, lua_Integer *line)
{
    const int top = lua_gettop(lua), quotes = top + 1, quote = top + 2;
    lua_getiuservalue(lua, lua_upvalueindex(1), QUOTES);
    for (lua_Integer k = 1; lua_rawgeti(lua, quotes, k) == LUA_TTABLE; k++, lua_settop(lua, quotes)) {
        size_t quoted_length;
        lua_getfield(lua, quote, "text");
        const char *quoted = lua_tolstring(lua, -1, &quoted_length);
        if (memmem(text, length, quoted, quoted_length)) {
            lua_getfield(lua, quote, "line");
            *line = lua_tointeger(lua, -1);
            lua_getfield(lua, quote, "path");
            lua_replace(lua, quotes);
            lua_settop(lua, quotes);
            return;
        }
    }
    lua_settop(lua, top);
    lua_pushvalue(lua, lua_upvalueindex(2));
}

static void append_value(lua_State *lua, int index, Text *text)
{
    int whole = 0;
    const lua_Integer number = lua_type(lua, index) == LUA_TNUMBER ? lua_tointegerx(lua, index, &whole) : 0;
    if (whole) {
        text_printf(text, "%lld", (long long)number);
    } else if (lua_type(lua, index) == LUA_TSTRING) {
        text_add(text, lua_tostring(lua, index), lua_rawlen(lua, index));
    } else {
        const bool opaque = lua_istable(lua, index) || lua_isfunction(lua, index);
        luaL_error(lua, "${...} must give a string or an integer, not %s%s", opaque ? "a " : "",
                   opaque ? luaL_typename(lua, index) : luaL_tolstring(lua, index, NULL));
    }
}

static void check_size(lua_State *lua, size_t bytes)
{
    if (bytes > MAX_SOURCE_BYTES)
        luaL_error(lua, "the generated source is over the limit of 8 MiB");
}

// hd_emit(line, literal, value, literal, ...). Further lines of a value get the indentation of the first.
static int emit(lua_State *lua)
{
    Writer *writer = lua_touserdata(lua, lua_upvalueindex(1));
    const lua_Integer line = luaL_checkinteger(lua, 1);
    const size_t indentation = strspn(luaL_checkstring(lua, 2), " \t");
    const int count = lua_gettop(lua);
    writer->pending.length = 0;
    for (int index = 2; index <= count; index++) {
        append_value(lua, index, &writer->pending);
        check_size(lua, writer->pending.length);
    }
    text_add(&writer->pending, "\n", 1);
    const char *first = writer->pending.data, *end = first + writer->pending.length;
    for (const char *at = first, *stop; at < end; at = stop + 1) {
        stop = memchr(at, '\n', (size_t)(end - at));
        if (stop == at && ends_blank(&writer->text))
            continue; // branches not taken leave runs of blank lines
        lua_Integer origin = line;
        if (count > 2)
            push_source(lua, at, (size_t)(stop - at), &origin);
        else
            lua_pushvalue(lua, lua_upvalueindex(2));
        note_origin(lua, writer, origin);
        if (at > first && stop > at)
            text_add(&writer->text, first, indentation);
        text_add(&writer->text, at, (size_t)(stop - at) + 1);
        check_size(lua, writer->text.length);
    }
    return 0;
}

static int emitter(lua_State *lua)
{
    luaL_checkudata(lua, 1, type_name);
    luaL_checktype(lua, 2, LUA_TSTRING);
    lua_pushcclosure(lua, emit, 2);
    return 1;
}

static int release(lua_State *lua)
{
    Writer *writer = luaL_checkudata(lua, 1, type_name);
    text_free(&writer->text);
    text_free(&writer->origins);
    text_free(&writer->pending);
    return 0;
}

static int finish(lua_State *lua)
{
    const Writer *writer = luaL_checkudata(lua, 1, type_name);
    const size_t length = writer->text.length;
    lua_pushlstring(lua, length ? writer->text.data : "\n", length ? length - ends_blank(&writer->text) : 1);
    lua_pushlstring(lua, length ? writer->origins.data : "", writer->origins.length);
    return 2;
}

// Room for a usual kernel from the start saves growing it step by step.
static Text roomy_text(size_t capacity)
{
    return (Text){.data = memory_resize(NULL, capacity, 1), .capacity = capacity};
}

int writer_new(lua_State *lua)
{
    static const luaL_Reg methods[] = {
        {"emitter", emitter}, {"finish", finish}, {"__close", release}, {NULL, NULL}};
    luaL_checktype(lua, 1, LUA_TTABLE);
    Writer *writer = lua_newuserdatauv(lua, sizeof *writer, LAST_PATH);
    lua_pushvalue(lua, 1);
    lua_setiuservalue(lua, -2, QUOTES);
    if (luaL_newmetatable(lua, type_name)) {
        luaL_setfuncs(lua, methods, 0);
        lua_pushvalue(lua, -1);
        lua_setfield(lua, -2, "__index");
    }
    lua_setmetatable(lua, -2);
    *writer = (Writer){.text = roomy_text(8192), .origins = roomy_text(4096), .pending = roomy_text(512)};
    return 1;
}

static bool is_name_character(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

int writer_own_names(lua_State *lua)
{
    const char *text = luaL_checkstring(lua, 1);
    luaL_Buffer names;
    luaL_buffinit(lua, &names);
    for (const char *at = text, *end; (at = strchr(at, '_')); at = end) {
        for (end = at; is_name_character(*end);)
            end++;
        if (at - text >= 2 && (memcmp(at - 2, "hd", 2) == 0 || memcmp(at - 2, "HD", 2) == 0)) {
            luaL_addlstring(&names, at - 2, (size_t)(end - at) + 2);
            luaL_addchar(&names, ' ');
        }
    }
    luaL_pushresult(&names);
    return 1;
}
