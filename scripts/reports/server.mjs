// Starts `miesc serve` on a free port of the loopback address, and calls it.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { MIESC } from "./support.mjs";

export const TOKEN = "the-token-of-these-tests";
const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 300_000);

/** Compilers are fetched once, into the store that the Rust tests use. */
export const WITH_COMPILERS = {
  ...process.env,
  MIESC_HOME: path.resolve(MIESC, "../../tmp"),
  MIESC_SOLC_MIRROR: "none",
};
export const WITH_FUZZER = ["--only=static,fuzz", "--solc=0.8.19", "--no-cache"];

export async function until(what, condition) {
  for (const giveUp = Date.now() + PATIENCE_MS; ; await sleep(50)) {
    const result = await condition();
    if (result) return result;
    assert.ok(Date.now() < giveUp, `gave up waiting until ${what}`);
  }
}

/** A `solhint` that hangs on sources that hold a certain word, and otherwise finds nothing. It is all of `PATH`. */
export function hangingTool(site) {
  const nap = `/bin/sleep 900.${randomInt(1e9)}`;
  const hangOn = (word) => {
    const script = `[ "$1" = --version ] && echo 6.2.4 && exit\n/usr/bin/env PATH=/bin:/usr/bin grep -rq ${word} . && ${nap}`;
    site.write("bin/solhint", `#!/bin/sh\n${script}\necho []\n`);
    fs.chmodSync(site.at("bin/solhint"), 0o755);
  };
  hangOn("HANG");
  const running = () => execFileSync("ps", ["-A", "-o", "args="], { encoding: "utf8" }).includes(nap);
  return { env: { PATH: site.at("bin") }, hangOn, running };
}

/** All but those that have ended and wait to be reaped. */
export function processes() {
  const lines = execFileSync("ps", ["-A", "-o", "pid=,ppid=,stat=,args="], { encoding: "utf8" });
  const rows = [...lines.matchAll(/^ *(\d+) +(\d+) +[^Z\s]\S* +(.*)$/gm)];
  return rows.map(([, pid, parent, args]) => ({ pid: Number(pid), parent: Number(parent), args }));
}

/** A test's later hooks are skipped once one fails, and a server that is left would keep the run from ending. */
const stops = [];
after(() => Promise.all(stops.map((stop) => stop())));

export async function serve(t, site, args = [], env = {}) {
  const port = args.some((arg) => arg.startsWith("--port")) ? [] : ["--port=0"];
  const child = spawn(MIESC, ["serve", "--data=data", ...port, ...args], {
    cwd: site.at("."),
    env: { ...site.env, MIESC_TOKEN: TOKEN, ...env, XDG_CONFIG_HOME: site.env.XDG_CONFIG_HOME },
  });
  const said = { stdout: "", stderr: "" };
  for (const name in said) child[name].on("data", (text) => (said[name] += text));
  const exit = once(child, "close");
  const stop = async (signal = "SIGTERM") => (child.kill(signal), (await exit)[0]);
  t.after(() => stop());
  stops.push(stop);
  await until("it listens", () => (assert.equal(child.exitCode, null, said.stderr), said.stdout.includes("Token")));
  const [url] = said.stdout.match(/http:\/\/[\d.:]+/);

  async function call(method, route, body, headers = {}) {
    const response = await fetch(`${url}/api/v1${route}`, {
      method,
      headers: { Authorization: `Bearer ${TOKEN}`, ...headers },
      body: typeof body === "string" || body instanceof Buffer ? body : JSON.stringify(body),
    });
    const [text, type] = [await response.text(), response.headers.get("content-type")];
    return {
      status: response.status,
      headers: response.headers,
      type,
      text,
      json: /json$/.test(type) && JSON.parse(text),
    };
  }
  async function ok(...request) {
    const { status, text, json } = await call(...request);
    assert.ok(status < 300, `${status} ${text}`);
    return json || text;
  }
  const reaches = (id, ...states) =>
    until(`the audit is ${states}`, async () => {
      const audit = await ok("GET", `/audits/${id}`);
      assert.ok(states.includes(audit.state) || !audit.finished_at, JSON.stringify(audit));
      return states.includes(audit.state) && audit;
    });
  const audit = async (request) => reaches((await ok("POST", "/audits", request)).id, "done");
  /** The processes that the server has started, and theirs. */
  function descendants() {
    const [all, found] = [processes(), [{ pid: child.pid }]];
    for (const { pid } of found) found.push(...all.filter(({ parent }) => parent === pid));
    return found.slice(1);
  }
  return { url, descendants, said, stop, call, ok, reaches, audit };
}
