-- Finds the flat parts of a latency curve, and where each ends. It knows nothing of any device.
local staircase = {}

local FLAT = 0.05 -- a plateau's latencies differ by no more than this share, or than the noise allows
local LEAST_STEP = 0.12 -- the rise that separates two plateaus
local LEAST_POINTS, LEAST_SPAN = 3, 1.25 -- of a plateau; the span is the ratio of its ends' footprints
local FULL = 0.1 -- a level is full where the curve has climbed this share of the next step

function staircase.median(values)
  local sorted = { table.unpack(values) }
  table.sort(sorted)
  return #sorted > 0 and (sorted[(#sorted + 1) // 2] + sorted[#sorted // 2 + 1]) / 2 or nil
end

local function median_of(points, key, first, last)
  local values = {}
  for k = first, last do values[#values + 1] = points[k][key] end
  return staircase.median(values)
end

-- The noise as a share of the value. Most neighbours lie on one plateau, so their median difference is noise.
local function noise_of(points)
  local differences = {}
  for k = 2, #points do differences[k - 1] = math.abs(math.log(points[k].cycles / points[k - 1].cycles)) end
  return staircase.median(differences)
end

-- Medians of three drop lone spikes. Latency cannot fall as the footprint grows, so runs that do are then
-- replaced by their median.
local function smoothed(points)
  local calm, pools, curve = {}, {}, {}
  for k = 1, #points do
    local first = math.max(1, math.min(k - 1, #points - 2))
    calm[k] = { cycles = median_of(points, "cycles", first, first + 2) }
    local pool = { first = k, last = k, cycles = calm[k].cycles }
    while #pools > 0 and pools[#pools].cycles > pool.cycles do
      pool.first = table.remove(pools).first
      pool.cycles = median_of(calm, "cycles", pool.first, k)
    end
    pools[#pools + 1] = pool
  end
  for _, pool in ipairs(pools) do
    for k = pool.first, pool.last do curve[k] = pool.cycles end
  end
  return curve
end

-- Whether most doublings of the footprint cost something. Noise cuts such a slope into stairs that mean nothing.
local function is_slope(points, curve)
  local function at(bytes)
    local k = #points
    while points[k].bytes > bytes do k = k - 1 end
    return curve[k]
  end
  local rises, bytes = {}, points[1].bytes
  while 2.0 * bytes <= points[#points].bytes do
    rises[#rises + 1], bytes = at(2.0 * bytes) / at(bytes), 1.25 * bytes
  end
  return #rises > 0 and staircase.median(rises) > 1 + FLAT
end

-- Adds the widest flat run between two points to `runs`, and in order those on either side of it.
local function add_flat_runs(runs, points, curve, flat, from, to)
  local best
  for first = from, to do
    local last = first
    while last < to and curve[last + 1] <= curve[first] * (1 + flat) do last = last + 1 end
    local span = points[last].bytes / points[first].bytes
    if last - first + 1 >= LEAST_POINTS and span >= LEAST_SPAN and (not best or span > best.span) then
      best = { first = first, last = last, span = span }
    end
  end
  if not best then return end
  add_flat_runs(runs, points, curve, flat, from, best.first - 1)
  runs[#runs + 1] = best
  add_flat_runs(runs, points, curve, flat, best.last + 1, to)
end

-- Runs with no jump between them are one level that drifts. The widest speaks for it.
local function joined(runs, curve, least_step)
  local levels = {}
  for _, run in ipairs(runs) do
    local before = levels[#levels]
    if before and curve[run.first] < curve[before.last] * (1 + least_step) then
      before.last, before.core = run.last, run.span > before.core.span and run or before.core
    else
      levels[#levels + 1] = { first = run.first, last = run.last, core = run }
    end
  end
  return levels
end

local function edge_of(points, curve, level, above)
  local limit = curve[level.last] + FULL * (curve[above.first] - curve[level.last])
  local k = level.last
  while curve[k + 1] <= limit do k = k + 1 end
  return points[k].bytes
end

-- `points` are { bytes, cycles, ns }, by rising footprint. Gives the plateaus, each with `cycles`, `ns`, the
-- footprints `from` and `to` that it covers, and if a step follows it, `bytes`: the most that it holds.
function staircase.plateaus(points)
  if #points < LEAST_POINTS then return {} end
  local noise, curve, runs = noise_of(points), smoothed(points), {}
  if is_slope(points, curve) then return {} end
  add_flat_runs(runs, points, curve, math.max(FLAT, 2 * noise), 1, #points)
  local levels, found = joined(runs, curve, math.max(LEAST_STEP, 4 * noise)), {}
  for k, level in ipairs(levels) do
    found[k] = {
      cycles = median_of(points, "cycles", level.core.first, level.core.last),
      ns = median_of(points, "ns", level.core.first, level.core.last),
      from = points[level.first].bytes,
      to = points[level.last].bytes,
      bytes = levels[k + 1] and edge_of(points, curve, level, levels[k + 1]),
    }
  end
  return found
end

return staircase
