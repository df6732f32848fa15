// The database, routes and MCP tools of version 0.1.0 still work. Answers may have more fields.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";

import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

import { serve } from "./server.mjs";
import { MIESC, ROOT, project } from "./support.mjs";

const released = (name) => fs.readFileSync(path.join(ROOT, "crates/miesc/tests/released", name));

function linesOf(list) {
  const lines = released(`names/${list}`).toString().trim().split(/\r?\n/);
  return lines.map((line) => line.split(" "));
}

/** `now` has every value of `old`, in the same place. */
function assertWhole(old, now, at = "") {
  if (old === null || typeof old !== "object") return assert.equal(now, old, `at ${at}`);
  if (Array.isArray(old)) assert.equal(now?.length, old.length, `at ${at}`);
  for (const key in old) assertWhole(old[key], now?.[key], `${at}.${key}`);
}

test("the database opens whole, its waiting audit is run, and its decision holds for that audit too", async (t) => {
  const server = await serve(t, project({ "data/miesc.sqlite": released("server/miesc.sqlite") }));
  const [audit, report] = ["audit", "report"].map((name) => JSON.parse(released(`server/${name}.json`)));
  assertWhole(audit, await server.ok("GET", `/audits/${audit.id}`));
  assertWhole(report, await server.ok("GET", `/audits/${audit.id}/report`));

  const sources = { "Other.sol": released("src/Bank.sol").toString() };
  const suggestion = await server.ok("POST", "/projects/suggest", { sources });
  assert.deepEqual([suggestion.project, suggestion.recognised], [audit.project, true]);

  const [{ id }] = (await server.ok("GET", "/audits")).audits;
  await server.reaches(id, "done");
  const later = await server.ok("GET", `/audits/${id}/report?baseline=${audit.id}`);
  const finding = later.findings.find(({ type }) => type === "reentrancy");
  assert.deepEqual([later.provenance.seed, later.fixed], [7, []]);
  assert.deepEqual([finding.id, finding.status, finding.baseline], [report.findings[0].id, "accepted", "unchanged"]);
});

test("every route exists, with its query parameters", async (t) => {
  const server = await serve(t, project({}));
  const { paths } = await (await fetch(`${server.url}/openapi.json`)).json();
  for (const [method, route, ...parameters] of linesOf("routes.txt")) {
    const operation = paths[route]?.[method.toLowerCase()];
    assert.ok(operation, `gone: ${method} ${route}`);
    const known = (operation.parameters ?? []).map(({ name }) => name);
    for (const name of parameters) assert.ok(known.includes(name), `gone from ${route}: ${name}`);
  }
});

test("every MCP tool exists, with its arguments", async (t) => {
  const site = project({});
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StdioClientTransport({ command: MIESC, args: ["mcp"], cwd: site.at("."), env: site.env }));
  t.after(() => client.close());
  const { tools } = await client.listTools();
  for (const [name, ...args] of linesOf("mcp-tools.txt")) {
    const tool = tools.find((it) => it.name === name);
    assert.ok(tool, `gone: ${name}`);
    for (const arg of args) assert.ok(arg in tool.inputSchema.properties, `gone from ${name}: ${arg}`);
  }
});
