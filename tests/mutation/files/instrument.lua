-- Gives a copy of a unit that obeys switches.h. It knows CUDA's words and hd_peek, and nothing of any one template.
local copied = import("mutant").copied

return function(unit, entries)
  local barriers = 0
  local function rewrite(text)
    text = text:gsub("threadIdx%.x", "mutant_thread_x()"):gsub("blockIdx%.x", "mutant_block_x()")
    text = text:gsub("%f[%w_]hd_peek%b()%s*{", "%0 mutant_wait();")
    return (text:gsub("__syncthreads%(%)", function()
      barriers = barriers + 1
      return ("mutant_barrier(%d)"):format(barriers)
    end))
  end
  local made = copied(unit)
  made.alone, made.entries, made.symbols, made.preludes = true, {}, {}, { expand("switches.h", {}) }
  for _, prelude in ipairs(unit.preludes) do table.insert(made.preludes, rewrite(prelude)) end
  made.text = rewrite(unit.text)
  for entry in pairs(entries) do
    local found
    made.text, found = made.text:gsub("%f[%w_]" .. entry .. "%s*%b()%s*{", "%0 if (mutant_leaves()) return;")
    assert(found == 1, "cannot find the start of the kernel " .. entry)
  end
  -- Nothing here bounds a wait for another block of a cluster, or for a bulk copy.
  local all = table.concat(made.preludes) .. made.text
  return { unit = made, barriers = barriers, may_hang = all:find("mbarrier") or all:find("barrier%.cluster") }
end
