-- Thread i goes round 32 rows of 128 bytes, from element i % 64 * stride.
local function column_sum(thread, at, v)
  local sum = 0
  for row = 0, math.min(v.reads, 32) - 1 do
    sum = sum + at.cells[thread * v.stride + row * 128 // types[v.type].bytes]
  end
  return sum * cdiv(v.reads, 32)
end

return {
  about = "Which strides make shared memory slow, and does padding cure them?",
  template = "banks",
  cases = {
    axis("n", { 256 * Ki }),
    axis("reads", { 2048 }),
    axis("stride", { 1, 2, 3, 4, 8, 16, 32, 33 }),
    axis("padding", { 0, 1 }), -- a case, so that the table shows the slow ones too
  },
  small = { n = { 333 }, reads = { 64 } },
  expect = function()
    local known = {}
    return {
      sums = function(i, at, v)
        known[i % 64] = known[i % 64] or column_sum(i % 64, at, v)
        return known[i % 64]
      end,
    }
  end,
}
