-- No shipped spec sums floats by group.
return {
  template = "group",
  cases = { axis("n", { 20011 }), axis("bins", { 2 }), axis("type", { "f32" }) },
  axes = "auto",
  args = function(v)
    return {
      output("totals", v.type, { length = v.bins }),
      input("bin", "i32", { fill = uniform(0, v.bins - 1) }), input("weight", v.type),
    }
  end,
  body = "key = bin; totals = weight;",
}
