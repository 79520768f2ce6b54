-- What is doubtful in a spec but no error, as "FILE:LINE: text".
local check = require("check")

local warnings = {}

-- These size the buffers that nothing else does.
local sizing = check.set_of({ "n", "stride", "offset" })

function warnings.add(spec, place, format, ...) table.insert(spec.warnings, place .. ": " .. format:format(...)) end

-- The spec's text without the places where a name can stand and not be read.
local function code_of(spec)
  return (spec.text:gsub("%-%-%[(=*)%[.-%]%1%]", ""):gsub("%-%-[^\n]*", "")
    :gsub("%f[%w_]about%s*=%s*([\"']).-%1", ""):gsub("%f[%w_]small%s*=%s*%b{}", "")
    :gsub("%f[%w_]axis%s*%(%s*([\"'])[%w_]+%1", ""))
end

-- `other_texts` are those of the user's own Lua files and kernel templates, which may read `v` too.
function warnings.unread_cases(spec, other_texts)
  local code = code_of(spec) .. "\n" .. table.concat(other_texts, "\n")
  if not spec.template or code:find("%f[%w_]v%s*%[") or code:find("pairs%s*%(%s*v%s*%)") then return end
  local sizes_itself = spec.template.shipped and not spec.takes.shapes
  for _, dimension in ipairs(spec.dimensions) do
    local name = dimension.name
    if dimension.case and dimension.declared and not spec.parameters[name] and (sizes_itself or not sizing[name])
      and not check.mentions(code, name) then
      warnings.add(spec, dimension.declared, "nothing reads the case %s, so it changes nothing%s", name,
        spec.fields.source and "; a case reaches the source only through `defines` or `args`" or "")
    end
  end
end

return warnings
