-- Applies the body to each element: reads the inputs, writes the outputs, and does both to an inout.
local front, tile = import("body/front"), import("tile/tile")

local REFERENCE_BLOCK, REFERENCE_ELEMENTS, REFERENCE_GRID = 256, 4, 1 << 20

local function check_outputs(job, body)
  local writes = false
  for _, argument in ipairs(job.args) do
    if argument.count then job.fail(argument, "map writes every element of %s, so it has no count", argument.name) end
    if argument.role == "output" then
      front.require_set(job, body, argument.name, ", or make it an inout")
    elseif argument.role == "inout" and not body.named[argument.name] then
      job.fail("body", "the body never names the inout %s", argument.name)
    end
    writes = writes or argument.role == "output" or argument.role == "inout"
  end
  if not writes then job.fail("args", "map needs an output or an inout") end
end

local function is_single(v)
  return v.width == 1 and v.items == 1 and v.waves == 0 and v.traversal == "direct" and v.staging == "global"
    and v.layout == "coalesced" and not choice("loads", v.load).texture
end

return {
  about = "Applies a body to each element",
  parameters = tile.parameters(),
  fields = { "body", "locals" },
  takes = { "lookup" },
  plan = function(v, job)
    local body = front.read(job)
    check_outputs(job, body)
    local t = tile.describe(body, v, job, { stores = true, finishes = true })
    local values, shared = { t = t, v = v, ENTRY = "hd_map_" .. job.name }, tile.dynamic_bytes(t, 0)
    return {
      bytes = t.bytes,
      steps = {
        launch(render(is_single(v) and "single.cu.in" or "map.cu.in", values), values.ENTRY,
          { grid = t.count, block = v.block, waves = v.waves, shared = shared, args = t.args }),
      },
      reference = {
        launch(render("reference.cu.in", values, { key = t.key }), "hd_reference", {
          grid = math.min(cdiv(v.n, REFERENCE_BLOCK * REFERENCE_ELEMENTS), REFERENCE_GRID),
          block = REFERENCE_BLOCK,
          args = t.reference_args,
        }),
      },
    }
  end,
}
