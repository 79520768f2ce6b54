-- Puts a unit in a namespace of its own, so that winners which define the same kernels and macros can be linked
-- together. The source must mean there, to the vendor's offline compiler, what it meant to the run-time one.
-- docs/export.md lists what that takes.
local outline = import("outline")
local add_once = import("spelling").add_once

local isolate = {}

local function set_of(words)
  local set = {}
  for word in words:gmatch("%S+") do set[word] = true end
  return set
end

local library_namespaces = set_of("std cuda cub thrust cooperative_groups nvcuda hipcub rocprim")
local library_prefixes = set_of("CUB CCCL THRUST CUDA LIBCUDACXX HIP NDEBUG")
local spaces = set_of("__device__ __global__ __host__ __constant__ __shared__ __managed__")
local not_variables = set_of("typedef using extern namespace struct class union enum static_assert (")
local mathematics = set_of([[
  abs acos acosh asin asinh atan atan2 atanh cbrt ceil clock copysign cos cosh cospi erf erfc erfcinv erfcx erfinv exp
  exp10 exp2 expm1 fabs fdim fdivide floor fma fmax fmin fmod free frexp hypot ilogb isfinite isinf isnan labs ldexp
  lgamma llabs llmax llmin llrint llround log log10 log1p log2 logb lrint lround malloc max memcpy memset min modf nan
  nearbyint nextafter norm norm3d norm4d normcdf normcdfinv pow printf rcbrt remainder remquo rhypot rint rnorm round
  rsqrt scalbn signbit sin sincos sincospi sinh sinpi sqrt tan tanh tgamma trunc ullmax ullmin umax umin
]])

local function is_built_in(name)
  return mathematics[name] or mathematics[name:match("^(.*)f$")] or mathematics[name:match("^h2?(.*)")]
    or name:find("^__") or name:find("^atomic%u") or name:find("^make_%l+%d+$") or name:find("^tex%d")
    or name:find("^surf%d")
end

local function lines(format, names)
  local list = {}
  for k, name in ipairs(names) do list[k] = format:gsub("NAME", name) .. "\n" end
  return table.concat(list)
end

local function at_file_scope(declaration)
  local scope = declaration.scope
  while scope and scope.kind == "linkage" do scope = scope.outer end
  return not scope
end

-- Each method adds `edits`: the text to stand in place of `first` to `last`, which may be no characters.
local Editor = {}

function Editor:replace(first, last, text)
  table.insert(self.edits, { first = first, last = last, text = text, order = #self.edits })
end

function Editor:insert(at, text) self:replace(at, at - 1, text) end

function Editor:step_outside(first, last, shielded)
  self:insert(first, self.close .. lines('#pragma push_macro("NAME")\n#undef NAME', shielded))
  self:insert(last + 1, "\n" .. lines('#pragma pop_macro("NAME")', shielded) .. self.open:sub(1, -2))
end

function Editor:includes(vendor, shielded)
  for _, directive in ipairs(self.outline.directives) do
    local header = directive.name == "include" and (directive.rest:match('^[<"]([^>"]*)') or "")
    if header and vendor.built_in_headers[header] then
      self:replace(directive.first, directive.last, ("// <%s> is built in"):format(header))
    elseif header and directive.outermost then
      self:step_outside(directive.first, directive.last, shielded)
    end
  end
end

function Editor:library_additions()
  for _, declaration in ipairs(self.outline.declarations) do
    local head, words = declaration.head, declaration.words
    local keyword = declaration.start and declaration.start.text
    local adds = keyword == "namespace" or (keyword == "struct" or keyword == "class") and words["::"]
    for k = 1, adds and not declaration.scope and declaration.close and #head or 0 do
      if head[k] == declaration.start and head[k + 1] and library_namespaces[head[k + 1].text] then
        local last = self.text:match("^%s*;()", declaration.close.last + 1)
        self:step_outside(head[1].first, last and last - 1 or declaration.close.last, {})
      end
    end
  end
end

-- C linkage ignores namespaces. Only the declaration of a library's function, such as printf, needs it.
function Editor:linkage()
  for _, declaration in ipairs(self.outline.declarations) do
    local head = declaration.head
    local foreign = declaration.name and not declaration.defines and not self.defined[declaration.name]
    for k = 2, foreign and 0 or #head do
      if head[k].text == '"C"' and head[k - 1].text == "extern" then
        self:replace(head[k].first, head[k].last, '"C++"')
      end
    end
  end
  for _, directive in ipairs(self.outline.directives) do
    local at = directive.name == "define" and directive.text:match('extern%s*()"C"')
    if at then self:replace(directive.first + at - 1, directive.first + at + 1, '"C++"') end
  end
end

-- nvcc leaves the macros in a #pragma as they are.
function Editor:unrolling()
  for _, directive in ipairs(self.outline.directives) do
    local count = directive.name == "pragma" and directive.rest:match("^unroll(.*)") or ""
    count = count:gsub("//.*", ""):match("^%s*(.-)%s*$")
    for word in count:gmatch("[%a_][%w_]*") do
      if self.outline.macros[word] then
        self:replace(directive.first, directive.last, ("HEDDLE_UNROLL(%s)"):format(count))
        break
      end
    end
  end
end

-- The words that a macro may stand for, as a set.
function Editor:expansion(word, found)
  local body = not found[word] and self.outline.macros[word]
  found[word] = true
  for inner in (body or ""):gmatch("[%a_][%w_]*") do self:expansion(inner, found) end
  return found
end

-- A macro that one branch of an #if leaves empty may name none, and a second __device__ does no harm.
function Editor:names_a_space(word)
  local words, named = self:expansion(word, {}), false
  for space in pairs(spaces) do named = named or words[space] end
  return spaces[word] or words.__global__ or named and not self.outline.empty[word]
end

-- A constant that is no array needs no memory.
local function is_stored_variable(declaration)
  local words, count = declaration.words, 0
  for word in pairs(words) do
    if not_variables[word] then return false end
    count = count + 1
  end
  local in_class = declaration.scope and declaration.scope.kind == "class"
  return count > 1 and not in_class and (words["["] or not (words.const or words.constexpr))
end

-- NVRTC takes whatever names no execution space for the device's.
function Editor:execution_spaces()
  for _, declaration in ipairs(self.outline.declarations) do
    local wanted = self.defined[declaration.name] and not declaration.words.typedef or is_stored_variable(declaration)
    for _, token in ipairs(declaration.head) do wanted = wanted and not self:names_a_space(token.text) end
    if wanted then self:insert(declaration.start.first, "__device__ ") end
  end
end

function Editor:result()
  table.sort(self.edits, function(a, b) return a.first < b.first or a.first == b.first and a.order < b.order end)
  local pieces, at = {}, 1
  for _, edit in ipairs(self.edits) do
    pieces[#pieces + 1], at = self.text:sub(at, edit.first - 1) .. edit.text, math.max(at, edit.last + 1)
  end
  return table.concat(pieces) .. self.text:sub(at)
end

-- The macros that a library's header must not see: it has host code too, whose names an axis could replace.
local function shielded_macros(unit, source, vendor)
  local names = {}
  for name in (unit.plain and unit.preludes[1] or ""):gmatch("#define (%a[%w_]*)") do
    if not library_prefixes[name:match("^[^_]*")] then add_once(names, name) end
  end
  add_once(names, source:find(vendor.run_time_macro, 1, true) and vendor.run_time_macro)
  return names
end

-- `source` is the unit's whole text, with the user's own headers written in. `keyword` opens the namespace.
function isolate.unit(unit, source, keyword, namespace, vendor)
  local shielded = shielded_macros(unit, source, vendor)
  if shielded[vendor.run_time_macro] then source = ("#define %s 1\n%s"):format(vendor.run_time_macro, source) end
  local editor = { text = source, outline = outline(source), edits = {}, defined = {} }
  setmetatable(editor, { __index = Editor })
  local overloaded, macros = {}, {}
  for _, declaration in ipairs(editor.outline.declarations) do
    local name = declaration.name
    if name and declaration.defines then editor.defined[name] = true end
    local overloads = name and at_file_scope(declaration) and not declaration.words.__global__ and is_built_in(name)
    add_once(overloaded, overloads and not editor.outline.macros[name] and name)
  end
  for _, directive in ipairs(editor.outline.directives) do
    add_once(macros, (directive.name == "define" or directive.name == "undef") and directive.rest:match("^[%w_]+"))
  end
  editor.open = ("%s %s {\n%s"):format(keyword, namespace, lines("using ::NAME;", overloaded))
  editor.close = ("} // namespace %s\n"):format(namespace)
  editor:includes(vendor, shielded)
  editor:library_additions()
  editor:linkage()
  if vendor.keeps_macros_in_pragmas then editor:unrolling() end
  if vendor.device_by_default and unit.plain then editor:execution_spaces() end

  local entries = {}
  for k, entry in ipairs(unit.entries) do
    entries[k] = ("static const auto hd_entry_%d = &%s;\n"):format(k - 1, (entry:gsub("^%s*&?%s*:*", "")))
  end
  return table.concat({
    lines("template <class> void NAME(heddle::Unrelated);", overloaded),
    lines('#pragma push_macro("NAME")', macros), editor.open, "\n", editor:result(), "\n", table.concat(entries),
    editor.close, lines('#pragma pop_macro("NAME")', macros),
  })
end

return isolate
