return {
  about = "The running total of 2^28 numbers: how near to a copy does one pass come?",
  template = "prefix",
  cases = { axis("n", { 256 * Mi }), axis("type", { "u32", "f32" }) },
  small = { n = { 1, 20011 } },
  axes = "auto",
  args = function(v) return { output("totals", v.type), input("x", v.type, { fill = uniform(0, 7) }) } end,
  body = "value = x;",
  expect = function(v)
    local running = { [0] = 0 } -- of the first k
    return {
      totals = function(i, at)
        for k = #running, i do running[k + 1] = running[k] + at.x[k] end
        local facts = types[v.type]
        if facts.float or facts.bytes == 8 then return running[i + 1] end
        return (running[i + 1] - facts.lowest) % (1 << 8 * facts.bytes) + facts.lowest
      end,
    }
  end,
}
