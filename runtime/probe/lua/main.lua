-- What runtime/probe/probe.c calls. Each request has the `runs` so far, as JSON documents have them, and the
-- `device`'s facts.
local curves = import("curves")
local hierarchy = import("hierarchy")
local rounds = import("sweeps")
local summary = import("summary")

local probe = {}

-- The `sweeps` of round `request.round`, from 0, and whether it is the `last`.
function probe.plan(request)
  local round = request.round + 1
  return { sweeps = rounds[round](curves.gather(request.runs), request.device), last = round == #rounds }
end

-- The `hierarchy`, the `levels` that reports draw into the staircase, and the `tables` to print.
function probe.conclude(request)
  local found, levels = hierarchy(curves.gather(request.runs), request.device), {}
  for _, level in ipairs(found.levels) do
    if level.found then
      levels[#levels + 1] = { name = level.name, bytes = level.bytes, cycles = level.cycles, ns = level.ns }
    end
  end
  return { hierarchy = found, levels = levels, tables = summary(found) }
end

return probe
