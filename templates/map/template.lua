-- Applies the body to each element: reads the inputs, writes the outputs, and does both to an inout.
local text, tile, variables = import("tile/text"), import("tile/tile"), import("tile/variables")

local REFERENCE_BLOCK, REFERENCE_ROWS, REFERENCE_GRID = 256, 4, 1 << 20

local function check_outputs(job, found)
  local writes = false
  for _, argument in ipairs(job.args) do
    if argument.count then job.fail(argument, "map writes every element of %s, so it has no count", argument.name) end
    if argument.role == "output" then
      variables.require_set(job, found, argument.name, ", or make it an inout")
    elseif argument.role == "inout" and not found.named[argument.name] then
      job.fail("body", "the body never names the inout %s", argument.name)
    end
    writes = writes or argument.role == "output" or argument.role == "inout"
  end
  if not writes then job.fail("args", "map needs an output or an inout") end
end

local function stores(t, address_of)
  local lines = {}
  for k, member in ipairs(t.stores) do
    lines[k] = ("hd_%s(%s, hd_at.%s);"):format(t.STORE, address_of(member), member.name)
  end
  return table.concat(lines, "\n")
end

return {
  about = "Applies a body to each element",
  parameters = tile.parameters(),
  fields = { "body", "locals" },
  plan = function(v, job)
    local found = variables.read(job)
    check_outputs(job, found)
    local t = tile.describe(found, v, job, "map")
    t.FINISH = stores(t, function(member) return text.address(member, v.width) end)
    t.FINISH_LONE = stores(t, function(member) return member.name .. " + " .. text.index(member, "hd_i") end)
    local shared = tile.dynamic_bytes(t, 0)
    return {
      bytes = t.bytes,
      steps = {
        launch(render("map.cu.in", t), t.ENTRY,
          { grid = t.tiles, block = v.block, waves = v.waves, shared = shared, args = t.args }),
      },
      reference = {
        launch(render("reference.cu.in", t), "hd_reference", {
          grid = math.min(cdiv(v.n, REFERENCE_BLOCK * REFERENCE_ROWS), REFERENCE_GRID),
          block = REFERENCE_BLOCK,
          args = t.reference_args,
        }),
      },
    }
  end,
}
