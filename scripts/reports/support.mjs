// Runs the built executable in scratch projects.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { after } from "node:test";

export const ROOT = path.resolve(import.meta.dirname, "../..");
export const MIESC = path.resolve(ROOT, process.env.CARGO_TARGET_DIR ?? "target", "debug/miesc");
export const BANK = fs.readFileSync(path.join(ROOT, "examples/VulnerableBank.sol"), "utf8");

const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "miesc-reports-"));
after(() => fs.rmSync(scratch, { recursive: true }));

export const onPath = (name) =>
  process.env.PATH.split(path.delimiter)
    .map((folder) => path.join(folder, name))
    .find((file) => fs.existsSync(file));

export function project(files) {
  const folder = fs.mkdtempSync(path.join(scratch, "project-"));
  const at = (name) => path.join(folder, name);
  const write = (name, text) => {
    fs.mkdirSync(path.dirname(at(name)), { recursive: true });
    fs.writeFileSync(at(name), text);
  };
  Object.entries(files).forEach(([name, text]) => write(name, text));
  const env = { PATH: process.env.PATH, MIESC_HOME: scratch, XDG_CONFIG_HOME: scratch, MIESC_MODEL_URL: "none" };
  const run = (program, args, more = {}) => {
    const result = spawnSync(program, args, {
      cwd: folder,
      env: { ...env, ...more },
      encoding: "utf8",
      maxBuffer: 1 << 28,
    });
    assert.ifError(result.error);
    return result;
  };
  const miesc = (...args) => {
    const { status, stdout, stderr } = run(MIESC, args);
    assert.ok(status <= 1, stderr);
    return stdout;
  };
  return { at, env, write, run, miesc, scan: (...args) => JSON.parse(miesc("scan", "--format=json", ...args)) };
}

/** It authorises by `tx.origin`, and has an unchecked call. */
export const OWNED = `pragma solidity 0.8.30;
contract Owned {
    address owner = msg.sender;
    function sweep(address payable to) external { require(tx.origin == owner); to.transfer(address(this).balance); }
    function ping(address to) external { to.call(""); }
    receive() external payable {}
}`;

/** A contract with this many unchecked calls, one in each function. */
export const pings = (name, count) =>
  `pragma solidity 0.8.30;\ncontract ${name} {\n${Array.from({ length: count }, (_, n) => `function f${n}(address a) external { a.call(""); }\n`).join("")}}`;
