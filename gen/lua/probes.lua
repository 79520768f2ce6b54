-- The untuned sizes at which a variant is checked, and what a failure at some of them does to its conditions.
local check = require("check")
local conditions = require("conditions")
local coverage = require("coverage")
local evidence = require("evidence")
local formula = require("formula")
local trace = require("trace")
local types = require("types")

local probes = {}

local with, serving, value_at = coverage.with, coverage.serving, trace.value

local MOST_TILES, MOST_TILE, MOST_ROUNDS, MOST_FIXED_SHARE = 2, 1 << 20, 3, 8
local BEYOND_ANY_ARRAY, PAST_16_BITS_BYTES = evidence.BEYOND_ANY_ARRAY, 1 << 21
local THREAD_BYTES, PRIMES, MODEST = 4, { 7, 29, 1021 }, { 5, 8, 37, 64, 256, 1024 }

-- What a check costs: the bytes of the arrays, and some for each thread.
local function bytes_at(path, sizes)
  local known, bytes = check.copy(sizes), 0.0
  for _, array in ipairs(path.arrays) do
    local reach = 1.0 + value_at(array.offset, known)
    for d, size in ipairs(array.shape or { array.length }) do
      reach = reach + (value_at(size, known) - 1.0) * value_at(array.strides[d], known)
    end
    bytes = bytes + reach * types.of[array.type].bytes
  end
  for _, step in ipairs(path.steps) do bytes = bytes + THREAD_BYTES * trace.threads(step, known) end
  return bytes
end

local function threads_at(covered, sizes)
  local path, known, most = serving(covered, sizes), check.copy(sizes), 0
  for _, step in ipairs(path and path.steps or {}) do most = math.max(most, trace.threads(step, known)) end
  return path and most
end

local function depends_on(value, name)
  local found = false
  formula.walk(value, {}, function(node) found = found or node.op == "size" and node.name == name end)
  return found
end

-- The greatest numbers that a size is divided by. A block's threads count, since a kernel may divide by them itself.
local function tiles_of(covered, name)
  local found = {}
  trace.walk(covered.first, function(node)
    local is_tile = (node.op == "//" or node.op == "%") and math.type(node.b) == "integer" and node.b <= MOST_TILE
    if is_tile and node.b > 1 and depends_on(node.a, name) then found[node.b] = true end
  end)
  for _, step in ipairs(covered.first.steps) do
    if step.block and type(step.block[1]) == "number" then found[step.block[1]] = true end
  end
  local tiles = check.sorted_keys(found)
  return { table.unpack(tiles, math.max(1, #tiles - MOST_TILES + 1)) }
end

-- The served value that is next above `value`, among its multiples of powers of two and of the tuned size's step.
local function served_near(covered, sizes, name, value)
  local step = 1
  while step <= MOST_TILE do
    local multiple = step * (covered.multiples and covered.multiples[name] or 1)
    local point = with(sizes, { [name] = -(-value // multiple) * multiple })
    if serving(covered, point) then return point end
    step = 2 * step
  end
end

-- The last size that is served on the way up from the variant's own, in its steps; nil if there seems to be none.
local function upper_edge(covered, sizes, name)
  local own = math.max(1, covered.case[name])
  local step = math.min(own & -own, 8)
  local low, high = own // step, 4 * own // step
  if serving(covered, with(sizes, { [name] = high * step })) then return nil end
  while high - low > 1 do
    local middle = (low + high) // 2
    if serving(covered, with(sizes, { [name] = middle * step })) then low = middle else high = middle end
  end
  return low * step
end

-- The variant's case with each size as modest as is served, so that the others can be large. `whole` ones are
-- multiples of a tile, as far as the tuned ones are.
local function modest(covered, whole)
  local sizes = covered.case
  for _, name in ipairs(covered.free) do
    local tiles, own = tiles_of(covered, name), covered.case[name]
    local tile = math.min(own & -own, tiles[#tiles] or 1)
    for _, value in ipairs(whole and { tile, 3 * tile } or MODEST) do
      local point = value < own and served_near(covered, sizes, name, value)
      if point and point[name] < own then
        sizes = point
        break
      end
    end
  end
  return sizes
end

local function candidates(covered, thorough)
  local list, small, whole = {}, modest(covered, false), modest(covered, true)
  local function add(sizes, name, value) list[#list + 1] = value and served_near(covered, sizes, name, value) or nil end
  for _, name in ipairs(covered.free) do
    local own, tiles = covered.case[name], tiles_of(covered, name)
    for _, value in ipairs({ 1, table.unpack(PRIMES) }) do add(small, name, value) end
    for _, tile in ipairs(thorough and tiles or { tiles[#tiles] }) do
      add(small, name, tile - 1)
      add(small, name, tile + 1)
      add(thorough and whole or small, name, thorough and 3 * tile or nil)
    end
    add(small, name, upper_edge(covered, small, name))
    if thorough then
      for _, value in ipairs({ 2, 24, BEYOND_ANY_ARRAY, own + 1, 2 * own + 1, 16 * own + 1 }) do
        add(small, name, value)
      end
      local threads = threads_at(covered, small)
      local is_fixed = threads and threads == threads_at(covered, with(small, { [name] = BEYOND_ANY_ARRAY }))
      add(small, name, is_fixed and 2 * threads >= BEYOND_ANY_ARRAY and math.tointeger(2 * threads + 1) or nil)
      for _, value in ipairs(evidence.past_scratch(covered, small, name)) do add(small, name, value) end
      for _, value in ipairs({ whole[name], 2 * own }) do add(whole, name, value) end
      for _, value in ipairs({ 1, PRIMES[1], own + 1 }) do add(covered.case, name, value) end -- others may be fixed
    end
  end
  for _, path in ipairs(covered.paths) do list[#list + 1] = path.sizes end
  return list
end

-- A short index shows only there, so that check is worth its time on the emulator too.
local function is_just_past_16_bits(sizes)
  for _, size in next, sizes do
    if math.type(size) == "integer" and size >= BEYOND_ANY_ARRAY and size < 2 * BEYOND_ANY_ARRAY then return true end
  end
end

-- Sizes that the variant serves and has not been checked at, whose arrays have at most `most_bytes`. A user's own code
-- is checked more `thorough`ly, and past its tuned size even if that takes up to `most_far_bytes`.
function probes.next(covered, thorough, most_bytes, most_far_bytes)
  covered.tried = covered.tried or { [trace.text(covered.case)] = covered.proven }
  local list, all, least_bytes = {}, candidates(covered, thorough), math.huge
  for _, sizes in ipairs(all) do
    local path = serving(covered, sizes)
    least_bytes = math.min(least_bytes, path and bytes_at(path, sizes) or math.huge)
  end
  -- A fixed grid or table costs the same at every size.
  if thorough and least_bytes <= MOST_FIXED_SHARE * most_bytes then most_bytes = most_bytes + least_bytes end
  if thorough then most_bytes = math.max(most_bytes, math.min(most_far_bytes, 2.5 * bytes_at(covered.base, {}))) end
  for _, sizes in ipairs(all) do
    local key, path = trace.text(sizes), serving(covered, sizes)
    local room = math.max(most_bytes, thorough and is_just_past_16_bits(sizes) and PAST_16_BITS_BYTES or 0)
    if path and not covered.tried[key] and bytes_at(path, sizes) <= room then
      list[#list + 1], covered.tried[key] = sizes, true
    end
  end
  return list
end

-- Large sizes, at which only the formulas are tested.
function probes.far(covered)
  local list = {}
  for k, name in ipairs(covered.free) do
    list[k] = served_near(covered, covered.case, name, 3 * covered.case[name] + 1) or covered.case
  end
  return list
end

-- What all the sizes that passed have in common: each entry is { name, multiple } or { name, lo, hi }.
local function guesses(covered, passed)
  local list = {}
  for _, name in ipairs(covered.free) do
    local multiple, lo, hi = covered.case[name], covered.case[name], covered.case[name]
    for _, sizes in ipairs(passed) do
      multiple, lo, hi = formula.gcd(multiple, sizes[name]), math.min(lo, sizes[name]), math.max(hi, sizes[name])
    end
    list[#list + 1] = multiple > 1 and lo < hi and { name = name, multiple = multiple } or nil
    list[#list + 1] = { name = name, lo = lo, hi = math.huge }
    list[#list + 1] = { name = name, lo = -math.huge, hi = hi }
  end
  return list
end

local function still_allowed(guess, failed)
  local left = {}
  for _, sizes in ipairs(failed) do
    local value = sizes[guess.name]
    local allowed = guess.multiple and value % guess.multiple == 0
      or guess.lo and value >= guess.lo and value <= guess.hi
    left[#left + 1] = allowed and sizes or nil
  end
  return left
end

local function impose(covered, guess)
  local size = coverage.size(covered, guess.name)
  if not guess.multiple then return conditions.require(covered.limits, size, guess.lo, guess.hi) end
  conditions.require(covered.limits, formula.integer["%"](size, guess.multiple), 0, 0)
  covered.multiples = with(covered.multiples or {}, { [guess.name] = guess.multiple })
end

-- Shuts out the sizes that `failed`, by as few of the traits of those that `passed` as will do. New probes must
-- then bear the guess out.
function probes.narrow(covered, passed, failed, why)
  covered.rounds, covered.narrowed = (covered.rounds or 1) + 1, covered.narrowed or why
  for _, sizes in ipairs(failed) do
    covered.failed_own_case = covered.failed_own_case or trace.text(sizes) == trace.text(covered.case)
  end
  local list = covered.rounds <= MOST_ROUNDS and passed[1] and guesses(covered, passed) or {}
  while failed[1] do
    local best, fewest = nil, failed
    for _, guess in ipairs(list) do
      local left = still_allowed(guess, failed)
      if #left < #fewest then best, fewest = guess, left end
    end
    if not best then return coverage.pin(covered, covered.narrowed) end
    impose(covered, best)
    failed = fewest
  end
end

return probes
