-- A student's session in Neovim. Each step waits for what the editor shows. Only the last line ends with success.

local function await(what, is_so)
  assert(vim.wait(60000, is_so, 5), what .. "\n" .. table.concat(vim.fn.getline(1, "$"), "\n"))
end

local function open(name)
  vim.cmd.edit(name)
  await("the server attaches", function() return #vim.lsp.get_clients({ bufnr = 0 }) == 1 end)
end

local function go_to(pattern)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search(pattern) > 0, pattern)
end

local function hover_shows(pattern, words)
  go_to(pattern)
  vim.lsp.buf.hover()
  await("a hover with " .. words, function()
    local window = vim.b.lsp_floating_preview
    local lines = window and vim.api.nvim_win_is_valid(window) and vim.fn.getbufline(vim.fn.winbufnr(window), 1, "$")
    return lines and table.concat(lines, "\n"):find(words, 1, true) ~= nil
  end)
  vim.api.nvim_win_close(vim.b.lsp_floating_preview, true)
end

vim.fn.writefile({ "UNIT Tools; INTERFACE", "TYPE point = RECORD across, down: REAL END;", "IMPLEMENTATION END." }, "tools.mpas")
vim.fn.writefile(vim.tbl_map(function(line) return line .. "\r" end, {
  "program t; uses Tools;",
  "var a: array [0..99] of real; { the samples }",
  "i: integer; p: point;",
  "begin",
  "for i:=1 to 99 do a[i]:=a[i-1]*2;",
  "writeln('😀é', ii)",
  "end.",
}), "t.mpas")
open("t.mpas")

await("an error", function() return #vim.diagnostic.get(0) == 1 end)
local mistake = vim.diagnostic.get(0)[1]
assert(vim.api.nvim_buf_get_text(0, mistake.lnum, mistake.col, mistake.end_lnum, mistake.end_col, {})[1] == "ii")
hover_shows([[do \zsa]], "the samples")

-- The text has a syntax error at the dot until a field is chosen.
local offered
vim.api.nvim_buf_set_text(0, mistake.lnum, mistake.col, mistake.end_lnum, mistake.end_col, { "p." })
go_to([[p\.\zs)]])
vim.lsp.buf_request(0, "textDocument/completion", vim.lsp.util.make_position_params(0, "utf-16"), function(_, items)
  offered = items
end)
await("completions", function() return offered ~= nil end)
assert(#offered == 2 and offered[2].label == "down", vim.inspect(offered))
vim.lsp.util.apply_text_edits({ offered[2].textEdit }, vim.api.nvim_get_current_buf(), "utf-16")
await("no error", function() return #vim.diagnostic.get(0) == 0 end)

local function verdict_is(label)
  await("the hint " .. label, function()
    local hints = vim.lsp.inlay_hint.get({ bufnr = 0 })
    return #hints == 1 and hints[1].inlay_hint.label == label
  end)
end
verdict_is("scalar")
hover_shows("for i", "What keeps line 5 scalar")
vim.cmd([[%s/i-1/i/]])
verdict_is("vector")
vim.fn.append(4, "i := ;")
verdict_is("vector?")
vim.cmd("5delete")
verdict_is("vector")

vim.lsp.buf.format({ timeout_ms = 60000 })
vim.cmd.write()
assert(vim.fn.readfile("t.mpas", "b")[7] == "  WRITELN('😀é', p.down)\r", vim.inspect(vim.fn.readfile("t.mpas", "b")))
assert(vim.system({ "mpas", "fmt", "--check", "t.mpas" }):wait().code == 0)

local symbols
vim.lsp.buf.document_symbol({ on_list = function(list) symbols = list.items end })
await("three symbols", function() return symbols and #symbols == 3 end)

go_to("down")
vim.lsp.buf.rename("depth")
await("the new name", function() return vim.fn.search("p.depth", "n") > 0 end)
-- Neovim sends the changes of another buffer a little later. A hover has the type once they have come.
await("the unit's new text", function()
  go_to("depth")
  local said = vim.lsp.buf_request_sync(0, "textDocument/hover", vim.lsp.util.make_position_params(0, "utf-16"), 60000)
  return vim.inspect(said):find("depth: REAL", 1, true) ~= nil
end)
vim.lsp.buf.definition()
await("the jump", function() return vim.fn.expand("%:t") == "tools.mpas" and vim.fn.expand("<cword>") == "depth" end)

-- The unit is not saved, and still the program hears of the change.
await("the server attaches", function() return #vim.lsp.get_clients({ bufnr = 0 }) == 1 end)
vim.cmd([[%s/depth/height/]])
await("an error in the program", function()
  local found = vim.diagnostic.get(vim.fn.bufnr("t.mpas"))
  return #found == 1 and found[1].message:find("no field `depth`", 1, true) ~= nil
end)

vim.cmd("quitall!")
