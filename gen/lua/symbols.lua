-- Numbers that record what is done with them. A symbol has the `value` that ordinary lowering would have, and the
-- `formula` that gives it at any sizes. A comparison gives the value's answer, and adds the condition for that answer.
-- A use that no formula can follow, such as printing, pins the symbol to its value.
local conditions = require("conditions")
local formula = require("formula")
local host = require("host")

local symbols = {}

local type, getmetatable, number_type, to_integer, huge = type, getmetatable, math.type, math.tointeger, math.huge
local fmod, modf = math.fmod, math.modf
local integer, operators, is_real, place = formula.integer, formula.operators, formula.is_real, host.place

local MOST_EXACT_POWER, FAR = 4, 2 ^ 63
local TURNS_A_COMPARISON = 32 -- that of a symbol takes about as long

local Symbol = {}
local path, pinned_at, sizes, turns, allowed_turns = conditions.new(), {}, {}, 0, huge

-- Starts a new record, of a lowering at the sizes in `values`. Gives its conditions, and for each size that gets
-- pinned, the place of the first such use.
function symbols.record(values, most_turns)
  path, pinned_at, sizes, turns, allowed_turns = conditions.new(), {}, values, 0, most_turns or huge
  return path, pinned_at
end

-- Counts the turns of loops, and gives their number so far. A spec may loop up to a size, and the sandbox's time limit
-- would end the whole export.
function symbols.spend(more)
  turns = turns + more
  if turns > allowed_turns then error("a loop is too long at these sizes", 0) end
  return turns
end

function symbols.is(value) return getmetatable(value) == Symbol end
local is = symbols.is

function symbols.new(value, of)
  return type(of) == "table" and setmetatable({ value = value, formula = of }, Symbol) or value
end

function symbols.value(x)
  if is(x) then return x.value end
  return x
end
local value_of = symbols.value

-- A float that is whole counts as that integer: both are exact as far as sizes go.
function symbols.formula(x)
  if is(x) then return x.formula end
  return number_type(x) == "float" and to_integer(x) or x
end
local formula_of = symbols.formula

local function is_finite(x) return is(x) or x > -huge and x < huge end

local function require_outcome(op, a, b, outcome)
  conditions.require(path, formula.apply(op, false, a, b), outcome and 1 or 0, outcome and 1 or 0)
end

function symbols.pin(x)
  if not is(x) then return x end
  formula.walk(x.formula, {}, function(node)
    if node.op ~= "size" then return end
    pinned_at[node.name] = pinned_at[node.name] or place() or ""
    -- Other sizes hardly ever give the same real, and this is a condition that a user can read.
    if x.formula.real then conditions.require(path, node, sizes[node.name], sizes[node.name]) end
  end)
  if x.formula.real then
    require_outcome("==", x.formula, x.value, true)
  else
    conditions.require(path, x.formula, to_integer(x.value), to_integer(x.value))
  end
  return x.value
end
local pin = symbols.pin

local function is_number(x) return is(x) or type(x) == "number" end

-- Of two integers.
local function is_quotient(of)
  return type(of) == "table" and of.op == "/" and not is_real(of.a) and not is_real(of.b)
end

-- No integer formula gets past 64 bits, and no quotient of two.
local function is_out_of_reach(bound, of)
  local bounded = not is_real(of) or is_quotient(of)
  return type(bound) == "number" and (bound >= FAR or bound <= -FAR) and bounded
end

-- `op` is "<", "<=" or "==". An inequality is recorded as the side on which the value lies.
function symbols.compare(op, a, b)
  symbols.spend(TURNS_A_COMPARISON)
  local left, right = value_of(a), value_of(b)
  local outcome = operators[op](left, right) == 1
  if not (is_number(a) and is_number(b) and is_finite(a) and is_finite(b)) then return outcome end
  local f, g = formula_of(a), formula_of(b)
  if is_out_of_reach(f, g) or is_out_of_reach(g, f) then return outcome end
  if is_real(f) or is_real(g) then
    if f ~= g then require_outcome(op, f, g, outcome) end
    return outcome
  end
  local lo, hi = left < right and -huge or left == right and 0 or 1, left < right and -1 or left == right and 0 or huge
  if op == "<" and not outcome then lo, hi = 0, huge elseif op == "<=" and outcome then lo, hi = -huge, 0 end
  if type(f) == "number" then
    conditions.require(path, g, hi == huge and -huge or f - hi, lo == -huge and huge or f - lo)
  elseif type(g) == "number" then
    conditions.require(path, f, lo == -huge and lo or lo + g, hi == huge and hi or hi + g)
  else
    conditions.require(path, integer["-"](f, g), lo, hi)
  end
  return outcome
end

local function power(base, exponent)
  if is_real(base) or type(exponent) ~= "number" or exponent < 0 or exponent > MOST_EXACT_POWER then return nil end
  local result = 1
  for _ = 1, exponent do result = integer["*"](result, base) end
  return result
end

local of_bits = { ["&"] = true, ["|"] = true, ["~"] = true, ["<<"] = true, [">>"] = true }

function symbols.compute(op, a, b)
  if not (is_number(a) and is_number(b) and is_finite(a) and is_finite(b)) then return operators[op](pin(a), pin(b)) end
  local value, f, g = operators[op](value_of(a), value_of(b)), formula_of(a), formula_of(b)
  local whole = not is_real(f) and not is_real(g)
  if not is_finite(value) or not whole and of_bits[op] then return operators[op](pin(a), pin(b)) end
  if op == "/" or op == "//" or op == "%" then symbols.compare("==", b, 0) end
  local result = whole and to_integer(value) and integer[op] and integer[op](f, g)
    or whole and op == "/" and formula.exact_quotient(f, g) or whole and op == "^" and power(f, g)
  if not result and whole and integer[op] then f = formula.apply("real", true, f) end -- it is past 64 bits
  return symbols.new(value, result or formula.apply(op, true, f, g))
end

for event, op in next, {
  __add = "+", __sub = "-", __mul = "*", __div = "/", __idiv = "//", __mod = "%", __pow = "^",
  __band = "&", __bor = "|", __bxor = "~", __shl = "<<", __shr = ">>",
} do
  Symbol[event] = function(a, b) return symbols.compute(op, a, b) end
end

function Symbol.__unm(a) return symbols.compute("*", a, -1) end

function Symbol.__bnot(a) return symbols.compute("-", -1, a) end

function Symbol.__concat(a, b) return pin(a) .. pin(b) end

function Symbol.__tostring(a) return tostring(pin(a)) end

symbols.metatable = Symbol

-- What the functions of `math` give for a symbol.
local functions = {}
symbols.math = functions

function functions.type(x) return number_type(x.value) end

function functions.floor(x)
  local of, value = x.formula, operators.floor(x.value)
  if number_type(value) ~= "integer" then return operators.floor(pin(x)) end
  if is_quotient(of) then return symbols.new(value, integer["//"](of.a, of.b)) end
  return symbols.new(value, of.real and formula.apply("floor", false, of) or of)
end

function functions.ceil(x)
  local of = x.formula
  return -functions.floor(is_quotient(of)
    and symbols.new(-x.value, formula.apply("/", true, integer["*"](of.a, -1), of.b)) or -x)
end

function functions.tointeger(x)
  local of, value = x.formula, to_integer(x.value)
  if is_quotient(of) then
    local rest = integer["%"](of.a, of.b)
    conditions.require(path, rest, value and 0 or 1, value and 0 or huge)
  elseif of.real then
    require_outcome("==", formula.apply("floor", false, of), of, value)
  end
  return value and functions.floor(x)
end

function functions.abs(x) return symbols.compute("max", x, -x) end

function functions.fmod(a, b)
  if symbols.compare("<=", 0, a) and symbols.compare("<", 0, b) then return a % b end
  return fmod(pin(a), pin(b))
end

function functions.modf(x)
  local whole = symbols.compare("<", x, 0) and functions.ceil(x) or functions.floor(x)
  return symbols.new((modf(x.value)), formula_of(whole)), x - whole + 0.0
end

for _, name in ipairs({ "sqrt", "exp", "log" }) do
  functions[name] = function(x)
    local value = operators[name](x.value)
    return is_finite(value) and symbols.new(value, formula.apply(name, true, x.formula)) or operators[name](pin(x))
  end
end

-- A logarithm to the base 2 is split, so that its formula is exact at the powers of two, as Lua's is.
local natural_log = functions.log
function functions.log(x, base)
  if not base then return natural_log(x) end
  if pin(base) ~= 2 or is_real(x.formula) or symbols.compare("<", x, 1) then return operators.log(pin(x), pin(base)) end
  local whole = symbols.new(operators.bits(to_integer(x.value)), formula.apply("bits", false, x.formula)) - 1
  return symbols.new(operators.log(x.value, 2), (whole + natural_log(x / (1 << whole)) / operators.log(2)).formula)
end

return symbols
