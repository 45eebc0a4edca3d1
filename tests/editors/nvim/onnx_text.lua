assert(vim.bo.filetype == 'onnx_text')

local found = Test.go_to_error()
assert(vim.api.nvim_get_current_line():match('Cos') and found.code:match('^tpu%-mlir/'))

assert(vim.fn.search('Cos', 'cw') > 0)
vim.treesitter.get_parser():parse()
local captures = vim.treesitter.get_captures_at_cursor()
assert(vim.startswith(captures[#captures] or '', 'function'), vim.inspect(captures))

assert(vim.fn.search('scaled') > 0)
vim.lsp.buf.hover()
Test.wait('the hover', function()
  local window = vim.b.lsp_floating_preview
  return window and Test.text(vim.api.nvim_win_get_buf(window)):match('float%[2, ?64%]')
end)

vim.cmd.Irlint('validate')
Test.notice('no verdict on text%.onnxtxt.*TPU%-MLIR')
