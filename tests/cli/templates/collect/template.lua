-- Calls every collective on one block's values, and leaves each thread's results in a row of `got`.
return {
  parameters = { parameter("block", 64, { least = 1 }), parameter("blocks", 3, { least = 1 }) },
  plan = function(v, job)
    local status = temporary("status", "u64", { length = 2 * v.blocks })
    local unit = render("kernel.cu.in", { BLOCK = v.block, GROUP = v.block % 128 == 0 and 64 or v.block })
    local args = { job.args[1], job.args[2], status }
    return {
      steps = {
        set({ to = status, bytes = 16 * v.blocks }),
        launch(unit, "hd_collect", { grid = v.blocks, block = v.block, args = args }),
      },
    }
  end,
}
