-- What the mutants of templates and of plain source share. A mutant is a value of the axis `mutant`, such as warp_1234:
-- a kind of fault, and a number that seeds all its choices.
local mutant = { WITNESS_BLOCK = 128 }

function mutant.read(v)
  local kind, number = v.mutant:match("^(%a+)_(%d+)$")
  math.randomseed(tonumber(number))
  return kind, tonumber(number)
end

function mutant.copied(fields)
  local other = {}
  for key, value in pairs(fields) do other[key] = value end
  return other
end

function mutant.inapplicable() skip("no place for this fault") end

function mutant.pick(list)
  if #list == 0 then mutant.inapplicable() end
  return list[math.random(#list)]
end

-- Faults gather at the ends, but a sampling check is weakest between them.
function mutant.place(count)
  local anywhere = math.random(0, count - 1)
  return mutant.pick({ 0, count - 1, anywhere, anywhere, anywhere, anywhere })
end

-- As likely to be short as long.
function mutant.length(most) return math.max(1, math.floor(most ^ math.random())) end

function mutant.format(type_name)
  local facts = types[type_name]
  return struct("format", {
    scalar("bytes", "u32", facts.bytes),
    scalar("exponent_bits", "u32", facts.float and facts.exponent_bits or 0),
    scalar("fraction_bits", "u32", facts.float and facts.fraction_bits or 0),
    scalar("finite", "u32", facts.finite and 1 or 0),
  })
end

-- `about` has the output's `type` and `count`, and may have `typical`, `unordered`, `counter` and `counter_bytes`.
function mutant.witness_args(number, got, right, about)
  return {
    scalar("mutant", "u32", number), got, right, scalar("count", "u64", about.count), mutant.format(about.type),
    scalar("typical", "f64", about.typical or 0), scalar("unordered", "u32", about.unordered and 1 or 0),
    about.counter or right, scalar("counter_bytes", "u32", about.counter_bytes or 0),
  }
end

return mutant
