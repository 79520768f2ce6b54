-- The parts that a kernel needs, as a list of declarations, so that its source gets only those that it uses.
--
-- A declaration is { text, gives, uses }: it gives each hd_ or HD_ name that nothing before it mentions. One that
-- gives none, such as an overload, is joined to the one before it. A user's own part is kept whole.
local host = require("host")

local parts = {}

local MAX_SELECTIONS = 512

local made, selections, selection_count = 0, {}, 0

local function count(text, pattern) return select(2, text:gsub(pattern, "")) end

-- The texts of the declarations at the top level, each with the comment before it.
local function split(text)
  local lines, texts, first, depth = {}, {}, 1, 0
  for line in text:gmatch("(.-)\n") do lines[#lines + 1] = line end
  for k, line in ipairs(lines) do
    local code = line:gsub("%s*//.*", "")
    depth = depth + count(code, "{") - count(code, "}") + count(code, "^%s*#%s*if") - count(code, "^%s*#%s*endif")
    if line == "" and first == k then
      first = k + 1
    elseif k == #lines or depth == 0 and (code:find("[;}]$") or code:find("^#.*[^\\]$")) then
      texts[#texts + 1], first = table.concat(lines, "\n", first, k) .. "\n", k + 1
    end
  end
  return texts
end

-- The declarations of some parts, each once.
local function declarations_of(needed)
  local list, listed = {}, {}
  for _, part in ipairs(needed) do
    for _, declaration in ipairs(part.declarations) do
      list[#list + 1], listed[declaration] = not listed[declaration] and declaration or nil, true
    end
  end
  return list
end

-- A part, from the parts that it needs and its own text.
function parts.new(needed, own_text, divisible)
  local list, known, previous = declarations_of(needed), {}, nil
  for _, declaration in ipairs(list) do
    for _, name in ipairs(declaration.uses) do known[name] = true end
  end
  for _, text in ipairs(divisible and split(own_text) or { own_text }) do
    local gives, uses = {}, {}
    for name in host.own_names((text:gsub("//[^\n]*", ""))):gmatch("%S+") do
      uses[#uses + 1], gives[#gives + 1], known[name] = name, not known[name] and name or nil, true
    end
    if #gives == 0 and previous then
      previous.text = previous.text .. text
      table.move(uses, 1, #uses, #previous.uses + 1, previous.uses)
    else
      previous = { text = text, gives = gives, uses = uses, always = not divisible or #gives == 0 }
      list[#list + 1] = previous
    end
  end
  made = made + 1
  return { declarations = list, number = made .. " " }
end

local function select_texts(list, names)
  local used, wanted, texts = {}, {}, {}
  for name in (names or ""):gmatch("%S+") do used[name] = true end
  for k = #list, 1, -1 do
    wanted[k] = list[k].always or not names
    for _, name in ipairs(list[k].gives) do wanted[k] = wanted[k] or used[name] end
    for _, name in ipairs(wanted[k] and list[k].uses or {}) do used[name] = true end
  end
  for k, declaration in ipairs(list) do texts[#texts + 1] = wanted[k] and declaration.text or nil end
  return texts
end

-- The texts of the declarations that `kernel` uses, or of all if there is no kernel to go by. Units share the list.
function parts.texts(needed, kernel)
  local names, words = kernel and host.own_names(kernel), {}
  for k, part in ipairs(needed) do words[k] = part.number end
  local key = table.concat(words) .. (names or "all")
  if not selections[key] then
    if selection_count == MAX_SELECTIONS then selections, selection_count = {}, 0 end
    selections[key], selection_count = select_texts(declarations_of(needed), names), selection_count + 1
  end
  return selections[key]
end

return parts
