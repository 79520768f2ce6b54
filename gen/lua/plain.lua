-- Specs with `source`: a user's own CUDA or HIP file, planned as a template would plan it.
local check = require("check")
local dimensions = require("dimensions")
local files = require("files")
local host = require("host")
local steps = require("steps")

local plain = { fields = { "entry", "launch", "defines", "macros" }, takes = { "shapes", "lookup" } }

local PATIENCE = 200000

local function resolve(value, v)
  if type(value) == "function" then return value(v) end
  return value
end

local function define(place, name, value)
  value = check.whole(value)
  if type(value) == "boolean" then value = value and 1 or 0 end
  if math.type(value) == "float" then
    value = tonumber(("%.15g"):format(value)) == value and ("%.15g"):format(value) or ("%.17g"):format(value)
  elseif type(value) ~= "number" and (type(value) ~= "string" or value:find("[\r\n]")) then
    check.fail(place, "the macro %s must be a number, a boolean or one line of text", name)
  end
  return ("#define %s %s\n"):format(check.identifier(place, "a macro's name", name), value)
end

local function macros(spec, v, with_axes)
  local lines, place = {}, spec.place_of("defines")
  local extra = check.type(place, "defines", resolve(spec.fields.defines, v) or {}, "table")
  for _, dimension in ipairs(with_axes and resolve(spec.fields.macros, v) ~= false and spec.dimensions or {}) do
    if not dimension.case and extra[dimension.name] == nil then
      lines[#lines + 1] = define(dimension.place, dimension.name, v[dimension.name])
    end
  end
  for _, name in ipairs(check.sorted_keys(extra)) do lines[#lines + 1] = define(place, name, extra[name]) end
  return table.concat(lines)
end

-- Include folders are relative to the spec, and go apart from the other options, which enter cache keys.
function plain.add_options(spec, v, unit)
  local place, given = spec.place_of("options"), resolve(spec.fields.options, v) or {}
  if type(given) == "string" then
    local words = {}
    for word in given:gmatch("%S+") do words[#words + 1] = word end
    given = words
  end
  local previous
  for _, option in ipairs(check.list(place, "options", given)) do
    check.type(place, "an option", option, "string")
    local folder = previous == "-I" and option or option:match("^%-I(.+)") or option:match("^%-%-include%-path=(.+)")
    if folder then
      table.insert(unit.folders, files.join(spec.folder, folder))
    elseif option ~= "-I" then
      table.insert(unit.options, option)
    end
    previous = option
  end
end

local function make_unit(spec, place, source, v, with_axes)
  local path = files.join(spec.folder, check.type(place, "source", source, "string"))
  local unit = {
    kind = "unit", name = files.name(path), text = files.read(place, path), origins = ("1 1 %s\n"):format(path),
    preludes = { macros(spec, v, with_axes) }, entries = {}, symbols = {}, options = {},
    folders = { files.folder(path) }, plain = true, alone = true,
  }
  plain.add_options(spec, v, unit)
  return unit
end

-- `apart` is for a reference in a file of its own, which need not have the kernel's constants.
local function launch_steps(place, unit, entry, shape, args, apart)
  if entry == nil or shape == nil then check.fail(place, "a kernel from source needs an `entry` and a `launch`") end
  check.type(place, "launch", shape, "table")
  check.keys(place, "key of launch", shape, { grid = true, block = true, shared = true, waves = true })
  local list, fields = {}, check.copy(shape)
  fields.args = {}
  for _, argument in ipairs(args) do
    if argument.role == "constant" then
      local wanted = not apart or unit.text:find('#%s*include%s*"')
        or check.mentions(unit.text, argument.name:match("[^:]*$"))
      list[#list + 1] = wanted and steps.load_constant(unit, argument.name, argument) or nil
    else
      table.insert(fields.args, argument)
    end
  end
  list[#list + 1] = steps.launch(unit, check.type(place, "entry", entry, "string"), fields)
  list[#list].place = place
  return list
end

local function first_of_case(spec, v)
  local key = {}
  for _, dimension in ipairs(spec.dimensions) do
    if dimension.case then key[#key + 1] = tostring(v[dimension.name]) end
  end
  key = table.concat(key, "\0")
  if not spec.first or spec.first.key ~= key then
    spec.first = { key = key, v = dimensions.first_valid(spec, v, PATIENCE) }
  end
  return spec.first.v
end

-- The steps of the spec's `reference`, which a template's spec may have too.
function plain.reference(spec, v, args)
  local place, reference = spec.place_of("reference"), resolve(spec.fields.reference, v)
  if not reference then return nil end
  check.keys(place, "key of reference", check.type(place, "reference", reference, "table"),
    { entry = true, launch = true, source = true })
  local own = resolve(reference.source, v)
  if not own and not spec.fields.source then check.fail(place, "the reference needs a `source`") end
  -- Without a source of its own, it is compiled and launched as the case's first variant would have it.
  local host_variant = own and v or first_of_case(spec, v)
  local unit = make_unit(spec, place, own or resolve(spec.fields.source, host_variant), host_variant, not own)
  local entry, shape = resolve(reference.entry, host_variant), resolve(reference.launch, host_variant)
  return launch_steps(place, unit, entry, shape, args, own)
end

function plain.plan(v, job, spec)
  local unit = make_unit(spec, spec.place_of("source"), resolve(spec.fields.source, v), v, true)
  return { steps = launch_steps(spec.place_of("launch"), unit, job.entry, job.launch, job.args) }
end

-- --set may add a macro that the source uses.
function plain.accepts(spec, name)
  local path = type(spec.fields.source) == "string" and files.join(spec.folder, spec.fields.source)
  return path and host.resolve(path) and name:find("^[%a_][%w_]*$") and check.mentions(files.read(nil, path), name)
end

return plain
