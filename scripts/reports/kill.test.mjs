// KILLS=20 JOBS=200 node --test scripts/reports/kill.test.mjs

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { hangingTool, serve, until } from "./server.mjs";
import { BANK, onPath, project } from "./support.mjs";

const [KILLS, JOBS] = [process.env.KILLS ?? 3, process.env.JOBS ?? 18].map(Number);

test(`${KILLS} kills amid ${JOBS} audits lose none that was accepted, and leave no tool running`, async (t) => {
  const site = project({});
  const tool = hangingTool(site);
  const start = () => serve(t, site, ["--workers=2", "--queue=10000", "--no-cache"], tool.env);
  const accepted = new Map();
  let sent = 0;
  async function submit(server, remark = "") {
    const name = `Bank${sent++}.sol`;
    const request = { sources: { [name]: `${BANK}// ${remark}` }, only: ["static", "solhint"] };
    accepted.set((await server.ok("POST", "/audits", request)).id, name);
  }

  for (let kill = 1; kill <= KILLS; kill++) {
    // Tools run with and without confinement by turns.
    fs.rmSync(site.at("bin/bwrap"), { force: true });
    if (kill % 2 === 0 && onPath("bwrap")) fs.symlinkSync(onPath("bwrap"), site.at("bin/bwrap"));
    tool.hangOn(`HANG_${kill}_`);
    const server = await start();
    await submit(server, `HANG_${kill}_`);
    await until("a tool runs", tool.running);

    // The kill comes while requests are under way, and while the other worker is busy.
    const flood = async () => {
      for (;;) {
        await submit(server);
        if (accepted.size >= (JOBS * kill) / KILLS) await server.stop("SIGKILL");
      }
    };
    for (const { reason } of await Promise.allSettled([flood(), flood(), flood()]))
      assert.ok(reason instanceof TypeError, reason);
    await until("no tool is left", () => !tool.running());
  }

  tool.hangOn("NOTHING");
  const server = await start();
  let interrupted = 0;
  for (const [id, name] of accepted) {
    interrupted += (await server.reaches(id, "done")).attempts - 1;
    const { findings } = await server.ok("GET", `/audits/${id}/report`);
    assert.equal(findings.find((finding) => finding.type === "reentrancy").location.file, name);
  }
  assert.ok(accepted.size >= JOBS && interrupted >= KILLS);
  t.diagnostic(`${sent} sent, ${accepted.size} accepted and done, ${interrupted} runs interrupted`);
});
