-- As much of C++'s syntax as it takes to follow a body's variables. Whether the body is right is for the compiler.
local syntax = {}

function syntax.set_of(words)
  local set = {}
  for word in words:gmatch("%S+") do set[word] = true end
  return set
end

local CLOSERS = { ["("] = ")", ["["] = "]", ["{"] = "}" }
local OPERATORS = syntax.set_of("<<= >>= -> :: ++ -- && || == != <= >= += -= *= /= %= &= |= ^= <<")
local NO_TYPES = syntax.set_of("sizeof alignof new delete throw not and or xor compl true false this")
local SPECIFIERS = syntax.set_of("decltype alignas __attribute__ __align__ __typeof__")
local POINTERS = syntax.set_of("* & &&")
local TYPES, BRACE = syntax.set_of("struct class union enum"), syntax.set_of("{")
local QUALIFIERS = syntax.set_of("typedef const constexpr static volatile __shared__")
local COMPARES = syntax.set_of("? = && ||") -- between < and >, these show that the two are no template's

-- Where the string or character that opens at `at` ends.
local function quoted_end(text, at)
  local quote = text:sub(at, at)
  repeat
    at = text:find("[\\\n" .. quote .. "]", at + 1) or #text
    local escaped = at < #text and text:sub(at, at) == "\\"
    at = escaped and at + 1 or at
  until not escaped
  return at
end

-- Where a comment or a directive ends: at the first end of a line that no backslash continues.
local function line_end(text, at) return text:find("[^\\]\n", at) or #text end

-- The last position of the token at `at`, and its kind.
local function scan(text, at)
  local two = text:sub(at, at + 1)
  if two == "//" then return line_end(text, at + 1), "comment" end
  if two == "/*" then return select(2, text:find("*/", at + 2, true)) or #text, "comment" end
  if two:find("^#") then return line_end(text, at), "directive" end
  local delimiter = text:match('^[uUL8]*R"([^(%s]*)%(', at)
  if delimiter then return select(2, text:find(")" .. delimiter .. '"', at, true)) or #text, "literal" end
  local quote = text:match("^[uUL]?8?()[\"']", at)
  if quote then return quoted_end(text, quote), "literal" end
  local after = text:match("^%.?%d[%w_.']*()", at)
  if after then return after - 1, "literal" end
  after = text:match("^[%a_][%w_]*()", at)
  if after then return after - 1, "word" end
  return OPERATORS[text:sub(at, at + 2)] and at + 2 or OPERATORS[two] and at + 1 or at, "operator"
end

-- Gives the tokens { text, word, directive }, the set of all words, whether the brackets match, and the text without
-- its comments, directives and strings, with a space after each token.
-- A bracket is one token, which is also the list of those inside it.
function syntax.read(text)
  local open, words, matched, code = { {} }, {}, true, {}
  local at = text:find("%S")
  while at do
    local last, kind = scan(text, at)
    local token = { text = text:sub(at, last), word = kind == "word", directive = kind == "directive" }
    for word in ((token.word or token.directive) and token.text or ""):gmatch("[%a_][%w_]*") do words[word] = true end
    if token.text == CLOSERS[open[#open].text] then
      open[#open] = nil
    elseif token.text:find("^[%)%]}]$") then
      matched = false
    elseif kind ~= "comment" and not token.text:find("^#%s*pragma") then
      table.insert(open[#open], token)
      open[#open + 1] = CLOSERS[token.text] and token or nil
    end
    if kind ~= "comment" and kind ~= "directive" then code[#code + 1] = token.text:find('"') and '""' or token.text end
    at = text:find("%S", last + 1)
  end
  return open[1], words, matched and #open == 1, table.concat(code, " ")
end

function syntax.text(list, at) return list[at] and list[at].text end

-- The first token from `from` to `to` whose text is in the set, or else to + 1.
function syntax.find(list, from, to, set)
  for at = from, to do
    if set[list[at].text] then return at end
  end
  return to + 1
end

-- The token that closes the `open` at `from`, for pairs that are no brackets: < and >, or ? and :.
function syntax.closing(list, from, to, close)
  local depth, open = 0, list[from].text
  for at = from, to do
    depth = depth + (list[at].text == open and 1 or list[at].text == close and -1 or 0)
    if depth == 0 then return at end
  end
  return to + 1
end

-- If the tokens start a declaration, where its first name stands, or the brackets of a structured binding.
function syntax.declarator(list, from, to)
  local at, typed, name = from, false, nil
  while at <= to do
    local token, before = list[at], syntax.text(list, at - 1)
    if SPECIFIERS[token.text] then
      at, typed = at + 1, typed or token.text:find("type") ~= nil
    elseif token.word and not NO_TYPES[token.text] then
      name, typed = typed and before ~= "::" and at or nil, true
    elseif token.text == "<" and typed then
      local closing = syntax.closing(list, at, to, ">")
      if syntax.find(list, at, math.min(closing, to), COMPARES) < closing then return nil end
      at = closing
    elseif token.text == "[" and typed and (before == "auto" or POINTERS[before]) then
      return at
    elseif token.text ~= "::" and not (typed and POINTERS[token.text]) then
      break
    end
    at = at + 1
  end
  local calls = name and list[name - 1].text == "&&" and syntax.text(list, at) == "("
  return name == at - 1 and not calls and name or nil
end

-- If the tokens define a type, where its members stand.
function syntax.members(list, from, to)
  while QUALIFIERS[syntax.text(list, from)] do from = from + 1 end
  if not TYPES[syntax.text(list, from)] then return nil end
  local brace = syntax.find(list, from, to, BRACE)
  local variable = syntax.declarator(list, TYPES[syntax.text(list, from + 1)] and from + 2 or from + 1, to)
  return brace <= to and (not variable or list[variable].text == "final") and brace or nil
end

return syntax
