-- A user's own source, which caller.cu calls through an export.
return {
  source = "axpy.cu",
  entry = "axpy",
  cases = { axis("n", { 300 }), axis("type", { "f32" }) },
  axes = { axis("BLOCK", { 32, 64 }), axis("SIGN", { 1, -1 }) },
  rules = { rule("one wrong variant", function(v) return v.SIGN == 1 or v.BLOCK == 32 end) },
  launch = function(v) return { grid = cdiv(v.n, v.BLOCK), block = v.BLOCK } end,
  args = function(v)
    return { inout("y", v.type), input("x", v.type), scalar("a", v.type, 2), scalar("n", "u32", v.n) }
  end,
  expect = { y = function(i, at) return 2 * at.x[i] + at.y[i] end },
}
