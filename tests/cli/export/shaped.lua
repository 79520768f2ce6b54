-- The transpose of a bf16 matrix, as a view with gaps. The kernel handles its elements as bits.
return {
  source = "shaped.cu",
  entry = "pick",
  launch = { grid = 7, block = 5 },
  args = {
    output("y", "bf16", { shape = { 7, 5 }, strides = { 1, 8 } }),
    input("x", "bf16", { shape = { 7, 5 }, fill = normal(0, 4) }),
    input("keep", "bool", { shape = { 7, 5 } }),
    scalar("otherwise", "bf16", 1.5),
  },
  expect = { y = function(i, at) return at.keep[i] ~= 0 and at.x[i] or 1.5 end },
}
