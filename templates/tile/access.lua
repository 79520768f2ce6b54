-- How a tile reaches each buffer: its place, alignment and path. Skips a variant whose accesses cannot be made.
local access = {}

local WORD_BYTES, COPY_BYTES, TEXEL_BYTES, TEXTURE_ELEMENTS = 4, 16, 16, 1 << 27

local function refuse(format, ...) skip(format:format(...)) end

local function place(variable, v, job, shaped)
  local argument = job.named[variable.name]
  local buffer = {
    name = variable.name, role = variable.role, c_type = variable.c_type, bytes = variable.bytes,
    first = variable.first, argument = argument,
    offset = argument.dense and 0 or v.offset, stride = argument.dense and 1 or v.stride,
  }
  if shaped then return buffer end
  local needed = buffer.offset + (v.n - 1) * buffer.stride + 1
  if argument.length and argument.length < needed then
    job.fail(argument, "%s has a length of %d, and n = %d needs %d", buffer.name, argument.length, v.n, needed)
  end
  if buffer.role == "output" then
    argument.elements, argument.offset, argument.stride = v.n, buffer.offset, buffer.stride
  end
  return buffer
end

local function sort_buffers(t, v, job, use)
  t.buffers, t.loads, t.stores, t.bytes, t.tables, t.key = {}, {}, {}, 0, {}, t.body.key
  local variables, result = t.body.variables, use.result
  if result then
    local c_type = "hd_" .. result.type
    variables = { table.unpack(variables) }
    table.insert(variables, { name = result.name, role = "output", c_type = c_type, bytes = result.element_bytes })
  end
  for _, variable in ipairs(variables) do
    local role = variable.role
    if variable.form == "array" then
      local bytes = shapes.count(job.array(job.named[variable.name]).shape) * variable.bytes
      table.insert(t.tables, { name = variable.name, c_type = variable.c_type, bytes = bytes })
      t.bytes = t.bytes + bytes
    elseif role == "input" or role == "inout" or role == "output" and use.stores then
      local buffer = place(variable, v, job, use.shaped)
      table.insert(t.buffers, buffer)
      if role ~= "output" then table.insert(t.loads, buffer) end
      if role ~= "input" then table.insert(t.stores, buffer) end
      t.bytes = t.bytes + v.n * buffer.bytes * (role == "inout" and 2 or 1)
      t.key = ("%d %d "):format(buffer.offset, buffer.stride) .. t.key
    end
  end
end

-- Tiles start after `head` elements and hold a multiple of `grain`, so that every wide access is aligned.
local function align(t, v)
  local strictest, narrowest = nil, math.maxinteger
  for _, buffer in ipairs(t.buffers) do narrowest = math.min(narrowest, buffer.bytes) end
  for _, buffer in ipairs(t.buffers) do
    -- So that a narrow buffer gets wide accesses, a slot of a wide one beside it may take several.
    buffer.split = buffer.bytes * v.width > device.max_access_bytes
    if buffer.split and (t.staged or narrowest * v.width > device.max_access_bytes) then
      refuse("%d elements of %s are %d bytes, and the widest access has %d", v.width, buffer.name,
        buffer.bytes * v.width, device.max_access_bytes)
    elseif v.width > 1 and buffer.stride > 1 then
      refuse("a vector cannot cross the stride of %s", buffer.name)
    end
    local copied = v.staging == "bulk" and buffer.role ~= "output"
    buffer.grain = math.max(v.width, copied and COPY_BYTES // buffer.bytes or 1)
    if not strictest or buffer.grain > strictest.grain then strictest = buffer end
  end
  if not strictest and v.width > device.max_access_bytes then refuse("no access has %d elements", v.width) end
  t.grain = strictest and strictest.grain or v.width
  t.head = strictest and -strictest.offset % t.grain or 0
  for _, buffer in ipairs(t.buffers) do
    if (buffer.offset + t.head) % buffer.grain ~= 0 then
      refuse("%s and %s are misaligned differently, so no peeling aligns both", strictest.name, buffer.name)
    end
  end
end

local function check_texture(v, buffer)
  local bytes = buffer.bytes * v.width
  if not device.texture then refuse("%s has no textures", device.arch) end
  if bytes < WORD_BYTES or bytes > TEXEL_BYTES then
    refuse("a texel has 4, 8 or 16 bytes, and an access to %s has %d", buffer.name, bytes)
  end
  local texels = (buffer.offset + (v.n - 1) * buffer.stride + 1) // v.width
  local most = device.max_texture_elements or TEXTURE_ELEMENTS
  if texels > most then
    skip(("%s needs %d texels, and a texture has at most %d"):format(buffer.name, texels, most), "limit")
  end
  if (buffer.offset + v.n) * buffer.bytes < WORD_BYTES and texels == 0 then
    refuse("%s is shorter than a texel", buffer.name)
  end
  -- Nothing is fetched from a buffer shorter than an access, but its texture must still hold a texel.
  buffer.channels = texels > 0 and bytes // WORD_BYTES or 1
  buffer.path = "readonly" -- for the elements that are left over
end

-- A read-only path may not see a kernel's own stores, so an inout never takes one.
local function choose_paths(t, v)
  local path, taken = choice("loads", v.load), v.load == "default"
  for _, buffer in ipairs(t.loads) do
    buffer.path = path.read_only and buffer.role == "inout" and "default" or v.load
    taken = taken or buffer.path == v.load
    if buffer.path == v.load and path.texture then check_texture(v, buffer) end
  end
  if not taken then refuse("load=%s needs an input%s", v.load, path.read_only and "" or " or an inout") end
end

local function check_staging(t, v)
  if #t.loads == 0 then refuse("staging=%s needs an input to stage", v.staging) end
  if v.staging == "shared" then return end
  if not device[v.staging] then
    refuse("staging=%s needs sm_%d or later, not %s", v.staging, v.staging == "bulk" and 90 or 80, device.arch)
  end
  if v.load ~= "default" and (v.load ~= "l2" or v.staging == "bulk") then
    refuse("staging=%s has no form for load=%s", v.staging, v.load)
  end
  for _, buffer in ipairs(t.loads) do
    local bytes = buffer.bytes * v.width
    if v.staging == "async" and (bytes < (v.load == "l2" and COPY_BYTES or WORD_BYTES) or bytes > COPY_BYTES) then
      refuse("cp.async moves %s bytes, and an access to %s has %d",
        v.load == "l2" and "past L1 only 16" or "4, 8 or 16", buffer.name, bytes)
    elseif v.staging == "bulk" and buffer.stride > 1 then
      refuse("a bulk copy cannot cross the stride of %s", buffer.name)
    elseif v.staging == "bulk" and t.size * buffer.bytes % COPY_BYTES ~= 0 then
      refuse("a bulk copy moves multiples of 16 bytes, and a tile of %s has %d", buffer.name, t.size * buffer.bytes)
    end
  end
end

-- Sets the tile's `buffers`, `loads`, `stores`, lookup `tables`, useful `bytes`, `head`, `grain` and reference `key`.
function access.settle(t, v, job, use)
  sort_buffers(t, v, job, use)
  align(t, v)
  choose_paths(t, v)
  if t.staged then check_staging(t, v) end
end

return access
