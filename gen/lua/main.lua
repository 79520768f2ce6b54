-- The entry points that gen/spec.c calls. A state holds one spec. The modules of this folder run with Lua's
-- real globals; specs, templates and layouts get only what vocabulary.lua lists.
local host, traced = ...

local modules = { host = host }
_G.require = function(name)
  modules[name] = modules[name] or assert(load(host.module(name), ("=heddle/%s.lua"):format(name)))()
  return modules[name]
end

if traced then require("instrument") end

local check = require("check")
local files = require("files")
local loader = require("loader")
local lower = require("lower")
local oracle = require("oracle")
local render = require("render")
local target = require("target")
local variants = require("variants")

files.globals = require("vocabulary")

local main = {}
local spec

local function describe_space()
  local described, rules = {}, {}
  for k, dimension in ipairs(spec.dimensions) do
    described[k] = { name = dimension.name, values = dimension.values, case = dimension.case }
  end
  for k, rule in ipairs(spec.rules) do rules[k] = rule.why end
  return { dimensions = described, rules = rules }
end

function main.load(request)
  files.init(request.folders, request.shipped)
  spec = loader.load(request)
  spec.traced = traced
  local facts = {
    name = spec.name,
    about = spec.fields.about or "",
    path = spec.path,
    hash = files.hash_with_imports(spec.text),
    cache = spec.fields.cache or "cold",
    kernel = spec.template ~= nil,
    auto = spec.auto,
    warnings = spec.warnings,
    given = spec.given,
    metrics = (spec.fields.metrics or spec.template and spec.template.metrics) and true or false,
    measures = oracle.measures(spec),
    rules_place = spec.place_of("rules"),
    args_place = spec.place_of("args"),
    expect_place = spec.place_of("expect"),
  }
  return { facts = facts, space = describe_space(), defaults = spec.defaults }
end

function main.set_target(facts)
  render.forget()
  return target.set(facts)
end

function main.suggest()
  loader.suggest(spec)
  return describe_space()
end

function main.restrict(given)
  loader.restrict(spec, given.axes, given.cases, given.full)
  return describe_space()
end

function main.bundle(call) return require("bundle")[call.step](spec, call.argument) end

function main.judging()
  local by_name, tests = {}, {}
  for k, dimension in ipairs(spec.dimensions) do
    by_name[dimension.name] = table.move(dimension.values, 1, #dimension.values, 1, { [0] = k - 1 })
  end
  for k, rule in ipairs(spec.rules) do tests[k] = rule.test end
  local metatable = {
    __metatable = false,
    __newindex = function() check.fail(nil, "a rule cannot change v") end,
    __pairs = function(v)
      local k = 0
      return function()
        k = k + 1
        local name = spec.dimensions[k] and spec.dimensions[k].name
        return name, name and v[name]
      end
    end,
  }
  return by_name, variants.copy(spec, spec.defaults), tests, metatable
end

-- A spec need not make sense at sizes that are not its own: its data file may be too short for them.
function main.lower(point)
  if not spec.other_sizes then return lower.plan(spec, variants.at(spec, point)) end
  local lowered, plan = pcall(lower.plan, spec, variants.at(spec, point))
  return lowered and plan or { skip = tostring(plan), cause = "unsupported" }
end

function main.render(file) return render.finish(render.unit(files.shipped_scope, file, {}), "") end

function main.expectation(point, buffer, read)
  return oracle.expectation(spec, variants.at(spec, point), buffer, read)
end

function main.metrics(point, measured)
  return oracle.metrics(spec, variants.at(spec, point), measured.readings or {}, measured.time_us)
end

main.look_again = files.look_again

function main.call(point, call)
  local given = variants.resolve(spec.fields.args, variants.at(spec, point)) or {}
  local args = require("arguments").resolve(spec.place_of("args"), given)
  return require("embedded")(call.texts, call.module).render(call.argument, args)
end

return main
