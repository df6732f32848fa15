import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";

import { launch, seriousViolations } from "./browser.mjs";
import { BANK, project } from "./support.mjs";

const OWNED = `pragma solidity 0.8.30;
contract Owned {
    address owner = msg.sender;
    function sweep(address payable to) external { require(tx.origin == owner); to.transfer(address(this).balance); }
    function ping(address to) external { to.call(""); }
    receive() external payable {}
}`;

let browser, site, report, bank;

before(async () => {
  browser = await launch();

  site = project({ "src/Bank.sol": BANK, "src/Owned.sol": OWNED });
  const ping = site.scan().findings.find((finding) => finding.type === "unchecked-call");
  site.miesc("triage", "set", ping.id, "false-positive", "--note", "It is **only** a ping.");
  report = site.scan();
  bank = report.findings.find((finding) => finding.type === "reentrancy");
  bank.evidence = {
    level: "proven",
    trace: [{ description: "the outsider calls `withdraw()`" }],
    balances: [{ account: "the outsider", asset: "ether", before: "1", after: "21" }],
  };
});
after(() => browser?.close());

/** Opens a report. When the test ends, the page must have made no request and logged no error. */
async function open(t, content, { hash = "", ...options } = {}) {
  site.write("report.json", JSON.stringify(content));
  site.miesc("report", "report.json", "--output=report.html", "--title=Bank audit", "--client=Acme");
  const url = pathToFileURL(site.at("report.html")).href;
  const page = await browser.newPage(options);
  const trouble = [];
  page.on("request", (request) => request.url().startsWith(url) || trouble.push(request.url()));
  page.on("console", (message) => trouble.push(message.text()));
  page.on("pageerror", (error) => trouble.push(error.stack));
  t.after(async () => {
    await page.close();
    assert.deepEqual(trouble, []);
  });
  await page.goto(url + hash);
  return page;
}

const listed = (page) => page.locator(".finding").evaluateAll((rows) => rows.map((row) => row.id));

test("it opens on the verdict, and filters and searches", async (t) => {
  const page = await open(t, report);
  assert.match(await page.locator("#verdict").innerText(), /findings need attention/);
  const idsOf = (wanted) => report.findings.filter(wanted).map((finding) => finding.id);
  assert.deepEqual(
    await listed(page),
    idsOf((it) => it.status === "open"),
  );

  await page.getByRole("button", { name: /\d High/ }).click();
  assert.deepEqual(
    await listed(page),
    idsOf((it) => it.severity === "High"),
  );
  await page.getByRole("searchbox").fill("swc-107 WITHDRAW");
  assert.deepEqual(await listed(page), [bank.id]);
  await page.getByRole("button", { name: "Show all" }).click();
  await page.getByLabel("Status").selectOption("false-positive");
  assert.deepEqual(
    await listed(page),
    idsOf((it) => it.type === "unchecked-call"),
  );
});

test("the keyboard opens a finding, which shows its source, proof and tools", async (t) => {
  const page = await open(t, report);
  await page.keyboard.type("/reentrancy");
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("Enter");
  const body = page.locator(".finding[open] .body");
  await body.waitFor();
  assert.match((await body.locator("mark").allInnerTexts()).join(""), /^msg\.sender\.call/);
  for (const words of [
    /balances\[msg\.sender\] = 0/,
    /The outsider calls withdraw/,
    /ether\s+1\s+21/,
    /static/,
    /SWC-107/,
  ]) {
    assert.match(await body.innerText(), words);
  }
  await page.keyboard.press("Escape");
  assert.equal(await page.locator(".finding[open]").count(), 0);
});

test("a link opens its finding, even one that the filters hide", async (t) => {
  const hidden = report.findings.find((finding) => finding.status === "false-positive");
  const page = await open(t, report, { hash: `#${hidden.id}` });
  assert.equal(await page.locator(".finding[open] strong").innerText(), "only");
  await page.getByRole("button", { name: "Show all" }).click();
  await page.locator(`#${bank.id} summary`).click();
  await page.locator(`#${bank.id} .permalink`).click();
  await page.reload();
  assert.equal(await page.locator(".finding[open]").getAttribute("id"), bank.id);
});

for (const [colorScheme, width] of [
  ["light", 1280],
  ["dark", 1280],
  ["light", 360],
]) {
  test(`${colorScheme} at ${width} pixels fits its width and has no serious axe violation`, async (t) => {
    const page = await open(t, report, { colorScheme, viewport: { width, height: 800 } });
    await page.locator("details").evaluateAll((all) => all.forEach((details) => (details.open = true)));
    for (const view of ["Findings", "Client report"]) {
      await page.getByRole("link", { name: view, exact: true }).click();
      await page.locator(view === "Findings" ? ".finding .proof" : ".paper .proof").waitFor();
      assert.deepEqual(await seriousViolations(page), []);
      assert.ok((await page.evaluate("document.documentElement.scrollWidth")) <= width, view);
    }
  });
}

test("printing gives the client report", async (t) => {
  const page = await open(t, report);
  assert.ok((await page.pdf()).toString("latin1").match(/\/Type \/Page\b/g).length >= 3);
  await page.emulateMedia({ media: "print" });
  const text = await page.locator("body").innerText();
  for (const words of ["Bank audit", "Acme", report.sources[0].sha256, "Method", "H-1 Reentrancy", "Limits"]) {
    assert.ok(text.includes(words), words);
  }
  assert.equal(await page.getByRole("searchbox").count(), 0);
});

test("hostile text stays text", async (t) => {
  const hostile = `</script><img src=x onerror="console.log(1)"><!-- \u202e`;
  const keys = /^(file|path|message|note|code_snippet|title|name|contract|function|description|reason|check)$/;
  const poisoned = JSON.parse(JSON.stringify(report), (key, value) =>
    keys.test(key) && value ? value + hostile : value,
  );
  const { id } = Object.assign(poisoned.findings[0], {
    detected_by: [hostile],
    references: ["javascript:console.log(2)"],
    recommendation: "[go](javascript:console.log(3)) ![](http://127.0.0.1:9/x.png) <script>console.log(4)</script>",
  });
  const page = await open(t, poisoned, { hash: `#${id}` });
  await page.locator(".finding .body").waitFor();
  const text = await page.locator("main").innerText();
  assert.ok(text.includes("<img src=x") && !text.includes("\u202e"));
  assert.ok(!(await page.locator("select[name=analyzer]").textContent()).includes("\u202e"));
  await page.getByRole("link", { name: "Client report" }).click();
  assert.equal(await page.locator("main :is(img, script, [href^=javascript])").count(), 0);
});

test("code after the end of a comment does not look commented out", async (t) => {
  const location = { ...bank.location, code_snippet: "*/ require(live);" };
  const findings = [{ ...bank, location, related: [] }];
  const page = await open(t, { ...report, sources: [], findings }, { hash: `#${bank.id}` });
  await page.locator(".finding .body").waitFor();
  assert.deepEqual(await page.locator(".finding .comment").allTextContents(), ["*/"]);
});

test("of 5,000 findings it draws a page, and finds any", async (t) => {
  const findings = Array.from({ length: 5000 }, (_, n) => ({ ...bank, id: `MIESC-${String(n).padStart(16, "0")}` }));
  const page = await open(t, { ...report, findings });
  assert.equal((await listed(page)).length, 100);
  await page.getByRole("button", { name: "Show 100 more" }).click();
  assert.equal((await listed(page)).length, 200);
  await page.getByRole("searchbox").fill(findings[4999].id);
  assert.deepEqual(await listed(page), [findings[4999].id]);
});

test("it shows on the source what the fuzzer did not reach, and the check that stopped it", async (t) => {
  const file = "src/Owned.sol";
  const check = { file, line: 4, code: "require(open);" };
  const blocked = [{ function: "sweep", file, line: 4, reason: "reverts with `Closed`", check }];
  const execution = {
    setups: [],
    contracts: [{ file, line: 2, contract: "Owned", lines: 2, lines_reached: 1, blocked }],
    files: [{ file, reached: [4], missed: [5] }],
  };
  const excerpts = [{ line: 4, lines: [check.code, "pay(<img src=x>);"] }];
  const sources = report.sources.map((source) => (source.path === file ? { ...source, excerpts } : source));
  const page = await open(t, { ...report, sources, coverage: { ...report.coverage, execution } });
  assert.match(await page.locator("#fuzzing table").innerText(), /1 of 2.*sweep reverts with Closed at src.Owned.sol:4/s);
  await page.getByText("1 line not reached").click();
  assert.equal(await page.locator("#fuzzing .missed code").innerText(), "pay(<img src=x>);");
  assert.equal(await page.locator("#fuzzing .reached p").innerText(), "sweep reverts with Closed");
  assert.deepEqual(await seriousViolations(page), []);
});
