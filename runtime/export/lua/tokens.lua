-- Splits C++ text into tokens, leaving out comments. A preprocessor directive is one token.

local function line_end(text, at)
  repeat
    local stop = text:find("\n", at, true) or #text + 1
    at = stop + 1
    if text:sub(stop - 1, stop - 1) ~= "\\" then return stop - 1 end
  until at > #text
  return #text
end

local function quote_end(text, at)
  local stops = "[\\\n" .. text:sub(at, at) .. "]"
  repeat
    at = text:find(stops, at + 1) or #text
    local escaped = text:sub(at, at) == "\\"
    at = escaped and at + 1 or at
  until not escaped or at >= #text
  return at
end

local function after(text, mark, at) return select(2, text:find(mark, at, true)) or #text end

-- A comment that opens on a directive's line may close on a later one.
local function directive_end(text, at)
  local stop = line_end(text, at)
  local open = text:sub(at, stop):gsub('"[^"]*"', ""):gsub("/%*.-%*/", ""):gsub("//.*", ""):find("/*", 1, true)
  return open and line_end(text, after(text, "*/", stop)) or stop
end

-- Gives the kind of what starts at `at`, and where it ends.
local function read(text, at)
  local first, two = text:sub(at, at), text:sub(at, at + 1)
  if two == "//" then return "comment", line_end(text, at) end
  if two == "/*" then return "comment", after(text, "*/", at + 2) end
  if first == "#" then return "directive", directive_end(text, at) end
  if first == '"' or first == "'" then return "literal", quote_end(text, at) end
  local delimiter = text:match('^[LuU]?8?R"([^(%s]*)%(', at)
  if delimiter then return "literal", after(text, ")" .. delimiter .. '"', at) end
  local word = text:match("^[%a_][%w_]*", at)
  if word then return "word", at + #word - 1 end
  local number = text:match("^%d[%w_.']*", at)
  if number then return "literal", at + #number - 1 end
  return "mark", two == "::" and at + 1 or at
end

-- An iterator over { kind, text, first, last }.
return function(text)
  local last = 0
  return function()
    local first, kind
    repeat
      first = text:find("%S", last + 1)
      if not first then return nil end
      kind, last = read(text, first)
    until kind ~= "comment"
    return { kind = kind, text = text:sub(first, last), first = first, last = last }
  end
end
