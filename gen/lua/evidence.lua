-- Keeps a user's own code within what its checks have shown. No small check can show that its indices are wider than
-- its tuned case needed, or that a launch whose grid stops growing gets through any amount of work. Nor does one with
-- few blocks show that a scratch buffer of a fixed length has room for any number of them.
local check = require("check")
local conditions = require("conditions")
local coverage = require("coverage")
local formula = require("formula")
local trace = require("trace")

local evidence = {}

local with, serving, value_at = coverage.with, coverage.serving, trace.value

evidence.BEYOND_ANY_ARRAY = 65537 -- more floats than a block's shared memory or registers hold

local INDEX_RANGES, MOST_DOUBLINGS = { 1 << 31, 1 << 32 }, 40
local FAR_DOUBLINGS, LEAST_GROWTH = 16, 32 -- a logarithm grows by less
local MOST_ITEMS = 16 -- that a thread takes with no loop over the size

local function limit_indices(covered)
  for _, array in ipairs(covered.first.arrays) do
    local count = 1
    for _, size in ipairs(array.shape or { array.length }) do
      count = formula.integer["*"](count, type(size) == "table" and size.formula or size)
    end
    local tuned = formula.evaluate(count, check.copy(covered.case))
    for _, range in ipairs(INDEX_RANGES) do
      if tuned <= range then conditions.require(covered.limits, count, -math.huge, math.max(tuned, range - 1)) end
    end
  end
end

-- The threads of a kernel's largest launch, and the amounts that its launches are given: numbers, and buffers' lengths.
local function launches_of(path, entry, sizes)
  local known, most, amounts = check.copy(sizes), 0, {}
  for _, step in ipairs(path.steps) do
    if step.entry == entry then
      most = math.max(most, trace.threads(step, known))
      for _, argument in ipairs(step.args) do
        table.insert(amounts, value_at(path.lengths[argument.buffer or argument.tensor_map] or 0, known))
        for _, field in ipairs(argument.fields or {}) do table.insert(amounts, value_at(field.value, known)) end
      end
    end
  end
  return most, amounts
end

-- Nil if a kernel's grid grows with a size as far as that is served. Else a size below which it grew, or 0 if it never
-- does, and one from which on it stays the same.
local function grid_growth(covered, entry, name)
  local own, sizes, threads = math.max(covered.case[name], 1), {}, {}
  for shift = -MOST_DOUBLINGS, MOST_DOUBLINGS do
    local value = shift < 0 and own >> -shift or own * 2.0 ^ shift < 2 ^ 62 and own << shift or 0
    local point = with(covered.case, { [name] = value })
    local path = value > 0 and serving(covered, point)
    if path then sizes[#sizes + 1], threads[#sizes + 1] = value, launches_of(path, entry, point) end
  end
  for k = #sizes, 2, -1 do
    if threads[k] > threads[k - 1] then return k < #sizes and sizes[k - 1] or nil, sizes[k] end
  end
  return 0
end

-- Whether a pass at `sizes` shows that a kernel gets through any more of one size. It does if nothing that the kernel
-- is given grows further, or if all that does was far past what its grid could take without a loop.
local function shows_loop(covered, entry, name, sizes, cap)
  local path, size = serving(covered, sizes), sizes[name]
  if not path then return false end
  local threads, amounts = launches_of(path, entry, sizes)
  local far_threads, far_amounts = launches_of(path, entry, with(sizes, { [name] = size << FAR_DOUBLINGS }))
  local least, most = math.huge, 0
  for k, amount in ipairs(amounts) do
    if far_amounts[k] > amount + LEAST_GROWTH then least, most = math.min(least, amount), math.max(most, amount) end
  end
  return threads > 0 and least == math.huge
    or size >= 2 * cap and least >= evidence.BEYOND_ANY_ARRAY and most >= 2 * threads
    and launches_of(path, entry, with(sizes, { [name] = size // 2 })) == far_threads
end

local function reference_threads(plan)
  local most = 0
  for _, step in ipairs(plan.data.reference) do most = math.max(most, trace.threads(step, {})) end
  return most
end

-- Whether a reference may have stopped where the kernel did. That does not show in a buffer which had contents before.
local function may_stop_alike(spec, covered, name, sizes)
  if spec.fields.expect or sizes[name] <= covered.case[name] then return false end
  local whole = coverage.plan_at(spec, covered, sizes)
  local half = coverage.plan_at(spec, covered, with(sizes, { [name] = sizes[name] // 2 }))
  if not (whole and half) then return false end
  local threads, hidden = reference_threads(whole), false
  local must_loop = trace.most_elements(covered.first, covered.case) > MOST_ITEMS * threads
  for k, buffer in ipairs(whole.data.buffers) do
    local grows = buffer.count > (half.data.buffers[k] or buffer).count
    if grows and buffer.written_whole then return false end
    hidden = hidden or grows and (buffer.role == "inout" or buffer.role == "output")
  end
  return hidden and not must_loop and threads <= reference_threads(half)
end

-- The most of one size that a kernel is trusted with.
local function most_trusted(spec, covered, entry, name, right)
  local last_growth, cap = grid_growth(covered, entry, name)
  local most = last_growth or math.huge
  for _, sizes in ipairs(last_growth and right or {}) do
    local judged, loops = pcall(shows_loop, covered, entry, name, sizes, cap or covered.case[name])
    local shown = judged and loops and math.huge or sizes[name]
    if shown > most and not may_stop_alike(spec, covered, name, sizes) then most = shown end
  end
  return most
end

-- Whether a launch has more blocks at `sizes` than a buffer that stops growing with one size ever has elements. Only
-- the sides of the grid count that grow past the tuned case. A pass there shows that no block has a place of its own.
local function outgrows(covered, name, use, sizes)
  local most, blocks = math.max(covered.case[name], 1) << FAR_DOUBLINGS, 1.0
  local function at(part, others, value) return value_at(part, with(others, { [name] = value })) end
  for _, side in ipairs(use.grid) do
    local grows = at(side, covered.case, most) > at(side, covered.case, covered.case[name])
    blocks = blocks * (grows and at(side, sizes, sizes[name]) or 1)
  end
  local length = at(use.length, sizes, most)
  return length == at(use.length, sizes, most // 2) and blocks > length
end

-- For each launch that outgrows a scratch buffer as one size grows, a test of whether it has at some sizes.
local function outgrown_scratch(covered, name)
  local path, tests, is_scratch = covered.first, {}, {}
  local far = with(covered.case, { [name] = math.max(covered.case[name], 1) << FAR_DOUBLINGS })
  for _, scratch in ipairs(path.scratch) do is_scratch[scratch.name] = true end
  for _, step in ipairs(path.steps) do
    for _, argument in ipairs(step.grid and step.args or {}) do
      local use = { grid = step.grid, length = path.lengths[argument.buffer] }
      local function outgrown(sizes)
        local judged, does = pcall(outgrows, covered, name, use, sizes) -- a formula may not hold at these sizes
        return judged and does
      end
      tests[#tests + 1] = is_scratch[argument.buffer] and outgrown(far) and outgrown or nil
    end
  end
  return tests
end

-- The values of one size at which to check whether a fixed scratch buffer is too short, with the others as in `sizes`.
function evidence.past_scratch(covered, sizes, name)
  local values = {}
  for k, outgrown in ipairs(outgrown_scratch(covered, name)) do
    for shift = 0, MOST_DOUBLINGS do
      values[k] = (1 << shift) + 1
      if outgrown(with(sizes, { [name] = values[k] })) then break end
    end
  end
  return values
end

local function scratch_suffices(covered, name, right)
  for _, outgrown in ipairs(outgrown_scratch(covered, name)) do
    local shown = false
    for _, sizes in ipairs(right) do shown = shown or outgrown(sizes) end
    if not shown then return false end
  end
  return true
end

local function entries_of(covered)
  local entries = {}
  for _, path in ipairs(covered.paths) do
    for _, step in ipairs(path.steps) do
      if step.entry then entries[step.entry] = true end
    end
  end
  return check.sorted_keys(entries)
end

-- Each limit was found with the other sizes small or as tuned, and so says nothing of all being large at once.
local function limit_product(covered, names, trusted)
  local product, most = 1, 0
  for _, name in ipairs(names) do product = formula.integer["*"](product, coverage.size(covered, name)) end
  for _, sizes in ipairs(trusted) do
    if serving(covered, sizes) then most = math.max(most, formula.evaluate(product, check.copy(sizes))) end
  end
  conditions.require(covered.limits, product, -math.huge, most)
end

-- `passed` are the sizes at which its checks did. If the emulator `stood_in` for a GPU, a size that passed just below a
-- limit may have overrun a shared or local array unseen.
function evidence.limit(spec, covered, passed, stood_in)
  local right, after_failures = { covered.case, table.unpack(passed) }, conditions.joined(covered.limits)
  local trusted, limited, limits = check.copy(right), {}, conditions.new()
  limit_indices(covered)
  for _, name in ipairs(covered.free) do
    local size, most_passed = coverage.size(covered, name), 0
    local most = after_failures.hi[size] or math.huge
    for _, entry in ipairs(entries_of(covered)) do
      most = math.min(most, most_trusted(spec, covered, entry, name, right))
    end
    for _, sizes in ipairs(right) do most_passed = math.max(most_passed, sizes[name]) end
    if not scratch_suffices(covered, name, right) then most = math.min(most, most_passed) end
    if stood_in and most <= most_passed then most = covered.case[name] end
    if most < math.huge then
      conditions.require(limits, size, -math.huge, most)
      limited[#limited + 1] = most ~= after_failures.lo[size] and name or nil
      trusted[#trusted + 1] = most > most_passed and with(covered.case, { [name] = most }) or nil
    end
  end
  covered.limits = conditions.joined(covered.limits, limits)
  if limited[2] then limit_product(covered, limited, trusted) end
end

return evidence
