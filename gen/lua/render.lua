-- Runs templates. Keeps, for each line of the result, the line of the template or the spec that it came from.
local check = require("check")
local files = require("files")
local host = require("host")
local parts = require("parts")
local target = require("target")

local render = { quotes = {} } -- lines of the spec that may turn up in the output: { text, path, line }

local MAX_DEPTH, MAX_KEPT_UNITS = 16, 256

local chunks, unit_names, made_parts, kept_units = {}, {}, {}, {}

local function path_of(scope, name)
  return files.find(name, scope) or check.fail(nil, "cannot find the template %s", name)
end

local function chunk_of(path)
  if not chunks[path] then
    local lua, failure = host.translate(path, files.read(nil, path))
    chunks[path] = files.compile(path, lua or error(failure, 0), {})
    unit_names[path] = files.name(path):gsub("%.in$", "")
  end
  return chunks[path]
end

local run

-- A part such as load_l2 with no file of its own is made by load_NAME.h.in, which sees NAME.
local function find_part(scope, part)
  local family, name = check.type(nil, "a part", part, "string"):match("^(%w+)_(.+)$")
  for k, stem in ipairs({ part, family and family .. "_NAME" }) do
    for _, folder in ipairs({ "prelude/" .. target.facts.backend, "prelude", "collectives" }) do
      local path = files.find(("%s/%s.h.in"):format(folder, stem), scope)
      if path then return path, k > 1 and name or nil end
    end
  end
  check.fail(nil, "cannot find the template prelude/%s.h.in", part)
end

local function part_named(scope, part, depth)
  made_parts[scope] = made_parts[scope] or {}
  if made_parts[scope][part] then return made_parts[scope][part] end
  if depth > MAX_DEPTH then check.fail(nil, "the prelude %s needs itself", part) end
  local path, name = find_part(scope, part)
  local key = path .. " " .. part
  if not made_parts[key] then
    local output = run(path, { NAME = name }, depth + 1)
    made_parts[key] = parts.new(output.needed, output.text, files.scope_of(path).shipped)
  end
  made_parts[scope][part] = made_parts[key]
  return made_parts[key]
end

local function run_into(output, path, values, parent, depth)
  if depth > MAX_DEPTH then check.fail(nil, "includes nest more than %d deep", MAX_DEPTH) end
  local scope = files.scope_of(path)
  local environment = setmetatable(check.copy(values or {}), { __index = parent, __metatable = false })
  function environment.include(name, more) run_into(output, path_of(scope, name), more, environment, depth + 1) end
  function environment.need(...)
    for _, part in ipairs({ ... }) do output.needed[#output.needed + 1] = part_named(scope, part, output.depth) end
  end
  chunk_of(path)(environment, output.writer:emitter(path))
end

-- `depth` counts the parts that wait for this file.
function run(path, values, depth)
  local writer <close> = host.writer(render.quotes)
  local output = { writer = writer, needed = {}, depth = depth }
  run_into(output, path, values, files.globals, 0)
  output.text, output.origins = writer:finish()
  return output
end

-- Drops all that was rendered for another target.
function render.forget() made_parts, kept_units = {}, {} end

function render.expand(scope, name, values) return run(path_of(scope, name), values, 0).text end

local function has_directive(text, word) return text:find(word, 1, true) and text:find("#%s*" .. word) ~= nil end

local function make_unit(path, values, options)
  local output = run(path, values, 0)
  local text = output.text
  local has_macros = has_directive(text, "define") or has_directive(text, "include")
  -- Macros and module data would leak between the kernels of a batch.
  local alone = options.alone or has_macros or text:find("__constant__", 1, true) ~= nil
  return {
    kind = "unit", name = unit_names[path], text = text, origins = output.origins,
    -- A macro or a header may use a name that the text does not show.
    preludes = parts.texts(output.needed, not (has_macros or options.options) and text),
    entries = {}, symbols = {}, options = options.options or {}, folders = {}, plain = false, alone = alone,
    shipped = files.scope_of(path).shipped,
  }
end

local render_options = check.set_of({ "alone", "options", "key" })

-- With the option `key`, the file is rendered once for each key.
function render.unit(scope, name, values, options)
  options = options or {}
  check.keys(nil, "option of render", options, render_options)
  local path = path_of(scope, name)
  if options.key == nil then return make_unit(path, values, options) end
  local kept = kept_units[path]
  if not kept or kept.count == MAX_KEPT_UNITS then kept = { count = 0, by_key = {} } end
  kept_units[path] = kept
  if not kept.by_key[options.key] then
    kept.by_key[options.key], kept.count = make_unit(path, values, options), kept.count + 1
  end
  local unit = check.copy(kept.by_key[options.key])
  unit.entries, unit.symbols = {}, {}
  return unit
end

-- A unit as a plan has it.
function render.finish(unit, banner)
  local finished = check.copy(unit)
  finished.kind, finished.banner = nil, banner
  return finished
end

return render
