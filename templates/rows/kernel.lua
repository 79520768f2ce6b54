-- A variant as the kernel files see it, `k`: its run-time sizes, and pieces of C++ that are its methods.
local front = import("body/front")

local kernel, spell = {}, {}
local KERNEL = { __index = spell }

-- A size is a literal only where it is 0 or 1 in the small and the full case. Any other becomes an argument.
local function symbol(k, name, pair)
  if pair[2] <= 1 and pair[1] == pair[2] then return pair[1] == 1 and "1" or "0" end
  table.insert(k.sizes, { name = name, value = pair[1] })
  return "sizes." .. name
end

local function name_strides(k, g, buffer)
  buffer.steps = {}
  for d, stride in ipairs(buffer.strides) do
    buffer.steps[d] = symbol(k, ("stride_%d_%s"):format(d, buffer.name), stride)
  end
  buffer.start = buffer.offset and symbol(k, "offset_" .. buffer.name, buffer.offset) or "0"
  buffer.along, buffer.across = buffer.steps[g.along], buffer.steps[g.fastest]
end

function kernel.new(v, body, g)
  local k = setmetatable({ v = v, body = body, g = g, extents = {} }, KERNEL)
  k.sizes = { { name = "length", value = g.length[1] }, { name = "groups", value = g.groups[1] } }
  if v.split > 1 then table.insert(k.sizes, { name = "split", value = v.split }) end
  for place, d in ipairs(g.others) do
    k.extents[d] = (place > 1 or d == g.fastest) and symbol(k, "extent_" .. d, g.sizes[d]) or nil
  end
  for _, buffer in ipairs(g.buffers) do name_strides(k, g, buffer) end
  if g.indexed then name_strides(k, g, g.flat) end
  return k
end

function kernel.power_of_two(least)
  local power = 1
  while power < least do power = power * 2 end
  return power
end

-- The fewest threads that hold so many slots and can share a block with other rows: a power of two, or whole warps.
function kernel.threads_for(slots, items)
  local threads = cdiv(slots, items)
  return threads <= device.warp and kernel.power_of_two(threads) or cdiv(threads, device.warp) * device.warp
end

-- The most shared memory that the reductions take.
function kernel.scratch_bytes(v, body, g)
  local groups, count, bytes = v.block // v.threads, cdiv(v.block, device.warp) * v.cluster, 0
  if g.columns then
    local in_block = v.block > math.max(groups, device.warp) and v.block // math.max(1, device.warp // groups) or 0
    count = (in_block + (v.cluster > 1 and v.cluster * groups or 0)) * v.width
  end
  for _, pass in ipairs(body.passes) do
    local widest = 0
    for _, total in ipairs(pass.totals) do widest = math.max(widest, types[total.type].bytes) end
    bytes = bytes + count * #pass.totals * widest + 2 * device.max_access_bytes
  end
  return bytes
end

-- " + a * b", or less.
function spell.term(_, a, b) return b == "0" and "" or b == "1" and " + " .. a or " + " .. a .. " * " .. b end

-- The terms that lead from a buffer's base to the first element of the thread's row.
function spell.row_start(k, buffer)
  local text = buffer.start == "0" and "" or " + " .. buffer.start
  for _, d in ipairs(k.g.others) do text = text .. k:term("at_" .. d, buffer.steps[d]) end
  return text
end

-- The address of the row's element `along`; with `each`, of the element `k` of the run that starts there.
function spell.address(k, buffer, along, each)
  local first = (buffer == k.g.flat and "place.i" or "place.of_" .. buffer.name) .. k:term(along, buffer.along)
  return first .. (each and k:term("place.apart(k)", buffer.across) or "")
end

function spell.run_type(_, buffer) return ("hd_%s_run<%s, N>"):format(buffer.run, buffer.c_type) end

function spell.load(k, buffer, run, along, path)
  return ("%s.load(%s, hd_apart_by{place, %s}, %s());"):format(run, k:address(buffer, along), buffer.across,
    buffer.tiled and "hd_shared_loader" or "hd_loader_" .. (path or buffer.path))
end

-- The buffers of the list that a pass reads.
function spell.read_by(_, pass, buffers)
  local list = {}
  for _, buffer in ipairs(buffers) do list[#list + 1] = buffer.read and pass.uses[buffer.name] and buffer or nil end
  return list
end

-- The calls of a pass's stages, on `element` and `row`.
function spell.calls(k, pass, along)
  local function bind(variable)
    local buffer = k.g.buffers[variable.name]
    local of_row = k.body.totals[variable.name] or buffer and buffer.per_row and not buffer.written
    return (of_row and "row." or variable.member and "element." or "args.") .. variable.name
  end
  local calls = {}
  for number, stage in ipairs(pass.stages) do
    calls[number] = front.call(stage, stage.indexed and k:address(k.g.flat, along, true), bind)
  end
  return table.concat(calls, "\n")
end

return kernel
