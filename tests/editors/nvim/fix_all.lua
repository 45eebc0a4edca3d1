assert(Test.go_to_error().message:match('Split'))

vim.cmd.Irlint('fix')
Test.wait('both records to be fixed', function()
  return select(2, Test.text():gsub('%[1,0%]', '')) == 2 and #Test.errors() == 0
end)
