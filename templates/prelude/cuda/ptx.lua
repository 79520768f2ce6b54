-- A path's loads or stores as inline PTX: one statement for each size of `word` that has no form in C++.
local sizes = {
  { bytes = 1, type = "u8", register = "r", fields = { "" } },
  { bytes = 2, type = "u16", register = "h", fields = { "" } },
  { bytes = 4, type = "u32", register = "r", fields = { "" } },
  { bytes = 8, type = "u64", register = "l", fields = { "" } },
  { bytes = 16, type = "v4.u32", register = "r", fields = { ".x", ".y", ".z", ".w" } },
  { bytes = 32, type = "v4.u64", register = "l", fields = { ".x", ".y", ".z", ".w" } },
}

local function statement(path, size, is_load)
  local numbers, operands = {}, {}
  for k, field in ipairs(size.fields) do
    numbers[k], operands[k] = "%" .. k - 1, ('"%s%s"(word%s)'):format(is_load and "=" or "", size.register, field)
  end
  local data = (#numbers > 1 and "{%s}" or "%s"):format(table.concat(numbers, ", "))
  local memory = ("[%%%d]"):format(#numbers)
  local text = ("%s%s.%s %s, %s%s;"):format(path.ptx, path.policy and ".L2::cache_hint" or "", size.type,
    is_load and data or memory, is_load and memory or data, path.policy and ", policy" or "")
  if path.policy then
    text = ("{ .reg .b64 policy; createpolicy.fractional.L2::%s.b64 policy; %s }"):format(path.policy, text)
  end
  local form = is_load and 'asm volatile("%s" : %s : "l"(address));'
    or 'asm volatile("%s" :: %s, "l"(address) : "memory");'
  return form:format(text, table.concat(operands, ", "))
end

-- Gives a list of { bytes, statement }.
return function(path, is_load, refuse)
  if not path.ptx and not path.cuda then refuse("has no form for NVIDIA") end
  if device.compute < (path.since or 0) then
    refuse(("needs sm_%d or later, not %s"):format(path.since, device.arch))
  end
  local forms = {}
  for _, size in ipairs(path.ptx and sizes or {}) do
    if size.bytes <= device.max_access_bytes and (size.bytes > 16 or not path.cuda) then
      forms[#forms + 1] = { bytes = size.bytes, statement = statement(path, size, is_load) }
    end
  end
  return forms
end
