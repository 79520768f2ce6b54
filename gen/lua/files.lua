-- Finds and loads users' files: beside the spec first, then on the search path, then among the shipped ones.
--
-- What a name means depends on the scope of the file that asks. A file in an operation's folder sees that folder first.
-- A shipped file sees only folders named templates/, so that a file that merely lies beside a spec cannot replace
-- one that it relies on.
local check = require("check")
local host = require("host")

-- `scoped` holds the globals that take the calling file's scope before their own arguments.
local files = { globals = nil, scoped = {} }

local folders, shipped, spec_path, spec_file
local texts, uncommented, imports, scopes, found_as = {}, {}, {}, {}, {}
local users_scope = { found = {} }

files.shipped_scope = { shipped = true, found = {} }

function files.init(search_folders, shipped_folder) folders, shipped = search_folders, shipped_folder end

function files.folder(path) return path:match("^(.+)/") or path:match("^/") or "." end

function files.name(path) return path:match("[^/]*$") end

function files.join(folder, name)
  if name:find("^/") or folder == "." then return name end
  return folder .. "/" .. name
end

function files.read(place, path)
  if not texts[path] then
    local text, failure = host.read_text(path)
    texts[path] = text or check.fail(place, "%s", failure)
    if not found_as[path] then host.record(path == spec_path and "spec" or "source", path, text) end
  end
  return texts[path]
end

-- What a search gave, or false, goes into the fingerprint under the name that was sought.
local function recorded(kind, name, path)
  host.record(kind, name, path and files.read(nil, path))
  return path
end

function files.line_at(text, position)
  local line, at = 1, text:find("\n", 1, true)
  while at and at <= position do line, at = line + 1, text:find("\n", at + 1, true) end
  return line
end

-- The pattern is slow to try at every position, and can match only from where `word` first stands.
local function find_word(text, word, after)
  local first = text:find(word, 1, true)
  return first and text:find("%f[%w_]" .. word:gsub("%p", "%%%0") .. after, first)
end

-- Where a file sets `key`, as well as a search of its text can tell.
function files.place_of(path, key)
  uncommented[path] = uncommented[path] or texts[path]:gsub("%-%-[^\n]*", "")
  local text = uncommented[path]
  local position = find_word(text, tostring(key), "[\"'%]]*%s*=[^=]") or find_word(text, "return", "%s*{") or 1
  return ("%s:%d"):format(path, files.line_at(text, position))
end

function files.compile(path, text, environment)
  local chunk, failure = load(text, "@" .. path, "t", environment)
  if chunk then return chunk end
  local line, cause = failure:match(":(%d+): (.*)")
  local stray = failure:find("near '<\\%d+>'$") and ": outside strings and comments, Lua takes only plain ASCII; "
    .. "look for a curly quote or a no-break space"
  check.fail(("%s:%s"):format(path, line or 1), "%s%s", cause or failure, stray or "")
end

-- Runs a Lua file with globals of its own.
function files.run(place, path)
  local text = files.read(place, path):gsub("^#![^\n]*", "")
  local globals, scope = {}, files.scope_of(path)
  for name, call in next, files.scoped do globals[name] = function(...) return call(scope, ...) end end
  return (files.compile(path, text, setmetatable(globals, { __index = files.globals, __metatable = false }))())
end

local function names_in(where)
  local names = {}
  for _, folder in ipairs(where) do
    for _, name in ipairs(host.names_in(folder, ".lua")) do names[name] = true end
  end
  return check.sorted_keys(names)
end

local function locate_spec(name)
  if host.resolve(name) and (name:find("[/.]") or not host.resolve(shipped .. "/specs/" .. name .. ".lua")) then
    return name
  end
  if name:find("/") or name:find("%.lua$") then
    return host.resolve(name .. ".lua") and name .. ".lua" or name -- reading it will say what is wrong
  end
  local where = {}
  for _, folder in ipairs(folders) do table.move({ folder, folder .. "/specs" }, 1, 2, #where + 1, where) end
  table.move({ shipped .. "/specs", "." }, 1, 2, #where + 1, where)
  for _, folder in ipairs(where) do
    local path = files.join(folder, name .. ".lua")
    if host.resolve(path) then return path end
  end
  check.unknown(nil, "spec", name, names_in(where))
end

function files.find_spec(name)
  local path = locate_spec(name)
  spec_path, spec_file = path, host.resolve(path)
  table.insert(folders, 1, files.folder(path))
  return path
end

local function template_folders(below, scope)
  local where = {}
  for _, folder in ipairs(folders) do
    where[#where + 1] = files.join(folder, "templates" .. below)
    -- The shipped specs share names with templates, and are not templates.
    if not scope.shipped and (folder ~= shipped .. "/specs" or below ~= "") then where[#where + 1] = folder .. below end
  end
  where[#where + 1] = shipped .. "/templates" .. below
  return where
end

local function held_in(folder, name)
  if type(name) ~= "string" or name:find("^/") or name:find("%.%.") then
    check.fail(nil, "%s is not a name within the search path", check.show(name))
  end
  local path = files.join(folder, name):gsub("^%./", "")
  local canonical = host.resolve(path)
  if not canonical or canonical == spec_file then return false end
  found_as[path] = found_as[path] or name
  return path
end

local function first_holding(scope, name)
  local path = false
  for _, folder in ipairs(template_folders("", scope)) do path = path or held_in(folder, name) end
  return recorded(scope.shipped and "support" or "file", name, path)
end

local function shipped_spec(name) return recorded("study", name, held_in(shipped .. "/specs", name)) end

-- Repeats a search or a read that a fingerprint names.
function files.look_again(kind, name)
  if kind == "file" or kind == "support" then first_holding({ shipped = kind == "support" }, name) end
  if kind == "study" then shipped_spec(name) end
  if kind == "source" then
    local path = files.join(folders[1], name)
    host.record(kind, path, files.read(nil, path))
  end
end

function files.scope_of(path)
  if not scopes[path] then
    local canonical, folder = host.resolve(path) or path, (found_as[path] or ""):match("^(.+)/")
    local function under(name) return canonical:find(("%s/%s/"):format(shipped, name), 1, true) == 1 end
    local scope = { shipped = under("templates") or under("specs"), found = {} }
    scope.operation = folder and first_holding(scope, folder .. "/template.lua") and folder
    scopes[path] = scope
  end
  return scopes[path]
end

-- The path of a kernel file, a module, a layout or a prelude, or false.
function files.find(name, scope)
  scope = scope or users_scope
  if scope.found[name] == nil then
    local inner = scope.operation and type(name) == "string" and first_holding(scope, scope.operation .. "/" .. name)
    scope.found[name] = inner or first_holding(scope, name)
  end
  return scope.found[name]
end

-- The Lua files that `find` could give under a folder such as "/layouts".
function files.names(below) return names_in(template_folders(below, users_scope)) end

local function template_names()
  local names = check.set_of(files.names(""))
  for _, folder in ipairs(template_folders("", users_scope)) do
    for _, name in ipairs(host.names_in(folder, "")) do
      if host.resolve(("%s/%s/template.lua"):format(folder, name)) then names[name] = true end
    end
  end
  names.targets = nil
  return check.sorted_keys(names)
end

-- Runs NAME.lua or NAME/template.lua, and gives its table and its path. A file of that name that is something else,
-- such as a spec, is passed over.
function files.template(place, name)
  local passed_over
  for _, folder in ipairs(template_folders("", users_scope)) do
    for _, file in ipairs({ name .. ".lua", name .. "/template.lua" }) do
      local path = held_in(folder, file)
      local template = path and files.run(place, path)
      if type(template) == "table" and type(template.plan) == "function" then
        return template, recorded("template", name, path)
      end
      passed_over = passed_over or path
      if type(template) == "table" and (template.plan or template.parameters) and not template.template then
        check.fail(place, "%s is not a template: it must return a table with a function `plan`", path)
      end
    end
  end
  if not passed_over then check.unknown(place, "template", name, template_names()) end
  check.fail(place, "%s is not a template: it must return a table with a function `plan`", passed_over)
end

-- The kernel templates in a folder and the folders just under it. Looking at them is no part of the fingerprint.
local function add_kernel_templates(found, folder, depth)
  for _, name in ipairs(host.names_in(folder, "")) do
    local path = files.join(folder, name)
    if name:find("%.in$") then
      found[path] = found[path] or host.read_text(path) or nil
    elseif depth > 0 and not name:find(".", 1, true) then
      add_kernel_templates(found, path, depth - 1)
    end
  end
end

-- The texts of the Lua files read so far, but the spec and the shipped templates; and of the kernel templates that
-- those may render.
function files.users_modules()
  local found, modules = {}, {}
  for path, text in next, texts do
    local own = path:find("%.lua$") and path:find(shipped .. "/templates/", 1, true) ~= 1
    if own and host.resolve(path) ~= spec_file then found[path] = text end
  end
  for _, folder in ipairs(next(found) and folders or {}) do
    add_kernel_templates(found, folder, 1)
    add_kernel_templates(found, files.join(folder, "templates"), 1)
  end
  for _, text in next, found do modules[#modules + 1] = text end
  return modules
end

-- Of a text and all that has been imported so far, wherever the files stand.
function files.hash_with_imports(text)
  local hashes = {}
  for path in next, imports do hashes[#hashes + 1] = host.hash(texts[path]) end
  table.sort(hashes)
  return host.hash(text .. table.concat(hashes))
end

function files.import(scope, name)
  local stem = check.type(nil, "the name to import", name, "string"):gsub("%.lua$", "")
  local file = stem .. ".lua"
  local path = files.find(file, scope) or files.find(stem .. "/template.lua", scope)
    or shipped_spec(file)
  if not path then check.fail(nil, "cannot find %s beside the spec or on the search path", file) end
  if imports[path] == false then check.fail(nil, "%s imports itself", path) end
  if not imports[path] then
    imports[path] = false
    imports[path] = files.run(nil, path) or true
  end
  return imports[path]
end

return files
