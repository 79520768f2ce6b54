return {
  source = "awkward.cu",
  entry = "spread",
  cases = { axis("n", { 200 }) },
  axes = { axis("STEPS", { 2, 4 }) },
  defines = { CHOICE = '"include/choice.h"' },
  launch = { grid = 1, block = 32 },
  args = function(v)
    return { output("y", "f32", { tolerance = 1e-5 }), input("x", "f32"), scalar("n", "i32", v.n) }
  end,
  reference = { entry = "plainly", launch = { grid = 1, block = 1 } },
}
