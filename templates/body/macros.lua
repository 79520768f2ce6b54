-- Expands the macros that a body defines, so that the flow of its variables can be followed through them.
-- Conditions are not evaluated, so what a macro with two definitions does is not seen. Nor is one that pastes tokens.
local syntax = import("body/syntax")

local COMMA = syntax.set_of(",")
local MOST_TOKENS = 1 << 16 -- past this, macros stay as they are

local function define(macros, text)
  local name, rest = text:gsub("\\\n", " "):match("^#%s*define%s+([%a_][%w_]*)(.*)")
  if not name then return nil end
  local list, replacement = rest:match("^(%b())(.*)")
  local tokens, words, matched = syntax.read(((replacement or rest):gsub("##", " "):gsub("#%s*[%w_]+", '""')))
  local clear = matched and not macros[name] and not rest:find("##", 1, true)
  local macro = { tokens = tokens, clear = clear, words = macros[name] and macros[name].words or {} }
  macro.parameters = list and {}
  for parameter in (list or ""):gsub("%.%.%.", " __VA_ARGS__"):gmatch("[%a_][%w_]*") do
    table.insert(macro.parameters, parameter)
    words[parameter] = nil
  end
  for word in next, words do macro.words[word] = true end
  macros[name] = macro
  return macro
end

-- The tokens that each parameter stands for. The last takes all that are left.
local function bind(parameters, call)
  local bound, first = {}, 1
  for k, parameter in ipairs(parameters) do
    local last = k == #parameters and #call or syntax.find(call, first, #call, COMMA) - 1
    bound[parameter], first = table.move(call, first, last, 1, {}), last + 2
  end
  return bound
end

local function substitute(list, bound, into)
  for _, token in ipairs(list) do
    local given = token.word and bound[token.text]
      or { #token > 0 and substitute(token, bound, { text = token.text }) or token }
    table.move(given, 1, #given, #into + 1, into)
  end
  return into
end

local function add_words(words, list)
  for _, token in ipairs(list) do
    if token.word then words[token.text] = true end
    add_words(words, token)
  end
end

-- `open` holds the macros that are being expanded, which stand for themselves.
local function expand(work, list, open, into)
  local at = 1
  while at <= #list do
    local token, call = list[at], syntax.text(list, at + 1) == "(" and list[at + 1]
    local macro = token.word and not open[token.text] and work.macros[token.text]
    work.count = work.count + 1
    for word in next, macro and macro.words or {} do
      work.words[word], work.unseen[word] = true, not macro.clear or work.unseen[word]
    end
    if macro and call and not macro.clear then add_words(work.unseen, call) end
    if macro and (call or not macro.parameters) and work.count < MOST_TOKENS then
      local bound = macro.parameters and bind(macro.parameters, expand(work, call, open, {})) or {}
      expand(work, substitute(macro.tokens, bound, {}), setmetatable({ [token.text] = true }, { __index = open }), into)
      at = macro.parameters and at + 1 or at
    elseif token.text == "_Pragma" and call then
      at = at + 1
    elseif token.directive and token.text:find("^#%s*undef") then
      work.macros[token.text:match("undef%s*([%w_]*)")] = nil
    elseif not (token.directive and define(work.macros, token.text)) then
      into[#into + 1] = #token > 0 and expand(work, token, open, { text = token.text }) or token
    end
    at = at + 1
  end
  return into
end

-- Gives the tokens without their macros, the words of those that were used, and the words of those that are not seen.
return function(tokens, macros)
  local work = { macros = macros, words = {}, unseen = {}, count = 0 }
  return expand(work, tokens, {}, {}), work.words, work.unseen
end
