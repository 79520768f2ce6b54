-- The parts that a kernel needs, as a list of declarations, so that its source gets only those that it uses.
--
-- A declaration is { text, gives, uses }: it gives each hd_ or HD_ name that nothing before it mentions. One that
-- gives none, such as an overload, is joined to the one before it. A user's own part is kept whole.
local parts = {}

local NAME = "[hH][dD]_[%w_]*"

local function count(text, pattern) return select(2, text:gsub(pattern, "")) end

-- The texts of the declarations at the top level, each with the comment before it.
local function split(lines)
  local texts, first, depth = {}, 1, 0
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

-- Appends the declarations that `list` lacks.
function parts.add(list, declarations)
  for k = 1, #declarations do
    local declaration = declarations[k]
    if not list[declaration] then list[#list + 1], list[declaration] = declaration, true end
  end
end

-- Appends a part's own lines to the declarations that it needs, and gives that list.
function parts.extend(list, lines, divisible)
  local known, previous = {}, nil
  for _, declaration in ipairs(list) do
    for _, name in ipairs(declaration.uses) do known[name] = true end
  end
  for _, text in ipairs(divisible and split(lines) or { table.concat(lines, "\n") .. "\n" }) do
    local gives, uses = {}, {}
    for name in text:gsub("//[^\n]*", ""):gmatch(NAME) do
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
  return list
end

-- The texts of the declarations that `kernel` uses, or of all if there is no kernel to go by.
function parts.texts(list, kernel)
  local used, kept, texts = {}, {}, {}
  for name in (kernel or ""):gmatch(NAME) do used[name] = true end
  for k = #list, 1, -1 do
    local declaration = list[k]
    local gives, uses, wanted = declaration.gives, declaration.uses, declaration.always or not kernel
    for n = 1, #gives do wanted = wanted or used[gives[n]] end
    for n = 1, wanted and #uses or 0 do used[uses[n]] = true end
    kept[k] = wanted
  end
  for k = 1, #list do texts[#texts + 1] = kept[k] and list[k].text or nil end
  return texts
end

return parts
