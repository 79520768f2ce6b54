-- Views any permutation as a batch of matrices. Each of `columns`, `rows` and `batches` is a group of dimensions,
-- innermost first, that is counted through as one. So a tile is full even where the dimensions themselves are short.
-- The groups are chosen at full size, and hold at both.
local matrices = {}

local SHORT_ELEMENTS, LONG_CORE_BYTES = 32, 256

local function sorted(dimensions, stride_of)
  local list, place = { table.unpack(dimensions) }, {}
  for d, dimension in ipairs(list) do place[dimension] = d end
  table.sort(list, function(a, b)
    local first, second = stride_of(a.full), stride_of(b.full)
    return first < second or first == second and place[a] > place[b]
  end)
  return list
end

local function by(key) return function(dimension) return dimension[key] end end

-- Whether `outer` goes on where `inner` ends, on the side "from" or "to". A body's `i` must go on with the output.
function matrices.continues(problem, side, inner, outer)
  local function holds(key)
    return outer[key] == inner[key] * inner.size and outer.full[key] == inner.full[key] * inner.full.size
  end
  return outer ~= nil and holds(side) and (side == "from" or not problem.indexed or holds("flat"))
end

local function new_group() return { size = 1, full_size = 1 } end

local function add(view, group, dimension)
  view.taken[dimension], group[#group + 1] = true, dimension
  group.size, group.full_size = group.size * dimension.size, group.full_size * dimension.full.size
end

local function new_view(problem)
  return {
    columns = new_group(), rows = new_group(), batches = new_group(), core = new_group(), taken = {},
    from = sorted(problem.dimensions, by("from")), to = sorted(problem.dimensions, by("to")),
  }
end

local function first_free(view, list)
  for _, dimension in ipairs(list) do
    if not view.taken[dimension] then return dimension end
  end
end

-- The shorter of the columns and the rows takes its next dimension, until both have `span` elements or none is offered.
local function grow(view, span, offer_column, offer_row)
  while true do
    local column = view.columns.full_size * view.core.full_size < span and offer_column()
    local row = view.rows.full_size * view.core.full_size < span and offer_row()
    if column and (not row or view.columns.full_size <= view.rows.full_size) then
      add(view, view.columns, column)
    elseif row then
      add(view, view.rows, row)
    else
      return
    end
  end
end

-- Batches that lie close on either side come first.
local function finish(problem, view)
  for _, dimension in ipairs(sorted(problem.dimensions, function(d) return math.min(d.from, d.to) end)) do
    if not view.taken[dimension] then add(view, view.batches, dimension) end
  end
  return view
end

-- The free dimension that continues a group on that side.
local function successor(problem, view, side, group)
  local dimension = first_free(view, view[side])
  return matrices.continues(problem, side, group[#group], dimension) and dimension
end

-- Whether the group `outer` is one dimension, which goes on where the whole of `inner` ends.
function matrices.follows(problem, side, inner, outer)
  return #inner > 0 and #outer == 1 and matrices.continues(problem, side, inner[#inner], outer[1])
end

local function has_core(problem, view)
  local inner = view.from[1]
  return inner.full.size * problem.from.argument.element_bytes < LONG_CORE_BYTES and view.from[2] ~= view.to[2]
    and matrices.continues(problem, "from", inner, view.from[2])
    and matrices.continues(problem, "to", inner, view.to[2])
end

-- For a tile that is turned: the columns are one run of the input, and the rows one of the output. Where both arrays
-- have the same innermost dimension, a short one is the `core`, which stands in each cell of the matrix. A long one is
-- the columns, and the view is `straight`.
function matrices.turned(problem, span)
  local view = new_view(problem)
  local common = view.from[1] == view.to[1]
  if common and not has_core(problem, view) then
    view.straight = true
    add(view, view.columns, view.from[1])
    grow(view, math.maxinteger, function() end, function() return first_free(view, view.to) end)
    return view
  end
  if common then add(view, view.core, view.from[1]) end
  add(view, view.columns, first_free(view, view.from))
  add(view, view.rows, first_free(view, view.to))
  -- A group stays one dimension if that makes long runs of the other's short ones.
  local function offer(side, group, other_side, other)
    local joins = not common and other.full_size < SHORT_ELEMENTS
      and matrices.follows(problem, other_side, other, group)
    return not joins and successor(problem, view, side, group)
  end
  grow(view, span, function() return offer("from", view.columns, "to", view.rows) end,
    function() return offer("to", view.rows, "from", view.columns) end)
  return finish(problem, view)
end

-- For elements that go straight from a load to a store: the columns start with the output's innermost dimension.
function matrices.direct(problem, span)
  local view = new_view(problem)
  local function offer(side) return function() return first_free(view, view[side]) end end
  view.common = view.from[1] == view.to[1]
  if view.common then
    add(view, view.columns, view.to[1])
    grow(view, span // view.columns.full_size + 1, function() end, offer("to"))
    grow(view, span, offer("from"), function() end)
  else
    add(view, view.columns, view.to[1])
    grow(view, span, offer("to"), function() end)
  end
  grow(view, SHORT_ELEMENTS, function() end, offer(view.common and "to" or "from"))
  return finish(problem, view)
end

return matrices
