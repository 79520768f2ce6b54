-- The inferred hierarchy as tables for people: lists of rows, each a list of { heading, text, number }.
local MISSING = "not found"

local function size_text(bytes)
  for _, unit in ipairs({ { Gi, "GiB" }, { Mi, "MiB" }, { Ki, "KiB" } }) do
    if bytes >= unit[1] then return ("%.1f %s"):format(bytes / unit[1], unit[2]):gsub("%.0 ", " ") end
  end
  return ("%.0f bytes"):format(bytes)
end

local function number_text(value)
  local text = (value < 100 and "%.1f" or "%.0f"):format(value)
  return (text:gsub("^(%d+)(%d%d%d)$", "%1,%2"))
end

local function cell(heading, value, format, missing)
  return { heading = heading, text = value and value > 0 and format(value) or missing or "", number = true }
end

local function level_row(level)
  return {
    { heading = "level", text = level.name },
    cell("size", level.bytes, size_text, not level.found and MISSING),
    cell("driver's size", level.driver_bytes, size_text),
    cell("cycles", level.cycles, number_text),
    cell("ns", level.ns, number_text),
    cell("GB/s", level.gbps, number_text),
    cell("driver's peak", level.driver_gbps, number_text),
  }
end

local function figure_row(name, value, format, drivers)
  local label = { heading = "figure", text = name }
  return { label, cell("measured", value, format, MISSING), cell("driver's", drivers, format) }
end

local function in_unit(unit)
  return function(value) return number_text(value) .. " " .. unit end
end

return function(found)
  local levels = {}
  for _, list in ipairs({ found.levels, found.paths }) do
    for _, level in ipairs(list) do levels[#levels + 1] = level_row(level) end
  end
  return {
    levels,
    {
      figure_row("L1 line", found.line_bytes, size_text),
      figure_row("L1 sector", found.sector_bytes, size_text),
      figure_row("clock", found.clock_mhz, in_unit("MHz"), found.driver_clock_mhz),
      figure_row("host to device", found.link.to_device_gbps, in_unit("GB/s")),
      figure_row("device to host", found.link.to_host_gbps, in_unit("GB/s")),
      figure_row("both at once", found.link.both_gbps, in_unit("GB/s")),
    },
  }
end
