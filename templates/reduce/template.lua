-- Combines the `value` of each row that the body keeps into one output.
local oracle, text = import("oracle"), import("tile/text")
local tile, variables = import("tile/tile"), import("tile/variables")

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
  local kind = result.float and "f" or combine == "sum" and "u" or result.type:sub(1, 1)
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
  local found = variables.read(job, result.type == "f16" and "f32" or result.type)
  if found.named[result.name] then
    job.fail("body", "the body cannot name the result %s: assign each row's part to `value`", result.name)
  elseif not found.named.value and (combine ~= "sum" or not found.named.keep) then
    job.fail("body", "the body must assign `value`%s", combine == "sum" and ", or `keep` to count rows" or "")
  end
  return found
end

local function accumulate(t, element)
  local value = t.named.value and "hd_at.value" .. element or "1"
  return text.guarded(t.KEEP and "hd_at.keep" .. element, ("hd_sofar = hd_combine(hd_sofar, %s);"):format(value))
end

-- A result narrower than an atomic is gathered in a temporary, and converted at the end.
local function steps_of(t, v, result)
  -- A count of fewer than 2^32 rows is as exact, and cheaper, in 32 bits until it reaches the result.
  t.GATHERED = t.TOTAL
  if t.TOTAL == "u64" and t.COMBINE == "sum" and not t.named.value and t.INDEX == "u32" then t.TOTAL = "u32" end
  if v.finish == "two_pass" then t.GATHERED = t.TOTAL end
  local total_bytes = types[t.TOTAL].bytes
  local shared = tile.dynamic_bytes(t, (v.within == "tree" and v.block or device.warp) * total_bytes + 16)
  local grid = v.waves == 0 and t.tiles or math.min(t.tiles, v.waves * device.sms * device.max_blocks_per_sm)
  local atomic = v.finish ~= "two_pass"
  t.DIRECT = atomic and result.element_bytes == types[t.GATHERED].bytes
  local totals = t.DIRECT and result or temporary("hd_totals", t.GATHERED, { length = atomic and 1 or grid })
  if not t.DIRECT then table.insert(t.args, totals) end
  if v.finish == "fused" then
    if not t.DIRECT then skip(("finish=fused needs atomics on the result, and %s has none"):format(result.type)) end
    table.insert(t.args, temporary("hd_door", "u64", { length = 1 }))
  end
  local unit = render("reduce.cu.in", t)
  local main = launch(unit, t.ENTRY, { grid = grid, block = v.block, waves = v.waves, shared = shared, args = t.args })
  local function step(suffix, block, ...)
    return launch(unit, t.ENTRY .. suffix, { grid = 1, block = block, args = { ... } })
  end
  if v.finish == "fused" then return { main } end
  if v.finish == "two_pass" then return { main, step("_finish", FINAL_BLOCK, result, totals, grid_of(main)) } end
  return { step("_start", 1, totals), main, not t.DIRECT and step("_finish", 1, result, totals) or nil }
end

return {
  about = "Combines a value of each row that passes a body",
  parameters = tile.parameters(
    parameter("within", "shuffle", { values = { "shuffle", "tree" }, about = "How a block combines its threads" }),
    parameter("finish", "atomic", { values = { "atomic", "two_pass", "fused" }, about = "How the blocks are combined" })
  ),
  fields = { "body", "locals", "combine", "tolerance", "reference" },
  plan = function(v, job)
    local result, combine = result_of(job), job.combine or "sum"
    if combine ~= "sum" and combine ~= "min" and combine ~= "max" then
      job.fail("combine", "combine must be sum, min or max, not %s", tostring(combine))
    end
    local t = tile.describe(read_body(job, result, combine), v, job, "reduce")
    t.RESULT, t.COMBINE, t.FINAL_BLOCK = result, combine, FINAL_BLOCK
    t.TOTAL, t.IDENTITY = total_type(result, combine), identity(result, combine)
    t.VALUE_START = combine ~= "sum" and t.IDENTITY
    t.FINISH = text.each(v.width, accumulate(t, v.width > 1 and ".at[hd_k]" or ""))
    t.FINISH_LONE = accumulate(t, "")
    local plan = oracle.plan(t, v, job)
    plan.steps, plan.bytes = steps_of(t, v, result), t.bytes + result.element_bytes
    return plan
  end,
}
