local NINE_IN_TEN = 3.65 -- the exponent at which Zipf's law gives the first key 90%

return {
  about = "Count 2^28 keys: where should the bins live, and what do skewed keys cost?",
  template = "group",
  cases = { axis("n", { 256 * Mi }), axis("bins", { 8, 256, 4096, 65536 }), axis("keys", { "uniform", "skewed" }) },
  small = { n = { 1, 20011 }, bins = { 7 } },
  axes = "auto",
  args = function(v)
    local fill = v.keys == "skewed" and zipf(v.bins, NINE_IN_TEN) or uniform(0, v.bins - 1)
    return { output("counts", "u32", { length = v.bins }), input("x", "i32", { fill = fill }) }
  end,
  body = "key = x; counts = 1;",
  expect = {
    counts = function(bin, at, v)
      local count = 0
      for i = 0, v.n - 1 do count = count + (at.x[i] == bin and 1 or 0) end
      return count
    end,
  },
}
