-- How a reduction is checked: its reference, and for a float sum the data on which a lost element shows.
--
-- Any order of additions is a right one, so on ordinary data the allowed error of a long float sum is wider than a
-- block's part of it. Three more passes therefore use data whose sum is exact in any order: small whole numbers of
-- either sign with two seeds, then ones, thinned with zeros until the type can count them.
local oracle = {}

local BLOCK, MOST_BLOCKS, CHUNK, FOLDS = 256, 512, 16, 256
local PART_WORDS, ONES_PASS, NARROW_BLOCK = 5, 4, 32

-- Whether a fill's elements may depend on their place.
local function is_ordered(fill)
  return type(fill) == "string" or type(fill) == "table" and (fill.kind == "iota" or fill.kind == "file")
end

-- An input that only filters keeps its data, or the filter might drop every element.
local function only_filters(code, buffer)
  for statement in code:gmatch("[^;]+") do
    if mentions(statement, buffer.name) and not statement:find("^%s*keep%s*&?=") then return false end
  end
  return true
end

-- Gives the inputs their fills, and returns those that may be thinned, and a flag for each pass: whether its elements
-- are drawn independently of their place.
local function choose_data(t)
  local code = t.body.code
  local indexed = mentions(code, "i")
  local thinned, random = {}, work("hd_random", "u32", { length = 1, fill = indexed and 0 or 1 })
  random.fills = { [ONES_PASS] = 0 }
  for _, buffer in ipairs(t.loads) do
    local argument = buffer.argument
    if is_ordered(argument.fill) then random.fills[1] = 0 end
    if is_ordered(argument.fill) or not only_filters(code, buffer) then
      local facts = types[argument.type]
      local small = facts.signed and signed(1, 3, true) or facts.highest == 1 and uniform(0, 1) or uniform(1, 3)
      argument.fills = { [2] = small, [3] = small, [ONES_PASS] = 1 }
      if argument.float or not code:find("[/%%]") then table.insert(thinned, buffer) end
    end
  end
  return thinned, random
end

local function thinning_steps(result, v, thinned)
  local period = cdiv(v.n, 2 << types[result.type].fraction_bits) | 1
  if period == 1 or #thinned == 0 then return nil end
  local wanted, steps = work("hd_thin", "u32", { length = 1, fill = 0 }), {}
  wanted.fills = { [ONES_PASS] = 1 }
  for k, buffer in ipairs(thinned) do
    local key = ("%s %d %d"):format(buffer.c_type, buffer.offset, buffer.stride)
    steps[k] = launch(render("thin.cu.in", { buffer = buffer }, { key = key }), "hd_runtime_setup_thin", {
      grid = math.min(cdiv(v.n, BLOCK * CHUNK), 1 << 16), block = BLOCK,
      args = { buffer.argument, scalar("n", "u64", v.n), scalar("period", "u64", period), wanted },
    })
  end
  return steps
end

-- The most additions that an element's value goes through. Only very narrow blocks get a figure of their own, since the
-- data is made again whenever it changes.
local function depth(v) return math.min(v.n, v.block < NARROW_BLOCK and v.n or v.n // NARROW_BLOCK + 48) end

local function has_domain(code)
  for name in code:gmatch("([%w_]+) %(") do
    if name ~= "if" and name ~= "for" and name ~= "while" and name ~= "switch" then return true end
  end
  return code:find("/") ~= nil
end

-- Gives the plan's `reference`, `setup` and `passes`.
function oracle.plan(values, job)
  local t, v, result, plan = values.t, values.v, values.RESULT, {}
  values.BOUNDED = result.float and values.COMBINE == "sum"
  if job.reference then return plan end
  local blocks = math.min(cdiv(v.n, BLOCK * CHUNK), MOST_BLOCKS)
  local parts = work("hd_parts", "u64", { length = blocks * BLOCK * PART_WORDS })
  local last = { result, parts }
  if values.BOUNDED then
    local thinned, random = choose_data(t)
    local allowed = work("hd_allowed", "f64", { length = 1 })
    result.tolerance_from = allowed
    last = { result, parts, allowed, random, scalar("depth", "f64", depth(v)) }
    -- A spec's own tolerance suits its own data; other data might leave the domain of a function or a divisor.
    local own_data_only = (job.tolerance or result.tolerance or result.compare == "exact") and has_domain(t.body.code)
    if not own_data_only then plan.passes, plan.setup = ONES_PASS, thinning_steps(result, v, thinned) end
  end
  values.CHUNK, values.FOLDS = CHUNK, FOLDS
  local unit = render("reference.cu.in", values, { key = values.COMBINE .. t.key })
  table.insert(t.reference_args, parts)
  plan.reference = {
    launch(unit, "hd_reference", { grid = blocks, block = BLOCK, args = t.reference_args }),
    launch(unit, "hd_reference_fold",
      { grid = 1, block = FOLDS, args = { parts, scalar("count", "u32", blocks * BLOCK) } }),
    launch(unit, "hd_reference_finish", { grid = 1, block = 1, args = last }),
  }
  return plan
end

return oracle
