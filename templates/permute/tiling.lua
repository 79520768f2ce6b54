-- A variant's tile, and the sizes that its kernel takes. The tile's shape is among them, so cases share their kernels.
local matrices, new_sizes = import("matrices"), import("collectives/sizes")

local tiling = {}

local BANK_BYTES, ALL_BANKS_BYTES, COPY_BYTES, NO_SKEW, MOST_ELEMENTS = 4, 128, 16, 31, 1 << 15

local function refuse(format, ...) skip(format:format(...)) end

local function round_up(number, unit) return cdiv(number, unit) * unit end

local function new_tile(problem, v, job, view)
  local t = {
    problem = problem, view = view, sizes = new_sizes(problem.body, job), core = view.core.size,
    columns = math.min(v.tile_columns, view.columns.size), rows = math.min(v.tile_rows, view.rows.size),
    batches = math.min(v.tile_batches, view.batches.size), batched = v.tile_batches > 1,
  }
  local elements = t.core * t.columns * t.rows * t.batches
  if elements > MOST_ELEMENTS then
    skip(("a tile may have %d elements, and this has %d"):format(MOST_ELEMENTS, elements), "limit")
  end
  local sizes, index = t.sizes, problem.index
  local down, across = cdiv(view.rows.size, t.rows), cdiv(view.columns.size, t.columns)
  t.grid = down * across * cdiv(view.batches.size, t.batches)
  if t.grid > device.max_grid[1] then skip(("%d tiles are more than a grid has blocks"):format(t.grid), "limit") end
  sizes:add_divisor("tiles", "u32", down * across)
  sizes:add("down", "u32", down)
  sizes:add("across", "u32", across)
  sizes:add("from_offset", index, problem.from.offset)
  sizes:add("to_offset", index, problem.to.offset)
  for _, name in ipairs({ "columns", "rows", "batches" }) do
    sizes:add(name, index, view[name].size)
    sizes:add("tile_" .. name, "u32", t[name])
    for k, dimension in ipairs(view[name]) do
      if k < #view[name] then sizes:add_divisor(name .. k, index, dimension.size) end
      for _, key in ipairs({ "from", "to", problem.indexed and "flat" or nil }) do
        sizes:add(name .. k .. "_" .. key, index, dimension[key])
      end
    end
  end
  return t
end

local function is_adjacent(dimension, side) return dimension[side] == 1 and dimension.full[side] == 1 end

-- The most elements that one access can move on the side "from" or "to".
function tiling.widest(problem, view, side)
  return is_adjacent(view[side][1], side) and device.max_access_bytes // problem[side].argument.element_bytes or 1
end

-- Whether every run on a side starts at a multiple of `width`. `inside` are the groups that a run goes through.
local function starts_aligned(problem, side, width, inside)
  local within, aligned = {}, problem[side].offset % width == 0
  for _, group in ipairs(inside) do
    for _, dimension in ipairs(group) do within[dimension] = true end
  end
  for _, dimension in ipairs(problem.dimensions) do
    aligned = aligned and (within[dimension] or dimension[side] % width == 0)
  end
  return aligned
end

-- The widest access of method=direct that both arrays allow.
function tiling.widest_direct(problem, view)
  local width = view.common and math.min(tiling.widest(problem, view, "from"), tiling.widest(problem, view, "to")) or 1
  local inner = { { view.columns[1] } }
  while view.columns[1].size % width ~= 0 or not starts_aligned(problem, "from", width, inner)
    or not starts_aligned(problem, "to", width, inner) do
    width = width // 2
  end
  return width
end

function tiling.direct(problem, v, job)
  local view = matrices.direct(problem, v.span)
  local aligned = v.width <= tiling.widest_direct(problem, view)
  local widest_bytes = v.width * math.max(problem.from.argument.element_bytes, problem.to.argument.element_bytes)
  if widest_bytes > device.max_access_bytes then
    refuse("%d elements are %d bytes, and the widest access has %d", v.width, widest_bytes, device.max_access_bytes)
  elseif not aligned and not problem.shrunk then
    refuse("method=direct needs %d aligned elements that are neighbours in both arrays", v.width)
  elseif v.tile_columns % v.width ~= 0 then
    refuse("a width of %d does not divide a tile of %d columns", v.width, v.tile_columns)
  elseif v.tile_batches > 1 then
    refuse("method=direct takes a tile from one batch")
  end
  local t = new_tile(problem, v, job, view)
  t.sizes:add_short_divisor("vectors", cdiv(t.columns, v.width))
  if v.width > 1 then t.sizes:add("aligned", "u32", aligned and 1 or 0) end
  return t
end

-- The runs of neighbouring elements that a tile has on one side. They go `along` one group, and there is one for each
-- place in the `other`, unless they are `joined` into one.
local function runs_of(t, v, side, along, other)
  local problem, view = t.problem, t.view
  local runs = { width = math.min(v.width, tiling.widest(problem, view, side)), count = t[other] }
  runs.may_join = not view.straight and #view.core == 0 and view[along].full_size <= v["tile_" .. along]
    and matrices.follows(problem, side, view[along], view[other])
  runs.joined = runs.may_join and t[along] == view[along].size
  runs.length = t.core * t[along]
  local whole, inside = t.core * view[along].size, { view.core, view[along] }
  if runs.joined then
    runs.count, runs.length, whole, inside[3] = 1, runs.length * t[other], whole * view[other].size, view[other]
  end
  runs.aligned = runs.length % runs.width == 0 and whole % runs.width == 0
    and starts_aligned(problem, side, runs.width, inside)
  return runs
end

-- The distance in shared memory between runs that lie `stride` apart in the input. They keep their alignment, and
-- share no vector.
local function pitch_of(reads, length, stride)
  if reads.aligned then return length end
  local least = length + reads.width - 1
  return least + (stride - least) % reads.width
end

-- Shared memory has a gap of `unit` elements after every 2^shift, so that lanes `distance` apart meet different banks.
local function skew_of(distance, width, element_bytes)
  local unit = math.max(width, cdiv(BANK_BYTES, element_bytes))
  if distance % (2 * unit) ~= 0 then return unit, NO_SKEW end
  local shift = 1
  while (1 << shift) * element_bytes < ALL_BANKS_BYTES or distance % (2 << shift) == 0 do shift = shift + 1 end
  return unit, shift
end

local function check_async(v, bytes)
  if not device.async then refuse("method=async needs sm_80 or later, not %s", device.arch) end
  if v.load ~= "default" and v.load ~= "l2" then refuse("method=async has no form for load=%s", v.load) end
  if bytes < (v.load == "l2" and COPY_BYTES or BANK_BYTES) or bytes > COPY_BYTES then
    refuse("cp.async moves %s bytes, and a load has %d", v.load == "l2" and "past L1 only 16" or "4, 8 or 16", bytes)
  end
end

local function add_reads(t)
  local sizes, reads, view = t.sizes, t.reads, t.view
  t.pitch = reads.joined and t.columns or pitch_of(reads, reads.length, view.rows[1] and view.rows[1].from or 0)
  t.sheet = pitch_of(reads, t.rows * t.pitch, view.batches[1] and view.batches[1].from or 0)
  sizes:add("from_reach", t.problem.index, math.tointeger(shapes.reach(t.problem.from)))
  sizes:add("from_step", t.problem.index, view.from[1].from)
  sizes:add("core", "u32", t.core)
  sizes:add("pitch", "u32", t.pitch)
  sizes:add("reads_joined", "u32", reads.joined and 1 or 0)
  sizes:add_short_divisor("read_vectors", cdiv(reads.length + (reads.aligned and 0 or reads.width - 1), reads.width))
  if t.batched then
    sizes:add("sheet", "u32", t.sheet)
    sizes:add_short_divisor("read_runs", reads.count)
  end
end

-- Element p of the run r that is written lies at r * run_step + p * step + p / period * carry in shared memory.
local function add_writes(t)
  local sizes, writes, view = t.sizes, t.writes, t.view
  local run_step, step, period, leap = 1, t.pitch, 1, t.pitch
  if view.straight then
    run_step, step = t.pitch, 1
  elseif #view.core > 0 then
    run_step, step, period = t.core, 1, t.core
  elseif writes.joined then
    period, leap = t.rows, 1
  end
  t.periodic = #view.core > 0 or writes.may_join
  sizes:add("to_step", t.problem.index, view.to[1].to)
  if t.problem.indexed then sizes:add("flat_step", t.problem.index, view.to[1].flat) end
  sizes:add("writes_joined", "u32", writes.joined and 1 or 0)
  sizes:add("writes_ragged", "u32", writes.aligned and 0 or 1)
  sizes:add_short_divisor("write_vectors", math.max(1, writes.length // writes.width))
  sizes:add("run_step", "u32", run_step)
  sizes:add("step", "u32", step)
  if t.periodic then
    sizes:add_short_divisor("period", period)
    sizes:add("carry", "i32", leap - period * step)
  end
  if t.batched then sizes:add_short_divisor("write_runs", writes.count) end
  return writes.width * step
end

function tiling.turned(problem, v, job)
  local view, element_bytes = matrices.turned(problem, v.span), problem.from.argument.element_bytes
  local t = new_tile(problem, v, job, view)
  t.reads = runs_of(t, v, "from", "columns", "rows")
  t.writes = view.straight and runs_of(t, v, "to", "columns", "rows") or runs_of(t, v, "to", "rows", "columns")
  if math.max(t.reads.width, t.writes.width) < v.width then
    refuse("neither array has %d neighbouring elements that fit %d bytes", v.width, device.max_access_bytes)
  end
  if v.method == "async" then check_async(v, t.reads.width * element_bytes) end
  add_reads(t)
  local shift
  t.gap, shift = skew_of(add_writes(t), t.reads.width, element_bytes)
  t.sizes:add("skew", "u32", shift)
  local elements = round_up(t.batches * t.sheet + t.reads.width, t.reads.width)
  t.shared_bytes = (elements + elements // (1 << shift) * t.gap) * element_bytes
  return t
end

return tiling
