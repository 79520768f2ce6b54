-- The whole device reads one working set again and again, in a single launch, and adds it up.
local VECTOR_BYTES = 16

local function plan(v)
  local vectors = v.footprint // VECTOR_BYTES
  if v.block % device.warp ~= 0 then skip("the block is not a whole number of warps") end
  if v.load == "texture" and not device.texture then skip(device.arch .. " has no textures") end
  if v.load == "texture" and vectors > (device.max_texture_elements or 1 << 27) then
    skip("the footprint is over the largest texture")
  end
  local laps = cdiv(v.traffic, vectors * VECTOR_BYTES)
  -- Small values, so that a block's sum fits 32 bits.
  local data = input("data", "u32", { length = 4 * vectors, fill = uniform(1, 1023) })
  local total = output("total", "u64", { length = 1, init = 0 })
  total.reduction = true
  local unit = render("read.cu.in", { BLOCK = v.block, ITEMS = v.items, LOAD = v.load })
  return {
    args = { total, data },
    steps = {
      launch(unit, "hd_reread", {
        grid = cdiv(laps * vectors, v.block * v.items), block = v.block,
        args = {
          total, v.load == "texture" and texture(data, 4) or data, scalar("vectors", "u32", vectors),
          scalar("step", "u32", v.block % vectors), scalar("reads", "u64", laps * vectors),
        },
      }),
    },
    reference = {
      launch(render("reference.cu.in", {}, { key = "" }), "hd_add_up", {
        grid = math.min(cdiv(vectors, 256), 1024), block = 256,
        args = { total, data, scalar("words", "u64", 4 * vectors), scalar("laps", "u64", laps) },
      }),
    },
    bytes = laps * vectors * VECTOR_BYTES,
  }
end

return {
  about = "Reads one working set again and again",
  parameters = {
    parameter("footprint", nil,
      { case = true, least = VECTOR_BYTES, most = 16 * Gi, about = "Bytes of the working set; whole 16s are read" }),
    parameter("traffic", 4 * Gi, { case = true, least = 1, most = 1024 * Gi, about = "Bytes to read, at least" }),
    parameter("load", "default", { folder = "loads" }),
    -- With a power of two, many blocks would read the same lines at the same time, and share one miss.
    parameter("items", 31, { least = 1, most = 256 }),
    parameter("block", 512, { least = 1 }),
  },
  plan = plan,
}
