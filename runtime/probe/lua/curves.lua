-- Picks curves out of the results of the studies. Only variants that were checked and found right count.
local median = import("staircase").median

local curves = {}

local DEFAULTS = {
  latency = { stride = 128, order = "sequential", path = "l1" },
  footprint = { load = "default" },
  transfer = { direction = "to_device" },
}

local function positive(value) return type(value) == "number" and value > 0 and value < math.huge and value or nil end

local function point_of(spec, variant)
  local point, metrics = setmetatable({}, { __index = DEFAULTS[spec] }), variant.metrics or {}
  for _, values in ipairs({ variant.case or {}, variant.axes or {} }) do
    for name, value in pairs(values) do point[name] = value end
  end
  point.bytes = positive(point.footprint or point.bytes)
  point.cycles, point.ns, point.mhz = positive(metrics.cycles), positive(metrics.ns), positive(metrics.measured_mhz)
  point.gbps = positive(variant.gbps)
  local measured = spec == "latency" and point.cycles and positive(point.stride) or spec ~= "latency" and point.gbps
  return variant.status == "ok" and point.bytes and measured and point or nil
end

-- By spec, the points of all its runs.
function curves.gather(runs)
  local points = { latency = {}, footprint = {}, transfer = {} }
  for _, run in ipairs(runs) do
    local own = points[run.spec]
    for _, variant in ipairs(own and run.variants or {}) do own[#own + 1] = point_of(run.spec, variant) end
  end
  return points
end

-- The points that have these values, and for which `test` holds.
function curves.where(points, values, test)
  local chosen = {}
  for _, point in ipairs(points) do
    local fits = not test or test(point)
    for name, value in next, values do fits = fits and point[name] == value end
    chosen[#chosen + 1] = fits and point or nil
  end
  return chosen
end

function curves.column(points, name)
  local values = {}
  for _, point in ipairs(points) do values[#values + 1] = point[name] end
  return values
end

-- One latency for each value of `across`, by rising value.
function curves.along(points, across)
  local groups, curve = {}, {}
  for _, point in ipairs(points) do
    groups[point[across]] = groups[point[across]] or {}
    table.insert(groups[point[across]], point)
  end
  for value, group in pairs(groups) do
    curve[#curve + 1] = {
      [across] = value, cycles = median(curves.column(group, "cycles")), ns = median(curves.column(group, "ns")),
    }
  end
  table.sort(curve, function(a, b) return a[across] < b[across] end)
  return curve
end

-- A path's latency against footprint, and its stride: of all strides and orders, that with the most footprints.
function curves.staircase(points, path)
  local own, seen, best, best_stride = curves.where(points, { path = path }), {}, {}, nil
  for _, order in ipairs({ "sequential", "random" }) do
    for _, point in ipairs(own) do
      local key = order .. point.stride
      local curve = not seen[key] and curves.along(curves.where(own, { order = order, stride = point.stride }), "bytes")
      seen[key] = true
      if curve and #curve > #best then best, best_stride = curve, point.stride end
    end
  end
  return best, best_stride
end

return curves
