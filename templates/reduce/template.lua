-- Combines the `value` of each element that the body keeps into one output.
local front, oracle, tile = import("body/front"), import("oracle"), import("tile/tile")

local FINAL_BLOCK = 1024

local function result_of(job)
  local result
  for _, argument in ipairs(job.args) do
    if argument.role == "inout" or argument.role == "output" and result then
      job.fail(argument, "reduce writes one output and nothing else, so it cannot write %s", argument.name)
    end
    result = argument.role == "output" and argument or result
  end
  if not result then job.fail("args", "reduce needs an output for its result") end
  if (result.length or 1) ~= 1 then job.fail(result, "%s is the result, so its length is 1", result.name) end
  result.elements, result.reduction = 1, true
  return result
end

-- Totals have at least 32 bits, as shuffles and atomics do. Integer sums are unsigned, so that they wrap.
local function total_type(result, combine)
  local kind = result.float and "f" or combine ~= "sum" and types[result.type].signed and "i" or "u"
  return kind .. math.max(32, result.element_bytes * 8)
end

-- The value that changes no total.
local function identity(result, combine)
  local facts, least = types[result.type], combine == "min"
  if combine == "sum" or not least and not facts.signed then return "0" end
  if facts.float then return ("hd_bits<hd_f32>(0x%s800000u)"):format(least and "7F" or "FF") end
  if not facts.signed then return ("(hd_%s)-1"):format(result.type) end
  return (least and "%d" or "-%d - 1"):format(facts.highest)
end

local function read_body(job, result, combine)
  local body = front.read(job, {
    variables = {
      { name = "keep", type = "bool", about = "the element's filter" },
      { name = "value", type = result.float and total_type(result) or result.type, about = "the element's result" },
    },
  })
  if body.named[result.name] then
    job.fail("body", "the body cannot name the result %s: assign each element's part to `value`", result.name)
  elseif not body.named.value and (combine ~= "sum" or not body.named.keep) then
    job.fail("body", "the body must assign `value`%s", combine == "sum" and ", or `keep` to count elements" or "")
  end
  return body
end

-- A result narrower than an atomic is gathered in a temporary, and converted at the end.
local function steps_of(values)
  local t, v, result = values.t, values.v, values.RESULT
  local atomic, total = v.finish ~= "two_pass", total_type(result, values.COMBINE)
  -- A count of fewer than 2^32 elements is as exact, and cheaper, in 32 bits until it reaches the result.
  values.TOTAL = total == "u64" and not t.body.named.value and t.index == "u32" and "u32" or total
  values.GATHERED = atomic and total or values.TOTAL
  values.DIRECT = atomic and result.element_bytes == types[total].bytes
  local shared = tile.dynamic_bytes(t, (v.within == "tree" and v.block or device.warp) * types[values.TOTAL].bytes + 16)
  local grid = v.waves == 0 and t.count or math.min(t.count, v.waves * device.sms * device.max_blocks_per_sm)
  local totals = values.DIRECT and result or temporary("hd_totals", values.GATHERED, { length = atomic and 1 or grid })
  if not values.DIRECT then table.insert(t.args, totals) end
  if v.finish == "fused" then
    if totals ~= result then skip(("finish=fused needs atomics on the result, and %s has none"):format(result.type)) end
    table.insert(t.args, temporary("hd_started", "u64", { length = 1 }))
  end
  local unit = render("reduce.cu.in", values)
  local main = launch(unit, values.ENTRY,
    { grid = grid, block = v.block, waves = v.waves, shared = shared, args = t.args })
  local function step(suffix, block, ...)
    return launch(unit, values.ENTRY .. suffix, { grid = 1, block = block, args = { ... } })
  end
  if v.finish == "fused" then return { main } end
  if v.finish == "two_pass" then return { main, step("_finish", FINAL_BLOCK, result, totals, grid_of(main)) } end
  return { step("_start", 1, totals), main, not values.DIRECT and step("_finish", 1, result, totals) or nil }
end

return {
  about = "Combines a value of each element that passes a body",
  parameters = tile.parameters(
    parameter("within", "shuffle", { values = { "shuffle", "tree" }, about = "How a block combines its threads" }),
    parameter("finish", "atomic", { values = { "atomic", "two_pass", "fused" }, about = "How the blocks are combined" })
  ),
  fields = { "body", "locals", "combine", "tolerance", "reference" },
  takes = { "lookup" },
  plan = function(v, job)
    local result, combine = result_of(job), job.combine or "sum"
    if combine ~= "sum" and combine ~= "min" and combine ~= "max" then
      job.fail("combine", "combine must be sum, min or max, not %s", tostring(combine))
    end
    local body, start = read_body(job, result, combine), identity(result, combine)
    local t = tile.describe(body, v, job,
      { filter = "keep", starts = { body.named.value and { name = "value", value = start } }, finishes = true })
    local values = {
      t = t, v = v, ENTRY = "hd_reduce_" .. job.name,
      RESULT = result, COMBINE = combine, IDENTITY = start, FINAL_BLOCK = FINAL_BLOCK,
    }
    local plan = oracle.plan(values, job)
    plan.steps, plan.bytes = steps_of(values), t.bytes + result.element_bytes
    return plan
  end,
}
