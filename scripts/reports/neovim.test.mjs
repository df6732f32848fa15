// `miesc lsp` in a real editor, with the settings that users are given.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { BANK, MIESC, ROOT, project } from "./support.mjs";

const nvim = process.env.NVIM_PROGRAM;
const FIXED = fs.readFileSync(path.join(ROOT, "examples/FixedBank.sol"), "utf8");
const skip = !nvim && "NVIM_PROGRAM names no Neovim";

test("Neovim shows a finding in unsaved text at its column, until the bug is fixed", { skip }, () => {
  const file = "src/Trésor bank.sol";
  const tree = project({ "foundry.toml": "", [file]: FIXED });
  const { status, stdout, stderr } = tree.run(
    nvim ?? "",
    ["--clean", "--headless", "-n", "-l", path.join(import.meta.dirname, "neovim.lua")],
    {
      PATH: path.dirname(MIESC) + path.delimiter + process.env.PATH,
      HOME: tree.at(".home"),
      SETTINGS: path.join(ROOT, "editors/neovim"),
      FILE: file,
      BROKEN: BANK.replace("(bool success", "/* é → 😀 */ (bool success"),
      MENDED: FIXED,
    },
  );
  assert.equal(status, 0, stderr);
  assert.deepEqual(JSON.parse(stdout), [[], [{ code: "reentrancy", text: 'msg.sender.call{value: amount}("")' }], []]);
  assert.equal(fs.readFileSync(tree.at(file), "utf8"), FIXED);
});
