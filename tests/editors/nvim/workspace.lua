local function errors_in(name)
  return vim.diagnostic.get(vim.fn.bufadd(name), { severity = vim.diagnostic.severity.ERROR })
end

local found = Test.wait('an error in a file that is not open', function()
  return errors_in('closed.py')[1]
end)
assert(found.message:match('256 KiB') and not vim.api.nvim_buf_is_loaded(found.bufnr))
assert(#errors_in('cells.ipynb') > 0)

vim.fn.writefile(vim.fn.readfile('gemm.py'), 'closed.py')
Test.wait('it to go', function()
  return #errors_in('closed.py') == 0
end)
