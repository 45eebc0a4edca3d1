local original = vim.fn.readblob('model.onnx')

Test.go_to_error()
assert(vim.api.nvim_get_current_line():match('turn.*Cos'))
assert(Test.text():match('weights') and not Test.text():find('0.4375', 1, true))
assert(not vim.bo.modifiable and not pcall(vim.cmd, 'write!'))
assert(vim.fn.readblob('model.onnx') == original)

local file = assert(io.open('model.onnx', 'wb'))
file:write((original:gsub('Cos', 'Exp')))
file:close()
Test.wait('the new model', function()
  return Test.text():match('Exp') and #Test.errors() == 0
end)

vim.cmd.edit()
Test.wait('the model to be read again', function()
  return Test.text():match('Exp')
end)
