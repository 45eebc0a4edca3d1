--- Shows a binary ONNX model as read-only text.
local irlint = require('irlint')

local M = {}

local function set_text(buffer, text)
  local options = vim.bo[buffer]
  options.modifiable, options.readonly = true, false
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, vim.split(text:gsub('\n$', ''), '\n'))
  options.modifiable, options.readonly, options.modified = false, true, false
end

function M.fill(buffer)
  local client = irlint.client(buffer)
  if not client then
    return
  end
  local params = { uri = vim.uri_from_bufnr(buffer) }
  client:request('workspace/textDocumentContent', params, function(err, result)
    if vim.api.nvim_buf_is_loaded(buffer) then
      set_text(buffer, err and '# ' .. err.message or result.text)
    end
  end, buffer)
end

function M.open(buffer)
  local options = vim.bo[buffer]
  -- Not even `:write!` may put this text over the model.
  options.buftype, options.swapfile, options.undolevels = 'nowrite', false, -1
  options.filetype = 'onnx_text'
  local config = vim.deepcopy(vim.lsp.config.irlint)
  if type(config.cmd) == 'table' and vim.fn.executable(config.cmd[1]) == 0 then
    return set_text(buffer, '# irlint was not found. ' .. irlint.HOW_TO_INSTALL)
  end
  -- The server sees that this is not the model's text, and has `fill` called.
  set_text(buffer, '# Reading the model...')
  -- `vim.lsp.enable` passes over a buffer that is not an ordinary file's, and may detach it.
  vim.schedule(function()
    if vim.api.nvim_buf_is_loaded(buffer) then
      if type(config.root_dir) ~= 'string' then
        config.root_dir = vim.fs.root(buffer, config.root_markers)
      end
      vim.lsp.start(config, { bufnr = buffer })
    end
  end)
end

return M
