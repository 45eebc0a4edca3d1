if vim.g.loaded_irlint then
  return
end
vim.g.loaded_irlint = true

if vim.fn.has('nvim-0.11') == 0 then
  vim.notify('irlint needs Neovim 0.11 or later', vim.log.levels.ERROR)
  return
end

vim.filetype.add({
  extension = { onnxtxt = 'onnx_text', onnxtext = 'onnx_text', onnxjson = 'json' },
  pattern = { ['.*tuning_record%.json'] = 'jsonl', ['.*database_workload%.json'] = 'jsonl' },
})
vim.lsp.enable('irlint')

vim.api.nvim_create_autocmd('BufReadCmd', {
  group = vim.api.nvim_create_augroup('irlint', {}),
  pattern = '*.onnx',
  desc = 'Show a binary ONNX model as read-only text',
  callback = function(event)
    require('irlint.model').open(event.buf)
  end,
})

local subcommands = { 'cancel', 'fix', 'install', 'record', 'select', 'source', 'status', 'validate' }

vim.api.nvim_create_user_command('Irlint', function(command)
  local name, argument = unpack(command.fargs)
  if vim.list_contains(subcommands, name) then
    require('irlint')[name](vim.api.nvim_get_current_buf(), argument)
  else
    vim.notify('irlint: choose one of ' .. table.concat(subcommands, ', '), vim.log.levels.ERROR)
  end
end, {
  nargs = '+',
  desc = 'Fix, validate or show the toolchain of this buffer',
  complete = function(lead)
    return vim.tbl_filter(function(name)
      return vim.startswith(name, lead)
    end, subcommands)
  end,
})
