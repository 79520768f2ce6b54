-- The #define lines that give a user's own source a variant's axes and the spec's `defines`.
local check = require("check")
local variants = require("variants")

local function float_text(value)
  local text = ("%.15g"):format(value)
  if tonumber(text) ~= value then text = ("%.17g"):format(value) end
  return text:find("^%-?%d+$") and text .. ".0" or text
end

local function define(place, name, value, floating)
  value = floating and type(value) == "number" and value + 0.0 or check.whole(value)
  if type(value) == "boolean" then value = value and 1 or 0 end
  if math.type(value) == "float" then
    value = float_text(value)
  elseif type(value) ~= "number" and (type(value) ~= "string" or value:find("[\r\n]")) then
    check.fail(place, "the macro %s must be a number, a boolean or one line of text", name)
  end
  return ("#define %s %s\n"):format(check.identifier(place, "a macro's name", name), value)
end

-- The `defines` that another value of a floating axis makes fractional. They are floating here too.
local function floating_defines(spec, v)
  local floating = {}
  local function note(other)
    if not variants.is_valid(spec, other) then return end
    for name, value in next, spec.fields.defines(other) do
      floating[name] = floating[name] or math.type(check.whole(value)) == "float"
    end
  end
  for _, dimension in ipairs(type(spec.fields.defines) == "function" and spec.dimensions or {}) do
    if dimension.fraction then
      pcall(note, variants.copy(spec, v, { [dimension.name] = dimension.fraction })) -- a failure is that variant's own
    end
  end
  return floating
end

return function(spec, v, with_axes)
  local lines, place = {}, spec.place_of("defines")
  local extra = check.type(place, "defines", variants.resolve(spec.fields.defines, v) or {}, "table")
  with_axes = with_axes and variants.resolve(spec.fields.macros, v) ~= false
  for _, dimension in ipairs(with_axes and spec.dimensions or {}) do
    if not dimension.case and extra[dimension.name] == nil then
      lines[#lines + 1] = define(dimension.place, dimension.name, v[dimension.name], dimension.fraction)
    end
  end
  local floating = floating_defines(spec, v)
  for _, name in ipairs(check.sorted_keys(extra)) do
    lines[#lines + 1] = define(place, name, extra[name], floating[name])
  end
  return table.concat(lines)
end
