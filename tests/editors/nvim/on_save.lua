local settings = { irlint = { toolchain = { 'tilelang=0.1.16' }, validateOnSave = true } }
local client = Test.wait('the server', function()
  return require('irlint').client(0)
end)
client:notify('workspace/didChangeConfiguration', { settings = settings })

vim.cmd.write()
Test.wait("the compiler's lens", function()
  return Test.is_drawn('compiled for sm_80')
end)

vim.cmd.Irlint('source')
Test.wait('the generated source', function()
  return Test.text():match('__global__')
end)
