-- The sizes that a kernel takes after the spec's arguments: its parameters and the launch's arguments, in one list.
local methods = {}
local SIZES = { __index = methods }

-- The kernel gets `hd_NAME`.
function methods.add(sizes, name, type_name, value)
  sizes.parameters = ("%s,\n    hd_%s hd_%s"):format(sizes.parameters, type_name, name)
  table.insert(sizes.args, scalar("hd_" .. name, type_name, value))
end

-- It also gets `hd_NAME_inverse`, for hd_quotient.
function methods.add_divisor(sizes, name, type_name, value)
  sizes:add(name, type_name, value)
  sizes:add(name .. "_inverse", "u64", cdiv(1 << 62, value))
end

-- The same for hd_short_quotient.
function methods.add_short_divisor(sizes, name, value)
  sizes:add(name, "u32", value)
  sizes:add(name .. "_inverse", "u32", cdiv(1 << 31, value))
end

return function(body, job)
  return setmetatable({ parameters = body.parameters, args = { table.unpack(job.args) } }, SIZES)
end
