local RANGE = 1000000

-- The selectivity is in percent.
local function limit(v) return math.floor(RANGE * v.selectivity / 100 + 0.5) end

return {
  about = "Write out the elements that pass a filter: what does it cost to keep their order?",
  template = "select",
  cases = {
    axis("n", { Gi }),
    axis("order", { "unordered", "ordered" }),
    axis("selectivity", { 1, 50, 90, 99 }),
  },
  small = { n = { 1, 5003 }, selectivity = { 1, 90 } },
  axes = {
    axis("traversal", { "direct", "tiled" }),
    axis("staging", { "global", "local" }),
    axis("layout", { "linear", "coalesced", "warp" }),
    axis("width", { 1, 4 }),
    axis("items", { 4 }),
    axis("block", { 128, 512 }),
    axis("prefetch", { 0, 128 }),
  },
  rules = {
    rule("a prefetch is for ordered blocks, which wait, and wide accesses", function(v)
      return v.prefetch == 0 or v.order == "ordered" and v.width > 1
    end),
    rule("selectivity is a percentage", function(v) return v.selectivity >= 0 and v.selectivity <= 100 end),
  },
  args = function(v)
    return {
      output("rows", "i32", { count = "count" }),
      output("count", "u64"),
      input("x", "i32", { fill = uniform(0, RANGE - 1) }),
      scalar("limit", "i32", limit(v)),
    }
  end,
  body = { "keep = x < limit;", "value = x;" },
  bytes = function(v) return 4 * v.n * (1 + v.selectivity / 100) end,
  expect = function(v)
    local passed
    local function passing(at)
      if passed then return passed end
      passed = {}
      for i = 0, v.n - 1 do passed[#passed + 1] = at.x[i] < limit(v) and at.x[i] or nil end
      return passed
    end
    return {
      count = function(_, at) return #passing(at) end,
      rows = function(i, at) return passing(at)[i + 1] or 0 end,
    }
  end,
  metrics = function(v, out) return { count = out.count[0], share = out.count[0] / v.n } end,
}
