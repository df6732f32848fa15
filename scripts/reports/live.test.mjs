// Starting, following and finding audits in the live dashboard, in each browser.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { test } from "node:test";

import { assertUsable, goBack, inEachBrowser, press } from "./browser.mjs";
import { SIGNED_IN, openFinding, pickFolder, startAudit, told } from "./live.mjs";
import { TOKEN, WITH_COMPILERS, WITH_FUZZER, processes, serve, until } from "./server.mjs";
import { BANK, MIESC, OWNED, project } from "./support.mjs";

/** No solver factors this in a lifetime. */
const HARD = `pragma solidity 0.8.19;
contract HardTest {
    function check_factors(uint128 a, uint128 b) public pure {
        assert(uint256(a) * b != 0xc2a1b9b8e5e1f0d6a5b3f1c7d9e8a7b6c5d4e3f2a1b0c9d8e7f6a5b4c3d2e1f3);
    }
}`;

const essence = ({ findings, sources, complete, coverage, provenance }) => ({
  findings: findings.map(({ id, severity, status, location }) => [id, severity, status, location.file, location.line]),
  rest: [sources, complete, coverage.exclusions, provenance.settings_files],
});

inEachBrowser((open, isFirefox) => {
  test("the bank is uploaded, watched, proven and decided on, and the decision outlasts a restart", async (t) => {
    const site = project({ "VulnerableBank.sol": BANK });
    const server = await serve(t, site, ["--root=.", ...WITH_FUZZER], WITH_COMPILERS);
    const page = await open(t, server.url, `/${SIGNED_IN}`);
    await page.getByText("None yet.").waitFor();
    assert.equal(page.url(), `${server.url}/`);
    await assertUsable(page, "home");

    // It holds the one worker until the page is watching.
    const endless = await server.ok("POST", "/audits", { path: ".", fuzz_runs: 1e15 });
    await page.goto(`${server.url}/?audit=${endless.id}`);
    await page.getByText("Layer 2 of 7: Fuzzing").waitFor();
    await page.goto(server.url);
    await page.locator("input[name=files]").setInputFiles(site.at("VulnerableBank.sol"));
    await press(page, "Start audit");
    await page.getByText("Waiting for its turn").waitFor();
    await server.ok("DELETE", `/audits/${endless.id}`);

    const row = await openFinding(page, "Proven");
    assert.match(await row.locator(".proof").innerText(), /withdraw/);
    await row.getByText("Foundry test").click();
    assert.match(await row.locator(".test pre").innerText(), /function test_isFixed/);
    await row.getByText("Foundry test").click();
    await row.getByLabel("Note").fill("Replayed, and <b>real</b>.");
    await press(row, "Confirmed");
    await row.locator("[aria-pressed=true]").scrollIntoViewIfNeeded();
    await assertUsable(page, "decision");

    await server.stop("SIGKILL");
    await serve(t, site, [`--port=${new URL(server.url).port}`]);
    await page.goto(server.url);
    await page.getByRole("link", { name: "VulnerableBank.sol" }).click();
    await openFinding(page, "Proven");
    assert.equal(await row.locator("[aria-pressed=true]").innerText(), "Confirmed");
    assert.match(await row.locator(".body").innerText(), /Replayed, and <b>real<\/b>\./);
    if (!isFirefox) {
      const [download] = await Promise.all([page.waitForEvent("download"), press(page, "JSON")]);
      assert.equal(JSON.parse(fs.readFileSync(await download.path())).findings[0].status, "confirmed");
    }

    await page.getByText("Proven by replaying the attack").waitFor();
    await press(row, "False positive");
    await page.getByText("Proven by replaying the attack").waitFor({ state: "detached" });
  });

  test("an uploaded folder or Etherscan download gives what the command line gives", async (t) => {
    const site = project({
      "plain/lib/Payable.sol": Buffer.from(`\ufeff${BANK.replaceAll("\n", "\r\n")}`, "utf16le"),
      "plain/Empty.sol": "\ufeffcontract Empty {}",
      "my vault é/foundry.toml": "[profile.default]\nsrc = 'code'\nremappings = ['guards/=lib/odd/place/']",
      "my vault é/miesc.toml": "exclude = ['code/old']",
      "my vault é/lib/odd/place/Owned.sol": OWNED,
      "my vault é/code/Bank.sol": `${BANK}import "guards/Owned.sol";`,
      "my vault é/code/old/Old.sol": OWNED,
      "0xabc.json": JSON.stringify({ status: "1", result: [{ SourceCode: BANK, ContractName: "VulnerableBank" }] }),
    });
    fs.mkdirSync(site.at("tmp"));
    const server = await serve(t, site, ["--only=static"], { TMPDIR: site.at("tmp") });
    const page = await open(t, server.url, `/${SIGNED_IN}`);
    for (const name of ["plain", "my vault é", "0xabc.json"]) {
      const isFile = name.endsWith(".json");
      if (isFile) await page.locator("input[name=files]").setInputFiles(site.at(name));
      else await pickFolder(page, site.at(name), isFirefox);
      const uploaded = await server.ok("GET", `/audits/${await startAudit(page)}/report`);
      const args = ["audit", "--only=static", "--format=json", "--fail-on=never", isFile ? name : "."];
      const onDisk = JSON.parse(execFileSync(MIESC, args, { cwd: site.at(isFile ? "." : name), env: site.env }));
      assert.deepEqual(essence(uploaded), essence(onDisk), name);
      assert.ok(uploaded.complete && uploaded.findings.some(({ type }) => type === "reentrancy"), name);
      await page.getByRole("link", { name: "All audits" }).click();
    }
    assert.deepEqual(fs.readdirSync(site.at("tmp")), []);
    await page.locator("input[name=files]").setInputFiles(site.at("my vault é/foundry.toml"));
    await told(page, "There is no .sol file");
  });

  test("an upload joins the project whose files it has, and no other of the same name", async (t) => {
    const site = project({ "a/contracts/Vault.sol": BANK, "a/Token.sol": OWNED, "b/contracts/Vault.sol": `${BANK}//` });
    const server = await serve(t, site, ["--only=static"]);
    const page = await open(t, server.url, `/${SIGNED_IN}`);
    const name = page.getByRole("combobox", { name: "Project" });
    await pickFolder(page, site.at("a/contracts"), isFirefox);
    await startAudit(page);
    const row = await openFinding(page, "Reentrancy");
    await row.getByLabel("Note").fill("For A alone.");
    await press(row, "Confirmed");
    await told(page, "confirmed");

    await page.goto(server.url);
    await pickFolder(page, site.at("b/contracts"), isFirefox);
    assert.equal(await name.inputValue(), "contracts (2)");
    await name.fill("Client B");
    await assertUsable(page, "upload");
    const other = await startAudit(page);
    assert.equal((await server.ok("GET", `/audits/${other}`)).project, "Client B");
    assert.doesNotMatch(await server.ok("GET", `/audits/${other}/triage`), /A alone|withdraw/);

    await page.goto(server.url);
    await page.locator("input[name=files]").setInputFiles([site.at("a/Token.sol"), site.at("a/contracts/Vault.sol")]);
    assert.equal(await name.inputValue(), "contracts");
    await startAudit(page);
    assert.match(await (await openFinding(page, "Reentrancy")).innerText(), /Confirmed.*For A alone/s);
  });

  test("on a phone, a deep project is offered, a path is typed, and the layers are those that will run", async (t) => {
    const deep = "clients/2026/acme/repo/packages/core";
    const site = project({
      [`${deep}/foundry.toml`]: "",
      [`${deep}/src/Bank.sol`]: BANK,
      "loose/a/b/c/d/O.sol": OWNED,
    });
    const server = await serve(t, site, ["--root=.", "--only=static,gas"]);
    const page = await open(t, server.url, `/${SIGNED_IN}`, { viewport: { width: 380, height: 800 } });
    await page.getByText("nothing will run").first().waitFor();
    const offered = await page.locator("#paths option").evaluateAll((all) => all.map((it) => it.value));
    assert.ok(
      [deep, "loose"].every((path) => offered.includes(fs.realpathSync(site.at(path)))),
      `${offered}`,
    );
    const planned = await page.locator(".layers label:has(:checked) small").allInnerTexts();
    assert.deepEqual(planned, ["static", "gas"]);
    await assertUsable(page, "home-phone");

    await page.getByLabel("AI and review").uncheck();
    await page.getByLabel("Folder or file").fill(`${deep}/src`);
    await press(page, "Audit");
    await openFinding(page, "Reentrancy");
    await assertUsable(page, "result-phone");
    const [{ analyzers }] = (await server.ok("GET", "/audits")).audits;
    assert.deepEqual(
      analyzers.map(({ name }) => name),
      ["static"],
    );
  });

  test("the list of audits is searched, and Back returns to the same place in it", async (t) => {
    const server = await serve(t, project({}), ["--only=static"]);
    const request = (name) => ({ sources: { "A.sol": "contract A {}" }, project: name });
    for (let n = 0; n < 55; n++) await server.ok("POST", "/audits", request(`Acme ${n}`));
    await server.audit(request("Other"));
    const page = await open(t, server.url, `/${SIGNED_IN}`);
    await page.getByRole("searchbox").fill("acme");
    await page.getByRole("link", { name: "Other" }).waitFor({ state: "detached" });
    await press(page, "Show older audits");
    const oldest = page.getByRole("link", { name: "Acme 0" });
    await oldest.scrollIntoViewIfNeeded();
    const top = await page.evaluate("scrollY");
    await oldest.click();
    await page.locator("#verdict").waitFor();
    await goBack(page, ".audits");
    await oldest.waitFor();
    assert.deepEqual([await page.getByRole("searchbox").inputValue(), await page.evaluate("scrollY")], ["acme", top]);
  });

  test("the printed link signs in, and a new tab needs neither the token nor the theme again", async (t) => {
    const server = await serve(t, project({}));
    const page = await open(t, server.url, "/");
    await page.getByLabel("Token").fill("wrong");
    await press(page, "Sign in");
    await page.getByText("does not take that token").waitFor();
    await assertUsable(page, "sign-in");
    await page.getByLabel("Token").fill(`${server.url}/#token=${TOKEN}`);
    await press(page, "Sign in");
    await page.getByText("New audit").waitFor();
    await press(page, "Theme");

    const tab = await page.context().newPage();
    await tab.goto(server.url);
    await tab.getByText("New audit").waitFor();
    assert.equal(await tab.evaluate("document.documentElement.style.colorScheme"), "dark");
    assert.doesNotMatch(await tab.evaluate("JSON.stringify(localStorage)"), new RegExp(TOKEN));
  });

  test("cancelling stops a real Halmos, keeps what was found, and says cancelled", async (t) => {
    const site = project({ "foundry.toml": "", "src/Bank.sol": BANK, "test/Hard.t.sol": HARD });
    execFileSync(MIESC, ["tools", "install", "foundry", "halmos", "--release-mirror=none"], {
      env: WITH_COMPILERS,
      stdio: "pipe",
    });
    const server = await serve(
      t,
      site,
      ["--root=.", "--only=static,halmos", "--solc=0.8.19", "--no-cache"],
      WITH_COMPILERS,
    );
    const { id } = await server.ok("POST", "/audits", { path: "." });
    const page = await open(t, server.url, `/?audit=${id}${SIGNED_IN}`);
    const halmos = () => server.descendants().filter(({ args }) => /halmos.*--json-output/.test(args));
    const running = await until("Halmos runs", () => halmos().length > 0 && halmos());
    await press(page, "Cancel");

    await openFinding(page, "Reentrancy");
    await until("Halmos has gone", () => !processes().some(({ pid }) => running.some((it) => it.pid === pid)));
    await page.getByText("Examined by").click();
    await page.locator(".layers").waitFor();
    const text = await page.locator("main").innerText();
    assert.match(text, /halmos was cancelled before it finished/);
    assert.doesNotMatch(text, /timed out/i);
  });
});
