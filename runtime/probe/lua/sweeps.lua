-- What `heddle probe` measures, in rounds. Each round is chosen from the results of those before it.
local curves = import("curves")
local hierarchy = import("hierarchy")
local staircase = import("staircase")

local STRIDES = { 4, 8, 16, 32, 48, 64, 96, 128, 192, 256, 384, 512 }
local REFINED_POINTS = 10 -- in each step

local function whole_kibibytes(bytes) return math.max(1, math.floor(bytes / Ki + 0.5)) * Ki end

local function setting(name, values)
  local seen, distinct = {}, {}
  for _, value in ipairs(values) do
    distinct[#distinct + 1], seen[value] = not seen[value] and value or nil, true
  end
  if type(values[1]) == "number" then table.sort(distinct) end
  return { name = name, values = distinct }
end

-- 4, 5, 6, 7, 8, 10, 12 and so on, or with fewer to an octave, 4, 6, 8, 12. `from` is a power of two.
local function ladder(from, to, per_octave)
  local sizes, octave = {}, from
  while octave <= to do
    for k = 0, per_octave - 1 do
      local size = octave + octave * k // per_octave
      sizes[#sizes + 1] = size <= to and size or nil
    end
    octave = 2 * octave
  end
  return sizes
end

-- The user's --set applies to a chase that has no strides of its own.
local function chase(about, paths, footprints, strides)
  local sets = { setting("path", paths), setting("footprint", footprints), setting("order", { "sequential" }) }
  sets[#sets + 1] = strides and setting("stride", strides)
  return { about = about, spec = "latency", sets = sets, takes_overrides = not strides }
end

local function largest_footprint(device)
  if device.backend == "emu" then return 64 * Ki end
  return math.min(Gi, (device.memory_bytes or 8 * Gi) // 8)
end

local function survey(_, device)
  local largest = largest_footprint(device)
  local footprints = ladder(4 * Ki, math.min(largest, 255 * Mi), 4)
  for _, size in ipairs(ladder(256 * Mi, largest, 2)) do footprints[#footprints + 1] = size end
  return {
    chase("latency against footprint", { "l1" }, footprints),
    chase("the same through textures", { "texture" }, ladder(4 * Ki, math.min(largest, 2 * Mi), 4)),
    chase("the other paths", { "l2", "shared", "constant" }, { Ki }),
  }
end

local function steps_of(points, path)
  local plateaus, footprints = staircase.plateaus((curves.staircase(points.latency, path))), {}
  for k = 2, #plateaus do
    local from, to = plateaus[k - 1].to, math.min(plateaus[k].from, 2 * plateaus[k - 1].bytes)
    for part = 1, REFINED_POINTS do
      footprints[#footprints + 1] = whole_kibibytes(from * (to / from) ^ (part / (REFINED_POINTS + 1)))
    end
  end
  return footprints
end

local function refine(points)
  local sweeps = {}
  for _, path in ipairs({ "l1", "texture" }) do
    local footprints = steps_of(points, path)
    if #footprints > 0 then table.insert(sweeps, chase("the steps of the path " .. path, { path }, footprints)) end
  end
  return sweeps
end

local function measure_levels(points, device)
  local largest, sweeps = largest_footprint(device), {}
  local l1 = hierarchy(points, device).levels[1]
  if l1.found then
    local footprints = {}
    for k, share in ipairs({ 0.35, 0.7, 1.4, 8 }) do footprints[k] = whole_kibibytes(share * l1.bytes) end
    sweeps[1] = chase("latency against stride", { "l1" }, footprints, STRIDES)
  end
  local working_sets = { l1.found and whole_kibibytes(l1.bytes / 4) or 4 * Ki, largest }
  for _, plateau in ipairs(staircase.plateaus((curves.staircase(points.latency, "l1")))) do
    working_sets[#working_sets + 1] = plateau.bytes and whole_kibibytes(math.sqrt(1.0 * plateau.from * plateau.to))
  end
  sweeps[#sweeps + 1] = {
    about = "bandwidth at each level", spec = "footprint",
    sets = { setting("footprint", working_sets), setting("load", { "default", "l2", "texture" }) },
  }
  sweeps[#sweeps + 1] = {
    about = "bandwidth over the host link", spec = "transfer",
    sets = {
      setting("bytes", { math.min(largest, 64 * Mi) }), setting("direction", { "to_device", "to_host", "both" }),
      setting("memory", { "pinned" }), setting("mode", { "async" }), setting("streams", { 1 }),
    },
  }
  return sweeps
end

-- Functions of the points so far and the device's facts, which give sweeps: { about, spec, sets, takes_overrides }.
return { survey, refine, measure_levels }
