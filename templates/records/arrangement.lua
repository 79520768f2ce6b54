-- Where the fields of records lie. Every arrangement is a run of groups, each with one array for each field:
-- groups of one record are an array of structures, and a single group is a structure of arrays.
local PADDED_TO = 256 -- records: the last vector is whole at any width, and the arrays of soa are aligned

local function round_up(value, multiple) return cdiv(value, multiple) * multiple end

-- Sets each field's `start` within a group and its `alignment`. Gives the `group`'s records, `group_bytes`
-- and all the `bytes`.
return function(v, fields)
  local group = ({ aos = 1, soa = round_up(v.n, PADDED_TO), aosoa = v.group })[v.record]
  local used_bytes, widest = 0, 1
  for _, field in ipairs(fields) do
    field.alignment = math.min(group * field.element_bytes, 16)
    field.start = round_up(used_bytes, field.alignment)
    used_bytes, widest = field.start + group * field.element_bytes, math.max(widest, field.alignment)
  end
  local group_bytes = round_up(used_bytes, widest)
  return { group = group, group_bytes = group_bytes, bytes = cdiv(round_up(v.n, PADDED_TO), group) * group_bytes }
end
