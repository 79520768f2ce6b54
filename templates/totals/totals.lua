-- What reduce, prefix and group share: how values are combined into a result, and in which type.
local front = import("body/front")

local totals = {}

-- `given` is what the spec says at `about`.
function totals.combine(job, about, given)
  local combine = given or "sum"
  if combine ~= "sum" and combine ~= "min" and combine ~= "max" then
    job.fail(about, "combine must be sum, min or max, not %s", tostring(combine))
  end
  return combine
end

-- Totals have at least 32 bits, as shuffles and atomics do. Integer sums are unsigned, so that they wrap.
function totals.type(result, combine)
  local kind = result.float and "f" or combine ~= "sum" and types[result.type].signed and "i" or "u"
  return kind .. math.max(32, result.element_bytes * 8)
end

-- The value that changes no total.
function totals.identity(result, combine)
  local facts, least = types[result.type], combine == "min"
  if combine == "sum" or not least and not facts.signed then return "0" end
  if facts.float then return ("hd_bits<hd_f32>(0x%s800000u)"):format(least and "7F" or "FF") end
  if not facts.signed then return ("(hd_%s)-1"):format(result.type) end
  return (least and "%d" or "-%d - 1"):format(facts.highest)
end

-- A body that gives each element's part of `result` as `value`, or only assigns `keep` and so counts. Also gives the
-- `starts` of its tile.
function totals.read_body(job, result, combine)
  local body = front.read(job, {
    variables = {
      { name = "keep", type = "bool", about = "the element's filter" },
      { name = "value", type = result.float and totals.type(result) or result.type, about = "the element's result" },
    },
  })
  if body.named[result.name] and result.role == "output" then
    job.fail("body", "the body cannot name the result %s: assign each element's part to `value`", result.name)
  elseif not body.named.value and (combine ~= "sum" or not body.named.keep) then
    job.fail("body", "the body must assign `value`%s", combine == "sum" and ", or `keep` to count elements" or "")
  end
  return body, { body.named.value and { name = "value", value = totals.identity(result, combine) } }
end

return totals
