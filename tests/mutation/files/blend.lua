-- Makes the spec of blend.cu's mutants, for a `type`, a size `n`, an `oracle` and a `form`:
--
--   output      y is written             update      y is an inout
--   tiny        y is about 2^-20         masked      a third of y is the type's lowest value
--   unordered   y may be in any order
local mutant = import("mutant")

local BLOCK, TILE, APART = 64, 1024, 33
local NONE, ELEMENTS, WARP, WHOLE_BLOCK, PARTNER, ONE_MORE = 0, 1, 2, 3, 4, 5
local BARRIER, ONCE, COARSE_INPUT, COARSE_OUTPUT = 6, 7, 8, 9

-- For each kind, its ways: the kernel's fault, and the most elements that it strikes.
local function ways_of(kind, n)
  return ({
    right = { { NONE, 1 } },
    element = { { ELEMENTS, 1 } },
    warp = { { WARP, 1 } },
    block = { { WHOLE_BLOCK, 1 } },
    index = { { PARTNER, 1 }, { PARTNER, n }, { ONE_MORE, 1 } },
    barrier = { { BARRIER, 1 } },
    stale = { { ELEMENTS, n }, { ONCE, 1 } },
    precision = { { COARSE_INPUT, 1 }, { COARSE_OUTPUT, n } },
    launch = { { NONE, 1 } },
  })[kind]
end

local function fault_of(way, n)
  local count = mutant.length(way[2])
  local first = mutant.place(n - count + 1)
  return struct("fault",
    { scalar("kind", "u32", way[1]), scalar("first", "u64", first), scalar("count", "u64", count) })
end

local function scale_of(options) return options.form == "tiny" and 2 ^ -20 or 1 end

local function problem_of(options)
  return struct("problem", {
    mutant.format(options.type), scalar("n", "u64", options.n), scalar("scale", "f64", scale_of(options)),
    scalar("lowest", "f64", types[options.type].lowest),
    scalar("form", "u32", ({ update = 1, masked = 2 })[options.form] or 0),
  })
end

-- The work is split between two launches, so that one can be skipped.
local function launches_of(options, v)
  local kind, number = mutant.read(v)
  local n, facts, problem = options.n, types[options.type], problem_of(options)
  if kind == "precision" and (not facts.float or facts.bytes == 1) then mutant.inapplicable() end
  local fault, tiles = fault_of(mutant.pick(ways_of(kind, n)), n), cdiv(n, TILE)
  local function blend(to, first, count, its_fault)
    local args = { to, "x", problem, scalar("first_tile", "u64", first), its_fault }
    return count > 0 and { entry = "blend", grid = count, block = BLOCK, args = args } or nil
  end
  local list = {
    { entry = "begin", grid = 1, block = 256, args = { "twin", "y", problem, scalar("mutant", "u32", number) } },
    blend("y", 0, cdiv(tiles, 2), fault),
    blend("y", cdiv(tiles, 2), tiles // 2, fault),
  }
  if kind == "launch" then table.remove(list, math.random(2, #list)) end
  table.insert(list, blend("twin", 0, tiles, fault_of({ NONE, 1 }, n)))
  local about = { type = options.type, count = n, typical = scale_of(options), unordered = options.form == "unordered" }
  local args = mutant.witness_args(number, "y", "twin", about)
  table.insert(list, { entry = "witness", grid = 1, block = mutant.WITNESS_BLOCK, args = args })
  return list
end

local function expect_of(options)
  local facts, form, scale = types[options.type], options.form, scale_of(options)
  return function(i, at)
    local partner = i // TILE * TILE + (i + APART) % TILE
    local own, other = at.x[i], at.x[partner < options.n and partner or i // TILE * TILE]
    local old = form == "update" and at.y[i] or 0
    if not facts.float then return (own | other) ~ (own & other & ~1) ~ old end
    if form == "masked" and own < -1 then return facts.lowest end
    return (0.7 * own + 0.3 * other) * scale + old
  end
end

return function(options)
  local result = options.form == "update" and inout or output
  return {
    source = "blend.cu",
    macros = false,
    options = function() return device.backend == "emu" and { "-O1" } or {} end,
    cases = { axis("n", { options.n }) },
    axes = { axis("mutant", options.mutants) },
    args = {
      result("y", options.type, { compare = options.form == "unordered" and "unordered" or nil }),
      input("x", options.type), scratch("twin", options.type),
    },
    launches = function(v) return launches_of(options, v) end,
    expect = options.oracle ~= "reference" and { y = expect_of(options) } or nil,
    reference = options.oracle ~= "expect" and {
      entry = "blend_plainly",
      launch = { grid = cdiv(options.n, 16 * TILE), block = 256, args = { "y", "x", problem_of(options) } },
    } or nil,
  }
end
