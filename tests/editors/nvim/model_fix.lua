local original = vim.fn.readblob('unsorted.onnx')

Test.go_to_error()
vim.cmd.Irlint('fix')
local backup = Test.notice('the original is kept as (%S+)')
assert(vim.fn.readblob(backup) == original)
Test.wait('the fixed model', function()
  return Test.text():match('Exp.*Relu') and #Test.errors() == 0
end)
