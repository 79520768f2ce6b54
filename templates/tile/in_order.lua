-- What the operations share whose blocks look back at the tiles before their own: select and prefix.
local in_order = {}

-- In this layout a warp's elements are one run of the tile, in the order of its items and lanes.
local WARP_SLOT = "thread / WARP * WARP * ITEMS + item * WARP + thread % WARP"

function in_order.parameters()
  return
    parameter("claim", "ticket", { values = { "ticket", "index" }, about = "How an ordered block gets its tile" }),
    parameter("window", 1, { least = 1, most = 16, about = "Tiles that each lane looks back at in one round" }),
    parameter("pause", 0, { least = 0, most = 10000, about = "Nanoseconds between two looks at an unfinished tile" }),
    parameter("spread", 8, { least = 1, most = 64, about = "Words from one tile's status to the next" }),
    parameter("prefetch", 0, { least = 0, most = 1 << 16, about = "How many tiles ahead a block asks L2 for one" })
end

function in_order.check(v, looks_back)
  if looks_back and v.waves > 0 and v.claim == "index" then
    skip("a persistent grid must claim tiles by ticket, or it could wait for a block that has not started")
  elseif v.prefetch > 0 and v.stride > 1 then
    skip("a prefetch cannot cross a stride")
  end
end

-- Whether a scan of the tile must go through shared memory, to put the items in the order of their slots.
function in_order.by_slot(t) return t.layout ~= WARP_SLOT end

-- The values of `prefetch` worth trying. Only a bulk prefetch is free.
function in_order.prefetches(v) return v.stride == 1 and device.bulk and { 0, 128 } or { 0 } end

return in_order
