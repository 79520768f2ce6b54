-- The sizes of L1's sectors and lines, from sequential chases over strides.
local curves = import("curves")

local granularity = {}

local HITS, SOME_HIT, MISSES = 0.1, 0.6, 0.8 -- shares of loads that miss L1

local function is_power_of_two(value) return math.type(value) == "integer" and value & (value - 1) == 0 end

-- For each footprint that was tried at several strides, by rising footprint, the share of misses at each.
local function sweeps_of(points, hit_cycles, miss_cycles)
  local own, sweeps = curves.where(points, { path = "l1", order = "sequential" }), {}
  for _, entry in ipairs(curves.along(own, "bytes")) do
    local sweep = curves.along(curves.where(own, { bytes = entry.bytes }), "stride")
    for _, point in ipairs(sweep) do point.misses = (point.cycles - hit_cycles) / (miss_cycles - hit_cycles) end
    sweep.bytes = entry.bytes
    sweeps[#sweeps + 1] = #sweep >= 4 and sweep or nil
  end
  return sweeps
end

-- Far past L1's size, only the first load from a sector misses: all do once the stride is a sector.
local function sector_of(sweep)
  if sweep[1].misses > SOME_HIT then return nil end
  for _, point in ipairs(sweep) do
    if point.misses >= MISSES and is_power_of_two(point.stride) then return point.stride end
  end
end

-- A stride above the line's size leaves lines out, so a footprint that was up to twice too large then fits.
-- Also gives whether it was too large, which takes misses at two strides in a row.
local function line_of(sweep)
  local missed = false
  for k = 2, #sweep do
    if missed and sweep[k].misses <= HITS then return 1 << math.ceil(math.log(sweep[k].stride, 2)) - 1, true end
    missed = missed or math.min(sweep[k - 1].misses, sweep[k].misses) > 2 * HITS
  end
  return nil, missed
end

-- `l1` and `beyond` are the first two plateaus of a chase at `stride`. Gives the bytes of a sector and of a line,
-- either of which may be nil, and those of L1: fewer than it seemed, if that stride left lines out.
function granularity.infer(points, l1, beyond, stride)
  local sweeps, sector_bytes = sweeps_of(points, l1.cycles, beyond.cycles), nil
  for _, sweep in ipairs(sweeps) do
    if sweep.bytes >= 4 * l1.bytes and sweep.bytes <= beyond.to then sector_bytes = sector_bytes or sector_of(sweep) end
  end
  for _, sweep in ipairs(sweeps) do
    local line_bytes, missed = line_of(sweep)
    if line_bytes and sweep.bytes < 2 * l1.bytes then
      local inflated = sweep.bytes < l1.bytes and line_bytes < stride
      return sector_bytes, line_bytes, inflated and l1.bytes * line_bytes // stride or l1.bytes
    end
    if missed then break end
  end
  return sector_bytes, nil, l1.bytes
end

return granularity
