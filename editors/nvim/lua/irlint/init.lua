--- The `:Irlint` commands, and what follows each check.
local M = {}

M.HOW_TO_INSTALL = 'Run `:Irlint install`, '
  .. "or name it: vim.lsp.config('irlint', { cmd = { '/path/to/irlint', 'server' } })"

--- The request of each buffer's validation that is under way.
local validations = {}

---@return vim.lsp.Client?
function M.client(buffer)
  return vim.lsp.get_clients({ name = 'irlint', bufnr = buffer })[1]
end

local function attached_client(buffer)
  local client = M.client(buffer)
  if not client then
    vim.notify('irlint is not running here; see :checkhealth irlint', vim.log.levels.WARN)
  end
  return client
end

local function request_status(client, buffer, on_status)
  local params = { textDocument = { uri = vim.uri_from_bufnr(buffer) } }
  client:request('irlint/status', params, function(_, status)
    if status and vim.api.nvim_buf_is_loaded(buffer) then
      on_status(status)
    end
  end, buffer)
end

--- Turns on hints and lenses, once and only in a buffer that is irlint's business.
function M.on_checked(buffer)
  local client = M.client(buffer)
  if not client then
    return
  end
  local lenses = vim.lsp.codelens
  if vim.b[buffer].irlint_shown then
    -- Before 0.12, Neovim does not keep lenses up to date by itself.
    return lenses.enable or lenses.refresh({ bufnr = buffer })
  end
  request_status(client, buffer, function(status)
    if #status.toolchains == 0 or vim.b[buffer].irlint_shown then
      return
    end
    vim.b[buffer].irlint_shown = true
    if vim.tbl_get(client.settings, 'irlint', 'inlayHints') ~= false then
      vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
    end
    if lenses.enable then
      lenses.enable(true, { bufnr = buffer })
    else
      lenses.refresh({ bufnr = buffer })
    end
  end)
end

--- Neovim 0.12 passes over the server's request for this once a buffer has been edited.
function M.refresh_lenses()
  local lenses = vim.lsp.codelens
  for _, buffer in ipairs(lenses.enable and vim.api.nvim_list_bufs() or {}) do
    if vim.b[buffer].irlint_shown and lenses.is_enabled({ bufnr = buffer }) then
      lenses.enable(false, { bufnr = buffer })
      lenses.enable(true, { bufnr = buffer })
    end
  end
end

function M.status(buffer)
  local client = attached_client(buffer)
  if not client then
    return
  end
  request_status(client, buffer, function(status)
    local lines = { type(status.problem) == 'string' and status.problem or nil }
    for _, found in ipairs(status.toolchains) do
      table.insert(lines, ('%s %s: from %s'):format(found.title, found.releases, found.origin))
      if #found.targets > 0 then
        local targets = table.concat(found.targets, ', ')
        table.insert(lines, ('Target %s: from %s'):format(targets, found.targetOrigin))
      end
    end
    vim.notify(#lines > 0 and table.concat(lines, '\n') or 'irlint has nothing to check here')
  end)
end

function M.fix()
  local context = { only = { 'source.fixAll.irlint' }, diagnostics = {} }
  vim.lsp.buf.code_action({ context = context, apply = true })
end

function M.validate(buffer, runner)
  local client = attached_client(buffer)
  if not client then
    return
  end
  vim.notify('irlint: validating; `:Irlint cancel` stops it')
  local params = { command = 'irlint.validate', arguments = { vim.uri_from_bufnr(buffer), runner } }
  local _, request = client:request('workspace/executeCommand', params, function(err)
    if err then
      vim.notify('irlint: ' .. err.message, vim.log.levels.ERROR)
    end
  end, buffer)
  validations[buffer] = request
end

local function execute(buffer, command, argument)
  local client = attached_client(buffer)
  if client then
    local arguments = { vim.uri_from_bufnr(buffer), argument }
    client:exec_cmd({ title = command, command = command, arguments = arguments })
  end
end

function M.source(buffer)
  execute(buffer, 'irlint.showSource', tostring(vim.fn.line('.')))
end

function M.select(buffer)
  execute(buffer, 'irlint.select')
end

function M.record(buffer)
  execute(buffer, 'irlint.record')
end

function M.install()
  require('irlint.install').run()
end

function M.cancel(buffer)
  local client, request = M.client(buffer), validations[buffer]
  if client and request and client.requests[request] then
    client:cancel_request(request)
  end
end

return M
