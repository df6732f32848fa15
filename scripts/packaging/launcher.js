#!/usr/bin/env node
// The `miesc` command of the npm package. It starts the executable for this machine, which lies beside it.
"use strict";

const { spawn } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");

/** MIESC's exit code for a run that could not start. */
const USAGE = 2;

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`error: ${message}; install MIESC with cargo instead`);
  process.exit(USAGE);
}

const platform = `${process.platform}-${process.arch}`;
const executable = path.join(__dirname, platform, process.platform === "win32" ? "miesc.exe" : "miesc");
if (!fs.existsSync(executable)) fail(`this package has no executable for ${platform}`);

const child = spawn(executable, process.argv.slice(2), { stdio: "inherit" });
child.on("error", (error) => fail(`cannot start ${executable}: ${error.message}`));

// MIESC answers these by writing its report, so wait for that. Windows sends Ctrl-C to it directly.
for (const signal of /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"])) {
  process.on(signal, () => process.platform === "win32" || child.kill(signal));
}
child.on("exit", (code, signal) => {
  if (signal === null) process.exit(code);
  process.removeAllListeners(signal);
  process.kill(process.pid, signal);
});
