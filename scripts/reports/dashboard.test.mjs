// The HTML report's dashboard, in each browser.

import assert from "node:assert/strict";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { assertUsable, focusedRow, goBack, inEachBrowser, listed, press } from "./browser.mjs";
import { BANK, OWNED, pings, project } from "./support.mjs";

const site = project({ "src/Bank.sol": BANK, "src/Owned.sol": OWNED });
const ping = site.scan().findings.find((finding) => finding.type === "unchecked-call");
site.miesc("triage", "set", ping.id, "false-positive", "--note", "It is **only** a ping.");
const report = site.scan();
report.threat_model = JSON.parse(site.miesc("audit", "--only=threat-model", "--format=json")).threat_model;
const bank = report.findings.find((finding) => finding.type === "reentrancy");
bank.evidence = {
  level: "proven",
  trace: [{ description: "the outsider calls `withdraw()`" }],
  balances: [{ account: "the outsider", asset: "ether", before: "1", after: "21" }],
  test: { file: "Bank.t.sol", source: "contract Stage {}\ncontract Attack is Stage {}" },
};
const long = project({ "Pings.sol": pings("Pings", 30), "Bank.sol": BANK }).scan();

function render(content) {
  site.write("report.json", JSON.stringify(content));
  site.miesc("report", "report.json", "--output=report.html", "--title=Bank audit", "--client=Acme");
  return site.at("report.html");
}

/** All that a reader would notice if it changed. */
const viewOf = (page) =>
  page.evaluate(`({
    controls: [...document.querySelectorAll(".filters :is(input, select)")].map((it) => it.value),
    rows: [...document.querySelectorAll(".finding")].map((it) => it.id),
    opened: document.querySelectorAll(".finding[open] .body").length,
    top: Math.round(scrollY),
  })`);

inEachBrowser((openAt, isFirefox) => {
  const open = (t, content, { hash = "", ...options } = {}) =>
    openAt(t, pathToFileURL(render(content)).href, hash, options);

  test("the worst finding is on the first screen, and the analyzers are folded away", async (t) => {
    const page = await open(t, report);
    const { y, height } = await page.locator(".finding").first().boundingBox();
    assert.ok(y + height < 450, `${y}`);
    assert.match(await page.locator("#limits").innerText(), /Techniques that were not used: fuzzing/);
    assert.equal(await page.locator(".layers").count(), 0);
    await page.getByText("Examined by static").click();
    await page.locator(".owasp .link").first().waitFor();
    const categories = await page.locator(".owasp .link").allInnerTexts();
    assert.ok(categories.length > 1);
    assert.equal(new Set(categories.map((name) => name.slice(5, 9))).size, 1);
  });

  test("the map leads from a contract to its functions, callers, state, reached lines and findings", async (t) => {
    const execution = { setups: [], contracts: [], files: [{ file: "src/Bank.sol", reached: [16, 17], missed: [18] }] };
    const page = await open(t, { ...report, coverage: { ...report.coverage, execution } });
    await page.locator("#map summary", { hasText: "VulnerableBank" }).click();
    const row = page.locator("#map .functions tr", { hasText: "withdraw" });
    assert.match(await row.innerText(), /whoever.*Writes balances, totalDeposits.*Reentrancy.*2 of 3 lines.*Not 18/s);
    assert.match(await page.locator("#map .state tr", { hasText: "totalDeposits" }).innerText(), /deposit, withdraw/);
    await row.getByRole("link", { name: /Reentrancy/ }).click();
    await page.locator(`#${bank.id}[open]`).waitFor();
  });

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
    assert.match(
      await page.locator("#fuzzing table").innerText(),
      /1 of 2.*sweep reverts with Closed at src.Owned.sol:4/s,
    );
    await page.getByText("1 line not reached").click();
    assert.equal(await page.locator("#fuzzing .missed code").innerText(), "pay(<img src=x>);");
    assert.equal(await page.locator("#fuzzing .reached p").innerText(), "sweep reverts with Closed");
    await assertUsable(page, "fuzzing");
  });

  test("a link opens its finding, even a hidden one, and an unknown one is named", async (t) => {
    const page = await open(t, report, { hash: `#${ping.id}` });
    assert.equal(await page.locator(".finding[open] strong").innerText(), "only");
    await page.evaluate("location.hash = 'MIESC-0000'");
    assert.match(await page.getByRole("alert").innerText(), /has no finding MIESC-0000/);
    await page.evaluate("location.hash = 'H-1'");
    await page.locator(`#${bank.id} .body`).waitFor();
    assert.equal(await page.getByRole("alert").count(), 0);
  });

  test("the keys go on from a shared link, a search and a tile, and a label finds its finding", async (t) => {
    const ids = long.findings.map(({ id }) => id);
    const page = await open(t, long, { hash: `#${ids[5]}` });
    await page.keyboard.press("j");
    assert.equal(await focusedRow(page), ids[6]);
    await page.keyboard.type("/m-1");
    assert.deepEqual(await listed(page), [ids[1]]);
    await page.keyboard.press("Escape");
    assert.equal(await focusedRow(page), ids[1]);
    await page.keyboard.type("/H-1");
    assert.deepEqual(await listed(page), [ids[0]]);
    await page.getByRole("button", { name: /\d Medium/ }).click();
    await page.keyboard.type("jj");
    assert.deepEqual([await focusedRow(page), await page.getByRole("searchbox").inputValue()], [ids[3], ""]);
  });

  for (const isCached of [true, false]) {
    test(`the view and the theme outlast a reload, and Back ${isCached ? "from" : "without"} the page cache`, async (t) => {
      const html = fs.readFileSync(render(long));
      const server = http.createServer((request, response) =>
        response.setHeader("Content-Type", "text/html").end(request.url === "/" ? html : "<h1 id=away>Away</h1>"),
      );
      await once(server.listen(0, "127.0.0.1"), "listening");
      t.after(() => server.close().closeAllConnections());
      const page = await openAt(t, `http://127.0.0.1:${server.address().port}`, "/");
      await press(page, "Theme");
      await page.getByLabel("Severity").selectOption("Medium");
      await page.getByRole("searchbox").fill("Pings.sol:2");
      await page.locator(".finding > summary").last().click();
      await page.locator(".finding .body").waitFor();
      await page.evaluate("scrollTo(0, 400)");
      const view = await viewOf(page);
      assert.deepEqual([view.rows.length, view.opened, view.top], [10, 1, 400]);

      await page.reload();
      assert.deepEqual(await viewOf(page), view);
      assert.equal(await page.evaluate("document.documentElement.style.colorScheme"), "dark");

      // A browser keeps no page that holds a lock which another page wants.
      if (!isCached)
        await page.evaluate("new Promise((held) => navigator.locks.request('a', () => new Promise(() => held())))");
      await page.evaluate("window.isSamePage = true; setTimeout(() => location.assign('/away'))");
      await page.locator("#away").waitFor();
      await page.evaluate("navigator.locks.request('a', () => {})");
      await goBack(page, ".finding");
      assert.deepEqual([await viewOf(page), await page.evaluate("'isSamePage' in window")], [view, isCached]);
    });
  }

  test("fixed findings show when they are chosen, and one that was not checked again says why", async (t) => {
    const later = project({ "Bank.sol": BANK, "Owned.sol": OWNED });
    later.miesc("scan", "--output=old.json");
    later.write("Owned.sol", OWNED.replace('to.call("");', ""));
    const page = await open(t, later.scan("Owned.sol", `--baseline=${later.at("old.json")}`));
    assert.match(await page.locator("#overview").innerText(), /Since old\.json:.*perhaps still there: Reentrancy/s);
    assert.ok(!(await page.content()).includes(later.at("")));
    await page.getByLabel("Change").selectOption("fixed");
    assert.ok((await listed(page)).includes(ping.id));
    await page.getByLabel("Change").selectOption({ label: "Not checked again" });
    await page.locator(`#${bank.id} summary`).click();
    assert.match(await page.locator(".remark").innerText(), /because Bank.sol was not among the files examined/);
  });

  test("an auditor's range is shown whole, and code that is cut says so", async (t) => {
    const own = project({ "Pings.sol": pings("Pings", 60) });
    const id = own.miesc("triage", "add", "--title=Pings", "--severity=high", "--at=Pings.sol:10-50").trim();
    const content = own.scan();
    const cut = content.findings.find((finding) => finding.location.line === 3);
    cut.location.end_line = 40;
    const page = await open(t, { ...content, sources: [] }, { hash: `#${id}` });
    assert.equal(await page.locator(".finding[open] .line.main").count(), 41);
    await page.locator(`#${cut.id} summary`).click();
    assert.match(await page.locator(".cut").innerText(), /and \d+ more lines/);
  });

  for (const [theme, width] of [
    ["light", 1280],
    ["dark", 1280],
    ["light", 360],
  ]) {
    test(`${theme} at ${width} pixels fits its width, can be read and has no serious axe violation`, async (t) => {
      const page = await open(t, report, { viewport: { width, height: 800 } });
      if (theme === "dark") await press(page, "Theme");
      await assertUsable(page, `first-${theme}-${width}`);
      await page.locator("details").evaluateAll((all) => all.forEach((details) => (details.open = true)));
      for (const [link, part] of [
        ["Threat model", ".screen"],
        ["Client report", ".paper"],
      ]) {
        await page.getByRole("link", { name: link, exact: true }).first().click();
        await page.locator(`${part} .proof`).waitFor();
        await assertUsable(page, `${part.slice(1)}-${theme}-${width}`);
        const labels = page.locator(`${part} .diagram ${width < 500 ? "b" : ".party text"}`);
        const heights = await labels.evaluateAll((all) => all.map((it) => it.getBoundingClientRect().height));
        assert.ok(heights.length > 0 && Math.min(...heights) >= 9, `${link}: ${heights}`);
      }
      const titles = await page.locator(".index td:nth-child(2)").evaluateAll((all) => all.map((it) => it.clientWidth));
      assert.ok(Math.min(...titles) > 280, `${titles}`);
    });
  }

  test(
    "printing gives the client report",
    { skip: isFirefox && "Playwright cannot emulate print there" },
    async (t) => {
      const page = await open(t, report);
      await page.emulateMedia({ media: "print" });
      await page.locator(".paper").waitFor();
      const text = await page.locator("body").innerText();
      for (const words of [
        "Bank audit",
        "Acme",
        report.sources[0].sha256,
        "H-1 Reentrancy",
        "contract Attack",
        "Limits",
      ]) {
        assert.ok(text.includes(words), words);
      }
      assert.equal(await page.getByRole("searchbox").count(), 0);
    },
  );
});
