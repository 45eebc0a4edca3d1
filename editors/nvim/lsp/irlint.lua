local irlint = require('irlint')

---@type vim.lsp.Config
return {
  cmd = { require('irlint.install').program(), 'server' },
  filetypes = { 'python', 'onnx_text', 'json', 'jsonl', 'pbtxt' },
  root_markers = { 'irlint.toml', 'pyproject.toml', '.git' },
  commands = {
    ['irlint.validate'] = function(_, context)
      irlint.validate(context.bufnr)
    end,
  },
  handlers = {
    ['textDocument/publishDiagnostics'] = function(err, params, context)
      vim.lsp.handlers['textDocument/publishDiagnostics'](err, params, context)
      irlint.on_checked(vim.uri_to_bufnr(params.uri))
    end,
    ['workspace/codeLens/refresh'] = function()
      irlint.refresh_lenses()
      return vim.NIL
    end,
    ['irlint/didSelect'] = function(_, selected, context)
      local settings = assert(vim.lsp.get_client_by_id(context.client_id)).settings
      settings.irlint = vim.tbl_extend('force', settings.irlint or {}, selected)
    end,
    ['workspace/textDocumentContent/refresh'] = function(_, params)
      require('irlint.model').fill(vim.uri_to_bufnr(params.uri))
      return vim.NIL
    end,
  },
}
