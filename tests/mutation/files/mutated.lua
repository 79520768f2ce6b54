-- Wraps any template, and adds the axis `mutant`. A mutant's steps are:
--
--   1. copy each result to a twin;
--   2. the template's steps, with the fault;
--   3. the template's steps as they are, on the twins;
--   4. the witness, which compares each result with its twin.
--
-- The data, the reference and the passes stay the template's own.
local faults, instrument, mutant = import("faults"), import("instrument"), import("mutant")

local COPY, copied = 0, mutant.copied
local is_result, is_scratch = { output = true, inout = true }, { scratch = true, temporary = true }

local function append(list, more) return table.move(more, 1, #more, #list + 1, list) end

-- Copies of the steps, on one stream, in which `replace` chooses each buffer.
local function rebound(steps, replace)
  local made, made_from = {}, {}
  for k, step in ipairs(steps) do
    local new = copied(step)
    made[k], made_from[step] = new, new
    new.stream, new.args = nil, step.args and {}
    new.to, new.from = step.to and replace(step.to), step.from and replace(step.from)
    for place, argument in ipairs(step.args or {}) do
      if argument.kind == "grid_of" then
        made_from[argument.step].counted, argument = true, grid_of(made_from[argument.step])
      elseif argument.buffer then
        argument = copied(argument)
        argument.buffer = replace(argument.buffer)
      elseif not argument.packed then
        argument = replace(argument)
      end
      new.args[place] = argument
    end
  end
  return made
end

local function instrument_units(steps)
  local entries, made = {}, {}
  for _, step in ipairs(steps) do
    if step.unit then entries[step.unit] = entries[step.unit] or {} end
    if step.entry then entries[step.unit][step.entry] = true end
  end
  for _, step in ipairs(steps) do
    if step.unit then
      made[step.unit] = made[step.unit] or instrument(step.unit, entries[step.unit])
      step.instrumented, step.unit = made[step.unit], made[step.unit].unit
    end
  end
end

-- What a fault may change: the `steps`, and the `inputs` and `results` that they name.
local function draft_of(plan, job)
  local draft, seen = { inputs = {}, results = {}, largest = 0 }, {}
  function draft.span(buffer)
    local array = job.array(buffer)
    local span = array.offset + 1
    for d, size in ipairs(array.shape) do span = span + (size - 1) * array.strides[d] end
    return span
  end
  draft.steps = rebound(plan.steps, function(buffer)
    local list = buffer.role == "input" and draft.inputs or is_result[buffer.role] and draft.results
    if list and not seen[buffer] then table.insert(list, buffer) end
    seen[buffer], draft.largest = true, math.max(draft.largest, draft.span(buffer))
    return buffer
  end)
  instrument_units(draft.steps)
  return draft
end

local function plant(kind, draft)
  local ways = copied(faults[kind])
  repeat
    if #ways == 0 then mutant.inapplicable() end
  until table.remove(ways, math.random(#ways))(draft)
end

local function like(draft, buffer, suffix)
  return temporary(buffer.name .. suffix, buffer.type, { length = draft.span(buffer) })
end

local function copy_whole(draft, to, from)
  return copy { to = to, from = from, bytes = draft.span(from) * from.element_bytes }
end

local function spoil_step(tools, to, from, spoiled)
  return launch(tools, "spoil", {
    grid = 1, block = 128,
    args = {
      to, from, mutant.format(to.type), scalar("way", "u32", spoiled.way), scalar("first", "u64", spoiled.first),
      scalar("count", "u64", spoiled.count), scalar("ahead", "u64", spoiled.ahead),
    },
  })
end

-- A fault in reading is a spoiled copy of an input; one in writing is a result spoiled afterwards.
local function faulty_steps(draft, number, tools, twins)
  local list, steps, spoiled = {}, draft.steps, draft.spoiled or {}
  if spoiled.side == "inputs" then
    local misread = like(draft, spoiled.buffer, "_misread")
    list = { copy_whole(draft, misread, spoiled.buffer), spoil_step(tools, misread, spoiled.buffer, spoiled) }
    steps = rebound(steps, function(buffer) return buffer == spoiled.buffer and misread or buffer end)
  end
  local patience = (device.backend == "emu" and 1 << 10 or 1 << 15) + draft.largest // 8
  for _, step in ipairs(steps) do
    if step.op == "launch" and not step.dropped then
      local args = {}
      for k, value in ipairs(append(append({ number }, step.switch or { 0, 0, 0 }), { patience })) do
        args[k] = scalar("word" .. k, "u32", value)
      end
      table.insert(list, launch(step.unit, "mutant_plant", { grid = 1, block = 1, args = args }))
    end
    list[#list + 1] = not step.dropped and step or nil
  end
  if spoiled.side == "results" then
    local result = spoiled.buffer
    table.insert(list, spoil_step(tools, result, spoiled.way == COPY and twins[result] or result, spoiled))
  end
  return list
end

local function witness_steps(draft, number, tools, twins, typical)
  local list = {}
  for _, result in ipairs(draft.results) do
    local got, about = result, { type = result.type, count = draft.span(result), typical = typical }
    about.unordered = result.compare == "unordered"
    for _, other in ipairs(draft.results) do
      if other.name == result.count then about.counter, about.counter_bytes = twins[other], other.element_bytes end
    end
    if (result.memory or "device") ~= "device" then
      got = like(draft, result, "_fetched")
      table.insert(list, copy_whole(draft, got, result))
    end
    table.insert(list, launch(tools, "witness",
      { grid = 1, block = mutant.WITNESS_BLOCK, args = mutant.witness_args(number, got, twins[result], about) }))
  end
  return list
end

local function mutate(plan, v, job, options)
  local kind, number = mutant.read(v)
  local draft, tools = draft_of(plan, job), render("spoil.cu.in", {}, { alone = true, key = "" })
  plant(kind, draft)
  local steps, twins = {}, {}
  local right = rebound(plan.steps, function(buffer)
    if not is_result[buffer.role] and not is_scratch[buffer.role] then return buffer end
    if not twins[buffer] then
      twins[buffer] = like(draft, buffer, "_twin")
      steps[#steps + 1] = buffer.role ~= "temporary" and copy_whole(draft, twins[buffer], buffer) or nil
    end
    return twins[buffer]
  end)
  append(append(steps, faulty_steps(draft, number, tools, twins)), right)
  plan.steps = append(steps, witness_steps(draft, number, tools, twins, options.typical))
  if options.oracle == "expect" then plan.reference = nil end
  return plan
end

return function(template, options)
  local wrapped = copied(template)
  wrapped.parameters = append({ parameter("mutant", nil, {}) }, template.parameters)
  wrapped.suggest, wrapped.metrics = nil, nil
  function wrapped.plan(v, job) return mutate(template.plan(v, job), v, job, options) end
  return wrapped
end
