-- Runs a body on records of several fields. Each buffer among the spec's arguments is one field, and the axis
-- `record` says how all of them are arranged in the one buffer, `records`, that the kernel works on.
local arrangement = import("arrangement")

-- Sorts the arguments, and notes which fields the body uses.
local function sort_arguments(job)
  local fields, scalars, body = {}, {}, table.concat(job.stages, "\n")
  for _, argument in ipairs(job.args) do
    local role = argument.role
    if argument.name == "records" or argument.name == "i" then
      job.fail(argument, "the name %s is taken in the template records", argument.name)
    elseif role == "scalar" and argument.type ~= "struct" then
      scalars[#scalars + 1] = argument
    elseif role == "input" or role == "output" or role == "inout" then
      argument.used = mentions(body, argument.name)
      argument.written = argument.used and role ~= "input"
      fields[#fields + 1] = argument
    else
      job.fail(argument, "%s must be a field (input, output or inout) or a scalar", argument.name)
    end
  end
  if #job.stages == 0 then job.fail("body", "the template records needs a body") end
  for _, field in ipairs(fields) do
    if field.written then return fields, scalars end
  end
  job.fail("body", "the body writes no field, so there is nothing to check")
end

local function check_width(v, fields, word)
  for _, field in ipairs(v.record == "aos" and { word } or fields) do
    if field.used ~= false and v.width * field.element_bytes > device.max_access_bytes then
      skip(("%d elements of %s are wider than the widest access"):format(v.width, field.type))
    end
  end
  if v.record == "aosoa" and v.group < v.width then skip("a vector would cross the end of a group") end
end

-- Fields of one type are compared as that type, and mixed ones by their bits.
local function word_of(fields)
  local word = { type = fields[1].type, element_bytes = fields[1].element_bytes }
  for _, field in ipairs(fields) do
    if field.type ~= word.type then
      word.element_bytes = math.min(word.element_bytes, field.element_bytes)
      word.type = "u" .. 8 * word.element_bytes
    end
  end
  return word
end

local function scalar_parameters(scalars)
  local parameters = {}
  for k, argument in ipairs(scalars) do parameters[k] = (", hd_%s %s"):format(argument.type, argument.name) end
  return table.concat(parameters)
end

-- The stages as one text, after the constants and locals that they name.
local function body_of(job)
  local lines = {}
  for k, constant in ipairs(job.constants) do
    lines[k] = ("constexpr auto %s = %s;"):format(constant.name, constant.value)
  end
  for name, type_name in pairs(job.locals or {}) do
    if not types[type_name] then job.fail("locals", "the local %s has the unknown type %s", name, type_name) end
    lines[#lines + 1] = ("hd_%s %s = 0;"):format(type_name == "f16" and "f32" or type_name, name)
  end
  for _, stage in ipairs(job.stages) do
    local text = stage:gsub("^%s+", ""):gsub("%s+$", ""):gsub("\n +", "\n")
    lines[#lines + 1] = #job.stages > 1 and "{\n    " .. text:gsub("\n", "\n    ") .. "\n}" or text
  end
  return table.concat(lines, "\n")
end

local function joined(first, second) return table.move(second, 1, #second, #first + 1, first) end

-- The set-up packs the fields, each filled as an array of its own. The reference packs what the body makes of them.
local function packing(v, values, args, entry, body)
  values.ENTRY, values.BODY = entry, body
  local unit = render("pack.cu.in", values)
  return { launch(unit, entry, { grid = cdiv(v.n, 256), block = 256, args = args }) }
end

local function plan(v, job)
  local fields, scalars = sort_arguments(job)
  local word, shape = word_of(fields), arrangement(v, fields)
  check_width(v, fields, word)
  local records = inout("records", word.type, { length = shape.bytes // word.element_bytes, fill = 0 })
  local originals, columns, bytes = {}, {}, 0
  for k, field in ipairs(fields) do
    originals[k] = input(field.name, field.type, { length = v.n, fill = field.fill or field.init })
    columns[#columns + 1] = field.used and pointer(records, field.start) or nil
    bytes = bytes + (not field.used and 0 or field.role == "inout" and 2 or 1) * v.n * field.element_bytes
  end
  local index, body = job.full.n > 1 << 31 and "u64" or "u32", body_of(job)
  local values = {
    FIELDS = fields, RECORD = v.record, GROUP = shape.group, GROUP_BYTES = shape.group_bytes, WORD = word,
    WIDTH = v.width, ITEMS = v.items, BLOCK = v.block, LOAD = v.load, STORE = v.store, INDEX = "hd_" .. index,
    SCALARS = scalar_parameters(scalars), BODY = body,
  }
  local rest = joined({ scalar("n", index, v.n) }, scalars)
  local step = launch(render("update.cu.in", values), "hd_update", {
    grid = cdiv(v.n, v.block * v.items * v.width), block = v.block,
    args = joined(v.record == "soa" and columns or { records }, rest),
  })
  local packed = joined(joined({ records }, originals), rest)
  return {
    args = joined({ records }, originals), steps = { step }, bytes = bytes,
    setup = packing(v, values, packed, "hd_runtime_setup_records", ""),
    reference = packing(v, values, packed, "hd_update_plainly", body),
  }
end

return {
  about = "Updates records of several fields, in any arrangement",
  fields = { "body", "locals" },
  parameters = {
    parameter("n", nil, { case = true, least = 1, about = "Records" }),
    parameter("record", "soa", { values = { "aos", "soa", "aosoa" } }),
    parameter("group", 32, { least = 2, most = 64 * Ki, power_of_two = true, about = "With aosoa: records a group" }),
    parameter("width", 1, { least = 1, most = 16, power_of_two = true, about = "Records a thread takes at once" }),
    parameter("items", 1, { least = 1, most = 64 }),
    parameter("block", 256, { least = 1 }),
    parameter("load", "default", { values = { "default", "streaming", "l2" } }),
    parameter("store", "default", { values = { "default", "streaming", "l2" } }),
  },
  plan = plan,
}
