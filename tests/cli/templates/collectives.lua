local function add(a, b) return a + b end

return {
  template = "collect",
  cases = { axis("block", { 1, 7, 32, 100, 512 }) },
  args = function(v)
    local threads = v.block * v.blocks
    return {
      output("got", "i64", { length = 8 * threads }),
      input("x", "i32", { length = threads, fill = uniform(-99999, 99999) }),
    }
  end,
  expect = {
    got = function(i, at, v)
      local thread, column = i // 8, i % 8 + 1
      local function over(first, count, combine)
        local total = count > 0 and at.x[first] or 0
        for k = first + 1, first + count - 1 do total = combine(total, at.x[k]) end
        return total
      end
      local function group(size, combine) return over(thread - thread % size, size, combine) end
      if column == 1 then return group(v.block, math.max) - group(v.block, math.min) end
      if column == 2 then return v.block end
      if column == 3 then return group(v.block % 128 == 0 and 64 or v.block, add) << 20 end
      if column == 6 then return over(0, thread, add) << 20 end
      if column == 7 then return group(v.block, add) << 20 end
      if column == 8 then return group(v.block % 4 == 0 and 4 or 1, math.max) << 20 end
      return thread % v.block == 0 and group(v.block, column == 4 and add or math.min) << 20 or 0
    end,
  },
}
