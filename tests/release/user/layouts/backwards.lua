return {
  about = "The last thread takes the first slot",
  slot = function(v) return ("item * BLOCK + (%d - thread)"):format(v.block - 1) end,
  rules = { rule("whole warps", function(v) return v.block % 32 == 0 end) },
}
