-- A winner's axes for rows of another length, in a bundle. A held row that is shorter takes fewer items or threads, and
-- one that no longer fits is read again for each pass.
local REREAD_ITEMS, ENOUGH_ITEMS, FULL_THREADS_AN_SM = 4, 3, 1024
local LEAST_THREADS, LARGE_BLOCK = 8, 384
local MOST_BLOCK, MOST_BLOCK_WITH_BARRIER = 256, 128

local kernel = import("kernel")

-- Items go first, while a thread still has enough loads in flight. Where the rows fill the device, it takes that many
-- in place of fewer if that leaves less idle, or avoids a large block of which few fit on a multiprocessor.
local function shrink(v, g, slots)
  local least = v.cluster > 1 and device.warp or 1
  local function threads_for(items) return math.min(v.threads, math.max(least, kernel.threads_for(slots, items))) end
  local threads = threads_for(math.max(math.min(v.items, ENOUGH_ITEMS), cdiv(slots, v.threads)))
  local items, fewer = cdiv(slots, threads), threads_for(ENOUGH_ITEMS)
  local fills = g.groups[2] * threads > device.sms * FULL_THREADS_AN_SM
  local better = fewer * ENOUGH_ITEMS < threads * items or threads >= LARGE_BLOCK and threads & threads - 1 ~= 0
  if items < ENOUGH_ITEMS and fills and better and fewer >= LEAST_THREADS then threads = fewer end
  if threads == v.threads then return items ~= v.items and { items = items } or nil end
  local most = v.cluster > 1 and threads or threads > device.warp and MOST_BLOCK_WITH_BARRIER or MOST_BLOCK
  return {
    items = cdiv(slots, threads), threads = threads, block = math.max(1, math.min(v.block, most) // threads) * threads,
  }
end

return function(v, g)
  if v.staging == "global" or v.tile > 0 then return nil end
  local slots = cdiv(g.slots[2], v.cluster)
  if v.items > 0 and slots > v.threads * v.items then
    return {
      staging = "global", between = "recompute", items = REREAD_ITEMS, cluster = 1, load = "default",
      threads = not g.columns and v.block % device.warp == 0 and math.max(v.threads, device.warp) or nil,
    }
  end
  if not g.columns then return shrink(v, g, slots) end
  return cdiv(slots, v.threads) ~= v.items and { items = cdiv(slots, v.threads) } or nil
end
