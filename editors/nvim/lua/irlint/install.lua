--- `:Irlint install` puts the clone that holds this plugin in an environment of its own.
local M = {}

local PYTHONS = { 'python3', 'python', 'python3.13', 'python3.12', 'python3.11' }
local here = vim.uv.fs_realpath(debug.getinfo(1, 'S').source:sub(2))
local clone = vim.fs.normalize(here .. '/../../../../..')
local environment = vim.fn.stdpath('data') .. '/irlint'
local programs = environment .. (vim.fn.has('win32') == 1 and '/Scripts' or '/bin')

--- The one on PATH comes first.
function M.program()
  local own = programs .. '/irlint'
  return vim.fn.executable('irlint') == 0 and vim.fn.executable(own) == 1 and own or 'irlint'
end

local function is_new_enough(python)
  local test = { python, '-I', '-c', 'import sys; sys.exit(sys.version_info < (3, 11))' }
  return vim.fn.executable(python) == 1 and vim.system(test):wait().code == 0
end

local function after(command, go_on)
  vim.system(command, { text = true }, vim.schedule_wrap(function(done)
    if done.code == 0 then
      return go_on()
    end
    vim.notify('irlint could not be installed: ' .. done.stdout .. done.stderr, vim.log.levels.ERROR)
  end))
end

function M.run()
  local python = vim.iter(PYTHONS):find(is_new_enough)
  if not python then
    return vim.notify('irlint needs Python 3.11 or later on PATH', vim.log.levels.ERROR)
  end
  vim.notify('irlint: installing in ' .. environment)
  after({ python, '-I', '-m', 'venv', '--clear', environment }, function()
    after({ programs .. '/python', '-I', '-m', 'pip', 'install', '--quiet', clone }, function()
      vim.lsp.config('irlint', { cmd = { programs .. '/irlint', 'server' } })
      vim.lsp.enable('irlint')
      vim.notify('irlint is installed')
    end)
  end)
end

return M
