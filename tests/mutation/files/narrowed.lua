-- Cuts a shipped spec down to one case: the `values` given, and for the others the last small one. With `axes` it is
-- also cut to one variant, whose mutants are made by the template `template`.
local function named(dimensions, name)
  for _, dimension in ipairs(dimensions) do
    if dimension.name == name then return dimension end
  end
  return nil
end

return function(spec, options)
  local made, values = { cases = {} }, options.values
  for key, value in pairs(spec) do made[key] = made[key] or value end
  made.small, made.metrics = nil, nil
  for k, case in ipairs(spec.cases) do
    local list = spec.small and spec.small[case.name] or case.values
    made.cases[k] = axis(case.name, { values[case.name] or list[#list] })
  end
  for name, value in pairs(values) do
    if not named(made.cases, name) then table.insert(made.cases, axis(name, { value })) end
  end
  if options.oracle == "reference" then made.expect = nil end
  if options.axes then
    made.template, made.axes = options.template, { axis("mutant", options.mutants) }
    for name, value in pairs(options.axes) do table.insert(made.axes, axis(name, { value })) end
  end
  return made
end
