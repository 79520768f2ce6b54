-- What a spec asks of `permute`, whatever the axes: its two arrays, its body, and the dimensions that remain once
-- neighbours that stay together are merged.
local front = import("body/front")

local function arrays_of(job)
  local found = {}
  for _, array in ipairs(job.arrays()) do
    local role = array.argument.role
    if role ~= "input" and role ~= "output" or found[role] then
      job.fail(array.argument, "permute takes one input and one output, beside scalars and lookup tables, so not %s",
        array.name)
    elseif array.argument.count then
      job.fail(array.argument, "permute writes every element of %s, so it has no count", array.name)
    end
    found[role] = array
  end
  if not found.input or not found.output then job.fail("args", "permute needs an input and an output") end
  return found.input, found.output
end

local function order_of(job, from)
  if type(job.dims) ~= "table" or #job.dims ~= #from.shape then
    job.fail("dims", "dims must list each dimension of %s, whose shape is %s, in the output's order", from.name,
      shapes.text(from.shape))
  end
  local order, seen = {}, {}
  for k, number in ipairs(job.dims) do
    order[k] = shapes.dimension(job.place("dims"), "an entry of dims", number, from.shape)
    if seen[order[k]] then job.fail("dims", "dims names the dimension %d twice", order[k] - 1) end
    seen[order[k]] = true
  end
  return order
end

local function check_shapes(job, from, to, wanted, shape)
  local agree = #wanted == #shape
  for d, size in ipairs(wanted) do agree = agree and shape[d] == size end
  if not agree then
    job.fail(to.argument, "the shape of %s, %s, must be that of %s, %s, in the order %s: %s", to.name,
      shapes.text(shape), from.name, shapes.text(from.shape), shapes.text(job.dims), shapes.text(wanted))
  end
end

-- Each has a `size`, and the strides `from`, `to` and `flat`; `full` has the same at full size.
local function dimensions_of(domain, from, to)
  local function list(of)
    local dimensions, flat = {}, shapes.contiguous(of.shape)
    for d, size in ipairs(of.shape) do
      dimensions[d] = { size = size, from = of.strides[from.name][d], to = of.strides[to.name][d], flat = flat[d] }
    end
    return dimensions
  end
  local dimensions = list(domain)
  for d, full in ipairs(list(domain.full)) do dimensions[d].full = full end
  return dimensions
end

return function(job)
  local from, to = arrays_of(job)
  local turned = shapes.permuted(from, order_of(job, from))
  check_shapes(job, from, to, turned.shape, to.shape)
  local plain = #job.stages == 0
  local body = front.read(job, { stages = plain and { ("%s = %s;"):format(to.name, from.name) } or nil })
  front.require_set(job, body, to.name)
  local domain = shapes.domain({ to, turned })
  local problem = {
    from = from, to = to, turned = turned, body = body, index = domain.index, count = domain.count,
    dimensions = dimensions_of(domain, from, to), copies = plain and from.argument.type == to.argument.type,
    shrunk = domain.count ~= domain.full.count,
    bytes = domain.count * (to.argument.element_bytes + (body.named[from.name] and from.argument.element_bytes or 0)),
  }
  for _, stage in ipairs(body.stages) do problem.indexed = problem.indexed or stage.indexed end
  for _, variable in ipairs(body.variables) do
    local looked_up = variable.form == "array" and shapes.count(job.array(job.named[variable.name]).shape) or 0
    problem.bytes = problem.bytes + looked_up * variable.bytes
  end
  return problem
end
