vim.o.lines = 60

local found = Test.go_to_error()
assert(found.code == 'tilelang/thread-divisibility' and found.message:match('96 threads'))

Test.wait('the lens', function()
  return Test.is_drawn('96 threads')
end)
Test.wait('the hints', function()
  return #vim.lsp.inlay_hint.get({ bufnr = 0 }) > 0
end)
vim.cmd.Irlint('status')
Test.notice('TileLang 0%.1%.10: from .*irlint%.toml.*Target sm_80')

vim.lsp.buf.code_action({
  apply = true,
  filter = function(action)
    return action.title:match('128 threads')
  end,
})
Test.wait('the finding to clear', function()
  return #vim.diagnostic.get(0) == 0
end)
assert(Test.text():find('"😋", tilelang.compile(flip_rows(16, 128, threads=128))', 1, true))
Test.wait('the new lens', function()
  return Test.is_drawn('128 threads')
end)

vim.cmd.undo()
Test.go_to_error()
vim.fn.writefile({ 'toolchain = { tilelang = "0.1.16" }' }, 'irlint.toml')
Test.wait('the new configuration', function()
  return #Test.errors() == 0
end)

local report = Test.health()
assert(report:match('OK irlint %d') and not report:match('ERROR'), report)
