-- Edits sniper.bridle through Neovim's own client. A failed assertion exits with the status 1.
local timeout_ms = 60000

---@param description string
---@param condition fun(): boolean
local function wait_until(description, condition)
  assert(vim.wait(timeout_ms, condition, 10), "timeout while waiting for " .. description)
end

---Moves the cursor to the first match of pattern in the current buffer.
---@param pattern string
local function move_cursor(pattern)
  assert(vim.fn.search(pattern, "cw") > 0, "no match for " .. pattern)
end

vim.cmd.edit("sniper.bridle")
local child = vim.api.nvim_get_current_buf()

wait_until("a diagnostic", function() return #vim.diagnostic.get(child) == 1 end)
local diagnostic = vim.diagnostic.get(child)[1]
local marked = vim.api.nvim_buf_get_text(child, diagnostic.lnum, diagnostic.col, diagnostic.end_lnum, diagnostic.end_col, {})[1]
assert(marked == "batery", "the diagnostic marks " .. marked)

move_cursor("atery")
local client = vim.lsp.get_clients({ bufnr = child })[1]
local completion = client:request_sync("textDocument/completion", vim.lsp.util.make_position_params(0, client.offset_encoding), timeout_ms, child)
assert(vim.iter(completion.result.items):any(function(item) return item.label == "battery" end), vim.inspect(completion))

move_cursor("größe")
vim.lsp.buf.definition()
wait_until("the definition", function() return vim.fn.expand("%:t") == "guard.bridle" end)
assert(vim.deep_equal(vim.api.nvim_win_get_cursor(0), { 2, 5 }), "the definition is at " .. vim.inspect(vim.api.nvim_win_get_cursor(0)))

vim.api.nvim_set_current_buf(child)
move_cursor("größe")
vim.lsp.buf.rename("size")
wait_until("the rename", function() return vim.fn.search("when size", "cnw") > 0 end)

-- Neovim debounces the changes of each buffer. With two actions it would prompt, and exit at the end of its input.
wait_until("the diagnostics after the rename", function()
  local diagnostics = vim.diagnostic.get(child)
  return #diagnostics == 1 and diagnostics[1].col < diagnostic.col and diagnostics[1].message:find("batery") ~= nil
end)
move_cursor("batery")
vim.lsp.buf.code_action({ apply = true })
wait_until("the quick fix", function() return vim.fn.search("battery", "cnw") > 0 and #vim.diagnostic.get(child) == 0 end)

vim.cmd.wall()
client:stop()
wait_until("the server's exit", function() return client:is_stopped() end)
