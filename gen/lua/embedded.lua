-- Runs Lua modules and templates that the executable carries, such as the export's. They are no user's to replace.
local files = require("files")
local host = require("host")

-- `texts` holds them by file name. They get a spec's globals, but `import` and `expand` look among `texts`.
return function(texts, name)
  local globals, modules = setmetatable({}, { __index = files.globals }), {}
  function globals.import(module)
    modules[module] = modules[module] or assert(load(texts[module .. ".lua"], "=heddle/" .. module, "t", globals))()
    return modules[module]
  end
  function globals.expand(file, values)
    local lines = {}
    local function emit(_, ...) lines[#lines + 1] = table.concat({ ... }) .. "\n" end
    local chunk = assert(load(assert(host.translate(file, texts[file])), "=heddle/" .. file, "t"))
    chunk(setmetatable(values, { __index = globals }), emit)
    return table.concat(lines)
  end
  globals.texts = texts
  return globals.import(name)
end
