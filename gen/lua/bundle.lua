-- The steps in which runtime/session/bundling.c gathers a bundle's variants. Each gets the spec and plain data.
-- A variant is known by its `number`, and is given back as { number, axes, case, full }.
local arguments = require("arguments")
local check = require("check")
local companions = require("companions")
local coverage = require("coverage")
local describe = require("describe")
local evidence = require("evidence")
local formula = require("formula")
local loader = require("loader")
local probes = require("probes")
local target = require("target")
local trace = require("trace")

local bundle = {}

-- In this order a call tries the variants of one case, and then the general ones.
local KINDS = { "smaller", "winner", "ragged", "larger", "single" }

-- `misfits` has, for the choices in which a shipped template's body is not what `expect` says at some size, the reason.
local least, all, misfits = {}, {}, {}
local tuned_cases = {}

-- `cases` are those of all the winners. One that is a whole number in each of them is a size.
function bundle.begin(spec, cases)
  arguments.limited, tuned_cases = false, cases
  trace.watch_scalars(spec)
  for name in next, cases[1] do
    local bound = (spec.parameters[name] or {}).least == 0 and 0 or 1
    for _, case in ipairs(cases) do
      local value = case[name]
      bound = bound and math.type(value) == "integer" and value >= 0 and math.min(bound, value)
    end
    least[name] = not (spec.by_name[name] or {}).fraction and bound or nil
  end
  -- Formulas order their parts by age, so the spec's order gives the same bundle each time.
  for _, dimension in ipairs(spec.dimensions) do
    if least[dimension.name] then formula.size(dimension.name, least[dimension.name]) end
  end
  return {}
end

local function pairs_text(spec, values)
  local words = {}
  for _, dimension in ipairs(spec.dimensions) do
    local name = dimension.name
    words[#words + 1] = values[name] ~= nil and ("%s=%s"):format(name, values[name]) or nil
  end
  return table.concat(words, " ")
end

-- A real has 14 digits, unless it takes more to tell it from another of the tuned ones.
local function choice_text(name, value)
  local text, digits = tostring(value), 14
  for _, case in ipairs(math.type(value) == "float" and tuned_cases or {}) do
    while case[name] ~= value and tostring(case[name]) == tostring(value) and tonumber(text) ~= value do
      digits = digits + 1
      text = ("%." .. digits .. "g"):format(value)
    end
  end
  return text
end

-- What a caller must say beside the sizes: the other cases, and the axes that arrange its data.
local function choices_of(spec, covered)
  local choices = {}
  for _, dimension in ipairs(spec.dimensions) do
    local name = dimension.name
    if dimension.case and not least[name] or (spec.parameters[name] or {}).arranges then
      table.insert(choices, { name = name, value = choice_text(name, dimension.values[1]) })
    end
  end
  covered.choices, covered.group = choices, trace.text(choices)
end

local function enter(spec, covered, arch)
  all[#all + 1], covered.arch, covered.passed = covered, arch, {}
  covered.label = pairs_text(spec, covered.axes)
  choices_of(spec, covered)
  return { number = #all, axes = covered.axes, case = covered.case, full = covered.full }
end

-- A plan has question marks where a source is not UTF-8.
local function in_ascii(text) return text and (text:gsub("[\128-\255]", "?")) end

-- A winner is { axes, case, arch, proven, source }: whether it passed in that case, and its first unit's text.
-- Gives the variant, or `why` it can be in no bundle.
function bundle.add_winner(spec, winner)
  local covered, why = coverage.find(spec, winner.axes, winner.case, nil, least)
  if not covered then return { why = why } end
  local unit = covered.base.units[1]
  if unit and in_ascii(unit.text) ~= in_ascii(winner.source) then
    return { why = "it has another source when it is lowered again, without the data files of its run" }
  end
  covered.proven = winner.proven
  return enter(spec, covered, winner.arch)
end

-- The companions of a winner, which has its `number` if it has one. All winners are added first.
function bundle.add_companions(spec, winner)
  local added, own = {}, all[winner.number]
  local function add(covered)
    if not covered then return nil end
    covered.general = covered.kind == "larger" or covered.kind == "single" or nil
    covered.stands_for, added[#added + 1] = winner.case, enter(spec, covered, winner.arch)
    return covered
  end
  loader.restrict(spec, winner.axes, { winner.case })
  choices_of(spec, winner)
  if own then companions.find_near(spec, all, own, add) end
  companions.find_single(spec, all, winner, own, least, add)
  return added
end

function bundle.warp() return { lanes = target.facts.warp } end

local function is_users(spec) return not spec.template.shipped end

-- The cases at which to check a variant next: { number, most_bytes, most_far_bytes }. None once it is settled.
function bundle.probe(spec, request)
  local covered = all[request.number]
  if misfits[covered.group] then return {} end
  local list = probes.next(covered, is_users(spec), request.most_bytes, request.most_far_bytes)
  coverage.verify(spec, covered, table.move(list, 1, #list, #covered.free + 1, probes.far(covered)))
  return list
end

-- What the checks found: { number, passed, failed, why, why_none, spec_failed }, with lists of cases. Gives whether to
-- probe again.
function bundle.judge(spec, verdict)
  local covered = all[verdict.number]
  if verdict.spec_failed and not is_users(spec) then
    misfits[covered.group] = verdict.why
    return { again = false }
  end
  table.move(verdict.passed, 1, #verdict.passed, #covered.passed + 1, covered.passed)
  covered.why_none = verdict.why_none ~= "" and verdict.why_none or nil
  if verdict.failed[1] then probes.narrow(covered, covered.passed, verdict.failed, verdict.why) end
  return { again = verdict.failed[1] ~= nil }
end

local function fixed_size_note(spec, covered, name)
  local place = covered.fixed[name]
  if place:find("/templates/body/", 1, true) then place = spec.place_of("body") end
  return ("serves only %s=%d, since the spec has that size as text, as a key or in a function that is not traced%s; "
    .. "a scalar(...) can carry any size"):format(name, covered.case[name], place ~= "" and " (" .. place .. ")" or "")
end

-- Ends a variant, once all are checked: { number, id, modules, access_bytes, measured, device, time_us, checked_on,
-- stood_in }. The last says that the emulator checked it for a GPU.
-- A module is a unit's { path, kernels, symbols }. Gives `notes` for the user, `why` it is left out, or `needless`.
function bundle.place(spec, placed)
  local covered, notes = all[placed.number], {}
  if misfits[covered.group] then
    if covered.kind then return { needless = true } end
    coverage.pin(covered, misfits[covered.group])
  elseif is_users(spec) and covered.free[1] and not covered.passed[1] then
    coverage.pin(covered, covered.narrowed or ("no answer at another size could be compared (%s)%s"):format(
      placed.checked_on, ": " .. (covered.why_none or "each was too large to check there")))
  elseif is_users(spec) and covered.free[1] then
    evidence.limit(spec, covered, covered.passed, placed.stood_in)
  end
  if covered.failed_own_case or covered.rounds and not covered.proven and not covered.passed[1] then
    return { why = covered.narrowed }
  end
  -- A general variant that is pinned to a size of its own would only mislead an error.
  if covered.general and covered.narrowed and not covered.free[1]
    and trace.text(covered.case) ~= trace.text(covered.stands_for) then
    return covered.rounds and { why = covered.narrowed } or { needless = true }
  end
  covered.placed = placed
  if covered.narrowed then notes[1] = ("serves %s, since %s"):format(describe.limits(covered), covered.narrowed) end
  if covered.unfinished and not covered.narrowed and (covered.kind == "single" or not spec.template.general) then
    table.insert(notes, "serves only some ranges of sizes, since the spec takes too many different turns with them, "
      .. "as in a loop up to a size; a formula can carry any size")
  end
  for _, name in ipairs(covered.kind and {} or check.sorted_keys(covered.fixed)) do
    if spec.defaults[name] == nil and not covered.narrowed and trace.shapes_show(covered.first, name) then
      table.insert(notes, fixed_size_note(spec, covered, name))
    end
  end
  return { notes = notes }
end

function bundle.describe(spec)
  local placed = {}
  for _, kind in ipairs(KINDS) do
    for _, covered in ipairs(all) do
      placed[#placed + 1] = (covered.kind or "winner") == kind and covered.placed and covered or nil
    end
  end
  return describe.bundle(spec, placed, least)
end

return bundle
