-- Lowers a variant with symbols for its sizes. That gives a path: the operation in formulas, and the conditions under
-- which lowering would take the same turns.
--
-- A path has `conditions`, `pinned_at` (see symbols.record) and, unless it is refused with a reason `why`, these:
--   turns     of the loops that lowering took
--   arrays    the caller's buffers, as a bundle's signature has them
--   declared  the names of the spec's own arguments, as a set, but for lookup tables that the body may cast
--   lengths   the elements of each buffer, by name
--   scalars   the nodes of the spec's scalars that do not depend on the sizes
--   scratch   { name, bytes }
--   steps     as in a bundle, but a launch has `unit`, the key of its source, and `entry`
-- Where a formula stands, it is wrapped as { formula = ... }. Numbers stand as they are.
local check = require("check")
local conditions = require("conditions")
local dimensions = require("dimensions")
local formula = require("formula")
local host = require("host")
local lower = require("lower")
local shapes = require("shapes")
local symbols = require("symbols")
local types = require("types")
local variants = require("variants")

local trace = {}

local function hex(bytes) return (bytes:gsub(".", function(byte) return ("%02x"):format(byte:byte()) end)) end

local function wrapped(value)
  if symbols.is(value) then return { formula = value.formula } end
  if type(value) ~= "table" then return value end
  local copy = {}
  for key, item in next, value do copy[key] = wrapped(item) end
  return copy
end

-- The spec's scalars become symbols too, since a template may compute with their values.
function trace.watch_scalars(spec)
  local declared = spec.fields.args
  spec.plain_args = declared
  function spec.fields.args(v)
    local args = check.copy(variants.resolve(declared, v) or {})
    for k, argument in ipairs(args) do
      local value = argument.value
      local number = value == true and 1 or value == false and 0 or value
      if number and not symbols.is(number) then
        args[k] = check.copy(argument)
        args[k].node =
          formula.scalar(argument.name, argument.float and number * 1.0 or check.whole(number), argument.float)
        args[k].value = type(value) == "number" and symbols.new(value, args[k].node) or value
      end
    end
    return args
  end
end

local function add_fields(fields, argument, offset)
  for _, member in ipairs(argument.members or {}) do add_fields(fields, member.field, offset + member.offset) end
  local value = argument.node and symbols.new(0, argument.node) or argument.value
  fields[#fields + 1] = symbols.is(value) and { offset = offset, type = argument.type, value = value } or nil
  return fields
end

local function overwrite(bytes, offset, new)
  return bytes:sub(1, 2 * offset) .. new .. bytes:sub(2 * offset + #new + 1)
end

local function value_argument(lowered, given)
  local bytes, fields = lowered.bytes, add_fields({}, given, 0)
  for _, field in ipairs(fields) do bytes = overwrite(bytes, field.offset, ("00"):rep(types.of[field.type].bytes)) end
  return { bytes = bytes, fields = fields }
end

local function source_key(unit)
  local command = { table.concat(unit.options, "\n"), table.concat(unit.folders, "\n"), tostring(unit.host_code) }
  return host.hash(table.concat(unit.preludes) .. unit.text .. table.concat(command, "\n"))
end

-- A bundle has these as numbers, so each value of theirs makes a path of its own.
local CONSTANT_KEYS = { "cluster", "value", "box", "steps", "swizzle", "promotion" }

local function pin_constants(part)
  for _, key in ipairs(CONSTANT_KEYS) do
    part[key] = symbols.pin(part[key])
    for k, number in ipairs(type(part[key]) == "table" and part[key] or {}) do part[key][k] = symbols.pin(number) end
  end
end

local function own_step(lowered, given, units)
  local step, unit = check.copy(lowered), lowered.unit and units[lowered.unit + 1]
  step.unit, step.stream, step.blocking = unit and unit.key, nil, nil
  step.entry, step.symbol = step.entry and unit.entries[step.entry + 1], step.symbol and unit.symbols[step.symbol + 1]
  pin_constants(step)
  for k, argument in ipairs(lowered.args or {}) do
    pin_constants(argument)
    if argument.texture then check.skip("it reads through a texture, which would have to be made for each call") end
    if argument.bytes then step.args[k] = value_argument(argument, given.args[k]) end
  end
  return step
end

local function is_dense(buffer) return not buffer.strides and buffer.stride == 1 end

local function span_bytes(buffer)
  local reach = buffer.strides and shapes.reach(buffer) or buffer.offset + (buffer.count - 1) * buffer.stride + 1
  return check.whole(reach) * types.of[buffer.type].bytes
end

-- The step that gives an output or a scratch buffer its `init`, if one can.
local function start_of(buffer)
  local fill, bytes = buffer.fills and buffer.fills[1], types.of[buffer.type].bytes
  if not fill or fill.kind ~= "constant" or buffer.role ~= "output" and buffer.role ~= "scratch" then return nil end
  if buffer.memory ~= "device" or buffer.role == "output" and not is_dense(buffer) then return nil end
  local value = symbols.pin(fill.infinite and fill.lo * math.huge or fill.lo)
  local first = buffer.role == "output" and buffer.offset * bytes or 0
  return {
    op = "set", to = buffer.name, to_offset = first, bytes = span_bytes(buffer) - first,
    pattern = hex(host.element_bytes(buffer.type, value)),
  }
end

local function array_of(buffer, argument, role)
  local array = { name = buffer.name, type = buffer.type, role = role, memory = buffer.memory, offset = buffer.offset }
  local shape = argument.shape or argument.flattened
  array.shape, array.length = shape, not shape and buffer.count or nil
  array.strides = argument.strides or shapes.contiguous(shape or { buffer.count }, buffer.stride)
  return array
end

-- The buffers that the steps use, as a set.
local function buffers_used(steps)
  local used = {}
  for _, step in ipairs(steps) do
    for _, name in next, { step.to, step.from } do used[name] = true end
    for _, argument in ipairs(step.args or {}) do used[argument.buffer or argument.tensor_map or ""] = true end
  end
  return used
end

local function place_buffers(path, plan, made)
  local used, named = buffers_used(plan.steps), made.context.named
  local function place(buffer)
    if (named[buffer.name] or {}).init_for_checks then buffer.fills = nil end
    local start, role = start_of(buffer), buffer.role
    local internal = role == "scratch" or role == "work"
    path.lengths[buffer.name] = buffer.count
    table.insert(path.steps, start)
    if role == "scratch" and buffer.memory == "device" and (start or not buffer.fills) then
      table.insert(path.scratch, { name = buffer.name, bytes = span_bytes(buffer) })
    elseif used[buffer.name] or not internal and not made.planned.args then
      role = (internal or role == "output" and buffer.fills and not start) and "inout" or role
      table.insert(path.arrays, array_of(buffer, named[buffer.name] or {}, role))
    end
  end
  for _, list in ipairs({ plan.data.buffers, plan.scratch }) do
    for _, buffer in ipairs(list) do place(buffer) end
  end
end

local function operation(spec, v, rules)
  for name, parameter in next, spec.parameters do
    if symbols.is(rawget(v, name)) then dimensions.check_value(nil, parameter, v[name]) end
  end
  for _, rule in ipairs(rules) do
    if not rule.test(v) then check.skip(rule.why) end
  end
  local plan, made = lower.operation(spec, v)
  local path = { arrays = {}, scratch = {}, steps = {}, scalars = {}, declared = {}, lengths = {} }
  for _, unit in ipairs(plan.units) do unit.key = source_key(unit) end
  place_buffers(path, plan, made)
  local starts = #path.steps
  for k, lowered in ipairs(plan.steps) do
    table.insert(path.steps, own_step(lowered, made.planned.steps[k], plan.units))
    for _, argument in ipairs(lowered.args or {}) do
      argument.grid_of = argument.grid_of and argument.grid_of + starts
    end
  end
  path = wrapped(path)
  for _, argument in ipairs(made.job.args) do
    path.declared[argument.name] = not argument.may_be_cast
    path.scalars[#path.scalars + 1] = argument.node and { node = argument.node, type = argument.type } or nil
  end
  path.units = plan.units
  return path
end

-- `least` has, for each size that is to be a symbol, the least that it may be. `spec` is restricted to v's axes.
-- With `most_turns`, the path is refused if its loops take more.
function trace.path(spec, v, rules, least, most_turns)
  host.renew_time()
  local recorded, pinned_at = symbols.record(v, most_turns)
  v = variants.copy(spec, v)
  for name, bound in next, least do v[name] = symbols.new(v[name], formula.size(name, bound)) end
  local lowered, path = pcall(check.unless_skipped, operation, spec, v, rules)
  local within, spent = pcall(symbols.spend, 0) -- a pcall on the way may have hidden it
  symbols.record({})
  if not within then lowered, path = false, spent end
  if not lowered or path.skip then path = { why = lowered and path.skip or tostring(path) } end
  path.conditions, path.pinned_at, path.turns = recorded, pinned_at, within and spent or nil
  return path
end

-- A part of a path as text, which is the same for equal parts. With `sizes`, it has their values in place of formulas.
function trace.text(part, sizes)
  if type(part) ~= "table" then return tostring(check.whole(part)) end
  if part.formula then
    return formula.key(sizes and check.whole(formula.evaluate(part.formula, sizes)) or part.formula)
  end
  if sizes and part.fields then
    local bytes = part.bytes
    for _, field in ipairs(part.fields) do
      local value = formula.evaluate(field.value.formula, sizes)
      bytes = overwrite(bytes, field.offset, hex(types.pack("", "a value", types.of[field.type], value)))
    end
    return bytes
  end
  local words = {}
  for k, key in ipairs(check.sorted_keys(part)) do words[k] = key .. "=" .. trace.text(part[key], sizes) end
  return "{" .. table.concat(words, " ") .. "}"
end

function trace.operation_text(path, sizes) return trace.text({ path.arrays, path.scratch, path.steps }, sizes) end

-- Calls `visit` on each node of a path's operation and conditions.
function trace.walk(path, visit)
  local seen = {}
  local function walk(part)
    if type(part) ~= "table" then return end
    if part.formula then return formula.walk(part.formula, seen, visit) end
    for _, item in next, part do walk(item) end
  end
  walk({ path.arrays, path.scratch, path.steps })
  for _, node in ipairs(path.conditions or conditions.new()) do formula.walk(node, seen, visit) end
end

-- Whether an integer of a path overflows at these sizes. Lua wraps it, and the launcher gives it no value.
function trace.overflows(path, sizes)
  local known, found = check.copy(sizes), false
  local function range_of(part) return formula.evaluate(part, known), formula.evaluate(part, known) end
  trace.walk(path, function(node)
    local rounded = formula.range_from_parts(node, range_of)
    local magnitude = math.abs(rounded)
    -- The largest integers round to 2^63 too, but keep their sign.
    local wraps = magnitude == 2 ^ 63 and (formula.evaluate(node, known) < 0) ~= (rounded < 0)
    found = found or wraps or magnitude > 2 ^ 63 and magnitude < math.huge
  end)
  return found
end

function trace.shapes_show(path, name)
  local shown, found = {}, false
  for k, array in ipairs(path.arrays) do shown[k] = { array.shape, array.length, array.strides } end
  trace.walk({ arrays = shown }, function(node) found = found or node.op == "size" and node.name == name end)
  return found
end

function trace.value(part, known) return type(part) == "table" and formula.evaluate(part.formula, known) or part end

-- 0 for a step that is no launch.
function trace.threads(step, known)
  local threads = step.grid and 1.0 or 0
  for k, blocks in ipairs(step.grid or {}) do
    threads = threads * trace.value(blocks, known) * trace.value(step.block[k], known)
  end
  return threads
end

function trace.most_elements(path, sizes)
  local most, known = 0, check.copy(sizes)
  for _, array in ipairs(path.arrays) do
    local count = 1.0
    for _, size in ipairs(array.shape or { array.length }) do count = count * trace.value(size, known) end
    most = math.max(most, count)
  end
  return most
end

return trace
