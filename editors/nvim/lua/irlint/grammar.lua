--- Loads irlint's tree-sitter grammar for ONNX text, and compiles it on first use.
local M = {}

local LANGUAGE = 'onnx_text'
local here = vim.uv.fs_realpath(debug.getinfo(1, 'S').source:sub(2))
local folder = vim.fs.normalize(here .. '/../../../../../grammars/tree-sitter-onnx-text')

local function read(path)
  local file = assert(io.open(path, 'rb'))
  local text = file:read('*a')
  file:close()
  return text
end

local function compile(source, library)
  local compiler = vim.iter({ 'cc', 'gcc', 'clang' }):find(function(name)
    return vim.fn.executable(name) == 1
  end)
  assert(compiler, 'there is no C compiler on PATH')
  vim.fn.mkdir(vim.fs.dirname(library), 'p')
  local partial = ('%s.%d'):format(library, vim.uv.os_getpid())
  local command = { compiler, '-shared', '-fPIC', '-I', folder .. '/src', source, '-o', partial }
  local done = vim.system(command, { text = true }):wait()
  assert(done.code == 0, done.stderr)
  assert(vim.uv.fs_rename(partial, library))
end

local function load()
  -- A parser or a query of the user's own, on the runtime path, comes first.
  if not vim.treesitter.language.add(LANGUAGE) then
    local source = folder .. '/src/parser.c'
    local digest = vim.fn.sha256(read(source)):sub(1, 16)
    local library = ('%s/irlint/%s-%s.so'):format(vim.fn.stdpath('cache'), LANGUAGE, digest)
    if not vim.uv.fs_stat(library) then
      compile(source, library)
    end
    assert(vim.treesitter.language.add(LANGUAGE, { path = library }))
  end
  if #vim.treesitter.query.get_files(LANGUAGE, 'highlights') == 0 then
    vim.treesitter.query.set(LANGUAGE, 'highlights', read(folder .. '/queries/highlights.scm'))
  end
end

local outcome

---@return boolean loaded
---@return string? reason
function M.load()
  outcome = outcome or { pcall(load) }
  return unpack(outcome)
end

return M
