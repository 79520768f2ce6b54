-- Takes each element through stages, with totals over its row between them (docs/rows.md).
local geometry, oracle, stages, suggest = import("geometry"), import("oracle"), import("stages"), import("suggest")
local adapt, kernel, tiles = import("adapt"), import("kernel"), import("tiles")

local DEFAULT_ITEMS, MOST_ITEMS, MOST_IN_REGISTERS, LEAST_ASYNC_BYTES, ASYNC_BYTES = 4, 64, 256, 4, 16
local GATHERING_BLOCK = 256

local function refuse(format, ...) skip(format:format(...)) end

local function is_power_of_two(number) return number & number - 1 == 0 end

local function check_threads(v, g)
  if v.block % v.threads ~= 0 then refuse("a block of %d is no multiple of %d threads a row", v.block, v.threads) end
  if g.columns and not is_power_of_two(v.block) then refuse("columns need a block that is a power of two") end
  if v.threads < v.block and not is_power_of_two(v.threads) and v.threads % device.warp ~= 0 then
    refuse("rows that share a block need a power of two of threads, or whole warps")
  end
  if v.split > 1 and v.staging ~= "global" then refuse("split needs staging=global") end
  if v.cluster > device.max_cluster then refuse("%s has no clusters of %d blocks", device.arch, v.cluster) end
  if v.cluster > 1 and (v.waves > 0 or v.split > 1) then refuse("a cluster has no form for waves or split") end
  if v.cluster > 1 and v.block % device.warp ~= 0 then refuse("a cluster needs blocks of whole warps") end
  if v.cluster > 1 and not g.columns and v.threads < v.block then refuse("a cluster needs a block for each row") end
  if v.threads < v.cluster then refuse("a cluster of %d blocks needs as many threads a column", v.cluster) end
  if g.overwrites and (v.cluster > 1 or v.split > 1 and g.element_pass) then
    refuse("one block might write an inout while another still needs it for the row")
  end
end

-- A row that is held decides the items, unless the variant does.
local function count_items(k, v, g)
  local needed, at_full_size = cdiv(g.slots[1], v.threads * v.cluster), cdiv(g.slots[2], v.threads * v.cluster)
  k.items = v.items > 0 and v.items or k.holds and math.max(needed, at_full_size) or DEFAULT_ITEMS
  if k.holds and k.items < needed then refuse("holding the row takes %d items, not %d", needed, k.items) end
  if k.items > MOST_ITEMS or v.staging == "local" and k.items * v.width > MOST_IN_REGISTERS then
    skip(("holding the row takes too many items, %d: give it more threads"):format(k.items), "limit")
  end
  if v.between == "keep" and v.staging ~= "local" then refuse("between=keep needs staging=local") end
  -- An item past the end repeats the first, so every row must have a first.
  k.unguarded = v.between == "keep" and math.min(g.length[1], g.length[2]) >= (g.edges > 0 and g.edges + 1 or 1)
end

-- What many rows share comes from the cache when it is needed. The rest is fetched ahead, by the path of `load`.
local function choose_paths(k, v, g)
  local path, taken = choice("loads", v.load), v.load == "default"
  for _, buffer in ipairs(g.per_element) do
    if buffer.read and not buffer.shared_by_rows and (not k.staged or buffer.run == "packed") then
      buffer.path = path.read_only and buffer.written and "default" or v.load
      taken, buffer.fetched = taken or buffer.path == v.load, true
      table.insert(k.fetched, buffer)
    else
      buffer.path = buffer.written and "default" or "readonly"
    end
  end
  if not taken then refuse("load=%s needs an input with an element for each of the rows'", v.load) end
  if k.staged and #k.fetched == 0 then refuse("staging=%s needs an aligned input to stage", v.staging) end
end

local function check_async(k, v)
  if not device.async then refuse("staging=async needs sm_80 or later, not %s", device.arch) end
  if v.load ~= "default" and v.load ~= "l2" then refuse("staging=async has no form for load=%s", v.load) end
  for _, buffer in ipairs(k.fetched) do
    local bytes = math.min(buffer.bytes * v.width, device.max_access_bytes)
    if bytes < (v.load == "l2" and ASYNC_BYTES or LEAST_ASYNC_BYTES) or bytes > ASYNC_BYTES then
      refuse("cp.async moves %s bytes, and an access to %s has %d",
        v.load == "l2" and "past L1 only 16" or "4, 8 or 16", buffer.name, bytes)
    end
  end
end

-- The bytes of the held rows, which the launch asks for.
local function shared_bytes(k, v, g)
  local held, scratch = v.tile > 0 and tiles.settle(k, v, g) or 0, kernel.scratch_bytes(v, k.body, g)
  for _, buffer in ipairs(k.staged and k.fetched or {}) do held = held + v.block * k.items * v.width * buffer.bytes end
  if scratch > device.max_static_shared_bytes then
    skip(("the totals take %d bytes of shared memory, over the limit of %d"):format(scratch,
      device.max_static_shared_bytes), "limit")
  elseif held + scratch > device.max_shared_bytes then
    skip(("%d bytes of shared memory are over the device's limit of %d"):format(held + scratch,
      device.max_shared_bytes), "limit")
  end
  return held
end

local function describe(v, body, g)
  local k = kernel.new(v, body, g)
  k.holds, k.staged, k.fetched = v.staging ~= "global", v.staging == "shared" or v.staging == "async", {}
  check_threads(v, g)
  count_items(k, v, g)
  choose_paths(k, v, g)
  if v.staging == "async" then check_async(k, v) end
  k.layout, k.shared_bytes = slot_of(v.layout, v.threads, k.items, v), shared_bytes(k, v, g)
  return k
end

-- Renders the kernels and adds their launches. A kernel computes the passes `first` to `last`, after it has gathered
-- the totals that the earlier ones left. It then either `leaves` its own, or stores the outputs.
local function add_steps(steps, k, kernels, job, parts)
  local v, g, args = k.v, k.g, { table.unpack(job.args) }
  local unit = render("rows.cu.in", { k = k, v = v, g = g, body = k.body, kernels = kernels })
  for _, size in ipairs(k.sizes) do table.insert(args, scalar("hd_" .. size.name, g.index, size.value)) end
  table.move(parts, 1, #parts, #args + 1, args)
  for _, each in ipairs(kernels) do
    local blocks = v.cluster * (each.split and v.split or 1)
    local grid = cdiv(g.groups[1], v.block // v.threads * math.max(1, v.tile)) * blocks
    table.insert(steps,
      launch(unit, each.name, { grid = grid, block = v.block, waves = v.waves, shared = k.shared_bytes, args = args }))
  end
  return steps
end

-- The axes of a kernel that only gathers the blocks' totals: a few loads for each thread.
local function gathering_axes(v)
  local threads = math.min(GATHERING_BLOCK, kernel.power_of_two(cdiv(v.split, DEFAULT_ITEMS)))
  return {
    staging = "global", layout = "coalesced", width = v.width, items = 1, threads = threads, block = GATHERING_BLOCK,
    cluster = 1, tile = 0, split = v.split, waves = 0, load = "default", store = v.store,
  }
end

-- With `split`, each pass has a kernel of its own, which leaves a total for each block.
local function steps_of(v, job, body, g)
  local name, kernels, parts = "hd_rows_" .. job.name, {}, {}
  for number, pass in ipairs(v.split > 1 and body.passes or {}) do
    kernels[number] = { name = name .. "_" .. number, split = true, first = number, last = number, leaves = pass }
    parts[number] = temporary("hd_parts_" .. number, "u64",
      { length = g.groups[1] * v.split * #pass.totals * (g.columns and v.width or 1) })
  end
  local last = { name = name, split = v.split > 1, first = #kernels + 1, last = #body.passes }
  local gathers = #kernels > 0 and not g.element_pass
  kernels[#kernels + 1] = not gathers and last or nil
  local steps = add_steps({}, describe(v, body, g), kernels, job, parts)
  last.split = last.split and not gathers
  return gathers and add_steps(steps, describe(gathering_axes(v), body, g), { last }, job, parts) or steps
end

local function aligned_geometry(v, job)
  local g = geometry.read(job, stages.read(job))
  geometry.align(g, v.width)
  return g
end

return {
  about = "Applies stages to each element, with totals over its row between them",
  parameters = {
    parameter("staging", "global", { values = { "global", "local", "shared", "async" }, about = "Where a row waits" }),
    parameter("between", "recompute",
      { values = { "recompute", "keep" }, about = "What becomes of the values that one pass shares with the next" }),
    parameter("layout", "coalesced", { layout = true, about = "Which slot a thread touches at each item" }),
    parameter("width", 1, { power_of_two = true, most = 32, about = "Elements in one access" }),
    parameter("items", 0, { least = 0, most = MOST_ITEMS, about = "Accesses a thread; 0: what holding the row takes" }),
    parameter("threads", 32, { least = 1, about = "Threads of a block that share a row" }),
    parameter("block", 256, { least = 1, about = "Threads a block" }),
    parameter("tile", 0, { least = 0, most = 64, about = "Rows a thread takes from a tile in shared memory; 0: none" }),
    parameter("cluster", 1, { least = 1, about = "Blocks of a cluster that share a row" }),
    parameter("split", 1, { least = 1, most = 1 << 12, about = "Blocks that share a row, with a kernel a pass" }),
    parameter("waves", 0, { least = 0, most = 1 << 20, about = "0: a block a tile; else a persistent grid" }),
    parameter("load", "default", { folder = "loads", about = "The cache path of loads" }),
    parameter("store", "default", { folder = "stores", about = "The cache path of stores" }),
  },
  fields = { "body", "locals", "along", "tolerance", "reference" },
  takes = { "shapes", "lookup", "across" },
  suggest = function(_, job)
    local body = stages.read(job)
    return suggest(body, geometry.read(job, body))
  end,
  general = {},
  adapt = function(v, job, tuned) return adapt(v, aligned_geometry(v, job), aligned_geometry(v, tuned)) end,
  plan = function(v, job)
    local body = stages.read(job)
    local g = geometry.read(job, body)
    geometry.align(g, v.width)
    local steps = steps_of(v, job, body, g)
    local plan = oracle.plan(job, body, g)
    plan.steps, plan.bytes = steps, g.bytes
    return plan
  end,
}
