-- Writes out the rows that the body keeps, side by side, and their count: in their order, or in any.
local tile, variables = import("tile/tile"), import("tile/variables")

local START_BLOCK, REFERENCE_BLOCK, REFERENCE_CHUNKS, LEAST_CHUNK_ROWS = 256, 128, 1 << 15, 64

-- In this layout a warp's rows are one run of the tile, in the order of its items and lanes.
local WARP_SLOT = "thread / WARP * WARP * ITEMS + item * WARP + thread % WARP"

-- The outputs that hold rows, and the one that counts them.
local function outputs_of(v, job)
  local columns, counter = {}, nil
  for _, argument in ipairs(job.args) do
    if argument.role == "inout" then job.fail(argument, "select cannot update %s in place", argument.name) end
    if argument.count then table.insert(columns, argument) end
    counter = counter or argument.count and job.named[argument.count]
  end
  if not counter or counter.role ~= "output" or counter.float or counter.element_bytes < 4 or counter.count then
    job.fail(columns[1] or "args", "select needs an output for the rows, whose option `count` names an output of a "
      .. "32-bit or 64-bit integer type")
  end
  for _, argument in ipairs(job.args) do
    if argument.role == "output" and argument ~= counter and argument.count ~= counter.name then
      job.fail(argument, "%s must have the option count = \"%s\"", argument.name, counter.name)
    end
  end
  if v.n > types[counter.type].highest then job.fail(counter, "%s cannot count to n = %d", counter.name, v.n) end
  counter.elements, counter.reduction = 1, true
  for _, column in ipairs(columns) do
    if (column.length or v.n) < v.n then job.fail(column, "%s must have room for all n rows", column.name) end
    column.elements, column.reduction = v.n, true
    if v.order == "unordered" then column.compare = "unordered" end
  end
  return columns, counter
end

-- A column gets what the body assigns to its name; the first may get `value` instead.
local function read_body(job, columns, counter)
  local found = variables.read(job, columns[1].type)
  if not found.named.keep then job.fail("body", "the body must assign `keep`, which says whether a row is written") end
  if found.named[counter.name] then job.fail("body", "the body cannot name the count %s", counter.name) end
  if found.named.value and found.named[columns[1].name] then
    job.fail("body", "the body names both `value` and %s, which are the same: use one", columns[1].name)
  end
  found.columns = {}
  for k, column in ipairs(columns) do
    local source = k == 1 and not found.named[column.name] and "value" or column.name
    variables.require_set(job, found, source)
    local c_type = "hd_" .. column.type
    found.columns[k] = { name = column.name, c_type = c_type, source = source, bytes = column.element_bytes }
  end
  return found
end

local function check_axes(t, v)
  if t.ORDERED and v.waves > 0 and v.claim == "index" then
    skip("a persistent grid must claim tiles by ticket, or it could wait for a block that has not started")
  elseif v.prefetch > 0 and v.stride > 1 then
    skip("a prefetch cannot cross a stride")
  end
  for _, column in ipairs(v.compaction == "vector" and t.columns or {}) do
    if column.bytes * v.width > device.max_access_bytes then
      skip(("%d elements of %s are more than the widest access"):format(v.width, column.name))
    end
  end
end

local function share_arrays(t, v)
  for _, column in ipairs(v.compaction ~= "direct" and t.columns or {}) do
    tile.share(t, column.c_type, column.name, { text = "HD_TILE", value = t.TILE }, column.bytes)
  end
  if t.BY_SLOT then tile.share(t, "int", "hd_ranks", { text = "HD_SLOTS", value = v.block * v.items }, 4) end
  tile.share(t, "int", "hd_counts", { value = cdiv(v.block, device.warp) }, 4)
  tile.share(t, "hd_index", "hd_base", { value = 1 }, 8)
end

local function steps_of(t, v)
  local shared, entries = tile.dynamic_bytes(t, 16), t.ORDERED and t.tiles + 1 or 1
  if t.ORDERED then table.insert(t.args, temporary("hd_status", t.INDEX, { length = entries * v.spread })) end
  if t.TICKETS then table.insert(t.args, temporary("hd_tickets", t.INDEX, { length = 1 })) end
  local unit = render("select.cu.in", t)
  local start_block = t.ORDERED and START_BLOCK or 1
  return {
    launch(unit, t.ENTRY .. "_start", { grid = cdiv(entries, start_block), block = start_block, args = t.args }),
    launch(unit, t.ENTRY, { grid = t.tiles, block = v.block, waves = v.waves, shared = shared, args = t.args }),
  }
end

-- Counts each chunk of rows, adds up the counts, and goes through the chunks again to write.
local function reference_of(t, v)
  local chunk_rows = math.max(LEAST_CHUNK_ROWS, cdiv(v.n, REFERENCE_CHUNKS))
  local grid = cdiv(v.n, chunk_rows * REFERENCE_BLOCK)
  local starts = work("hd_starts", "u64", { length = grid * REFERENCE_BLOCK })
  local unit = render("reference.cu.in", t)
  local function pass(writes)
    local args = { table.unpack(t.reference_args) }
    local more = { scalar("chunk_rows", "u64", chunk_rows), starts, scalar("writes", "u32", writes) }
    table.move(more, 1, #more, #args + 1, args)
    return launch(unit, "hd_reference", { grid = grid, block = REFERENCE_BLOCK, args = args })
  end
  local add_args = { t.COUNTER, starts, scalar("chunks", "u32", grid * REFERENCE_BLOCK) }
  return { pass(0), launch(unit, "hd_reference_add", { grid = 1, block = 1, args = add_args }), pass(1) }
end

return {
  about = "Writes out the rows that pass a body",
  parameters = tile.parameters(
    parameter("order", "ordered",
      { case = true, values = { "ordered", "unordered" }, about = "Whether rows keep their order" }),
    parameter("compaction", "shared",
      { values = { "direct", "shared", "vector" }, about = "How kept rows are written" }),
    parameter("claim", "ticket", { values = { "ticket", "index" }, about = "How an ordered block gets its tile" }),
    parameter("window", 1, { least = 1, most = 16, about = "Tiles that each lane looks back at in one round" }),
    parameter("pause", 0, { least = 0, most = 10000, about = "Nanoseconds between two looks at an unfinished tile" }),
    parameter("spread", 8, { least = 1, most = 64, about = "Words from one tile's status to the next" }),
    parameter("prefetch", 0, { least = 0, most = 1 << 16, about = "How many tiles ahead a block asks L2 for one" })
  ),
  fields = { "body", "locals" },
  plan = function(v, job)
    local columns, counter = outputs_of(v, job)
    local t = tile.describe(read_body(job, columns, counter), v, job, "select")
    t.COUNTER, t.ORDERED, t.FINISH = counter, v.order == "ordered", false
    t.TICKETS, t.BY_SLOT = t.ORDERED and v.claim == "ticket", t.ORDERED and t.SLOT ~= WARP_SLOT
    check_axes(t, v)
    share_arrays(t, v)
    return { bytes = t.bytes, steps = steps_of(t, v), reference = reference_of(t, v) }
  end,
}
