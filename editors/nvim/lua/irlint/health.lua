--- `:checkhealth irlint`
local M = {}

local function check_program()
  local command = vim.lsp.config.irlint.cmd
  if type(command) ~= 'table' then
    return vim.health.info('The server is started by a function in your configuration')
  end
  local program = vim.fn.exepath(command[1])
  if program == '' then
    return vim.health.error(('`%s` was not found'):format(command[1]), require('irlint').HOW_TO_INSTALL)
  end
  -- The command ends in `server`, and may start with a launcher such as `uv run`.
  local ask = vim.list_extend(vim.list_slice(command, 1, #command - 1), { '--version' })
  local done = vim.system(ask, { text = true }):wait(30000)
  if done.code == 0 then
    vim.health.ok(('%s (%s)'):format(vim.trim(done.stdout), program))
  else
    vim.health.error(('`%s` failed: %s'):format(table.concat(ask, ' '), done.stderr))
  end
end

function M.check()
  vim.health.start('irlint')
  if vim.fn.has('nvim-0.11') == 0 then
    return vim.health.error('irlint needs Neovim 0.11 or later')
  end
  check_program()
  for _, client in ipairs(vim.lsp.get_clients({ name = 'irlint' })) do
    vim.health.ok('The server is running in ' .. (client.root_dir or 'no project'))
  end
  local loaded, reason = require('irlint.grammar').load()
  if loaded then
    vim.health.ok('ONNX text is highlighted')
  else
    vim.health.warn('ONNX text is not highlighted: ' .. reason, {
      "Install a C compiler, and keep the plugin in its place in irlint's source",
    })
  end
end

return M
