import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import net from "node:net";
import { test } from "node:test";

import { TOKEN, WITH_COMPILERS, WITH_FUZZER, hangingTool, serve, until } from "./server.mjs";
import { BANK, MIESC, ROOT, project } from "./support.mjs";

const FIXED = fs.readFileSync(`${ROOT}/examples/FixedBank.sol`, "utf8").replace("FixedBank", "VulnerableBank");
const bank = { sources: { "Bank.sol": BANK } };
const quick = { ...bank, only: ["static"] };
const hanging = { sources: { "Bank.sol": `${BANK}// HANG` }, only: ["static", "solhint"] };

const reentrancy = (report) => report.findings.find((finding) => finding.type === "reentrancy");

function assertProblem({ status, type, json }, expected, detail) {
  assert.deepEqual([status, type, json.status], [expected, "application/problem+json", expected], json.detail);
  assert.match(json.detail, detail);
}

/** `fetch` may not set `Host`, or announce a length that it does not send. */
async function statusOf(url, options) {
  const request = http.request(url, options);
  request.flushHeaders();
  const [response] = await once(request, "response");
  request.destroy();
  return response.statusCode;
}

test("a scan takes sources or standard JSON, as editors save them, and gives every format", async (t) => {
  const server = await serve(t, project({}));
  const found = reentrancy(await server.ok("POST", "/scan", bank));
  assert.deepEqual([found.location.file, found.location.line], ["Bank.sol", 18]);

  const standard = {
    language: "Solidity",
    sources: {
      "src/Bank.sol": { content: `\ufeff${BANK.replaceAll("\n", "\r\n")}import "dep/Dep.sol";` },
      "lib/elsewhere/Dep.sol": { content: "contract Dep {}" },
    },
    settings: { remappings: ["dep/=lib/elsewhere/"], outputSelection: { "*": { "*": ["abi"] } } },
  };
  for (const encoding of ["utf8", "utf16le"]) {
    const report = await server.ok("POST", "/scan", Buffer.from(`\ufeff${JSON.stringify(standard)}`, encoding));
    assert.deepEqual([report.complete, report.summary.files_in_scope, reentrancy(report).id], [true, 1, found.id]);
  }
  const suppressed = BANK.replace(/^.*\.call\{/m, "// miesc-ignore reentrancy: it is meant\n$&");
  for (const [no_project_config, status] of [
    [false, "suppressed"],
    [true, "open"],
  ]) {
    const report = await server.ok("POST", "/scan", { sources: { "Bank.sol": suppressed }, no_project_config });
    assert.equal(reentrancy(report).status, status);
  }

  const { id } = await server.audit(quick);
  const marks = {
    text: /reentrancy/,
    sarif: /"2.1.0"/,
    markdown: /^# Audit X/,
    html: /^<!doctype/,
    gitlab: /"fingerprint"/,
  };
  for (const [format, mark] of Object.entries({ ...marks, "markdown-short": /Bank\.sol/ })) {
    const query = `?format=${format}&title=Audit+X&min_severity=high`;
    assert.match((await server.call("POST", `/scan${query}`, bank)).text, mark);
    assert.match((await server.call("GET", `/audits/${id}/report${query}`)).text, mark);
  }
  assert.ok((await server.ok("GET", "/rules/SWC-107")).some(({ id }) => id === "reentrancy"));
  assert.ok((await server.ok("GET", "/analyzers")).some(({ name, available }) => name === "static" && available));
});

test("bad requests get problem documents that name the cause", async (t) => {
  const server = await serve(t, project({}));
  const many = Object.fromEntries(Array.from({ length: 10_001 }, (_, i) => [`${i}.sol`, ""]));
  for (const [route, body, status, detail] of [
    ["/scan", '{"sources": ', 400, /line 1/],
    ["/scan", {}, 422, /either `sources` or `path`/],
    ["/scan", { sources: {} }, 422, /no file/],
    ["/scan", { sources: { "A.sol": { urls: ["A.sol"] } } }, 422, /`content`/],
    ["/scan", { ...bank, language: "Vyper" }, 422, /Solidity/],
    ["/scan", { ...bank, exclude: ["["] }, 422, /not a valid glob/],
    ["/scan", { sources: many }, 413, /limit of 10000/],
    ["/scan", { path: "." }, 403, /--root/],
    ["/scan?format=docx", bank, 400, /sarif/],
    ["/audits", { ...bank, solc: "./solc" }, 422, /unknown field `solc`/],
    ["/audits", { ...bank, allow_remote: ["certora"] }, 422, /unknown field/],
    ["/audits", { ...bank, only: ["slitter"] }, 422, /slither/],
    ["/audits", { ...bank, include: ["["] }, 422, /not a valid glob/],
    ["/audits", { ...bank, layers: [8] }, 422, /^`layers`: .*1 to 7/],
    ["/audits", { files: { "../A.sol": "" } }, 422, /no path within a folder/],
    ["/audits", { files: { "/A.sol": "" } }, 422, /no path within a folder/],
    ["/audits", { files: { ".git/config.txt": "" } }, 422, /no path within a folder/],
    ["/audits", { files: { "tests/test_a.py": "" } }, 422, /neither a framework's settings/],
    ["/audits", { files: { "A.sol": "", "A.sol/B.sol": "" } }, 422, /cannot take the file/],
    ["/audits", { files: { "A.sol": { base64: "?" } } }, 422, /cannot take the file/],
    ["/audits", { files: { "A.sol": "", "miesc.toml": "solc-mirror = 'none'" } }, 422, /^miesc.toml: /],
    ["/audits", { ...bank, files: { "A.sol": "" } }, 422, /only one of/],
    ["/audits", { ...quick, skip_layers: [1] }, 422, /no analyzer is left/],
    ["/audits/none/cancel", {}, 404, /no such audit/],
    ["/nothing", {}, 404, /openapi/],
    ["/rules", {}, 405, /openapi/],
  ]) {
    assertProblem(await server.call("POST", route, body), status, detail);
  }
  const headers = { Authorization: `Bearer ${TOKEN}`, "Content-Length": (32 << 20) + 1 };
  assert.equal(await statusOf(`${server.url}/api/v1/scan`, { method: "POST", headers }), 413);
  assert.equal((await server.ok("POST", "/scan", { sources: { "A.sol": "contract {" } })).complete, false);
});

test("it is closed to strangers, other names, other origins and slow clients, and logs no secret", async (t) => {
  const server = await serve(t, project({}), ["--allow-host=audit.test"], { MIESC_TOKEN: undefined });
  const { hostname, port } = new URL(server.url);
  assert.equal(hostname, "127.0.0.1");
  const slow = net.connect(port, hostname).resume();
  slow.write("GET / HTTP/1.1\r\n");

  const { paths } = await (await fetch(`${server.url}/openapi.json`)).json();
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((it) => [it.toUpperCase(), path]),
  );
  assert.ok(routes.length > 10);
  for (const [method, path] of [...routes, ["POST", "/mcp"]]) {
    for (const headers of [{}, { Authorization: `Bearer ${TOKEN}` }]) {
      assert.equal(await statusOf(server.url + path, { method, headers }), path.endsWith("/health") ? 200 : 401, path);
    }
  }
  for (const [headers, status] of [
    [{ Host: `localhost:${port}` }, 200],
    [{ Host: "audit.test", Origin: "https://audit.test" }, 200],
    [{ Origin: server.url }, 200],
    [{ Host: `localhost.other.test:${port}` }, 403],
    [{ Origin: "http://other.test" }, 403],
    [{ Origin: "http://127.0.0.1:1" }, 403],
    [{ Origin: "null" }, 403],
  ]) {
    assert.equal(await statusOf(`${server.url}/api/v1/health`, { headers }), status, JSON.stringify(headers));
  }

  const [, token] = server.said.stdout.match(/^Token +(\w{32})$/m);
  await server.ok("POST", `/scan?title=${token}`, bank, { Authorization: `bearer ${token}` });
  await until("the slow client is dropped", () => slow.destroyed);
  assert.match(server.said.stderr, /POST \/api\/v1\/scan 200/);
  assert.doesNotMatch(server.said.stderr, new RegExp(`${token}|${TOKEN}|Bank`));
});

test("no path, link, import or remapping leads out of the roots", async (t) => {
  const secret = "contract Hidden { function take() external { selfdestruct(payable(msg.sender)); } }";
  const site = project({
    "outside/Hidden.sol": secret,
    "root/bank/Bank.sol": BANK,
    "root/sly/remappings.txt": "far/=../../outside/",
    "root/sly/Sly.sol": 'import "../../outside/Hidden.sol"; import "far/Hidden.sol"; contract Sly is Hidden {}',
  });
  fs.symlinkSync(site.at("outside"), site.at("root/sly/folder"));
  fs.symlinkSync(site.at("outside/Hidden.sol"), site.at("root/sly/Link.sol"));
  const server = await serve(t, site, ["--root=root"]);
  for (const path of ["..", "../outside", site.at("outside"), "sly/folder", "sly/Link.sol", "missing"]) {
    assertProblem(await server.call("POST", "/scan", { path }), 403, /no such path/);
  }
  const sly = await server.ok("POST", "/scan", { path: "sly" });
  assert.equal(sly.coverage.problems.filter(({ reason }) => reason.includes("--root")).length, 4);
  assert.doesNotMatch(JSON.stringify(sly), /selfdestruct/);
  const upload = await server.ok("POST", "/scan", {
    sources: { "A.sol": `import "${site.at("outside/Hidden.sol")}";` },
  });
  assert.match(upload.coverage.problems[0].reason, /not among the sources/);

  const files = { "A.sol": `import "${site.at("outside/Hidden.sol")}"; contract A is Hidden {}` };
  const folder = await server.ok("GET", `/audits/${(await server.audit({ files, only: ["static"] })).id}/report`);
  assert.ok(!folder.complete && !JSON.stringify(folder).includes("selfdestruct"));

  const names = (await server.ok("GET", "/projects")).map((path) => path.split("/").pop());
  assert.deepEqual(names, ["root", "bank", "sly"]);
  assert.equal(
    reentrancy(await server.ok("POST", "/scan", { path: site.at("root/bank") })).location.file,
    "bank/Bank.sol",
  );
});

test("audits are queued within a bound, followed, cancelled, listed and deleted", async (t) => {
  const site = project({});
  const tool = hangingTool(site);
  const server = await serve(t, site, ["--queue=2"], tool.env);
  const started = await server.call("POST", "/audits", hanging);
  const first = started.json;
  assert.deepEqual([started.status, started.headers.get("location")], [202, `/api/v1/audits/${first.id}`]);
  await until("the tool runs", tool.running);
  await until(
    "static has ended",
    async () => (await server.ok("GET", `/audits/${first.id}`)).analyzers[0].status === "ok",
  );
  const [second, third] = [await server.ok("POST", "/audits", quick), await server.ok("POST", "/audits", quick)];
  const refused = await server.call("POST", "/audits", quick);
  assertProblem(refused, 429, /queue is full/);
  assert.equal(refused.headers.get("retry-after"), "5");
  assertProblem(await server.call("GET", `/audits/${first.id}/report`), 409, /not ended/);
  assert.ok(reentrancy(await server.ok("POST", "/scan", bank)), "scans do not wait for audits");

  assert.equal((await server.ok("POST", `/audits/${third.id}/cancel`)).state, "cancelled");
  const stream = await fetch(`${server.url}/api/v1/audits/${first.id}/events`, {
    headers: { Authorization: `Bearer ${TOKEN}` },
  });
  let sent = "";
  for await (const text of stream.body.pipeThrough(new TextDecoderStream())) {
    if (!sent) await server.ok("POST", `/audits/${first.id}/cancel`);
    sent += text;
  }
  const events = [...sent.matchAll(/^data: (.*)/gm)].map(([, json]) => JSON.parse(json));
  const stages = [events[0], events.at(-1)].map(({ state, analyzers }) => [state, ...analyzers.map((it) => it.status)]);
  assert.deepEqual(stages, [
    ["running", "ok", "running"],
    ["cancelled", "ok", "timed_out"],
  ]);
  await until("the tool has gone", () => !tool.running());
  const partial = await server.ok("GET", `/audits/${first.id}/report`);
  assert.ok(reentrancy(partial) && !partial.complete);

  await server.reaches(second.id, "done");
  const page = await server.ok("GET", "/audits?state=cancelled&limit=1");
  const next = await server.ok("GET", `/audits?state=cancelled&limit=1&cursor=${page.next_cursor}`);
  assert.deepEqual([page.audits[0].id, next.audits[0].id, next.next_cursor], [third.id, first.id, null]);

  const doomed = await server.ok("POST", "/audits", hanging);
  await until("the tool runs", tool.running);
  await server.ok("DELETE", `/audits/${doomed.id}`);
  await until("the tool has gone", () => !tool.running());
  assertProblem(await server.call("GET", `/audits/${doomed.id}`), 404, /no such audit/);
});

test("a server that is stopped puts its audit back, and two never share a queue", async (t) => {
  const site = project({});
  const tool = hangingTool(site);
  const server = await serve(t, site, [], tool.env);
  const { id } = await server.ok("POST", "/audits", hanging);
  await until("the tool runs", tool.running);
  assert.match(site.run(MIESC, ["serve", "--port=0", "--data=data"]).stderr, /another server uses/);
  assert.equal(await server.stop(), 0);
  await until("the tool has gone", () => !tool.running());

  tool.hangOn("NOTHING");
  const again = await serve(t, site, [], tool.env);
  assert.equal((await again.reaches(id, "done")).attempts, 1);
});

test("a decision holds for the project's later audits, which can be compared with earlier ones", async (t) => {
  const site = project({ "Bank.sol": BANK });
  const server = await serve(t, site);
  const report = (audit, query = "") => server.ok("GET", `/audits/${audit.id}/report${query}`);
  const first = await server.audit(quick);
  const { id } = reentrancy(await report(first));
  const triage = `/audits/${first.id}/findings/${id}/triage`;
  assert.equal((await server.ok("PATCH", triage, { decision: "accepted", note: "Known." })).status, "accepted");
  assert.equal((await server.ok("PATCH", triage, { severity: "low" })).triage.note, "Known.");
  assertProblem(await server.call("PATCH", triage, {}), 422, /decision/);

  const moved = await server.audit({ ...quick, sources: { "Bank.sol": `\n\n${BANK}` } });
  const [same, other] = [await report(moved), await report(await server.audit({ ...quick, project: "other" }))];
  assert.deepEqual(
    [reentrancy(same).status, same.summary.dismissed.Low, reentrancy(other).status],
    ["accepted", 1, "open"],
  );
  site.write("miesc-triage.jsonl", await server.ok("GET", `/audits/${first.id}/triage`));
  assert.equal(reentrancy(site.scan("Bank.sol")).status, "accepted");

  await server.ok("DELETE", triage);
  assert.equal(reentrancy(await report(moved)).status, "open");
  const mended = await server.audit({ ...quick, sources: { "Bank.sol": FIXED } });
  assert.ok((await report(mended, `?baseline=${first.id}`)).fixed.some((finding) => finding.id === id));
  assert.equal(reentrancy(await report(first, `?baseline=${mended.id}`)).baseline, "new");
});

test("decisions lie over the project's own triage file, which is never written to", async (t) => {
  const site = project({ "Bank.sol": BANK });
  const { id } = reentrancy(site.scan());
  site.miesc("triage", "set", id, "false-positive");
  const before = fs.readFileSync(site.at("miesc-triage.jsonl"), "utf8");
  const server = await serve(t, site, ["--root=."]);
  const finding = `/audits/${(await server.audit({ path: ".", only: ["static"] })).id}/findings/${id}`;
  assertProblem(await server.call("DELETE", `${finding}/triage`), 409, /own triage file/);
  assert.equal((await server.ok("PATCH", `${finding}/triage`, { decision: "confirmed" })).status, "confirmed");
  await server.ok("DELETE", `${finding}/triage`);
  assert.equal((await server.ok("GET", finding)).status, "false-positive");
  assert.equal(fs.readFileSync(site.at("miesc-triage.jsonl"), "utf8"), before);
});

test("a decision holds when its file comes again behind another, and many are made at once or not at all", async (t) => {
  const server = await serve(t, project({}));
  const first = await server.audit({ sources: { "Vault.sol": BANK }, only: ["static"] });
  const findings = (await server.ok("GET", `/audits/${first.id}/report`)).findings.map(({ id }) => id);
  const decide = (body) => server.call("PATCH", `/audits/${first.id}/triage`, body);
  assertProblem(await decide({ findings: [...findings, "MIESC-0"], edit: { decision: "accepted" } }), 404, /MIESC-0/);
  assertProblem(await decide({ findings, edit: { duplicate_of: findings[0] } }), 422, /of itself/);
  assertProblem(await decide({ findings, edit: { decision: "duplicate" } }), 422, /duplicate_of/);
  assertProblem(await decide({ findings }), 422, /either/);
  assert.equal((await server.ok("GET", `/audits/${first.id}`)).open.High, 1);
  assert.equal((await decide({ findings, edit: { decision: "accepted" } })).json.length, findings.length);

  const second = await server.audit({
    sources: { "Token.sol": "contract Token {}", "Vault.sol": BANK },
    only: ["static"],
  });
  assert.deepEqual([second.project, second.open.High, second.result.by_severity.High], ["Vault.sol", 0, 1]);
  await decide({ findings, clear: true });
  assert.equal((await server.ok("GET", `/audits/${second.id}`)).open.High, 1);
});

test("the tree's refused lowering of a proven finding stays explained beside the server's decisions", async (t) => {
  const site = project({ "Bank.sol": BANK });
  const { findings } = site.scan();
  site.miesc("triage", "set", findings[0].id, "--severity=low");
  const server = await serve(t, site, ["--root=.", ...WITH_FUZZER], WITH_COMPILERS);
  const { id } = await server.audit({ path: "." });
  await server.ok("PATCH", `/audits/${id}/findings/${findings.at(-1).id}/triage`, { decision: "accepted" });
  const { remarks } = await server.ok("GET", `/audits/${id}/report?format=dashboard`);
  assert.match(remarks[findings[0].id][0], /rated Low in the project's own triage file, which cannot/);
});
