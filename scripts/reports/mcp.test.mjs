// The official TypeScript client, which also checks each answer against the tool's schema.

import assert from "node:assert/strict";
import fs from "node:fs";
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
      const narrowed = await call("describe_contract", { sources: { "Bank.sol": BANK }, function: "deposit" });
      assert.deepEqual(
        narrowed.entry_points.map(({ callers, writes }) => [callers, writes]),
        [["anyone", ["balances", "totalDeposits"]]],
      );
      assert.match(await refusal("describe_contract", { contract: "Owned", variable: "fe" }), /no variable `fe`/);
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
      assert.match(scan.not_covered.join(), /No code was run/);
      assert.match((await call("read", { function: "setFee" })).callees[0], /^Owned.onlyOwner at src\/Owned.sol:5/);
      assert.match(await refusal("run", { path: "src", test: "contract {" }), /does not compile/);
      called.add("run");
      const finding = { title: "No limit", severity: "high", at: "src/Owned.sol:6", explanation: "Any fee." };
      assert.equal((await call("record", { finding })).finding.evidence, "suggested");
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

test("an assistant reads a protocol, runs a test, and records findings whose evidence MIESC decides", async (t) => {
  const site = project({ "README.md": "A payroll of no lines is always refused." });
  const crates = new URL("../../crates/", import.meta.url);
  for (const part of ["common", "meadow"]) {
    fs.cpSync(new URL(`fuzz/tests/fuzz/protocols/${part}`, crates), site.at("."), { recursive: true });
  }
  const theft = fs.readFileSync(new URL("miesc/tests/cli/proofs/meadow.t.sol", crates), "utf8");
  const { call, refusal } = await connect(t, TRANSPORTS.stdio(t, site, ["--solc=0.8.39"], WITH_COMPILERS));

  const { fixtures, documents } = (await call("read", {})).project;
  assert.deepEqual([fixtures[0].import, documents], ['import {RouterTest} from "./Router.t.sol";', ["README.md"]]);
  const move = await call("read", { function: "Custody.move" });
  assert.ok(move.callers.includes("Router.payroll at src/Router.sol:48"), move.callers.join());
  assert.match(move.sharing_state.join(), /Custody.release at src\/Custody.sol:\d+: writes held/);
  const [lines] = (await call("read", { file: "test/Base.sol", from_line: 2, to_line: 2 })).excerpts;
  assert.equal(lines.text, "2 pragma solidity ^0.8.20;\n");
  assert.match(await refusal("read", { file: "../home/secret.md" }), /has no file/);

  const proof = await call("run", { test: theft });
  const promise = theft.replace(/router.payroll[^}]*/, "router.payroll(firm, usdc, new Router.Line[](0)); assertEq(0, 1);");
  const broken = await call("run", { test: promise });
  assert.deepEqual([proof.tests[0].result, broken.tests[0].result], ["proven", "reverted"]);
  const fixed = await call("run", { test: theft, patch: fs.readFileSync(site.at("fix.patch"), "utf8") });
  assert.deepEqual([fixed.fix.holds, fixed.run], [true, undefined]);
  assert.ok(!fs.existsSync(site.at("test/MiescProof.t.sol")));

  const claim = { title: "Anyone can run a payroll", severity: "Critical", explanation: "It has no `actsFor`." };
  const evidence = async (more) => (await call("record", { finding: { ...claim, ...more } })).finding.evidence;
  assert.equal(await evidence({ at: "src/Router.sol:31", run: proof.run }), "suggested");
  assert.equal(await evidence({ at: "src/Router.sol:49", run: broken.run, quote: "it is never allowed" }), "suggested");
  assert.equal(await evidence({ at: "src/Router.sol:49", run: broken.run, quote: "no lines is always" }), "flagged");
  assert.equal(await evidence({ at: "src/Router.sol:48", run: proof.run }), "proven");
  const { findings } = JSON.parse((await call("record", { report: "json" })).report);
  const ranks = findings.map((it) => `${it.severity} ${it.evidence.level}`);
  assert.deepEqual(ranks, ["Critical proven", "High flagged", "High suggested"]);

  site.write("src/Custody.sol", fs.readFileSync(site.at("src/Custody.sol"), "utf8").replaceAll("-=", "+="));
  const stale = { finding: { ...claim, at: "src/Router.sol:50", run: proof.run } };
  assert.match(await refusal("record", stale), /run the test again/);
});

test("the same three have REST routes, and a scan points to upgrade_check", async (t) => {
  const site = project({ "src/Owned.sol": OWNED, "src/Box.sol": "contract Box { uint a; } contract BoxV2 { uint b; }" });
  const server = await serve(t, site, ["--root=."]);
  const send = (route, body) =>
    fetch(`${server.url}/api/v1/${route}`, {
      method: body ? "POST" : "GET",
      headers: { Authorization: `Bearer ${TOKEN}` },
      body: JSON.stringify(body),
    });
  site.write("vault/foundry.toml", "");
  site.write("vault/src/Vault.sol", "contract Vault {}");
  const inProject = await (await send("read", { path: "vault", file: "src/Vault.sol" })).json();
  assert.equal(inProject.excerpts[0].file, "vault/src/Vault.sol");
  assert.match((await (await send("read", { function: "sweep" })).json()).excerpts[0].text, /^7 +function sweep/);
  assert.equal((await send("run", { test: "contract {" })).status, 422);
  assert.equal((await send("record")).status, 404);
  const finding = { title: "Phishing", severity: "high", at: "src/Owned.sol:7", explanation: "It trusts the origin." };
  assert.equal((await (await send("record", { finding })).json()).evidence, "suggested");
  assert.match(await (await send("record?format=markdown")).text(), /Phishing/);

  const { call } = await connect(t, overHttp(server));
  assert.match((await call("scan", {})).not_covered.join(), /upgrade_check.*"Box=BoxV2"/);
});
