local irlint = require('irlint')

---@type vim.lsp.Config
return {
  cmd = { 'irlint', 'server' },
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
    ['workspace/textDocumentContent/refresh'] = function(_, params)
      require('irlint.model').fill(vim.uri_to_bufnr(params.uri))
      return vim.NIL
    end,
  },
}
