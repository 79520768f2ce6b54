-- axes = "auto": the space of a template's own suggestions.
--
-- The axes are all of the template's. Once the target is known, each takes the values that any case's suggestion gives
-- it, and one rule keeps each case to its own. An axis that --set gave is left out of both. Suggestions come from the
-- full cases; a small case gets those of every full case that it stands for.
local check = require("check")
local dimensions = require("dimensions")
local jobs = require("job")

local auto = {}

local MAX_SUGGESTED = 1024

local function open_axes(spec)
  local axes = {}
  for _, dimension in ipairs(spec.dimensions) do axes[#axes + 1] = dimension.suggested and dimension or nil end
  return axes
end

-- Names the cases that `small` cannot tell from this one.
local function key_of(spec, v)
  local key = {}
  for _, dimension in ipairs(spec.dimensions) do
    if dimension.case and not dimension.full_values then key[#key + 1] = ("%q"):format(v[dimension.name]) end
  end
  return table.concat(key, " ")
end

local function each_full_case(spec, visit)
  local values = {}
  local function from(k)
    local dimension = spec.dimensions[k]
    if not dimension or not dimension.case then return visit(values) end
    for _, value in ipairs(dimension.full_values or dimension.values) do
      values[dimension.name] = value
      from(k + 1)
    end
  end
  from(1)
end

local only_cases = { __index = function() error("an axis") end }

-- The spec need not make sense in a case that its rules remove whatever the axes are.
local function is_removed(spec, case_values)
  local view = setmetatable(check.copy(case_values), only_cases)
  for _, rule in ipairs(spec.fields.rules or {}) do
    local judged, passes = pcall(rule.test, view)
    if judged and not passes then return true end
  end
  return false
end

local function ask_template(spec, case_values)
  local v = dimensions.defaults_view(spec)
  for name, value in next, case_values do v[name] = value end
  local full_spec = setmetatable({ full = {}, small = false }, { __index = spec })
  return spec.template.suggest(v, jobs.new(full_spec, v))
end

-- A suggestion as a list of values for each open axis, and how many variants that is.
local function product_of(spec, axes, suggestion)
  local place, product, count = spec.template.suggest_place, {}, 1
  check.keys(place, "axis in a suggestion", check.type(place, "a suggestion", suggestion, "table"), spec.template_axes)
  for k, axis in ipairs(axes) do
    local given = suggestion[axis.name]
    if given == nil then given = spec.defaults[axis.name] end
    if given == nil then check.fail(place, "a suggestion needs a value of %s, which has no default", axis.name) end
    product[k] = dimensions.values(place, axis.name, given)
    count = count * #product[k]
  end
  return product, count
end

-- A case that the template skips, or has nothing for, keeps the defaults: lowering them gives the reason.
local function products_of(spec, axes, case_values)
  local place, products, total = spec.template.suggest_place, {}, 0
  local suggestions = check.unless_skipped(ask_template, spec, case_values)
  if getmetatable(suggestions) == check.Skip or #check.list(place, "what `suggest` returns", suggestions) == 0 then
    suggestions = { {} }
  end
  for k, suggestion in ipairs(suggestions) do
    local count
    products[k], count = product_of(spec, axes, suggestion)
    total = check.integer(place, "the number of suggested variants", total + count, 1, MAX_SUGGESTED)
  end
  return products
end

-- Each level of the tree holds the values of one axis.
local function add_to_tree(node, product, k)
  for _, value in ipairs(product[k] or {}) do
    node[value] = node[value] or {}
    add_to_tree(node[value], product, k + 1)
  end
end

-- It reads no axis past the first that strays, so that one verdict settles as much of the space as it can.
local function rule_of(spec, axes, products_by_key)
  local trees = setmetatable({}, { __mode = "v" }) -- those of thousands of cases would not fit at once
  local function test(v)
    local key = key_of(spec, v)
    local node = trees[key]
    if not node then
      node = {}
      for _, product in ipairs(products_by_key[key]) do add_to_tree(node, product, 1) end
      trees[key] = node
    end
    if #products_by_key[key] == 0 then return true end -- left to the rule that removes the case
    for _, axis in ipairs(axes) do
      node = node[v[axis.name]]
      if not node then return false end
    end
    return true
  end
  return { why = "what the template suggests for the case", test = test }
end

-- Gives the open axes their values on the current target, and returns the rule.
function auto.suggest(spec)
  local axes, products_by_key, seen = open_axes(spec), {}, {}
  for k in ipairs(axes) do seen[k] = {} end
  each_full_case(spec, function(case_values)
    local key = key_of(spec, case_values)
    products_by_key[key] = products_by_key[key] or {}
    for _, product in ipairs(is_removed(spec, case_values) and {} or products_of(spec, axes, case_values)) do
      table.insert(products_by_key[key], product)
      for k, values in ipairs(product) do
        for _, value in ipairs(values) do seen[k][value] = true end
      end
    end
  end)
  for k, axis in ipairs(axes) do
    if next(seen[k]) ~= nil then
      dimensions.replace(spec, axis, spec.template.suggest_place, check.sorted_keys(seen[k]))
    end
  end
  return rule_of(spec, axes, products_by_key)
end

return auto
