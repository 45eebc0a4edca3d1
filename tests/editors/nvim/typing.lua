Test.wait('the lens', function()
  return Test.is_drawn('32 KiB of 163 KiB')
end)

local seen = {}
vim.api.nvim_create_autocmd('DiagnosticChanged', {
  buffer = 0,
  callback = function(event)
    for _, found in ipairs(event.data.diagnostics) do
      seen[found.message] = true
    end
  end,
})

local row = vim.fn.search([[1024, \zs32]]) - 1
local column = vim.fn.col('.') - 1
vim.api.nvim_buf_set_text(0, row, column, row, column + 2, {})
for index, key in ipairs({ '2', '5', '6' }) do
  vim.wait(300)
  vim.api.nvim_buf_set_text(0, row, column + index - 1, row, column + index - 1, { key })
end

assert(Test.go_to_error().message:match('needs 256 KiB'))
assert(vim.tbl_count(seen) == 1, vim.inspect(seen))
Test.wait('the new lens', function()
  return Test.is_drawn('256 KiB of 163 KiB')
end)
