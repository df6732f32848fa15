-- Edits a buffer that is never saved, and prints as JSON what Neovim shows after each edit.
vim.cmd("filetype on")
vim.opt.runtimepath:append(vim.env.SETTINGS)
vim.lsp.enable("miesc")

local published = 0
local show = vim.lsp.handlers["textDocument/publishDiagnostics"]
vim.lsp.handlers["textDocument/publishDiagnostics"] = function(failure, params, context)
  show(failure, params, context)
  if params.version == vim.lsp.util.buf_versions[vim.api.nvim_get_current_buf()] then
    published = published + 1
  end
end

local function after(edit)
  local before = published
  edit()
  assert(vim.wait(60000, function() return published > before end), "the server sent no diagnostics")
  local shown = {}
  for _, it in ipairs(vim.diagnostic.get(0, { severity = vim.diagnostic.severity.ERROR })) do
    local marked = vim.api.nvim_buf_get_text(0, it.lnum, it.col, it.end_lnum, it.end_col, {})
    table.insert(shown, { code = it.code, text = table.concat(marked, "\n") })
  end
  return shown
end

local function typing(text)
  return function() vim.api.nvim_buf_set_lines(0, 0, -1, false, vim.split(text, "\n")) end
end

local opened = after(function() vim.cmd.edit(vim.fn.fnameescape(vim.env.FILE)) end)
io.stdout:write(vim.json.encode({ opened, after(typing(vim.env.BROKEN)), after(typing(vim.env.MENDED)) }))
