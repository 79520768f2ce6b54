-- A spec's dimensions: its cases and axes, after `small` and --set, checked against the template's parameters.
local check = require("check")
local choices = require("choices")
local host = require("host")

local dimensions = {}

local MAX_DIMENSIONS, MAX_VALUES = 63, 65535

function dimensions.values(place, name, given)
  local values, seen = {}, {}
  if type(given) ~= "table" then given = { given } end
  if #check.list(place, "the values of " .. name, given) == 0 then
    check.fail(place, "%s has no values, so the space is empty", name)
  end
  check.integer(place, "the number of values of " .. name, #given, 1, MAX_VALUES)
  for k, value in ipairs(given) do
    value = check.whole(value)
    local finite = type(value) == "number" and value > -math.huge and value < math.huge
    local text = type(value) == "string" and utf8.len(value) and not value:find("\0", 1, true)
    if not finite and not text and type(value) ~= "boolean" then
      check.fail(place, "a value of %s must be a number, a string or a boolean, not %s", name, check.show(value))
    end
    local label = math.type(value) == "float" and value or tostring(value)
    if seen[label] then check.fail(place, "%s has the value %s twice", name, check.show(value)) end
    values[k], seen[label] = value, true
  end
  return values
end

function dimensions.axis(name, values)
  check.identifier(nil, "an axis's name", name)
  return { kind = "axis", name = name, values = dimensions.values(nil, name, values), place = host.place() }
end

function dimensions.range(lo, hi, step)
  check.type(nil, "range's start", lo, "number")
  check.type(nil, "range's end", hi, "number")
  step = check.type(nil, "range's step", step or 1, "number")
  if step == 0 then check.fail(nil, "range's step cannot be 0") end
  local count = math.floor((1.0 * hi - lo) / step + 1e-9) + 1
  local values = {}
  for k = 1, check.integer(nil, "the number of values in the range", count, nil, MAX_VALUES) do
    values[k] = check.whole(lo + (k - 1) * step)
  end
  return values
end

function dimensions.pow2(lo, hi)
  lo, hi = check.integer(nil, "pow2's start", lo, 1), check.integer(nil, "pow2's end", hi)
  local values = {}
  for exponent = 0, 62 do
    if 1 << exponent >= lo and 1 << exponent <= hi then values[#values + 1] = 1 << exponent end
  end
  return values
end

local parameter_options = check.set_of({
  "about", "case", "optional", "values", "least", "most", "power_of_two", "layout", "folder", "arranges",
})

function dimensions.parameter(name, default, options)
  check.keys(nil, "option of parameter", options or {}, parameter_options)
  local parameter = check.copy(options or {})
  parameter.kind, parameter.name = "parameter", check.identifier(nil, "a parameter's name", name)
  parameter.folder = parameter.layout and "layouts" or parameter.folder
  parameter.default = check.whole(default)
  return parameter
end

local function check_value(place, parameter, value)
  if parameter.folder then choices.load(place, parameter.folder, value) end
  if parameter.values then check.choice(place, parameter.name, value, parameter.values) end
  if parameter.least or parameter.most or parameter.power_of_two then
    check.integer(place, parameter.name, value, parameter.least or 1, parameter.most)
  end
  if parameter.power_of_two and value & (value - 1) ~= 0 then
    check.fail(place, "%s must be a power of two, not %d", parameter.name, value)
  end
end

dimensions.check_value = check_value

-- A dimension that has ever had a fractional value is floating in all its values; `fraction` is that one.
local function note_fraction(dimension, values)
  for _, value in ipairs(values) do
    dimension.fraction = dimension.fraction or math.type(value) == "float" and value or nil
  end
end

-- Gives one of the template's axes other values.
function dimensions.replace(spec, axis, place, values)
  for _, value in ipairs(values) do check_value(place, spec.parameters[axis.name], value) end
  axis.values, axis.place = values, place
end

-- Each axis of the template holds its default until the target is known: see auto.lua.
local function declare_suggested(spec, by_name)
  local place = spec.place_of("axes")
  if not spec.template or not spec.template.suggest then
    check.fail(place, 'axes = "auto" needs a template that suggests variants, and %s: list the axes',
      spec.fields.template and spec.fields.template .. " has no `suggest`" or "this spec has no template")
  end
  for _, parameter in ipairs(spec.template.parameters or {}) do
    local name = parameter.name
    if spec.template_axes[name] and not by_name[name] then
      by_name[name] = {
        name = name, values = { parameter.default or false }, place = place, case = false, suggested = true,
      }
      table.insert(spec.dimensions, by_name[name])
    end
  end
end

local function declare(spec, by_name, field)
  local list = spec.fields[field] or {}
  for _, axis in ipairs(check.list_of(spec.place_of(field), field, list, "axis", "axis(name, values)")) do
    if by_name[axis.name] then check.fail(axis.place, "%s is declared twice", axis.name) end
    local dimension = {
      name = axis.name, values = axis.values, place = axis.place, declared = axis.place, case = field == "cases",
    }
    note_fraction(dimension, axis.values)
    by_name[axis.name] = dimension
    table.insert(spec.dimensions, dimension)
  end
end

local function apply_small(spec, by_name, wanted)
  local place, cases = spec.place_of("small"), {}
  for name, dimension in next, by_name do cases[name] = dimension.case or nil end
  local small = check.type(place, "small", spec.fields.small or {}, "table")
  check.keys(place, "case", small, cases)
  for name, given in next, small do
    local dimension, values = by_name[name], dimensions.values(place, name, given)
    note_fraction(dimension, values)
    if wanted then
      for _, value in ipairs(dimension.values) do
        if type(value) == "number" then spec.full[name] = math.max(spec.full[name] or value, value) end
      end
      dimension.full_values, dimension.values, dimension.place, spec.small = dimension.values, values, place, true
    end
  end
end

-- The command line has no types, so a value takes that of the spec's own values.
local function like(place, dimension, value)
  local all_numbers, spelt_alike = #dimension.values > 0, nil
  for _, known in ipairs(dimension.values) do
    if known == value then return known end
    if spelt_alike == nil and tostring(known) == tostring(value) then spelt_alike = known end
    all_numbers = all_numbers and type(known) == "number"
  end
  if spelt_alike ~= nil then return spelt_alike end
  if all_numbers and type(value) ~= "number" then
    check.fail(place, "%s is not a number such as 4, 0.5, 64Mi or 2^20", check.show(value))
  end
  return value
end

local function apply_set(spec, by_name, set)
  local place, name = "--set " .. set.name, set.name
  if not by_name[name] then
    local parameter = spec.parameters[name]
    if not parameter and not (spec.template and spec.template.accepts and spec.template.accepts(spec, name)) then
      local known = check.copy(by_name)
      for other in next, spec.parameters do known[other] = true end
      check.unknown(place, "axis or case", name, check.sorted_keys(known))
    end
    by_name[name] = { name = name, values = {}, case = parameter and parameter.case or false }
    table.insert(spec.dimensions, by_name[name])
  end
  local dimension, values = by_name[name], {}
  for k, value in ipairs(set.values) do values[k] = like(place, dimension, value) end
  dimension.values, dimension.place = dimensions.values(place, name, values), place
  note_fraction(dimension, dimension.values)
  if set.stands_in then return end
  spec.set_over_small = spec.set_over_small or dimension.full_values ~= nil
  dimension.full_values, dimension.suggested, spec.full[name] = nil, nil, nil
end

-- An axis that nothing reads would label identical kernels as different.
local function check_is_read(spec, dimension)
  local text = spec.text:gsub("%-%-[^\n]*", "")
  local _, uses = text:gsub("%f[%w_]" .. dimension.name .. "%f[^%w_]", "")
  if uses ~= 1 or text:find("%f[%w_]v%s*%[") or text:find("%f[%w_]import%f[^%w_]") then return end
  local names = check.sorted_keys(spec.parameters)
  local _, distance = check.nearest(dimension.name, names)
  if distance <= 2 and #dimension.name > 2 or not dimension.case and spec.template.shipped then
    check.unknown(dimension.place, dimension.case and "case" or "axis", dimension.name, names)
  end
end

local function check_against_template(spec, by_name)
  for _, dimension in ipairs(spec.dimensions) do
    local parameter = spec.parameters[dimension.name]
    if parameter and not dimension.suggested then
      for _, value in ipairs(dimension.values) do check_value(dimension.place, parameter, value) end
    elseif not parameter and spec.fields.template then
      check_is_read(spec, dimension)
    end
  end
  for _, parameter in ipairs(spec.template and spec.template.parameters or {}) do
    if parameter.default == nil and not parameter.optional and not by_name[parameter.name] then
      check.fail(spec.place_of("cases"), "the template %s needs a value of %s: add axis(\"%s\", { ... }) to the %s",
        spec.fields.template, parameter.name, parameter.name, parameter.case and "cases" or "axes")
    end
  end
end

-- Sets spec.dimensions (the cases first), spec.by_name and spec.full.
function dimensions.build(spec, sets, small)
  local by_name = {}
  spec.dimensions, spec.full, spec.by_name, spec.small = {}, {}, by_name, false
  declare(spec, by_name, "cases")
  if spec.auto then declare_suggested(spec, by_name) else declare(spec, by_name, "axes") end
  apply_small(spec, by_name, small)
  for _, set in ipairs(sets) do apply_set(spec, by_name, set) end
  check.integer(spec.place_of("axes"), "the number of cases and axes", #spec.dimensions, 0, MAX_DIMENSIONS)
  check_against_template(spec, by_name)
  local ordered = {}
  for _, is_case in ipairs({ true, false }) do
    for _, dimension in ipairs(spec.dimensions) do
      if dimension.case == is_case then ordered[#ordered + 1] = dimension end
    end
  end
  spec.dimensions = ordered
end

return dimensions
