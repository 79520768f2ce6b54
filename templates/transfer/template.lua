-- Copies over the host link, whole or in chunks. `round_trip` also runs a kernel on each chunk, which can
-- overlap the copies of other streams.
local BLOCK = 256

local function buffers_of(v, type_name, length)
  local function source(name, memory)
    return input(name, type_name, { length = length, memory = memory, fill = uniform(1, types[type_name].highest) })
  end
  local function sink(name, memory) return output(name, type_name, { length = length, memory = memory }) end
  if v.direction == "round_trip" then
    local staged = scratch("staged", type_name, { length = length })
    return { source("host_in", v.memory), sink("host_out", v.memory), staged }
  end
  local up = v.direction ~= "to_host" and { source("host_in", v.memory), sink("device_out", "device") } or {}
  local down = v.direction ~= "to_device" and { source("device_in", "device"), sink("host_out", v.memory) } or {}
  return table.move(down, 1, #down, #up + 1, up)
end

-- The steps for elements `first` to before `last`.
local function add_chunk(steps, v, buffers, first, last, stream)
  local size = buffers[1].element_bytes
  local function move(from, to, on)
    steps[#steps + 1] = copy {
      from = from, to = to, from_offset = first * size, to_offset = first * size, bytes = (last - first) * size,
      blocking = v.mode == "blocking", stream = on,
    }
  end
  if v.direction ~= "round_trip" then
    move(buffers[1], buffers[2], stream)
    if v.direction == "both" then move(buffers[3], buffers[4], v.mode == "async" and v.streams + stream or 0) end
    return
  end
  local host_in, host_out, staged = table.unpack(buffers)
  move(host_in, staged, stream)
  steps[#steps + 1] = launch(buffers.unit, "hd_stir", {
    grid = cdiv(last - first, BLOCK), block = BLOCK, stream = stream,
    args = { pointer(staged, first * size), scalar("n", "u64", last - first), scalar("rounds", "u32", v.rounds) },
  })
  move(staged, host_out, stream)
end

local function reference_of(v, buffers, length)
  if v.direction ~= "round_trip" then
    local steps = {}
    for k = 1, #buffers, 2 do steps[#steps + 1] = copy { from = buffers[k], to = buffers[k + 1], bytes = v.bytes } end
    return steps
  end
  local whole = work("whole", buffers[1].type, { length = length })
  return {
    copy { from = buffers[1], to = whole, bytes = v.bytes },
    launch(render("reference.cu.in", { T = "hd_" .. whole.type }), "hd_stir_all", {
      grid = math.min(cdiv(length, BLOCK), 4096), block = BLOCK,
      args = { whole, scalar("n", "u64", length), scalar("rounds", "u32", v.rounds) },
    }),
    copy { from = whole, to = buffers[2], bytes = v.bytes },
  }
end

local function plan(v)
  local type_name = v.bytes % 4 == 0 and "u32" or "u8"
  local length, chunks = v.bytes // types[type_name].bytes, v.streams * v.chunks
  if length < chunks then skip("there are more chunks than elements") end
  local buffers, steps = buffers_of(v, type_name, length), {}
  local args = { table.unpack(buffers) }
  buffers.unit = v.direction == "round_trip" and render("stir.cu.in", { T = "hd_" .. type_name })
  for k = 0, chunks - 1 do
    add_chunk(steps, v, buffers, k * length // chunks, (k + 1) * length // chunks, k % v.streams)
  end
  return {
    args = args,
    steps = steps,
    reference = reference_of(v, buffers, length),
    bytes = v.bytes * ((v.direction == "both" or v.direction == "round_trip") and 2 or 1),
    link = true,
    samples = math.max(3, Gi // v.bytes), -- a long copy is its own average
  }
end

return {
  about = "Copies between the host and the device",
  parameters = {
    parameter("bytes", nil, { case = true, least = 1, about = "What is copied, in each direction" }),
    parameter("direction", "to_device", { case = true, values = { "to_device", "to_host", "both", "round_trip" } }),
    parameter("rounds", 128, { case = true, least = 0, most = 65536, about = "The kernel's work in a round trip" }),
    parameter("memory", "pinned", { values = { "pageable", "pinned", "registered" } }),
    parameter("mode", "async", { values = { "blocking", "async" } }),
    parameter("streams", 1, { least = 1, most = 8, about = "Streams that share the work, for each direction" }),
    parameter("chunks", 1, { least = 1, most = 128, about = "Chunks a stream" }),
  },
  rules = { rule("blocking copies use one stream", function(v) return v.mode == "async" or v.streams == 1 end) },
  plan = plan,
}
