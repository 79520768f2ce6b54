-- The variants of `axes = "auto"`. A row is held where it fits, read again where it does not, and split where there
-- are too few rows to fill the device.
local geometry, kernel, tiles = import("geometry"), import("kernel"), import("tiles")

local BLOCK, ACCESS_BYTES, SECTOR_BYTES, LINE_BYTES, MOST_SPLIT = 256, 16, 32, 128, 1 << 12
local MOST_HELD_ITEMS, REGISTER_BYTES, BLOCK_REGISTER_BYTES, KEPT_ELEMENTS = 32, 256, 128 * 1024, 64
local BUSY_THREADS_AN_SM, SHORT_ROW_ACCESSES, LONGEST_TILED_ROW, MOST_TILE_BYTES = 512, 32, 512, 64 * Ki
local MOST_TOTAL_BYTES = 160 -- of a thread, so that those of a block fit in shared memory

local power_of_two = kernel.power_of_two

-- The widths that fill an access of the narrowest and of the widest buffer, and the bytes read for an element. Narrower
-- ones leave fewer single elements of a short odd row, may divide the columns, and take fewer totals a thread.
local function widths_of(body, g)
  local narrowest, widest, read, totals = 8, 1, 0, 0
  for _, total in ipairs(g.columns and body.totals or {}) do totals = totals + types[total.type].bytes end
  for _, buffer in ipairs(g.per_element) do
    if not buffer.shared_by_rows or buffer == g.anchor then
      narrowest, widest = math.min(narrowest, buffer.bytes), math.max(widest, buffer.bytes)
      read = read + (buffer.read and not buffer.shared_by_rows and buffer.bytes or 0)
    end
  end
  local size, list, seen = g.sizes[g.fastest][2], {}, {}
  local function add(width)
    while width > 1 and size % width ~= 0 and size < 3 * width do width = width // 2 end
    while width > 1 and width * totals > MOST_TOTAL_BYTES do width = width // 2 end
    list[#list + 1], seen[width] = not seen[width] and width or nil, true
  end
  add(ACCESS_BYTES // narrowest)
  add(ACCESS_BYTES // math.max(narrowest, widest))
  if size % list[1] ~= 0 and g.columns then add(size & -size) end
  if size % list[1] ~= 0 and size < SHORT_ROW_ACCESSES * list[1] then add(list[1] // 2) end
  if g.columns and g.element_pass and list[1] >= 8 then add(list[1] // 2) end
  return list, read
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

-- Reading a row again for each pass, with splits that fill the device a whole number of times. A row that is read only
-- once gains from staying out of the caches.
local function read_again(case, shape, items)
  local g = case.g
  local busy, threads = device.sms * BUSY_THREADS_AN_SM, g.groups[2] * shape.threads
  local most = math.min(MOST_SPLIT, g.slots[2] // (2 * shape.threads * items[#items]))
  local load = case.once and { "default", "streaming" } or nil
  for _, times in ipairs(case.once and { 2, 8, 16 } or { 2, 8 }) do
    local split = g.overwrites and g.element_pass and 1 or math.max(1, math.min(busy * times // threads, most))
    if 4 * split * threads >= busy or shape.block == BLOCK then
      add(case, shape, { items = items, split = split, load = load })
    end
  end
end

local function along_rows(case)
  local slots = case.g.slots[2]
  for _, cluster in ipairs(case.clusters) do
    for _, items in ipairs(cluster == 1 and { 1, 2, 3, 4, 6, 8, 16 } or { 4, 8, 16 }) do
      local threads = kernel.threads_for(slots, items * cluster)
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

-- Rows that are short and no multiple of an access go through tiles, of which a thread fetches 2 to 8 accesses.
local function in_tiles(list, g, read)
  local length, narrowest, widest, bytes = g.length[2], 8, 1, 0
  for _, buffer in ipairs(tiles.buffers(g)) do
    narrowest, widest, bytes = math.min(narrowest, buffer.bytes), math.max(widest, buffer.bytes), bytes + buffer.bytes
  end
  if bytes == 0 or length > LONGEST_TILED_ROW or length * narrowest % ACCESS_BYTES == 0 then return end
  local width = math.min(length & -length, ACCESS_BYTES // widest)
  geometry.align(g, width)
  local least = power_of_two(cdiv(length, MOST_HELD_ITEMS))
  for _, threads in ipairs({ least, 2 * least <= math.min(device.warp, length // 8) and 2 * least or nil }) do
    local items, earlier = cdiv(g.slots[2], threads), nil
    for _, accesses in ipairs({ 2, 4, 8 }) do
      local tile = math.max(1, accesses * ACCESS_BYTES // (items * width * read))
      for _, block in ipairs(tile ~= earlier and { BLOCK // 2, BLOCK } or {}) do
        local aligned = block // threads * tile * narrowest % device.max_access_bytes == 0
        if aligned and tile <= 64 and block * tile * items * width * bytes <= MOST_TILE_BYTES then
          table.insert(list, {
            staging = "local", between = { "recompute", "keep" }, width = width, items = items, threads = threads,
            block = block, tile = tile,
          })
        end
      end
      earlier = tile
    end
  end
end

-- The shape of a block that takes so many groups of columns.
local function of_columns(g, block, groups, cluster)
  groups = math.max(1, math.min(groups, power_of_two(g.groups[2]), block))
  return { threads = math.min(block // groups, power_of_two(g.slots[2])), block = block, cluster = cluster }
end

local function down_columns(case)
  local g = case.g
  local line = math.max(1, LINE_BYTES // ((g.spread and 1 or case.width) * g.anchor.bytes)) -- in groups
  for _, groups in ipairs({ line // 2, line, 4 * line, BLOCK }) do
    for _, cluster in ipairs(case.once and {} or case.clusters) do
      for _, block in ipairs({ BLOCK, cluster == case.clusters[#case.clusters] and 2 * BLOCK or nil }) do
        local shape = of_columns(g, block, groups, cluster)
        local long_enough = shape.threads >= cluster and g.slots[2] >= 4 * shape.threads * cluster
        if cluster == 1 or long_enough and cluster == power_of_two(cluster) then hold(case, shape) end
      end
    end
  end
  for _, groups in ipairs({ line, 4 * line, case.once and 16 * line or BLOCK, case.once and BLOCK or nil }) do
    read_again(case, of_columns(g, BLOCK, groups, 1), { case.once and 8 or 4 })
    if groups ~= BLOCK then read_again(case, of_columns(g, device.max_block, groups, 1), { 4 }) end
  end
end

return function(body, g)
  local list, clusters = {}, {}
  for _, blocks in ipairs({ 1, 2, 4, 6, 8 }) do
    clusters[#clusters + 1] = (blocks == 1 or blocks <= device.max_cluster and not g.overwrites) and blocks or nil
  end
  local widths, read = widths_of(body, g)
  local fetches = read > 0
  for _, width in ipairs(widths) do
    geometry.align(g, width)
    local suggest_for = g.columns and down_columns or along_rows
    suggest_for({
      list = list, seen = {}, body = body, g = g, width = width, read = math.max(read, 1), clusters = clusters,
      staging = staging_of(g, width), once = fetches and #body.passes + (g.element_pass and 1 or 0) <= 1,
    })
  end
  in_tiles(list, g, math.max(read, 1))
  return list
end
