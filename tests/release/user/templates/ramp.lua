-- Uses what the first release's manual offered to a template. Its files stand flat, as they did there.
return {
  about = "Applies a formula, in a layout",
  parameters = {
    parameter("n", nil, { case = true, least = 1 }),
    parameter("block", 32, { least = 1, most = 1024, power_of_two = true, about = "Threads a block" }),
    parameter("items", 1, { values = { 1, 2 } }),
    parameter("layout", "coalesced", { layout = true }),
  },
  fields = { "formula" },
  rules = { rule("a small tile", function(v) return v.block * v.items <= 4096 end) },
  metrics = function(v) return { tile = v.block * v.items } end,
  plan = function(v, job)
    if v.block == 1 then skip("one thread is no block", "unsupported") end
    if not mentions(job.formula, "x") then job.fail("formula", "%s ignores x", job.name) end
    local a, n = job.named, scalar("n", "u32", v.n)
    local values = {
      FORMULA = expand("ramp/formula.in", { TEXT = job.formula }),
      T = "hd_" .. a.x.type,
      INDEX = job.full.n > 2 ^ 31 and "hd_u64" or "hd_u32",
    }
    local plain = render("ramp/plain.cu.in", values)
    values.BLOCK, values.ITEMS, values.SLOT = v.block, v.items, slot_of(v.layout, v.block, v.items, v)
    local unit = render("ramp.cu.in", values, { alone = true, options = { "-DRAMP_ONE=1" } })
    local staged = temporary("staged", "u32", { length = v.n + 4 })
    local seven = constant("seven", "u32", { length = 1, fill = 7 })
    local numbers = work("numbers", "u32", { length = v.n })
    local grid, bytes = cdiv(v.n, v.block * v.items), v.n * a.x.element_bytes
    local apply = launch(unit, "hd_ramp", { grid = grid, block = v.block, args = { a.y, pointer(staged, 16), n } })
    return {
      setup = { launch(plain, "hd_runtime_number", { grid = cdiv(v.n, 64), block = 64, args = { numbers, n } }) },
      steps = {
        load_constant(unit, "seven", seven),
        set({ to = staged, bytes = 16, value = 255 }),
        copy({ to = staged, to_offset = 16, from = a.x, bytes = bytes }),
        apply,
        launch(unit, "hd_count", { grid = 1, block = 1, args = { a.blocks, grid_of(apply) } }),
      },
      reference = { launch(plain, "hd_plain", { grid = cdiv(v.n, 64), block = 64, args = { a.y, a.x, numbers, n } }) },
      bytes = 2 * bytes,
      passes = 2,
    }
  end,
}
