-- A spec says what to compute, and in which ways it may be done. Heddle writes a kernel for each way.
--
--   heddle space @NAME@.lua     counts the variants
--   heddle check @NAME@.lua     checks each one at the `small` sizes; needs no GPU
--   heddle run @NAME@.lua       checks, times and ranks them at full size
--   heddle export @NAME@.lua    writes the winner as standalone source
return {
  about = "y = a * x + y",

  -- `map` does the same to every element. `reduce` combines a `value` of each into one result.
  template = "map",

  -- The kernel's arguments. A buffer has n elements, and inputs are filled with seeded values unless
  -- you say otherwise: input("x", "f32", { fill = uniform(0, 1) }), or { fill = "x.npy" }.
  args = function(v)
    return { inout("y", v.type), input("x", v.type), scalar("a", v.type, 2) }
  end,

  -- C statements on one element. Each argument stands for its element, and `i` is the index.
  body = "y = a * x + y;",

  -- What is asked. Variants are ranked within each combination of these.
  cases = {
    axis("n", { 64 * Mi }),
    axis("type", { "f32" }),
  },

  -- Sizes for `check` and the emulator. Odd ones exercise the last, partial tile.
  small = { n = { 1, 4099 } },

  -- How it is done. Every combination is a variant. Try more without editing: --set block=64..1024:64,
  -- or an axis that is not listed here, such as --set load=default,streaming.
  axes = {
    axis("layout", { "linear", "coalesced" }), -- which elements of a block's tile each thread takes
    axis("width", { 1, 4 }), -- elements in one access
    axis("items", { 1, 4 }), -- accesses a thread
    axis("block", { 256 }), -- threads a block
  },

  -- A rule that gives false removes a combination. `device` holds the target's facts.
  rules = {
    rule("with one item the layouts are the same", function(v) return v.items > 1 or v.layout == "coalesced" end),
    rule("a block is whole warps", function(v) return v.block % device.warp == 0 end),
  },

  -- Variants are compared with a plain kernel made from `body`. This checks that kernel in turn, with code
  -- that shares nothing with it: element i of y, from what the buffers held at the start.
  expect = {
    y = function(i, at) return 2 * at.x[i] + at.y[i] end,
  },
}
