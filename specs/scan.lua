-- Tiled, local and coalesced is how the Crystal library scans.
local RANGE = 1000000

-- Each filter passes the square root of the selectivity, which is in percent.
local function limit(v) return math.floor(RANGE * math.sqrt(v.selectivity / 100) + 0.5) end

return {
  about = "Count the elements of two columns that pass two filters: which way through a tile is fastest?",
  template = "reduce",
  combine = "sum",
  cases = { axis("n", { Gi }), axis("selectivity", { 90 }) },
  small = { n = { 1, 20011 } },
  axes = {
    axis("traversal", { "direct", "tiled" }),
    axis("staging", { "global", "local" }),
    axis("layout", { "linear", "coalesced" }),
    axis("items", { 4 }),
    axis("block", { 128 }),
    axis("waves", { 256 }), -- with a block for each small tile, atomics would set the pace, not memory
  },
  rules = {
    rule("selectivity is a percentage", function(v) return v.selectivity >= 0 and v.selectivity <= 100 end),
  },
  args = function(v)
    local column = { fill = uniform(0, RANGE - 1) }
    return {
      output("count", "u64"), input("a", "i32", column), input("b", "i32", column), scalar("limit", "i32", limit(v)),
    }
  end,
  body = { "keep = a < limit;", "keep = b < limit;" },
  expect = {
    count = function(_, at, v)
      local count, below = 0, limit(v)
      for i = 0, v.n - 1 do
        if at.a[i] < below and at.b[i] < below then count = count + 1 end
      end
      return count
    end,
  },
  metrics = function(v, out) return { count = out.count[0], share = out.count[0] / v.n } end,
}
