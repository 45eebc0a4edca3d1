Test.wait('the lens', function()
  return Test.is_drawn('checked')
end)

local function popup(pattern)
  Test.wait('a window with ' .. pattern, function()
    return vim.iter(vim.api.nvim_list_wins()):any(function(window)
      return Test.text(vim.api.nvim_win_get_buf(window)):match(pattern)
    end)
  end)
end

vim.fn.search([[T\.\zsgemm]])
local params = vim.lsp.util.make_position_params(0, require('irlint').client(0).offset_encoding)
local items = require('irlint').client(0):request_sync('textDocument/completion', params, 60000).result
assert(vim.iter(items):any(function(item)
  return item.label == 'alloc_fragment'
end))

vim.lsp.buf.hover()
popup('In TileLang 0%.1%.0')
vim.fn.search([[a, \zsb]])
vim.lsp.buf.signature_help()
popup('T%.gemm%(A, B, C')

Test.answer('Target', 'sm_86')
vim.cmd.Irlint('select')
Test.wait('the lens for the new target', function()
  return Test.is_drawn('of 99 KiB')
end)

vim.fn.search('T.Kernel')
Test.answer('block_K=32')
vim.lsp.codelens.run()
Test.wait('the call', function()
  return vim.api.nvim_get_current_line():match('tilelang.compile')
end)
