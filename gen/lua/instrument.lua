-- Makes a Lua state treat symbols as numbers. Lua lets no object take part in `==` with a number, in a numeric `for` or
-- in a table's keys, and its library takes no object for a number. So every chunk that is loaded from here on is
-- rewritten, and the library is wrapped. On plain values both do just what they did.
-- luacheck: globals math table
local host = require("host")
local symbols = require("symbols")

local is, pin, value_of, compare, spend = symbols.is, symbols.pin, symbols.value, symbols.compare, symbols.spend
local load, type, pcall, xpcall, select, rawequal = load, type, pcall, xpcall, select, rawequal
local find, match, sub, gsub = string.find, string.match, string.sub, string.gsub
local concat, pack, unpack = table.concat, table.pack, table.unpack

-- `a == b` becomes `a <= LEFT <= b`, which binds just as tightly. The first `<=` puts `a` on a stack and gives true,
-- and the second, a metamethod of booleans, compares that with `b`. For `~=` it is `<`.
local LEFT, lefts, depth = {}, {}, 0

local function push(a)
  depth = depth + 1
  lefts[depth] = a
  return true
end

local function equals_left(b)
  local a = lefts[depth]
  depth = depth - 1
  if is(a) or is(b) then return compare("==", a, b) end
  return a == b
end

local function is_left(value) return rawequal(value, LEFT) end

setmetatable(LEFT, { __le = push, __lt = push })
host.set_boolean_metatable({
  __metatable = false,
  __le = function(a, b) return is_left(b) and push(a) or equals_left(b) end,
  __lt = function(a, b) return is_left(b) and push(a) or not equals_left(b) end,
})
function symbols.metatable.__le(a, b) return is_left(b) and push(a) or compare("<=", a, b) end
function symbols.metatable.__lt(a, b) return is_left(b) and push(a) or compare("<", a, b) end

-- An error may leave operands on the stack.
local function unwind(to, ...)
  depth = to
  return ...
end

-- Each count of turns is a path of its own, and a variant has only so many.
local MOST_TRACED_TURNS = 64

local function range(first, last, step)
  step = pin(step) or 1
  assert(step ~= 0, "'for' step is zero")
  local varies = is(first) or is(last)
  if varies and (value_of(last) - value_of(first)) / step > MOST_TRACED_TURNS then
    first, last = pin(first), pin(last)
  end
  local at
  return function()
    spend(1)
    at = at and at + step or math.type(step) == "float" and first + 0.0 or first
    if step > 0 and at <= last or step < 0 and at >= last then return at end
  end
end

-- The end of the string or comment that starts at `at`; nil if none does.
local function literal_end(text, at)
  local first = sub(text, at, at)
  if first == "-" and sub(text, at + 1, at + 1) ~= "-" then return nil end
  local level = match(text, "^%[(=*)%[", first == "-" and at + 2 or at)
  if level then return select(2, find(text, "]" .. level .. "]", at, true)) end
  if first == "-" then return (find(text, "\n", at, true) or #text + 1) - 1 end
  if first == "[" then return nil end
  repeat
    at = find(text, "[\\" .. first .. "]", at + 1)
    local escapes = sub(text, at, at) == "\\"
    at = escapes and at + 1 or at
  until not escapes
  return at
end

local function rewrite(text)
  local code, literals, done, at = {}, {}, 0, find(text, "[-\"'%[]")
  while at do
    local last = literal_end(text, at)
    if last then
      code[#code + 1], literals[#literals + 1], done = sub(text, done + 1, at - 1), sub(text, at, last), last
    end
    at = find(text, "[-\"'%[]", (last or at) + 1)
  end
  code[#code + 1] = sub(text, done + 1)
  text = gsub(concat(code, "\0"), "[=~]=", { ["=="] = "<= hd_left <=", ["~="] = "< hd_left <" })
  text = gsub(text, "[%[%]]", { ["["] = "[hd_pin(", ["]"] = ")]" })
  text = gsub(text, "(%f[%w_]for%s+[%w_]+%s*)=(.-)%f[%w_]do%f[^%w_]", "%1 in hd_range(%2, nil) do")
  local count = 0
  text = gsub(text, "\0", function()
    count = count + 1
    return literals[count]
  end)
  return "local hd_left, hd_pin, hd_range = ...; return function(...) " .. text .. "\nend"
end

function _G.load(text, name, _, environment)
  local _, failure = load(text, name, "t")
  if failure then return nil, failure end
  return assert(load(rewrite(text), name, "t", environment or _G))(LEFT, pin, range)
end

local function pinning(call)
  return function(...)
    local arguments = pack(...)
    for k = 1, arguments.n do arguments[k] = pin(arguments[k]) end
    return call(unpack(arguments, 1, arguments.n))
  end
end

local function pin_all_but(library, kept)
  for name, call in next, library do
    if type(call) == "function" and not kept[name] then library[name] = pinning(call) end
  end
end

local function wrap_math()
  pin_all_but(math, {})
  for name, symbolic in next, symbols.math do
    local plain = math[name]
    math[name] = function(x, ...) return (is(x) and symbolic or plain)(x, ...) end
  end
  for _, name in ipairs({ "min", "max" }) do
    math[name] = function(best, ...)
      for _, other in ipairs({ ... }) do best = symbols.compute(name, best, other) end
      return best
    end
  end
end

local function wrap_tables()
  local insert = table.insert
  pin_all_but(table, { pack = true, sort = true })
  function table.insert(list, ...)
    if select("#", ...) == 1 then return insert(list, ...) end
    return insert(list, pin((...)), select(2, ...))
  end
  function table.concat(list, separator, first, last)
    local pinned = {}
    first, last = pin(first) or 1, pin(last) or #list
    for k = first, last do pinned[k] = pin(list[k]) end
    return concat(pinned, pin(separator), first, last)
  end
end

local function wrap_host()
  local element_bytes = host.element_bytes
  local writer <close> = host.writer({})
  local emitter = writer.emitter
  getmetatable(writer).emitter = function(...) return pinning(emitter(...)) end
  pin_all_but(host, {})
  -- A scalar keeps its symbol beside its bytes.
  function host.element_bytes(name, value) return element_bytes(name, value_of(value)) end
end

local function wrap_base()
  local rawset = rawset
  for _, name in ipairs({ "rawget", "rawequal" }) do _G[name] = pinning(_G[name]) end
  local tonumber = pinning(tonumber)
  function _G.tonumber(x, ...) return is(x) and not ... and x or tonumber(x, ...) end
  function _G.rawset(map, key, value) return rawset(map, pin(key), value) end
  function _G.select(index, ...) return select(pin(index), ...) end
  function _G.type(value) return is(value) and "number" or type(value) end
  function _G.pcall(...) return unwind(depth, pcall(...)) end
  function _G.xpcall(...) return unwind(depth, xpcall(...)) end
end

wrap_math()
wrap_tables()
pin_all_but(string, {})
pin_all_but(utf8, {})
wrap_host()
wrap_base()

return true
