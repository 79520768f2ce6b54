-- axes = "auto": the space of a template's own suggestions.
--
-- The axes are all of the template's. Once the target is known, each takes the values that any case's suggestion gives
-- it, and one rule keeps each case to its own. An axis that --set gave is left out of both. Suggestions come from the
-- full cases; a small case gets those of every full case that it stands for.
local check = require("check")
local dimensions = require("dimensions")
local jobs = require("job")
local variants = require("variants")

local auto = {}

local MAX_SUGGESTED = 1024

local function open_axes(spec)
  local axes = {}
  for _, dimension in ipairs(spec.dimensions) do axes[#axes + 1] = dimension.suggested and dimension or nil end
  return axes
end

-- The variants of the full cases that `small` cannot tell from v's, as a list of products.
local function group_of(spec, groups, v)
  for _, dimension in ipairs(spec.dimensions) do
    if not dimension.case then break end
    if not dimension.full_values then
      local value = v[dimension.name]
      groups[value] = groups[value] or {}
      groups = groups[value]
    end
  end
  return groups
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
  local v = variants.copy(spec, spec.defaults, case_values)
  return spec.template.suggest(v, jobs.new(variants.full_spec(spec), v))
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
local function rule_of(spec, axes, groups)
  local trees = setmetatable({}, { __mode = "v" }) -- those of thousands of cases would not fit at once
  local function test(v)
    local products = group_of(spec, groups, v)
    if #products == 0 then return true end -- left to the rule that removes the case
    local node = trees[products]
    if not node then
      node = {}
      for _, product in ipairs(products) do add_to_tree(node, product, 1) end
      trees[products] = node
    end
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
  local axes, groups, seen = open_axes(spec), {}, {}
  for k in ipairs(axes) do seen[k] = {} end
  variants.each_full_case(spec, nil, function(case_values)
    for _, product in ipairs(is_removed(spec, case_values) and {} or products_of(spec, axes, case_values)) do
      table.insert(group_of(spec, groups, case_values), product)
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
  return rule_of(spec, axes, groups)
end

return auto
