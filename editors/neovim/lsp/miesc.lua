-- Copy this to ~/.config/nvim/lsp/miesc.lua, and add vim.lsp.enable("miesc") to init.lua. It needs Neovim 0.11.
return {
  cmd = { "miesc", "lsp" },
  filetypes = { "solidity" },
  root_markers = { "miesc.toml", "foundry.toml", "hardhat.config.ts", "hardhat.config.js", ".git" },
  on_attach = function(_, buffer)
    if vim.lsp.codelens.enable then
      return vim.lsp.codelens.enable(true, { bufnr = buffer })
    end
    local function refresh()
      vim.lsp.codelens.refresh({ bufnr = buffer })
    end
    vim.api.nvim_create_autocmd({ "BufEnter", "InsertLeave", "TextChanged" }, { buffer = buffer, callback = refresh })
    refresh()
  end,
}
