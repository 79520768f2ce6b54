-- Names the plateaus of the latency curves, and gives each its bandwidth. Every figure comes from the curves;
-- the driver's are only put beside them.
local curves = import("curves")
local granularity = import("granularity")
local staircase = import("staircase")

local median = staircase.median

-- Whether a plateau is clearly faster than loads that pass L1 by.
local function is_before_l2(plateau, points)
  local passing = curves.along(curves.where(points, { path = "l2" }, function(point)
    return point.stride >= 64 and point.bytes <= plateau.to
  end), "bytes")
  if #passing == 0 then return plateau.from <= 16 * Ki end
  return plateau.cycles < 0.8 * median(curves.column(passing, "cycles"))
end

local function bandwidth(points, load, from, to)
  local function within(point) return point.bytes >= from and point.bytes <= to end
  return median(curves.column(curves.where(points, { load = load }, within), "gbps"))
end

local function level_of(name, plateau, gbps)
  if not plateau then return { name = name, found = false } end
  return { name = name, found = true, bytes = plateau.bytes, cycles = plateau.cycles, ns = plateau.ns, gbps = gbps }
end

-- Takes the cache inside the multiprocessor off the front of a path's plateaus, if there is one.
local function take_first_level(name, plateaus, points, load)
  local first = plateaus[1]
  if not first or not first.bytes or not is_before_l2(first, points.latency) then return level_of(name) end
  return level_of(name, table.remove(plateaus, 1), bandwidth(points.footprint, load, 0, first.bytes / 2))
end

local function l2_name(k, count)
  if count == 1 then return "L2" end
  return count == 2 and ({ "L2 near", "L2 far" })[k] or "L2 step " .. k
end

-- The last plateau is DRAM if a cache's step leads to it and it holds to the end of the curve.
local function add_outer_levels(levels, plateaus, last_bytes, points, device)
  local last = plateaus[#plateaus]
  local dram = #plateaus > 1 and last.to >= last_bytes / 2 and last or nil
  local caches = math.max(#plateaus - 1, 0)
  for k = 1, math.max(caches, 1) do
    local plateau = k <= caches and plateaus[k] or nil
    local level = level_of(l2_name(k, math.max(caches, 1)), plateau,
      plateau and bandwidth(points.footprint, "l2", plateau.from, plateau.to))
    level.driver_bytes = k >= caches and device.l2_bytes or nil
    levels[#levels + 1] = level
  end
  local level = level_of("DRAM", dram, dram and bandwidth(points.footprint, "l2", 4 * dram.from, math.huge))
  level.driver_bytes, level.driver_gbps = device.memory_bytes, device.peak_gbps
  levels[#levels + 1] = level
end

-- Memories with one latency: that of the smallest footprint tried.
local function flat_level(name, points, path)
  local first = curves.staircase(points.latency, path)[1]
  return level_of(name, first and { cycles = first.cycles, ns = first.ns })
end

local function link_of(points)
  local link = {}
  for _, direction in ipairs({ "to_device", "to_host", "both" }) do
    local rates = curves.column(curves.where(points, { direction = direction }), "gbps")
    link[direction .. "_gbps"] = #rates > 0 and math.max(table.unpack(rates)) or nil
  end
  return link
end

-- `points` come from curves.gather. `levels` is the staircase of ordinary loads, and `paths` the other ways in.
return function(points, device)
  local curve, stride = curves.staircase(points.latency, "l1")
  local plateaus = staircase.plateaus(curve)
  local l1 = take_first_level("L1", plateaus, points, "default")
  local found = { levels = { l1 }, link = link_of(points.transfer), driver_clock_mhz = device.clock_mhz }
  if l1.found then
    found.sector_bytes, found.line_bytes, l1.bytes = granularity.infer(points.latency, l1, plateaus[1], stride)
  end
  add_outer_levels(found.levels, plateaus, #curve > 0 and curve[#curve].bytes or 0, points, device)
  found.paths = {
    take_first_level("texture", staircase.plateaus((curves.staircase(points.latency, "texture"))), points, "texture"),
    flat_level("shared", points, "shared"),
    flat_level("constant", points, "constant"),
  }
  found.clock_mhz = median(curves.column(points.latency, "mhz"))
  return found
end
