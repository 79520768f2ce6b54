-- The variants that a bundle has beside a winner, for sizes that it serves badly or not at all. None was timed.
--
--   smaller   its axes as the template adapts them to parts of a size, down to a quarter, or as they are at a size of
--             1, where that takes a simpler source; tried before it
--   ragged    its axes at odd sizes, where those take another source; tried after it
--   larger    its axes as adapted to sizes past every winner, aligned and odd; general variants
--   single    the template's `general` axes, which take single elements; the last resort
--
-- Each is a coverage with that `kind`. `all` is the list of those that the bundle has so far.
local check = require("check")
local conditions = require("conditions")
local coverage = require("coverage")
local jobs = require("job")
local trace = require("trace")
local variants = require("variants")

local companions = {}

-- The full case of a `single` one has an array of so many elements, which makes a template choose its widest index.
-- The later counts are for a spec that cannot be so large.
local GENERAL_ELEMENTS, GENERAL_SIZE, MOST_FURTHER_FORMS = { 2 ^ 33, 2 ^ 31, 2 ^ 24 }, 37, 3
local LEAST_SHRUNK, MOST_NEAR_ONE, GROWTH, WIDEST_RUN = 16, 64, 4, 32
local STRETCH_BITS, MOST_STRETCHED_ELEMENTS = 24, 2 ^ 38
local SMALLER_EIGHTHS = { 6, 4, 3, 2 }

local with = coverage.with

-- The sizes that say how large the arrays are. Those that place elements, such as `stride`, have defaults.
local function extents_of(spec, own)
  local names = {}
  for _, name in ipairs(own and own.free or {}) do
    names[#names + 1] = spec.defaults[name] == nil and trace.shapes_show(own.first, name) and name or nil
  end
  return names
end

-- A number that the operation does not compute with will be a choice, and each value of it needs its own variants.
local function makes_same_choices(covered, case)
  for name in next, covered.least do
    if covered.case[name] ~= case[name] and not coverage.is_size(covered, name) then return false end
  end
  return true
end

local function is_served(all, winner, case, counts)
  for _, covered in ipairs(all) do
    local alike = covered.arch == winner.arch and covered.group == winner.group and makes_same_choices(covered, case)
    if alike and counts(covered) and coverage.serving(covered, case) then return true end
  end
end

local function find(spec, kind, least, axes, case, full, winner_axes)
  local found, covered = pcall(coverage.find, spec, axes, case, full, least, winner_axes)
  if not (found and covered) then return nil end
  covered.kind = kind
  return covered
end

-- Nil if the template would change none.
local function adapted_axes(spec, own, case)
  if not spec.template.adapt then return nil end
  local function variant_at(sizes) return variants.copy(spec, spec.defaults, with(own.axes, sizes)) end
  local function ask()
    local v, full = variant_at(case), variants.full_spec(spec)
    local tuned = jobs.new(full, variant_at(own.case))
    return spec.template.adapt(v, jobs.new(full, v), tuned) or false
  end
  local asked, changes = pcall(ask) -- the spec may refuse these sizes
  if not (asked and changes) then return nil end
  return with(own.axes, changes)
end

local function is_near(case, other, names)
  for name in next, names do
    local a, b = case[name], other[name]
    if a ~= b and (a >= 2 * b or b >= 2 * a) then return false end
  end
  return true
end

-- As the launcher ranks the tuned cases for a call.
local function distance(case, other, names)
  local sum = 0
  for _, name in ipairs(check.sorted_keys(names)) do
    sum = sum + math.log(math.max(case[name], 0.5) / math.max(other[name], 0.5), 2) ^ 2
  end
  return sum
end

-- About so many eighths of a size. What is taken off is whole runs, so that the alignment stays.
local function part_of(size, eighths)
  local grain = 1
  while grain < WIDEST_RUN and 16 * grain <= size + 1 do grain = 2 * grain end
  return size - (size + 1) * (8 - eighths) // 8 // grain * grain
end

-- Whether a call at these sizes goes to a winner nearby, before it would reach `own` and its companions.
local function is_taken_over(all, own, case)
  local own_distance = distance(case, own.case, own.least)
  return is_served(all, own, case, function(other)
    return not other.kind and is_near(case, other.case, own.least)
      and distance(case, other.case, own.least) < own_distance
  end)
end

-- The smallest is added first, since each also serves the sizes below it. Upwards, each ends before the next part.
local function add_smaller(spec, all, own, name, add)
  local size, found = own.case[name], {}
  if size < LEAST_SHRUNK then return end
  local earlier, most = trace.text(own.axes), size - size // 8
  for _, eighths in ipairs(SMALLER_EIGHTHS) do
    local case = with(own.case, { [name] = part_of(size, eighths) })
    local axes = adapted_axes(spec, own, case)
    if axes and trace.text(axes) ~= earlier then
      if is_taken_over(all, own, case) then break end
      local covered = find(spec, "smaller", own.least, axes, case)
      if covered then
        conditions.require(covered.limits, coverage.size(covered, name), -math.huge, most)
        table.insert(found, 1, covered)
        earlier = trace.text(axes)
      end
    end
    most = case[name] - 1
  end
  for _, covered in ipairs(found) do add(covered) end
end

local function add_one(spec, own, name, add)
  local size = own.case[name]
  local covered = size > 1 and size <= MOST_NEAR_ONE
    and find(spec, "smaller", own.least, own.axes, with(own.case, { [name] = 1 }))
  local unit = covered and covered.base.units[1]
  if not unit or own.units[unit.key] then return end
  conditions.require(covered.limits, coverage.size(covered, name), 1, 1)
  add(covered)
end

-- Gives the odd case.
local function add_ragged(spec, all, own, add)
  local case = check.copy(own.case)
  for _, name in ipairs(extents_of(spec, own)) do case[name] = math.max(case[name] - 1, 0) | 1 end
  local function counts(other) return other == own or not other.kind and is_near(case, other.case, own.least) end
  if not is_served(all, own, case, counts) then add(find(spec, "ragged", own.least, own.axes, case)) end
  return case
end

-- The case with one size so large that a template takes its widest index, and keeps an odd case's source for the
-- even sizes below. Nil if the arrays do not grow so with that size.
local function stretched(own, case, name)
  local full
  for bits = 5, 34 do
    local longer = with(case, { [name] = case[name] + (1 << bits) })
    local elements = trace.most_elements(own.first, longer)
    if elements > MOST_STRETCHED_ELEMENTS or full and bits > STRETCH_BITS then break end
    full = elements >= GENERAL_ELEMENTS[1] and longer or nil
  end
  return full
end

-- With the template's widest index, if that serves all the same sizes. `name` is the first size to stretch for it.
local function find_larger(spec, own, axes, case, name)
  local narrow = find(spec, "larger", own.least, axes, case)
  for k, extent in ipairs(narrow and { name, table.unpack(extents_of(spec, own)) } or {}) do
    local full = (k == 1 or extent ~= name) and stretched(own, case, extent)
    local wide = full and find(spec, "larger", own.least, axes, case, full)
    if wide and coverage.includes(wide, narrow) then return wide end
  end
  return narrow
end

-- Whether another winner serves this one's case at a greater size, and so has the better axes for greater ones yet.
local function is_outgrown(all, own, name)
  local function is_winner(other) return not other.kind end
  for _, other in ipairs(all) do
    local greater = with(own.case, { [name] = other.case[name] })
    if greater[name] > own.case[name] and is_served({ other }, own, greater, is_winner) then return true end
  end
end

-- Odd cases that only single elements serve, with one size grown: the first such by factors of four, then nearer ones,
-- since the spec may refuse that.
local function unserved_cases(all, own, odd, name)
  local function is_fast(other) return other.kind ~= "single" end
  local cases = {}
  local function add_unserved(size)
    local case = with(odd, { [name] = size | 1 })
    cases[#cases + 1] = not is_served(all, own, case, is_fast) and case or nil
  end
  local size = odd[name]
  while not cases[1] and size < GENERAL_ELEMENTS[1] do
    size = GROWTH * size + 1
    add_unserved(size)
  end
  add_unserved(odd[name] * 3 // 2)
  add_unserved(odd[name] * 9 // 8)
  return cases
end

local function add_larger(spec, all, own, odd, name, add)
  if is_outgrown(all, own, name) then return end
  local many = check.copy(odd) -- a size of 1 may take a source that serves no other
  for _, extent in ipairs(extents_of(spec, own)) do many[extent] = math.max(odd[extent], 3) end
  local case, axes, ragged
  for _, unserved in ipairs(unserved_cases(all, own, many, name)) do
    case, axes = unserved, adapted_axes(spec, own, unserved)
    ragged = axes and find_larger(spec, own, axes, case, name)
    if ragged then break end
  end
  if not ragged then return end
  local aligned = check.copy(case)
  for _, extent in ipairs(extents_of(spec, own)) do aligned[extent] = case[extent] + -case[extent] % WIDEST_RUN end
  local whole = find_larger(spec, own, axes, aligned, name)
  local unit = whole and whole.base.units[1]
  if unit and not ragged.units[unit.key] then add(whole) end
  add(ragged)
end

-- Calls `add` with each companion of the winner whose coverage is `own`, but for the `single` ones; or with nil.
function companions.find_near(spec, all, own, add)
  if not spec.template.general then return end
  local odd = add_ragged(spec, all, own, add)
  for _, name in ipairs(extents_of(spec, own)) do add_one(spec, own, name, add) end
  for _, name in ipairs(extents_of(spec, own)) do
    add_smaller(spec, all, own, name, add)
    add_larger(spec, all, own, odd, name, add)
  end
end

local function general_axes(spec, winner)
  local axes = check.copy(winner.axes)
  for _, parameter in ipairs(spec.template.parameters or {}) do
    local name, value = parameter.name, spec.template.general[parameter.name]
    if value ~= nil then
      axes[name] = value
    elseif axes[name] ~= nil and parameter.default ~= nil and not parameter.arranges then
      axes[name] = parameter.default
    end
  end
  return axes
end

-- The winner's case with its extents small, odd and alike, and the same with them large.
local function odd_cases(spec, winner, own, elements)
  local case, full, names = check.copy(winner.case), check.copy(winner.case), extents_of(spec, own)
  for bits = 4, 34 do
    local size = (1 << bits) + 1
    for _, name in ipairs(names) do full[name], case[name] = size, math.min(GENERAL_SIZE, size) end
    if not own or trace.most_elements(own.first, full) >= elements then break end
  end
  return case, full
end

-- The same for the `single` ones that `all` lacks. Their axes may give one source for all sizes, or a few. A winner is
-- { axes, case, arch, group }, and has no `own` coverage if it is left out.
function companions.find_single(spec, all, winner, own, least, add)
  local function is_single(other) return other.kind == "single" end
  if not spec.template.general or is_served(all, winner, winner.case, is_single) then return end
  local axes, first, count = general_axes(spec, winner), nil, 0
  local function add_single(case, full) return add(find(spec, "single", least, axes, case, full, winner.axes)) end
  for _, elements in ipairs(GENERAL_ELEMENTS) do
    local odd, full = odd_cases(spec, winner, own, elements)
    first = first or add_single(odd, full) or add_single(winner.case, full) -- the spec may refuse odd sizes
  end
  for _, case in ipairs({ winner.case, table.unpack(first and first.missed or {}) }) do
    local wanted = count < MOST_FURTHER_FORMS and (not first or makes_same_choices(first, case))
    if wanted and not is_served(all, winner, case, is_single) then
      count = count + (add_single(case, first and first.full or winner.case) and 1 or 0)
    end
  end
end

return companions
