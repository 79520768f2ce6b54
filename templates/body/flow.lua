-- Follows a stage's outer variables through its statements: which it names, and which have a value at its end.
--
-- A `state` is the set of names that have a value on every path to a point. A `scope` holds the names that the stage
-- declares; a lambda's holds what a call of it assigns. A name that is handed over by address or reference counts as
-- assigned, and the reference's poison shows if it was not.
local expand_macros, syntax = import("body/macros"), import("body/syntax")

local set_of, text_at, find = syntax.set_of, syntax.text, syntax.find

local ASSIGNMENTS = set_of("? = += -= *= /= %= &= |= ^= <<= >>=")
local COMMA, SEMICOLON, COLON, BRACE, EQUALS = set_of(", ;"), set_of(";"), set_of(":"), set_of("{"), set_of("=")
local SHORT_CIRCUITS, MEMBER_OF, STEPS = set_of("&& || and or"), set_of(". -> ::"), set_of("++ --")
local UNEVALUATED, REFERENCES = set_of("sizeof decltype alignof"), set_of("& &&")
local ASSEMBLY = set_of("asm __asm__ __asm")
local TRAPS = set_of("__trap __builtin_trap __builtin_unreachable")
local UNREACHED = "not reached" -- in a state, where it stands for every name

local function joined(state, more)
  for name in next, more do state[name] = true end
  return state
end

local function copy(state) return joined({}, state) end

local function meet(a, b)
  if not a or a[UNREACHED] then return copy(b) end
  local both = {}
  for name in next, a do both[name] = (b[name] or b[UNREACHED]) and true or nil end
  return both
end

local function inside(outer, own) return setmetatable(own or {}, { __index = outer }) end

-- `context` has the stage's `facts`, the `scope`, and the targets of jumps. `how` is read, named, assigned or lent.
local function touch(context, state, name, how)
  local declared, facts = context.scope[name], context.facts
  if declared then return type(declared) == "table" and joined(state, declared) end
  facts.named[name] = true
  if how == "read" and not (state[name] or state[UNREACHED] or context.deferred) then facts.read_first[name] = true end
  if how == "assigned" or how == "lent" then state[name] = true end
end

local function touch_all(context, state, list, from, to, how)
  for at = from, to do
    if list[at].word and not MEMBER_OF[text_at(list, at - 1)] then touch(context, state, list[at].text, how) end
    touch_all(context, state, list[at], 1, #list[at], how)
  end
end

-- The name that the tokens are, but for parentheses.
local function bare_name(list, from, to)
  if from ~= to or not list[from] then return nil end
  return list[from].word and list[from].text or list[from].text == "(" and bare_name(list[from], 1, #list[from]) or nil
end

local function change(context, state, name, outright)
  if not context.scope[name] then context.facts.changed[name] = true end
  touch(context, state, name, outright and "assigned" or "read")
end

local expression, simple, block

local function is_operand(token) return token and (token.word or token.text:find("^[%w.\"'(%[{].*")) and true end

-- Gives the state after a call of the lambda at `at`, and where the lambda ends.
local function lambda(context, state, list, at, to)
  local captures, body = list[at], find(list, at, to, BRACE)
  local own = inside(context, { scope = inside(context.scope), returns = {}, labels = {} })
  own.deferred = context.deferred or text_at(list, body + 1) ~= "("
  for k, token in ipairs(captures) do
    if token.word and text_at(captures, k + 1) == "=" then
      own.scope[token.text] = true
    elseif token.word then
      touch(context, state, token.text, "named")
    end
  end
  local parameters, first = text_at(list, at + 1) == "(" and list[at + 1] or {}, 1
  while first <= #parameters do
    local last = find(parameters, first, #parameters, COMMA) - 1
    simple(own, state, parameters, first, last)
    first = last + 2
  end
  local after = block(own, copy(state), list[body] or {})
  after = meet(own.returns.state, after)
  after[UNREACHED] = nil
  return after, body
end

-- A function may take a bare argument by reference, if it is the body's own or its result is not used.
local function call(context, state, arguments, may_lend)
  local first = 1
  while first <= #arguments do
    local last = find(arguments, first, #arguments, COMMA) - 1
    local name = may_lend and bare_name(arguments, first, last)
    if name then touch(context, state, name, "lent") else expression(context, state, arguments, first, last) end
    first = last + 2
  end
end

local function takes_address(list, at, from)
  local before = at - 2 >= from and list[at - 2]
  local cast = before and before.text == "(" and text_at(before, #before) == "*"
  return at > from and list[at - 1].text == "&" and (cast or not is_operand(before))
end

-- Tokens with no assignment, choice or comma among them.
local function operands(context, state, list, from, to)
  local at = from
  while at <= to do
    local token, before = list[at], at > from and list[at - 1] or nil
    if SHORT_CIRCUITS[token.text] then
      state = copy(state)
    elseif token.text == "[" and (not is_operand(before) or before.text == "return") then
      local after
      after, at = lambda(context, state, list, at, to)
      joined(state, after)
    elseif before and UNEVALUATED[before.text] then
      touch_all(context, state, list, at, at, "named")
    elseif token.text == "(" and #token == 1 and token[1].text == "{" and text_at(token[1], #token[1]) == ";" then
      joined(state, block(inside(context, { scope = inside(context.scope) }), state, token[1])) -- ({ ...; })
    elseif token.text == "(" and is_operand(before) then
      local own = context.scope[before.text] or MEMBER_OF[text_at(list, at - 2)] or before.text == "{"
      call(context, state, token, own or context.discarded == token)
    elseif token.word and not (before and MEMBER_OF[before.text]) then
      local stepped = STEPS[text_at(list, at + 1)] or before and STEPS[before.text]
      if stepped then change(context, state, token.text, false) end
      touch(context, state, token.text, takes_address(list, at, from) and "lent" or "read")
    else
      expression(context, state, token, 1, #token)
    end
    at = at + 1
  end
end

local function assignment(context, state, list, from, to)
  local at = find(list, from, to, ASSIGNMENTS)
  if at > to then return operands(context, state, list, from, to) end
  if list[at].text == "?" then
    operands(context, state, list, from, at - 1)
    local colon, taken, other = syntax.closing(list, at, to, ":"), copy(state), copy(state)
    assignment(context, taken, list, at + 1, colon - 1)
    assignment(context, other, list, colon + 1, to)
    return joined(state, meet(taken, other))
  end
  assignment(context, state, list, at + 1, to)
  local name, outright = bare_name(list, from, at - 1), list[at].text == "="
  if name then return change(context, state, name, outright) end
  -- A cast to a reference, as in (unsigned &)y = bits or reinterpret_cast<unsigned &>(y) = bits.
  local cast = at - from > 1 and list[at - 2]
  name = cast and (text_at(cast, #cast) == "&" or text_at(list, at - 3) == "&") and bare_name(list, at - 1, at - 1)
  if name and outright then return touch(context, state, name, "lent") end
  operands(context, state, list, from, at - 1)
end

function expression(context, state, list, from, to)
  while from <= to do
    local last = find(list, from, to, COMMA) - 1
    assignment(context, state, list, from, last)
    from = last + 2
  end
end

-- One name of a declaration, at `at`, with its value.
local function declare(context, state, list, at, to)
  local value, meaning = find(list, at, to, EQUALS) + 1, true
  if text_at(list, value) == "[" and value <= to and list[to].text == "{" then
    meaning = lambda(context, state, list, value, to)
  elseif REFERENCES[text_at(list, at - 1)] and text_at(list, at - 3) ~= "const" then
    touch_all(context, state, list, at + 1, to, "lent")
  else
    for k = at + 1, value - 2 do expression(context, state, list[k], 1, #list[k]) end
    expression(context, state, list, value, to)
  end
  for _, name in ipairs(list[at].word and { list[at] } or list[at]) do context.scope[name.text] = meaning end
end

local function declare_all(context, state, list, at, to)
  while at <= to do
    local last = find(list, at, to, COMMA) - 1
    while at < last and (list[at].text == "*" or REFERENCES[list[at].text]) do at = at + 1 end
    if list[at].word or list[at].text == "[" then
      declare(context, state, list, at, last)
    else
      expression(context, state, list, at, last)
    end
    at = last + 2
  end
end

-- A declaration or an expression. In a condition, a declaration has a value.
function simple(context, state, list, from, to, is_condition)
  local at = syntax.declarator(list, from, to)
  if not at or is_condition and text_at(list, at + 1) ~= "=" then return expression(context, state, list, from, to) end
  touch_all(context, state, list, from, at - 1, "named")
  declare_all(context, state, list, at, to)
end

-- A local type reaches the stage's variables only where they are not evaluated.
local function touch_unevaluated(context, state, list)
  for at, token in ipairs(list) do
    if UNEVALUATED[text_at(list, at - 1)] then touch_all(context, state, list, at, at, "named") end
    touch_unevaluated(context, state, token)
  end
end

local statement

-- Each takes the statement whose keyword is at `at`, and gives the state after it and where the next one starts.
local keywords = {}

-- What stands in the parentheses of an `if` or a `switch`.
local function head(context, state, list)
  local own, semicolon = inside(context, { scope = inside(context.scope) }), find(list, 1, #list, SEMICOLON)
  if semicolon <= #list then simple(own, state, list, 1, semicolon - 1) end
  simple(own, state, list, semicolon <= #list and semicolon + 1 or 1, #list, true)
  return own
end

local function branch(context, state, list, at)
  return statement(inside(context, { scope = inside(context.scope) }), copy(state), list, at)
end

keywords["if"] = function(context, state, list, at)
  at = text_at(list, at + 1) == "constexpr" and at + 2 or at + 1
  local own = head(context, state, list[at] or {})
  local taken, after = branch(own, state, list, at + 1)
  if text_at(list, after) == "else" then state, after = branch(own, state, list, after + 1) end
  return meet(taken, state), after
end

function keywords.switch(context, state, list, at)
  local own = head(context, state, list[at + 1] or {})
  own.cases, own.breaks = { state = state }, {}
  local fallen, after = branch(own, { [UNREACHED] = true }, list, at + 2)
  fallen = meet(own.breaks.state, fallen)
  return own.cases.complete and fallen or meet(fallen, state), after
end

function keywords.case(context, state, list, at)
  local colon, cases = find(list, at, #list, COLON), context.cases or { state = state }
  touch_all(context, state, list, at + 1, colon - 1, "named")
  cases.complete = cases.complete or list[at].text == "default"
  return statement(context, meet(state, cases.state), list, colon + 1)
end
keywords.default = keywords.case

-- Gives the state at the end of a turn, that at a `break`, and where the next statement starts.
local function turn(context, state, list, at)
  local own = inside(context, { breaks = {}, continues = {} })
  local ended, after = branch(own, state, list, at)
  return meet(own.continues.state, ended), own.breaks.state, after
end

local function is_endless(list, from, to)
  return from > to or from == to and (list[from].text == "true" or list[from].text == "1")
end

-- Whether a loop starts as `k = 0; k < 4` does.
local function starts_true(list, first, second)
  if second - first ~= 4 or text_at(list, first - 3) ~= list[first + 1].text then return false end
  local start, bound = tonumber(list[first - 1].text), tonumber(list[first + 3].text)
  return start and bound and ({ ["<"] = start < bound, ["<="] = start <= bound, [">"] = start > bound,
    [">="] = start >= bound, ["!="] = start ~= bound })[list[first + 2].text]
end

keywords["for"] = function(context, state, list, at)
  local own, header = inside(context, { scope = inside(context.scope) }), list[at + 1] or {}
  local first = find(header, 1, #header, SEMICOLON)
  local second = find(header, first + 1, #header, SEMICOLON)
  local is_range = first > #header
  if is_range then
    first = find(header, 1, #header, COLON)
    expression(context, state, header, first + 1, #header)
  end
  simple(own, state, header, 1, first - 1)
  if not is_range then simple(own, state, header, first + 1, second - 1, true) end
  local ended, broken, after = turn(own, state, list, at + 2)
  if is_range then return state, after end
  expression(own, ended, header, second + 1, #header)
  if is_endless(header, first + 1, second - 1) then return broken or { [UNREACHED] = true }, after end
  return starts_true(header, first, second) and meet(broken, ended) or state, after
end

keywords["while"] = function(context, state, list, at)
  local condition = list[at + 1] or {}
  local _, broken, after = turn(head(context, state, condition), state, list, at + 2)
  return is_endless(condition, 1, #condition) and (broken or { [UNREACHED] = true }) or state, after
end

keywords["do"] = function(context, state, list, at)
  local ended, broken, after = turn(context, state, list, at + 1)
  local condition = list[after + 1] or {}
  expression(context, ended, condition, 1, #condition)
  return is_endless(condition, 1, #condition) and broken or meet(broken, ended), after + 3
end

local function jump(target, state, list, at)
  if target then target.state = meet(target.state, state) end
  return { [UNREACHED] = true }, find(list, at, #list, SEMICOLON) + 1
end

keywords["break"] = function(context, state, list, at) return jump(context.breaks, state, list, at) end

function keywords.continue(context, state, list, at) return jump(context.continues, state, list, at) end

keywords["return"] = function(context, state, list, at)
  expression(context, state, list, at + 1, find(list, at, #list, SEMICOLON) - 1)
  context.facts.returns = context.facts.returns or not context.returns
  return jump(context.returns, state, list, at)
end

keywords["goto"] = function(context, state, list, at)
  local label = text_at(list, at + 1) or ""
  context.labels[label] = context.labels[label] or {}
  return jump(context.labels[label], state, list, at)
end

-- A macro from a header or an option may head a statement, as in EACH(k) { ... }. Gives where that statement starts.
local function after_macro(list, at)
  local has_arguments = text_at(list, at + 1) == "("
  local after = has_arguments and at + 2 or at + 1
  local heads = keywords[text_at(list, after)] or has_arguments and text_at(list, after) == "{"
  return list[at].word and heads and after
end

function statement(context, state, list, at)
  local token = list[at]
  if not token then return state, at end
  if token.text == "{" then return block(inside(context, { scope = inside(context.scope) }), state, token), at + 1 end
  if keywords[token.text] then return keywords[token.text](context, state, list, at) end
  if token.text == "[" and text_at(token, 1) == "[" then return statement(context, state, list, at + 1) end
  if token.word and text_at(list, at + 1) == ":" then
    return statement(context, meet((context.labels[token.text] or {}).state, state), list, at + 2)
  end
  if token.directive then return statement(context, state, list, at + 1) end
  local headed = after_macro(list, at)
  if headed then
    touch_all(context, state, list, at + 1, headed - 1, "lent")
    if text_at(list, headed) ~= "{" then return statement(context, state, list, headed) end
    return state, select(3, turn(context, state, list, headed))
  end
  local last = find(list, at, #list, SEMICOLON) - 1
  if TRAPS[token.text] then return { [UNREACHED] = true }, last + 2 end
  local members = syntax.members(list, at, last)
  if ASSEMBLY[token.text] then
    touch_all(context, state, list, at, last, "lent")
  elseif members then
    touch_unevaluated(context, state, list[members])
    declare_all(context, state, list, members + 1, last)
  else
    local is_call = find(list, at, last, ASSIGNMENTS) > last
    simple(inside(context, { discarded = is_call and list[last] }), state, list, at, last)
  end
  return state, last + 2
end

function block(context, state, list)
  local at = 1
  while at <= #list do state, at = statement(context, state, list, at) end
  return state
end

-- Gives `code`, `returns`, and these sets of names: all `words`; the outer names that are `named`, `changed` by an
-- operator, `read_first` and `assigned` on every path; and those `declared` at the top level.
-- `macros` has those of the earlier stages, and gains this one's.
return function(text, macros)
  local written, words, matched, code = syntax.read(text)
  local tokens, macro_words, unseen = expand_macros(written, macros or {})
  joined(words, macro_words)
  local facts = { code = code, words = words, named = {}, changed = {}, read_first = {}, declared = {} }
  if not matched then
    facts.named, facts.assigned = words, words
    return facts
  end
  joined(facts.named, unseen)
  local state = block({ facts = facts, scope = facts.declared, labels = {} }, unseen, tokens)
  facts.assigned = state[UNREACHED] and facts.named or state
  return facts
end
