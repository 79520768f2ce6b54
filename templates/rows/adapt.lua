-- A winner's axes for rows of another length, in a bundle. A held row that is shorter takes fewer items or threads, and
-- a longer one is read again for each pass.
local kernel = import("kernel")

local REREAD_ITEMS, ENOUGH_ITEMS, FULL_THREADS_AN_SM = 4, 3, 1024
local LEAST_THREADS, LARGE_BLOCK, MOST_BLOCK, MOST_BLOCK_WITH_BARRIER, MOST_KEPT_ELEMENTS = 8, 384, 256, 128, 24

-- Items go first, while a thread still has enough loads in flight. Where the rows fill the device, it takes that many
-- in place of fewer if that leaves less idle, or avoids a large block of which few fit on a multiprocessor.
local function threads_for_shorter(v, g, slots, held)
  local least = v.cluster > 1 and device.warp or LEAST_THREADS
  local function threads_for(items) return math.min(v.threads, math.max(least, kernel.threads_for(slots, items))) end
  local threads = threads_for(math.max(math.min(held, ENOUGH_ITEMS), cdiv(slots, v.threads)))
  local items, fewer = cdiv(slots, threads), threads_for(ENOUGH_ITEMS)
  local fills = g.groups[2] * threads > device.sms * FULL_THREADS_AN_SM
  local better = fewer * ENOUGH_ITEMS < threads * items or threads >= LARGE_BLOCK and threads & threads - 1 ~= 0
  return items < ENOUGH_ITEMS and fills and better and fewer or threads
end

local function has_weight(g)
  for _, buffer in ipairs(g.per_element) do
    if buffer.shared_by_rows then return true end
  end
end

local function shape_for(v, g, held)
  local slots = cdiv(g.slots[2], v.cluster)
  local threads = g.columns and v.threads or threads_for_shorter(v, g, slots, held)
  return threads, cdiv(slots, threads)
end

-- Nil for the winner's shape, and for one that suits the tuned length too: there the winner was chosen over it.
local function shrink(v, g, tuned, held)
  local threads, items = shape_for(v, g, held)
  local tuned_threads, tuned_items = shape_for(v, tuned, held)
  if threads == v.threads and items == held or threads == tuned_threads and items == tuned_items then return nil end
  local axes = { threads = threads, items = items }
  local most = v.cluster > 1 and threads or threads > device.warp and MOST_BLOCK_WITH_BARRIER or MOST_BLOCK
  axes.block = threads < v.threads and math.max(1, math.min(v.block, most) // threads) * threads or nil
  -- With `keep`, a weight's loads start beside the row's.
  local small = threads <= MOST_BLOCK and items * v.width <= MOST_KEPT_ELEMENTS
  axes.between = small and v.staging == "local" and not g.columns and has_weight(g) and "keep" or nil
  return axes
end

local function reread(v, g)
  if v.staging == "global" then return {} end
  return {
    staging = "global", between = "recompute", items = REREAD_ITEMS, cluster = 1, load = "default",
    tile = v.tile > 0 and 0 or nil,
    threads = not g.columns and v.block % device.warp == 0 and math.max(v.threads, device.warp) or nil,
  }
end

-- `g` and `tuned` are the geometries of the other case and of the winner's.
return function(v, g, tuned)
  if g.length[2] > tuned.length[2] then return reread(v, g) end
  if v.staging == "global" or v.tile > 0 or g.length[2] == tuned.length[2] then return nil end
  return shrink(v, g, tuned, v.items > 0 and v.items or cdiv(tuned.slots[2], v.threads * v.cluster))
end
