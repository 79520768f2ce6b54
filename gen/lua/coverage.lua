-- Finds the sizes that one variant's machine code serves: the paths through lowering that give its very source.
--
-- Other sizes are lowered as small cases of the variant's `full` case, so a template keeps whatever form suits both.
-- A coverage has the variant's `axes` and `case`, `least` (see trace.path), `free` (the sizes that can vary), `base`
-- (its ordinary lowering), `paths`, `limits` (conditions that hold beside those of any path), `missed` (sizes at
-- which the same axes give another source), and `unfinished` if it has more paths than were followed.
local arguments = require("arguments")
local check = require("check")
local conditions = require("conditions")
local formula = require("formula")
local loader = require("loader")
local lower = require("lower")
local trace = require("trace")
local variants = require("variants")

local coverage = {}

local MAX_TRACES, RANDOM_POINTS, MAX_PRODUCT, MAX_EXIT = 40, 120, 2 ^ 40, 1 << 24
local SPARE_TURNS = 1 << 20
local SMALL = { 1, 2, 3, 4, 7, 8, 16, 17, 32, 61, 64, 128, 255, 256, 1021, 1024, 4096, 4099 }

-- Of loops, at sizes that the spec was not written for. Those that it takes at a tuned size may not depend on the size.
local function most_turns(spec) return SPARE_TURNS + (spec.tuned_turns or 0) end

local function aim(spec, covered, full)
  local rules = loader.restrict(spec, covered.axes, { covered.case }, full)
  covered.rules = covered.rules or rules
end

local function variant_at(spec, covered, sizes)
  return variants.copy(spec, variants.copy(spec, variants.copy(spec, spec.defaults, covered.axes), covered.case), sizes)
end

function coverage.with(sizes, changes)
  local copy = check.copy(sizes)
  for name, value in next, changes do copy[name] = value end
  return copy
end
local with = coverage.with

local function first_holding(paths, known)
  for _, path in ipairs(paths) do
    if conditions.hold(path.conditions, known) then return path end
  end
end

-- The path that serves these sizes, or nil.
function coverage.serving(covered, sizes)
  local known = check.copy(sizes)
  for name, least in next, covered.least do
    if sizes[name] < least then return nil end
  end
  return conditions.hold(covered.limits, known) and first_holding(covered.paths, known) or nil
end

function coverage.size(covered, name) return formula.size(name, covered.least[name]) end

-- Whether an array shows that number, or a step computes with it.
function coverage.is_size(covered, name)
  local found = trace.shapes_show(covered.first, name)
  trace.walk({ arrays = covered.first.arrays, steps = covered.first.steps }, function(node)
    found = found or node.op == "size" and node.name == name and not covered.fixed[name]
  end)
  return found
end

-- From here on it serves its own case alone.
function coverage.pin(covered, why)
  covered.limits = conditions.new() -- an error should not name a looser one
  for _, name in ipairs(check.sorted_keys(covered.least)) do
    conditions.require(covered.limits, coverage.size(covered, name), covered.case[name], covered.case[name])
  end
  covered.free, covered.narrowed = {}, why
end

local function runs_on_base(covered, path)
  for _, step in ipairs(path.steps) do
    local unit = step.unit and covered.units[step.unit]
    if step.unit and not (unit and unit.names[step.entry or step.symbol]) then return false end
  end
  return true
end

-- Places are among the units and entries of the variant's own plan, and count from 0.
local function index_units(covered)
  covered.units = {}
  for k, unit in ipairs(covered.base.units) do
    local known = covered.units[unit.key] or { names = {} }
    covered.units[unit.key] = known
    for _, list in ipairs({ unit.entries, unit.symbols }) do
      for at, name in ipairs(list) do known.names[name] = { unit = k - 1, entry = at - 1 } end
    end
  end
end

local function values_near(size, least)
  local values = { size - 1, size + 1, size - 8, size + 8, size // 2, size // 2 + 1, 2 * size, 2 * size + 1, 64 * size }
  table.move(SMALL, 1, #SMALL, #values + 1, values)
  table.insert(values, least)
  for k, value in ipairs(values) do values[k] = math.max(value, least) end
  return values
end

-- Templates compare a small case with the full one. For a general variant, these take each size past the full one.
local function add_points_beyond(points, covered)
  local beyond, ones = check.copy(covered.case), check.copy(covered.case)
  for _, name in ipairs(covered.free) do beyond[name], ones[name] = 2 * covered.full[name] + 1, 1 end
  table.insert(points, beyond)
  for _, name in ipairs(covered.free) do
    for _, others in ipairs({ covered.case, ones }) do
      table.insert(points, with(others, { [name] = beyond[name] }))
      table.insert(points, with(others, { [name] = math.max(beyond[name], MAX_EXIT) << 9 }))
    end
  end
end

-- Sizes that are likely to take every turn there is: one size at a time, then all together.
local function points_around(covered)
  local points, values, state = {}, {}, 1
  if covered.full ~= covered.case then add_points_beyond(points, covered) end
  for k, name in ipairs(covered.free) do
    values[k] = values_near(covered.case[name], covered.least[name])
    for _, value in ipairs(values[k]) do points[#points + 1] = with(covered.case, { [name] = value }) end
  end
  for number = 1, #covered.free > 1 and RANDOM_POINTS or 0 do
    local point, product = check.copy(covered.case), 1.0
    for k, name in ipairs(covered.free) do
      state = state * 6364136223846793005 + 1442695040888963407
      local is_one = number < 1 << math.min(#covered.free, 4) and number >> k - 1 & 1 == 1
      point[name] = is_one and 1 or values[k][(state >> 33) % #values[k] + 1]
      product = product * point[name]
    end
    table.insert(points, number < 16 and 1 or #points + 1, product < MAX_PRODUCT and point or covered.case)
  end
  return points
end

-- Whether it serves all that `other` does, as far as those sizes tell.
function coverage.includes(covered, other)
  for _, point in ipairs(points_around(other)) do
    if coverage.serving(other, point) and not coverage.serving(covered, point) then return false end
  end
  return true
end

local function add_path(covered, path)
  path.conditions, path.text = conditions.pruned(path.conditions), path.text or trace.operation_text(path)
  for k, other in ipairs(covered.paths) do
    local union = other.text == path.text and conditions.union(other.conditions, path.conditions)
    if union then
      other.conditions = union
      return add_path(covered, table.remove(covered.paths, k))
    end
  end
  table.insert(covered.paths, path)
end

-- The nearest sizes at which a path ends, along each size in each direction, as far as a bisection can tell.
local function add_exits(points, covered, path)
  local function holds(name, value) return conditions.hold(path.conditions, with(path.sizes, { [name] = value })) end
  for _, name in ipairs(covered.free) do
    for _, far in ipairs({ covered.least[name], MAX_EXIT }) do
      local inside, outside = path.sizes[name], not holds(name, far) and far
      while outside and math.abs(outside - inside) > 1 do
        local middle = outside > 2 * inside + 1 and 2 * inside + 1 or (inside + outside) // 2
        if holds(name, middle) then inside = middle else outside = middle end
      end
      points[#points + 1] = outside and with(path.sizes, { [name] = outside }) or nil
    end
  end
end

-- A template may take a small case slowly where it would refuse a full one. A general variant serves those better.
local function is_makeshift(spec, covered, sizes)
  return spec.template.general and covered.full == covered.case
    and trace.path(variants.full_spec(spec), variant_at(spec, covered, sizes), covered.rules, {}).why
end

local function explore(spec, covered)
  local points, others, count = points_around(covered), {}, 0
  add_exits(points, covered, covered.first)
  for _, point in ipairs(points) do
    local known = check.copy(point)
    local is_new = not first_holding(covered.paths, known) and not first_holding(others, known)
    if is_new and count == MAX_TRACES then
      covered.unfinished = true
      return
    elseif is_new then
      local path = trace.path(spec, variant_at(spec, covered, point), covered.rules, covered.least, most_turns(spec))
      count, path.sizes = count + 1, point
      if not path.why and runs_on_base(covered, path) and not is_makeshift(spec, covered, point) then
        add_path(covered, path)
        add_exits(points, covered, path)
      else
        table.insert(others, path)
        covered.missed[#covered.missed + 1] = not path.why and not trace.overflows(path, point) and point or nil
      end
    end
  end
end

-- Whether a path gives just what ordinary lowering does at these sizes.
local function agrees(spec, covered, path, sizes)
  local plain = trace.path(spec, variant_at(spec, covered, sizes), covered.rules, {})
  local evaluated, text = pcall(trace.operation_text, path, check.copy(sizes))
  return not plain.why and evaluated and text == trace.operation_text(plain, {})
end

-- Tests the formulas against ordinary lowering at each of a list of sizes that they serve.
function coverage.verify(spec, covered, list)
  aim(spec, covered, covered.full)
  for _, sizes in ipairs(list) do
    local path = coverage.serving(covered, sizes)
    if path and not agrees(spec, covered, path, sizes) then
      covered.paths = { covered.base }
      return coverage.pin(covered, "its plan depends on the sizes in a way that cannot be traced")
    end
  end
end

-- The whole plan at these sizes, with its reference; or nil.
function coverage.plan_at(spec, covered, sizes)
  aim(spec, covered, covered.full)
  local lowered, plan = pcall(lower.plan, spec, variant_at(spec, covered, sizes))
  return lowered and plan.data and plan or nil
end

local function find_free(covered, path)
  covered.free, covered.fixed = {}, {}
  for _, name in ipairs(check.sorted_keys(covered.least)) do
    local node = coverage.size(covered, name)
    local lo, hi = path.conditions.lo[node], path.conditions.hi[node]
    local is_fixed = path.pinned_at[name] and lo and lo == hi
    covered.fixed[name] = is_fixed and path.pinned_at[name] or nil
    covered.free[#covered.free + 1] = not is_fixed and name or nil
  end
end

local function passes(rule, v)
  local judged, passed = pcall(rule.test, v)
  return judged and passed
end

-- A spec's rule may shut a general variant's axes out of the search. Where it allows the winner's, the sizes are valid.
local function loosen_rules(spec, covered, winner_axes)
  local is_the_specs = check.set_of(spec.fields.rules or {})
  for k, rule in ipairs(covered.rules) do
    local function test(v) return passes(rule, v) or rule.test(variants.copy(spec, v, winner_axes)) end
    covered.rules[k] = is_the_specs[rule] and { why = rule.why, test = test } or rule
  end
end

-- `full` is nil for a tuned variant. A general one has the `winner_axes` that it was made from. Gives nil and the
-- reason if the variant can be in no bundle.
function coverage.find(spec, axes, case, full, least, winner_axes)
  local covered = {
    axes = axes, case = case, full = full or case, least = least, paths = {}, missed = {}, limits = conditions.new(),
  }
  aim(spec, covered, full)
  if winner_axes then loosen_rules(spec, covered, winner_axes) end
  arguments.limited = true -- as when it is compiled
  local base = trace.path(spec, variant_at(spec, covered, {}), covered.rules, {}, full and most_turns(spec))
  arguments.limited = false
  if base.why then return nil, base.why end
  if not full then spec.tuned_turns = math.max(spec.tuned_turns or 0, base.turns) end
  covered.base, base.sizes = base, case
  index_units(covered)
  aim(spec, covered, covered.full)
  local first = trace.path(spec, variant_at(spec, covered, {}), covered.rules, least)
  first.why = first.why or trace.overflows(first, case) and "an integer in it overflows" or nil
  covered.first, first.sizes = first.why and base or first, case
  find_free(covered, first)
  if first.why or trace.operation_text(first, check.copy(case)) ~= trace.operation_text(base, {}) then
    covered.first, covered.paths = base, { base }
    coverage.pin(covered, "its plan cannot be traced" .. (first.why and ": " .. first.why or ""))
  else
    add_path(covered, first)
    explore(spec, covered)
  end
  return covered
end

return coverage
