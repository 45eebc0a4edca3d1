vim.bo.commentstring = '# %s'
vim.b.undo_ftplugin = 'setlocal commentstring< | call v:lua.vim.treesitter.stop()'

if require('irlint.grammar').load() then
  vim.treesitter.start(0, 'onnx_text')
end
