-- The faults of a template's plan: for each kind, the ways to plant it. A way changes the draft (see mutated.lua), or
-- gives false if the plan has no place for it.
local mutant = import("mutant")

local IDLE, ONCE, BLOCK, WARP, NEXT_BLOCK, NEXT_THREAD, BARRIER = 1, 2, 3, 4, 5, 6, 7 -- as in switches.h
local COPY, ZERO, COARSEN = 0, 1, 2 -- as in spoil.cu.in

local function any(list, wanted)
  local kept = {}
  for _, item in ipairs(list) do kept[#kept + 1] = (not wanted or wanted(item)) and item or nil end
  return #kept > 0 and mutant.pick(kept)
end

local function is_safe_launch(step) return step.op == "launch" and not step.instrumented.may_hang end

-- A launch of one thread only starts or finishes, so the others are chosen more often.
local function any_launch(draft)
  local step = any(draft.steps, is_safe_launch)
  return step and step.block == 1 and any(draft.steps, is_safe_launch) or step
end

local function in_kernel(fault)
  return function(draft)
    local step = any_launch(draft)
    if step then step.switch = { fault, mutant.place(1 << 30), math.random(0, 1 << 30) } end
    return step
  end
end

local function drop_barrier(draft)
  local step = any(draft.steps, function(one)
    return is_safe_launch(one) and one.block ~= 1 and one.instrumented.barriers > 0
  end)
  if step then step.switch = { BARRIER, math.random(step.instrumented.barriers), 0 } end
  return step
end

local function drop_step(draft)
  local step = any(draft.steps, function(one) return one.op ~= "constant" end)
  if step and step.counted then step.switch = { IDLE, 0, 0 } elseif step then step.dropped = true end
  return step
end

local function shorten_copy(draft)
  local step = any(draft.steps, function(one) return one.op == "copy" and one.bytes > 1 end)
  if step then step.bytes = step.bytes - mutant.length(step.bytes - 1) end
  return step
end

local function nudge_scalar(draft)
  local step, places = any_launch(draft), {}
  for k, argument in ipairs(step and step.args or {}) do
    local value = math.type(argument.value) == "integer" and not argument.float and argument.value
    places[#places + 1] = value and value > 1 and value < types[argument.type].highest and k or nil
  end
  if #places == 0 then return false end
  local place = mutant.pick(places)
  local old = step.args[place]
  step.args[place] = scalar(old.name, old.type, old.value + mutant.pick({ -1, 1 }))
  return true
end

local function on_device(buffer) return (buffer.memory or "device") == "device" end

local function has_digits_to_lose(buffer) return on_device(buffer) and buffer.float and buffer.element_bytes > 1 end

-- `extent` gives the first element and their number, out of so many.
local function in_data(side, way, extent, ahead)
  return function(draft)
    local buffer = any(draft[side], way == COARSEN and has_digits_to_lose or on_device)
    local count = buffer and draft.span(buffer) - (ahead or 0)
    if not buffer or count < 1 then return false end
    local first, length = extent(count)
    draft.spoiled = { side = side, buffer = buffer, way = way, first = first, count = length, ahead = ahead or 0 }
    return true
  end
end

local function one(count) return mutant.place(count), 1 end

local function all(count) return 0, count end

local function some(count)
  local length = mutant.length(count)
  return mutant.place(count - length + 1), length
end

return {
  right = { function() return true end },
  element = { in_data("results", COPY, one), in_data("inputs", ZERO, one) },
  warp = { in_kernel(WARP) },
  block = { in_kernel(BLOCK), shorten_copy },
  index = {
    in_kernel(NEXT_BLOCK), in_kernel(NEXT_THREAD), nudge_scalar,
    in_data("inputs", COPY, one, 1), in_data("inputs", COPY, all, 1),
  },
  barrier = { drop_barrier },
  stale = { in_kernel(ONCE), in_data("results", COPY, some) },
  precision = { in_data("inputs", COARSEN, all), in_data("results", COARSEN, all), in_data("results", COARSEN, some) },
  launch = { drop_step },
}
