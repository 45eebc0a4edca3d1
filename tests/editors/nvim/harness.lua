--- Runs a scenario once Neovim has started, with a few helpers in `Test`.
Test = { notices = {} }

vim.notify = function(message)
  table.insert(Test.notices, message)
end

function Test.wait(what, condition)
  assert(vim.wait(180000, condition, 10), 'timed out waiting for ' .. what)
  return condition()
end

function Test.text(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer or 0, 0, -1, false), '\n')
end

function Test.errors()
  return vim.diagnostic.get(0, { severity = vim.diagnostic.severity.ERROR })
end

--- Waits for an error, puts the cursor on it, and gives it.
function Test.go_to_error()
  local found = Test.wait('an error', function()
    return Test.errors()[1]
  end)
  vim.api.nvim_win_set_cursor(0, { found.lnum + 1, found.col })
  return found
end

function Test.notice(pattern)
  return Test.wait('a notice with ' .. pattern, function()
    return (table.concat(Test.notices, '\n') .. vim.fn.execute('messages')):match(pattern)
  end)
end

--- Whether some text is drawn beside or between the lines, as hints and lenses are.
function Test.is_drawn(text)
  vim.cmd('redraw!')
  local marks = vim.api.nvim_buf_get_extmarks(0, -1, 0, -1, { details = true })
  return vim.inspect(marks):find(text, 1, true) ~= nil
end

--- Has the next questions answered with the choices that hold these texts.
function Test.answer(...)
  local wanted = { ... }
  vim.ui.select = function(items, options, on_choice)
    local text = table.remove(wanted, 1)
    on_choice(vim.iter(items):find(function(item)
      return options.format_item(item):find(text, 1, true)
    end))
  end
end

function Test.health()
  vim.cmd.checkhealth('irlint')
  return Test.wait('the health report', function()
    return Test.text():match('.*ONNX text.*')
  end)
end

return function(name)
  local scenario = assert(loadfile(('%s/%s.lua'):format(vim.env.SCENARIOS, name)))
  vim.defer_fn(function()
    local passed, problem = xpcall(scenario, debug.traceback)
    io.stdout:write(passed and 'scenario passed' or problem .. vim.inspect(Test.notices) .. Test.text())
    vim.cmd.cquit({ count = passed and 0 or 1 })
  end, 0)
end
