// The official TypeScript client, which also checks each answer against the tool's schema.

import assert from "node:assert/strict";
import { test } from "node:test";

import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

import { TOKEN, WITH_COMPILERS, WITH_FUZZER, hangingTool, serve, until } from "./server.mjs";
import { BANK, MIESC, project } from "./support.mjs";

const OWNED = `pragma solidity 0.8.19;
contract Owned {
    address owner = msg.sender;
    uint fee;
    modifier onlyOwner { require(msg.sender == owner); _; }
    function setFee(uint next) external onlyOwner { fee = next; }
    function sweep(address payable to) external { require(tx.origin == owner); to.transfer(address(this).balance); }
    function ping(address to) external { to.call(""); }
}`;
const VERSIONS = {
  "v1/Box.sol": "contract Box { uint a; uint b; }",
  "v2/Box.sol": "contract Box { uint a; uint c; uint b; }",
};

const TRANSPORTS = {
  stdio: (t, site, args, env) =>
    new StdioClientTransport({
      command: MIESC,
      args: ["mcp", ...args],
      cwd: site.at("."),
      env: { ...site.env, ...env },
    }),
  http: async (t, site, args, env) => overHttp(await serve(t, site, ["--root=.", ...args], env)),
};

const overHttp = ({ url }) =>
  new StreamableHTTPClientTransport(new URL(`${url}/mcp`), {
    requestInit: { headers: { Authorization: `Bearer ${TOKEN}` } },
  });

async function connect(t, transport, mode = "legacy") {
  const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
  const [trouble, called] = [[], new Set()];
  client.onerror = (error) => trouble.push(error);
  await client.connect(transport);
  t.after(() => client.close());
  const { tools } = await client.listTools();
  const attempt = (name, args, options) => client.callTool({ name, arguments: args }, { timeout: 600_000, ...options });
  async function call(name, ...rest) {
    const { isError, content, structuredContent } = await attempt(name, ...rest);
    assert.ok(!isError, content[0].text);
    assert.ok(content[0].text.length < 16_000, `${name} gave ${content[0].text.length} characters`);
    called.add(name);
    return structuredContent;
  }
  async function refusal(name, args) {
    const { isError, content } = await attempt(name, args);
    assert.ok(isError);
    return content[0].text;
  }
  return { tools, called, trouble, attempt, call, refusal };
}

for (const [transport, open] of Object.entries(TRANSPORTS)) {
  for (const mode of ["legacy", { pin: "2026-07-28" }]) {
    test(`every tool answers over ${transport}, in protocol ${mode.pin ?? "2025"}`, async (t) => {
      const site = project({ "src/Bank.sol": BANK, "src/Owned.sol": OWNED, ...VERSIONS });
      const tool = hangingTool(site);
      const { tools, called, trouble, attempt, call, refusal } = await connect(
        t,
        await open(t, site, [], tool.env),
        mode,
      );

      const scan = await call("scan", { path: "src" });
      const line = scan.findings.find((finding) => finding.type === "reentrancy");
      assert.deepEqual([scan.complete, scan.files_examined, line.at], [true, 2, "src/Bank.sol:18"]);
      assert.match((await call("get_finding", { id: line.id })).location.code_snippet, /\.call\{/);
      assert.match((await call("explain_rule", { id: line.type })).weaknesses[0].title, /Reentrancy/);
      assert.ok((await call("list_analyzers", {})).analyzers.some(({ name }) => name === "slither"));

      const bank = await call("describe_contract", { sources: { "Bank.sol": BANK } });
      const withdraw = bank.entry_points.find(({ header }) => header.includes("withdraw"));
      const [payout] = withdraw.outside_calls;
      assert.deepEqual([payout.call, payout.writes_after], ["msg.sender.call()", ["balances", "totalDeposits"]]);
      const [setFee] = (await call("describe_contract", { contract: "Owned" })).entry_points;
      assert.deepEqual([setFee.access, setFee.roles, setFee.writes], ["role", ["owner"], ["fee"]]);
      assert.match(setFee.guards.join(), /^in onlyOwner: .*require\(msg\.sender == owner\)/);
      assert.equal((await call("threat_model", { path: "src", section: "roles" })).items[0].name, "owner");
      const upgrade = await call("upgrade_check", { old: "v1", new: { "Box.sol": VERSIONS["v2/Box.sol"] } });
      assert.ok(!upgrade.safe && upgrade.changes[0].problem, JSON.stringify(upgrade));

      const steps = [];
      const audit = await call(
        "audit",
        { path: "src", only: ["static", "gas"] },
        { onprogress: (step) => steps.push(step) },
      );
      assert.deepEqual([audit.analyzers, audit.findings], [["static", "gas"], scan.findings]);
      assert.deepEqual([steps[0].progress, steps[0].total, steps[0].message], [1, 4, "Static analysis: static starts"]);
      assert.deepEqual([...called].sort(), tools.map(({ name }) => name).sort());

      assert.match(await refusal("scan", { path: ".." }), /no such path/);
      assert.match(await refusal("upgrade_check", { old: "..", new: "v2" }), /no such path/);
      assert.match(await refusal("audit", { solc: "./solc" }), /unknown field/);
      assert.match(await refusal("describe_contract", { path: "src" }), /src\/Owned.sol:Owned/);
      assert.match(await refusal("get_finding", { id: "MIESC-0" }), /run `scan`/);
      // The client handles a notification after a result that came with it, and complains of that.
      assert.deepEqual(
        trouble.filter(({ message }) => !message.includes("progress notification for an unknown token")),
        [],
      );

      const interest = new AbortController();
      const hanging = attempt(
        "audit",
        { sources: { "A.sol": "contract HANG {}" }, only: ["solhint"] },
        { signal: interest.signal },
      );
      await until("the tool runs", tool.running);
      interest.abort();
      await assert.rejects(hanging);
      await until("the tool has gone", () => !tool.running());
    });
  }
}

test("a long answer comes in pages that hold every finding once", async (t) => {
  const banks = Array.from({ length: 60 }, (_, i) => [`Bank${i}.sol`, BANK]);
  const site = project(Object.fromEntries(banks));
  const { call, refusal } = await connect(t, TRANSPORTS.stdio(t, site, [], {}));
  const pages = [await call("scan", { min_severity: "informational" })];
  while (pages.at(-1).next_cursor) pages.push(await call("scan", { cursor: pages.at(-1).next_cursor }));
  const ids = site.scan().findings.map(({ id }) => id);
  assert.ok(pages.length > 1 && pages[0].total === ids.length);
  assert.deepEqual(
    pages.flatMap((page) => page.findings.map(({ id }) => id)),
    ids,
  );
  assert.match(await refusal("threat_model", { cursor: pages[0].next_cursor }), /not this tool's/);
});

test("the command line, REST and MCP give the same findings and ids", async (t) => {
  const sources = {
    "src/Bank.sol": BANK,
    "src/Owned.sol": OWNED.replace(/.*ping/, "// miesc-ignore unchecked-call: it is meant\n$&"),
  };
  const site = project({ ...sources, "foundry.toml": "", "miesc.toml": 'exclude = ["Old.sol"]', "src/Old.sol": BANK });
  // These block this process, which would then miss the server's closing of an idle connection.
  const scan = site.scan();
  const audit = JSON.parse(site.run(MIESC, ["audit", "--format=json", ...WITH_FUZZER], WITH_COMPILERS).stdout);
  const server = await serve(t, site, ["--root=.", ...WITH_FUZZER], WITH_COMPILERS);
  const { call } = await connect(t, overHttp(server));
  const whole = ({ findings }) => findings.map((finding) => ({ ...finding, metadata: null }));
  const brief = ({ findings }) =>
    findings.map(({ id, severity, message, status = "open", location, at = `${location.file}:${location.line}` }) => [
      id,
      severity,
      at,
      message,
      status,
    ]);

  assert.ok(scan.findings.some(({ status }) => status === "suppressed") && scan.summary.files_in_scope === 2);
  assert.deepEqual(whole(await server.ok("POST", "/scan", { path: "." })), whole(scan));
  assert.deepEqual(whole(await server.ok("POST", "/scan", { sources })), whole(scan));
  assert.deepEqual(brief(await call("scan", { min_severity: "Informational" })), brief(scan));

  assert.equal(audit.findings[0].evidence.level, "proven");
  assert.deepEqual(
    whole(await server.ok("GET", `/audits/${(await server.audit({ path: "." })).id}/report`)),
    whole(audit),
  );
  assert.deepEqual(brief(await call("audit", { min_severity: "Informational" })), brief(audit));
  const { evidence } = await call("get_finding", { id: audit.findings[0].id });
  assert.deepEqual({ ...evidence, test: audit.findings[0].evidence.test }, audit.findings[0].evidence);
});
