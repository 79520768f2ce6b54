-- The variants of `axes = "auto"`. A row is held where it fits, read again where it does not, and split where there
-- are too few rows to fill the device.
local geometry, kernel = import("geometry"), import("kernel")

local BLOCK, ACCESS_BYTES, SECTOR_BYTES, LINE_BYTES, MOST_SPLIT = 256, 16, 32, 128, 1 << 12
local MOST_HELD_ITEMS, REGISTER_BYTES, BLOCK_REGISTER_BYTES, KEPT_ELEMENTS = 32, 256, 128 * 1024, 64
local BUSY_THREADS_AN_SM, SHORT_ROW_ACCESSES = 512, 32

local function power_of_two(least)
  local power = 1
  while power < least do power = power * 2 end
  return power
end

-- The widths that fill an access of the narrowest and of the widest buffer, and the bytes read for an element. Narrower
-- ones leave fewer single elements of a short odd row, and may divide the columns.
local function widths_of(g)
  local narrowest, widest, read = 8, 1, 0
  for _, buffer in ipairs(g.per_element) do
    if not buffer.shared_by_rows or buffer == g.anchor then
      narrowest, widest = math.min(narrowest, buffer.bytes), math.max(widest, buffer.bytes)
      read = read + (buffer.read and buffer.bytes or 0)
    end
  end
  local size, list, seen = g.sizes[g.fastest][2], {}, {}
  local function add(width)
    while width > 1 and size % width ~= 0 and size < 3 * width do width = width // 2 end
    list[#list + 1], seen[width] = not seen[width] and width or nil, true
  end
  add(ACCESS_BYTES // narrowest)
  add(ACCESS_BYTES // math.max(narrowest, widest))
  if size % list[1] ~= 0 and g.columns then add(size & -size) end
  if size % list[1] ~= 0 and size < SHORT_ROW_ACCESSES * list[1] then add(list[1] // 2) end
  return list, math.max(read, 1)
end

local function staging_of(g, width)
  local stageable, small = false, false
  for _, buffer in ipairs(g.per_element) do
    local staged = buffer.read and not buffer.shared_by_rows and buffer.run == "packed"
    stageable, small = stageable or staged, small or staged and buffer.bytes * width < ACCESS_BYTES
  end
  if not stageable then return nil end
  local async = device.async and device.max_access_bytes == ACCESS_BYTES and not small
  return async and { staging = "async", load = "l2" } or { staging = "shared" }
end

-- Suggests a shape of `threads`, `block` and `cluster` with further axes, once, if its totals fit.
local function add(case, shape, more)
  local entry = { width = case.width }
  for _, fields in ipairs({ shape, more }) do
    for name, value in pairs(fields) do entry[name] = value end
  end
  local key = table.concat({ entry.threads, entry.block, entry.cluster, entry.staging or "", entry.split or 1 }, " ")
  if case.seen[key] or kernel.scratch_bytes(entry, case.body, case.g) > device.max_static_shared_bytes then return end
  case.seen[key] = true
  table.insert(case.list, entry)
end

-- Each way to hold a row. Shared memory is for what is too much for registers.
local function hold(case, shape)
  local items = cdiv(case.g.slots[2], shape.threads * shape.cluster)
  local bytes = items * math.max(4, case.width * case.read)
  if items > MOST_HELD_ITEMS then return end
  if bytes <= REGISTER_BYTES and bytes * shape.block <= BLOCK_REGISTER_BYTES then
    local between = items * case.width <= KEPT_ELEMENTS and { "recompute", "keep" } or nil
    add(case, shape, { items = items, staging = "local", between = between })
  end
  if case.staging and bytes >= REGISTER_BYTES // 2 and bytes * shape.block <= device.max_shared_bytes // 2 then
    add(case, shape, { items = items, staging = case.staging.staging, load = case.staging.load })
  end
end

-- Reading a row again for each pass, with as many blocks a row as it takes to keep the device busy, and with more.
local function read_again(case, shape, items)
  local g = case.g
  local wanted = cdiv(device.sms * BUSY_THREADS_AN_SM, g.groups[2] * shape.threads * shape.cluster)
  local can_split = shape.cluster == 1 and not (g.overwrites and g.element_pass)
  local most = can_split and math.max(1, math.min(MOST_SPLIT, g.slots[2] // (2 * shape.threads * items[#items]))) or 1
  for _, times in ipairs({ 1, 4, 16 }) do
    local split = math.min(wanted > 1 and wanted * times or power_of_two(times) // 4, most)
    if split * 4 >= wanted or shape.cluster == 1 and shape.block == BLOCK then
      add(case, shape, { items = items, split = math.max(1, split) })
    end
  end
end

local function along_rows(case)
  local slots = case.g.slots[2]
  for _, cluster in ipairs(case.clusters) do
    for _, items in ipairs(cluster == 1 and { 1, 2, 3, 4, 6, 8, 16 } or { 4, 8, 16 }) do
      local threads = cdiv(slots, items * cluster)
      threads = threads <= device.warp and power_of_two(threads) or cdiv(threads, device.warp) * device.warp
      local coalesced = threads * case.width * case.read >= SECTOR_BYTES or items <= 4
      for _, least in ipairs(cluster == 1 and { BLOCK // 2, BLOCK } or { threads }) do
        if threads <= device.max_block and coalesced and (cluster == 1 or threads >= BLOCK // 2) then
          hold(case, { threads = threads, block = math.max(1, least // threads) * threads, cluster = cluster })
        end
      end
    end
  end
  local most = math.min(power_of_two(cdiv(slots, 4)), device.max_block)
  for _, threads in ipairs({ most, math.max(1, most // 4) }) do
    read_again(case, { threads = threads, block = math.max(threads, BLOCK), cluster = 1 }, { 2, 4, 8 })
  end
end

local function down_columns(case)
  local g = case.g
  local line = math.max(1, LINE_BYTES // ((g.spread and 1 or case.width) * g.anchor.bytes)) -- in groups
  for _, block in ipairs({ BLOCK, 2 * BLOCK, device.max_block }) do
    for _, wanted in ipairs({ math.max(1, line // 2), line, 4 * line, block }) do
      local groups = math.min(wanted, power_of_two(g.groups[2]), block)
      local threads = math.min(block // groups, power_of_two(g.slots[2]))
      for _, cluster in ipairs(case.clusters) do
        local shape = { threads = threads, block = block, cluster = cluster }
        local worthwhile = cluster == 1 or cluster & cluster - 1 == 0 and threads >= cluster
          and g.slots[2] >= 4 * threads * cluster
        if worthwhile then hold(case, shape) end
        if cluster == 1 and wanted >= line and block ~= 2 * BLOCK then read_again(case, shape, { 4, 8 }) end
      end
    end
  end
end

return function(body, g)
  local list, clusters = {}, {}
  for _, blocks in ipairs({ 1, 2, 4, 6, 8 }) do
    clusters[#clusters + 1] = (blocks == 1 or blocks <= device.max_cluster and not g.overwrites) and blocks or nil
  end
  local widths, read = widths_of(g)
  for _, width in ipairs(widths) do
    geometry.align(g, width)
    local suggest_for = g.columns and down_columns or along_rows
    suggest_for({
      list = list, seen = {}, body = body, g = g, width = width, read = read, clusters = clusters,
      staging = staging_of(g, width),
    })
  end
  return list
end
