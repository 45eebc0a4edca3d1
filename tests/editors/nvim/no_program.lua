vim.lsp.config('irlint', { cmd = { 'irlint-is-not-installed', 'server' } })

vim.cmd.edit('model.onnx')
assert(Test.text():match('irlint was not found.*pip install'))

local report = Test.health()
assert(report:match('ERROR.*was not found.*pip install'), report)
