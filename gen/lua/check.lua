-- Errors that name a user's file and line, and the small checks that raise them.
local host = require("host")

local check = {}

local number_type, next, type = math.type, next, type

-- With no `place`, the error stands at the line of the user's that is running.
function check.fail(place, format, ...)
  place = place or host.place()
  error((place and place .. ": " or "") .. format:format(...), 0)
end

function check.show(value)
  if type(value) == "string" then return "'" .. value .. "'" end
  if type(value) == "table" or type(value) == "function" then return "a " .. type(value) end
  return tostring(value)
end

-- Numbers first, then by text: an order that is the same in every run.
function check.sorted_keys(map)
  local keys = {}
  for key in next, map do keys[#keys + 1] = key end
  table.sort(keys, function(a, b)
    if type(a) == "number" and type(b) == "number" then return a < b end
    if type(a) == "number" or type(b) == "number" then return type(a) == "number" end
    return tostring(a) < tostring(b)
  end)
  return keys
end

function check.set_of(list)
  local set = {}
  for _, item in ipairs(list) do set[item] = true end
  return set
end

check.copy = host.copy

function check.nearest(name, names)
  local best, least = nil, math.huge
  for _, candidate in ipairs(names) do
    local distance = host.distance(tostring(name), tostring(candidate))
    if distance < least then best, least = candidate, distance end
  end
  return best, least
end

function check.unknown(place, what, name, names)
  local hint = ""
  if #names > 0 then hint = ("; did you mean %s?"):format(check.show((check.nearest(name, names)))) end
  if #names > 1 and #names <= 16 then
    local words = {}
    for k, known in ipairs(names) do words[k] = tostring(known) end
    hint = hint .. " The choices are " .. table.concat(words, ", ")
  end
  check.fail(place, "unknown %s %s%s", what, check.show(name), hint)
end

function check.choice(place, what, value, choices)
  for _, choice in ipairs(choices) do
    if value == choice then return value end
  end
  check.unknown(place, what, value, choices)
end

function check.type(place, what, value, expected)
  if type(value) ~= expected then check.fail(place, "%s must be a %s, not %s", what, expected, check.show(value)) end
  return value
end

-- `known` is a set. `place` may be a function of the key.
function check.keys(place, what, map, known)
  for key in next, map do
    if not known[key] then
      check.unknown(type(place) == "function" and place(key) or place, what, key, check.sorted_keys(known))
    end
  end
end

-- Lua's `/` and `^` give floats, and 128.0 must not reach a kernel or an id.
function check.whole(value) return number_type(value) == "float" and math.tointeger(value) or value end

function check.integer(place, what, value, least, most)
  if number_type(value) ~= "integer" then
    value = number_type(value) and math.tointeger(value)
      or check.fail(place, "%s must be a whole number, not %s", what, check.show(value))
  end
  if least and value < least then check.fail(place, "%s must be at least %d, not %d", what, least, value) end
  if most and value > most then check.fail(place, "%s is %d, over the limit of %d", what, value, most) end
  return value
end

function check.identifier(place, what, name)
  if type(name) ~= "string" or not name:find("^[%a_][%w_]*$") then
    check.fail(place, "%s must be a C identifier, not %s", what, check.show(name))
  end
  return name
end

-- A table with the keys 1 to n and no others: a nil in the middle would hide what follows it.
function check.list(place, what, list)
  check.type(place, what, list, "table")
  local count = 0
  for _ in next, list do count = count + 1 end
  for k = 1, count do
    if rawget(list, k) == nil then check.fail(place, "%s must be a list, with no gaps and no names", what) end
  end
  return list
end

function check.list_of(place, what, list, kind, maker)
  for k = 1, #check.list(place, what, list) do
    local item = list[k]
    if type(item) ~= "table" or item.kind ~= kind then
      check.fail(place, "entry %d of %s must be made by %s", k, what, maker)
    end
  end
  return list
end

-- Whether C or Lua text holds `word` as a whole word.
function check.mentions(text, word)
  return text:find(word, 1, true) ~= nil and text:find("%f[%w_]" .. word .. "%f[^%w_]") ~= nil
end

-- Ends the lowering of one variant: it cannot be done as labelled.
check.Skip = {}
function check.skip(reason, cause)
  error(setmetatable({ skip = tostring(reason), cause = cause or "unsupported" }, check.Skip))
end

-- Keeps a skip as it is, and gives other errors their place while the stack still stands.
local function keep_place(failure)
  if getmetatable(failure) == check.Skip then return failure end
  return host.with_place(failure)
end

-- What `work` returns, or the skip that ended it.
function check.unless_skipped(work, ...)
  local ok, outcome = xpcall(work, keep_place, ...)
  if ok or getmetatable(outcome) == check.Skip then return outcome end
  error(outcome, 0)
end

return check
