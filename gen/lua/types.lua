-- The element types, and numbers as the bytes of one.
local check = require("check")
local host = require("host")

local types = { names = {}, of = {} }

for k, facts in ipairs(host.element_types()) do
  facts.lowest = facts.float and -facts.highest or facts.signed and -facts.highest - 1 or 0
  types.names[k], types.of[facts.name] = facts.name, facts
end

function types.get(place, name) return types.of[name] or check.unknown(place, "type", name, types.names) end

-- A number that the type can hold; an integer for the integer types.
function types.fit(place, what, facts, value)
  if not facts.float then
    value = check.integer(place, what, value)
  elseif check.type(place, what, value, "number") ~= value then
    check.fail(place, "%s is not a number", what)
  end
  if value < facts.lowest or value > facts.highest then
    check.fail(place, "%s is %s, which does not fit in %s", what, tostring(value), facts.name)
  end
  return value
end

function types.pack(place, what, facts, value)
  if type(value) == "boolean" then value = value and 1 or 0 end
  local any_bits = facts.name == "u64" and math.type(value) == "integer" -- Lua's integers wrap past 2^63
  local infinite = facts.float and (value == math.huge or value == -math.huge)
  if not any_bits and not infinite then value = types.fit(place, what, facts, value) end
  return host.element_bytes(facts.name, value)
end

return types
