-- One variant as a source file: its kernels, its launch function and its main.
local calls = import("calls")
local checksum = import("checksum")
local interface = import("interface")
local isolate = import("isolate")
local options = import("options")
local spelling = import("spelling")
local vendors = import("vendors")

local variant = {}

-- The set-up or the reference, as a function of the buffers that it uses; nil if it has no steps.
local function routine(name, steps, scope, pointers)
  if #steps == 0 then return nil end
  local used, parameters = calls.buffers(steps), {}
  for _, pointer in ipairs(pointers) do parameters[#parameters + 1] = used[pointer.buffer] and pointer or nil end
  local constants, body = calls.statements(steps, setmetatable({ exposed = {} }, { __index = scope }))
  return { name = name, parameters = parameters, body = table.move(body, 1, #body, #constants + 1, constants) }
end

local function pairs_text(values, case)
  local words = {}
  for _, pair in ipairs(values) do
    words[#words + 1] = pair.case == case and ("%s=%s"):format(pair.name, pair.value) or nil
  end
  return spelling.comment(table.concat(words, " "))
end

-- What ends a unit's source: the names by which the host code reaches its kernels and its constants.
local function tail_of(unit, gpu)
  local list = { ("static %sError_t hd_load() { return %sSuccess; }\n"):format(gpu, gpu) }
  for k, entry in ipairs(unit.entries) do
    list[#list + 1] = ("static const auto hd_entry_%d = &%s;\n"):format(k - 1, (entry:gsub("^%s*&?%s*:*", "")))
  end
  for k, symbol in ipairs(unit.symbols) do
    list[#list + 1] = ([[
static GPUError_t hd_fill_%d(const void *hd_from, size_t hd_bytes, GPUStream_t hd_stream)
{
    return GPUMemcpyToSymbolAsync(%s, hd_from, hd_bytes, 0, GPUMemcpyDefault, hd_stream);
}
]]):gsub("GPU", gpu):format(k - 1, (symbol:gsub("^:*", "")))
  end
  return table.concat(list)
end

-- A user's source stands in an inline namespace, where `::name` and argument-dependent lookup find what it declares.
-- Two in one file would find each other's.
local function isolate_units(job, name, vendor)
  local units, plain_count = {}, 0
  for _, unit in ipairs(job.plan.units) do plain_count = plain_count + (unit.plain and 1 or 0) end
  for k, unit in ipairs(job.plan.units) do
    local keyword = (not unit.plain and "" or plain_count == 1 and "inline " or "HEDDLE_INLINE ") .. "namespace"
    local namespace = ("%s_unit_%d"):format(name, k - 1)
    local defines, flags = options.read(unit.options, vendor, job.target)
    local source, obstacle =
      isolate.unit(unit, defines .. job.sources[k], keyword, namespace, vendor, tail_of(unit, vendor.prefix))
    obstacle = job.obstacles[k] ~= "" and job.obstacles[k] or obstacle
    units[k] = {
      namespace = namespace, flags = flags,
      declares_cluster = not unit.shipped and job.sources[k]:find("cluster_dims", 1, true) ~= nil,
      text = expand("unit.in", {
        source = source, obstacle = obstacle or false, code = job.code[k] or false, namespace = namespace,
        gpu = vendor.prefix,
      }),
    }
  end
  for _, step in ipairs(job.plan.steps) do
    if step.unit then units[step.unit + 1].own = true end
  end
  for _, steps in ipairs({ job.plan.data.setup, job.plan.data.reference }) do
    for _, step in ipairs(steps) do
      if step.unit then units[step.unit + 1].in_main = true end
    end
  end
  return units
end

local function flags_for(role, units, job, vendor)
  for _, unit in ipairs(units) do
    if unit[role] then return unit.flags end
  end
  return select(2, options.read({}, vendor, job.target))
end

local function type_headers(plan, vendor)
  local headers = {}
  local function note(type) spelling.add_once(headers, vendor.type_headers[type]) end
  for _, list in ipairs({ plan.data.buffers, plan.scratch }) do
    for _, buffer in ipairs(list) do note(buffer.type) end
  end
  for _, steps in ipairs({ plan.steps, plan.data.setup, plan.data.reference }) do
    for _, step in ipairs(steps) do
      for _, argument in ipairs(step.args or {}) do note(argument.type or "") end
    end
  end
  return headers
end

-- `job` is described in runtime/export/export.c. Gives the `files`, and a `summary` for the picker.
function variant.render(job, spec_arguments)
  local plan, vendor = job.plan, assert(vendors[job.backend], "only a variant for a GPU can be exported")
  local name = spelling.name(("%s_%s_%s"):format(job.spec_name, job.arch:gsub("%+", "_on"), job.id:sub(1, 8)))
  local units = isolate_units(job, name, vendor)
  local scope = { vendor = vendor, gpu = vendor.prefix, units = units, buffers = {}, places = {}, exposed = {} }
  local made = interface(job, spec_arguments, scope)
  local headers = type_headers(plan, vendor)
  local summary = {
    name = name, file = name .. "." .. vendor.extension, id = job.id, arch = job.arch, values = job.values,
    case = pairs_text(job.values, true), axes = pairs_text(job.values, false), time_us = job.time_us,
    parameters = made.parameters, workspace_bytes = made.workspace_bytes, headers = { table.unpack(headers) },
    flags = flags_for("own", units, job, vendor), main_flags = flags_for("in_main", units, job, vendor),
  }
  local routines = { routine("setup", plan.data.setup, scope, made.pointers) }
  routines[#routines + 1] = routine("reference", plan.data.reference, scope, made.pointers)
  local constants, body = calls.statements(plan.steps, scope)
  local files = { { name = summary.file } }
  if job.expected ~= "" then
    local heading = "// Exported by Heddle: the pass, buffer, index and bits of what the spec's `expect` gives.\n"
    files[2] = { name = name .. ".inc", text = heading .. job.expected }
  end
  files[1].text = expand("variant.in", {
    job = job, summary = summary, vendor = vendor, gpu = vendor.prefix, spelling = spelling, units = units,
    buffers = made.buffers, constants = constants, body = body, routines = routines, expected_file = files[2] or false,
  })
  summary.checksum = job.code[1] and checksum(files[1].text) or false
  summary.plain_flags = select(2, options.read({}, vendor, job.target))
  return { files = files, summary = summary }
end

return variant
