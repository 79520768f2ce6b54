-- The variants of `axes = "auto"`. A row is held where it fits, read again where it does not, and split where there
-- are too few rows to fill the device.
local geometry = import("geometry")

local SMALL_BLOCK, BLOCK, THREADS_AN_SM, LONG_ROW_ITEMS, MOST_SPLIT = 128, 256, 2048, 16, 1 << 12
local BYTES_IN_REGISTERS, KEPT_ELEMENTS, LINE_BYTES = 256, 64, 128

local function power_of_two(least)
  local power = 1
  while power < least do power = power * 2 end
  return power
end

-- The widths that fill an access of the narrowest and of the widest buffer, and the bytes read for an element.
local function widths_of(g)
  local narrowest, widest, read = 8, 1, 0
  for _, buffer in ipairs(g.per_element) do
    if not buffer.shared_by_rows or buffer == g.anchor then
      narrowest, widest = math.min(narrowest, buffer.bytes), math.max(widest, buffer.bytes)
      read = read + (buffer.read and buffer.bytes or 0)
    end
  end
  local across, list = g.sizes[g.fastest][2], {}
  local function add(width)
    while width > 1 and (width > across or across % width ~= 0 and across < 4 * width) do width = width // 2 end
    list[#list + 1] = width ~= list[#list] and width or nil
  end
  add(16 // narrowest)
  add(16 // math.max(narrowest, widest))
  if across % list[1] ~= 0 and across < 32 * list[1] then add(1) end
  return list, math.max(read, 1)
end

-- Splits that give the device from one to many fills of threads.
local function splits_of(g, threads, items, can_split)
  local list, fill = {}, device.sms * THREADS_AN_SM
  for _, fills in ipairs(can_split and { 1, 4, 16 } or {}) do
    local most = math.min(MOST_SPLIT, g.slots[2] // (threads * items * 2))
    local split = power_of_two(math.min(cdiv(fills * fill // 2, g.groups[2] * threads), most // 2 + 1))
    list[#list + 1] = split > 1 and split ~= list[#list] and split or nil
  end
  return list
end

-- Each way to hold a row in so many items a thread.
local function hold(add, case, threads, block, cluster)
  local items = cdiv(case.g.slots[2], threads * cluster)
  local bytes = items * case.width * case.read
  local shape = { items = items, threads = threads, block = block, cluster = cluster }
  if bytes <= BYTES_IN_REGISTERS and items <= 32 then
    add(shape, { staging = "local", between = items * case.width <= KEPT_ELEMENTS and { "recompute", "keep" } or nil })
  end
  if case.staging and items > 2 and items <= 32 and bytes * block <= device.max_shared_bytes // 2 then
    add(shape, case.staging)
  end
end

local function along_rows(add, case)
  local g, slots = case.g, case.g.slots[2]
  for _, cluster in ipairs({ 1, 2, 4, 8 }) do
    for _, items in ipairs(cluster == 1 and { 1, 2, 3, 4, 6, 8, 16 } or { 4, 8, 16 }) do
      local threads = cdiv(slots, items * cluster)
      threads = threads <= device.warp and power_of_two(threads) or cdiv(threads, device.warp) * device.warp
      local fits = threads <= device.max_block and (threads * case.width * case.read >= 32 or items <= 2 or threads == 1)
      if fits and cluster == 1 then
        for _, least in ipairs({ SMALL_BLOCK // 2, SMALL_BLOCK, BLOCK }) do
          hold(add, case, threads, math.max(1, least // threads) * threads, 1)
        end
      elseif fits and threads >= SMALL_BLOCK and cluster <= device.max_cluster and case.can_cluster then
        hold(add, case, threads, threads, cluster)
      end
    end
  end
  local most = math.min(power_of_two(cdiv(slots, 4)), device.max_block)
  for _, threads in ipairs({ most, math.max(1, most // 4) }) do
    local block = math.max(threads, BLOCK)
    add({ threads = threads, block = block, items = { 2, 4 } })
    local splits = slots > LONG_ROW_ITEMS * threads and splits_of(g, threads, 4, case.can_split) or {}
    if #splits > 0 then add({ threads = threads, block = block, items = { 2, 4 }, split = splits }) end
  end
end

local function down_columns(add, case)
  local g, length = case.g, case.g.slots[2]
  local narrow = math.max(1, LINE_BYTES // (case.width * g.anchor.bytes))
  for _, block in ipairs({ BLOCK, device.max_block }) do
    for _, wanted in ipairs({ math.max(1, narrow // 4), narrow, 4 * narrow, block }) do
      local groups = math.min(wanted, power_of_two(g.groups[2]), block)
      local threads = math.min(block // groups, power_of_two(length))
      local items = case.width * case.read >= 16 and not g.spread and { 4, 8 } or { 2, 4, 8 }
      hold(add, case, threads, block, 1)
      if wanted >= narrow then add({ threads = threads, block = block, items = items }) end
      local splits = wanted >= narrow and splits_of(g, threads, 4, case.can_split) or {}
      if #splits > 0 and block == BLOCK then add({ threads = threads, block = block, items = items, split = splits }) end
    end
  end
end

local function staging_of(g, width)
  local stageable, small = false, false
  for _, buffer in ipairs(g.per_element) do
    local staged = buffer.read and not buffer.shared_by_rows and buffer.run == "packed"
    stageable, small = stageable or staged, small or staged and buffer.bytes * width < 16
  end
  if not stageable then return nil end
  local async = device.async and device.max_access_bytes == 16 and not small
  return async and { staging = "async", load = "l2" } or { staging = "shared" }
end

return function(g)
  local list, seen = {}, {}
  local widths, read = widths_of(g)
  for _, width in ipairs(widths) do
    geometry.align(g, width)
    local function add(shape, more)
      local entry = { width = width }
      for _, fields in ipairs({ shape, more }) do
        for name, value in pairs(fields) do entry[name] = value end
      end
      local key = table.concat({ width, entry.threads, entry.block, entry.cluster or 0, entry.staging or "",
        entry.split and 1 or 0 }, " ")
      list[#list + 1], seen[key] = not seen[key] and entry or nil, true
    end
    local case = {
      g = g, width = width, read = read, staging = staging_of(g, width),
      can_cluster = not g.overwrites, can_split = not (g.overwrites and g.element_pass),
    };
    (g.columns and down_columns or along_rows)(add, case)
  end
  return list
end
