local NATIONS, BELOW = 25, 4

local function over_nation(nation, at, v, column)
  local total = 0
  for i = 0, v.n - 1 do
    local joined = at.discount[i] < BELOW and at.nation_of[at.supplier[i]] == nation
    total = total + (not joined and 0 or column and column[i] or 1)
  end
  return total
end

return {
  about = "Filter sales, look up each supplier's nation, and total by it: where should the table be read?",
  template = "group",
  cases = { axis("n", { 256 * Mi }), axis("suppliers", { 2000, 200000 }) },
  small = { n = { 61, 9001 }, suppliers = { 307 } },
  axes = "auto",
  args = function(v)
    local by_nation = { length = NATIONS }
    return {
      output("sales", "u32", by_nation), output("revenue", "i64", by_nation),
      input("discount", "u8", { fill = uniform(0, 10) }),
      input("supplier", "i32", { fill = uniform(0, v.suppliers - 1) }),
      input("price", "i32", { fill = uniform(1, 100000) }),
      input("nation_of", "u8", { lookup = true, length = v.suppliers, fill = uniform(0, NATIONS - 1) }),
    }
  end,
  body = { ("keep = discount < %d;"):format(BELOW), "key = nation_of[supplier]; sales = 1; revenue = price;" },
  expect = {
    sales = function(nation, at, v) return over_nation(nation, at, v) end,
    revenue = function(nation, at, v) return over_nation(nation, at, v, at.price) end,
  },
}
