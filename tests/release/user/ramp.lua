-- A spec of a user's own template, with a layout, an import and metrics of its own.
local weights = import("weights")

return {
  about = "y = weight * x + i + 7, and the number of blocks",
  template = "ramp",
  cases = { axis("n", { 1 * Mi }) },
  small = { n = { 333 } },
  axes = { axis("layout", { "coalesced", "backwards" }), axis("block", { 1, 32 }), axis("items", { 2 }) },
  args = { output("y", "u32"), input("x", "u32"), scratch("blocks", "u32", { length = 1, init = 0, read = true }) },
  formula = ("%d * x + i"):format(weights.x),
  metrics = function(v, out) return { blocks = out.blocks[0], layout_length = #v.layout } end,
}
