-- A permutation is the input's shape, and a digit for each dimension of the output.
local function read(v)
  local sizes, digits = tostring(v.permutation):match("^([%dx]+)_(%d+)$")
  assert(sizes, "write a permutation as a shape and an order, such as 64x100x3_201")
  local shape, dims, permuted = {}, {}, {}
  for size in sizes:gmatch("%d+") do shape[#shape + 1] = tonumber(size) end
  while shapes.count(shape) > v.most do
    local longest = 1
    for d, size in ipairs(shape) do longest = size > shape[longest] and d or longest end
    shape[longest] = cdiv(shape[longest], 2)
  end
  for digit in digits:gmatch("%d") do
    table.insert(dims, tonumber(digit))
    table.insert(permuted, shape[dims[#dims] + 1] or 1)
  end
  return { shape = shape, dims = dims, permuted = permuted }
end

return {
  about = "How close to a copy can a change of layout come?",
  template = "permute",
  cases = {
    axis("permutation", {
      "8192x8192_10", -- a transpose
      "8191x8193_10", -- the same, with no row aligned
      "32x2048x16x64_0213", -- tokens and heads change places
      "448x224x224x3_0312", -- three channels move to the front
      "24x20x18x18x20x24_543210", -- all dimensions are short, and reversed
    }),
    axis("type", { "f32" }),
    axis("most", { 1 << 40 }), -- elements; the longest dimension is halved until they fit
  },
  small = { most = { 1, 6000 } },
  axes = "auto",
  args = function(v)
    local permutation = read(v)
    return { output("y", v.type, { shape = permutation.permuted }), input("x", v.type, { shape = permutation.shape }) }
  end,
  dims = function(v) return read(v).dims end,
}
