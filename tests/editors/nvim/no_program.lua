vim.cmd.edit('model.onnx')
assert(Test.text():match('irlint was not found.*:Irlint install'))

local report = Test.health()
assert(report:match('ERROR.*was not found.*:Irlint install'), report)

vim.cmd.edit('kernel.py')
vim.cmd.Irlint('install')
Test.notice('irlint is installed')
assert(Test.go_to_error().message:match('96 threads'))
