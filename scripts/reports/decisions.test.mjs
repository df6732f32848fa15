// Deciding on findings and comparing audits in the live dashboard, in each browser.

import assert from "node:assert/strict";
import { test } from "node:test";

import { assertUsable, goBack, inEachBrowser, listed, press } from "./browser.mjs";
import { SIGNED_IN, openFinding, told } from "./live.mjs";
import { hangingTool, serve, until } from "./server.mjs";
import { BANK, OWNED, pings, project } from "./support.mjs";

const VAULT = { project: "Vault", sources: { "Bank.sol": BANK, "Owned.sol": OWNED }, only: ["static"] };

inEachBrowser((open) => {
  async function audited(t, request = VAULT) {
    const site = project({});
    const server = await serve(t, site);
    const earlier = await server.audit(request);
    const { id } = await server.audit(request);
    const page = await open(t, server.url, `/?audit=${id}${SIGNED_IN}`);
    const findings = async () => (await server.ok("GET", `/audits/${id}/report`)).findings;
    const stored = async (type) => (await findings()).find((finding) => finding.type === type);
    return { site, server, earlier, id, page, findings, stored };
  }

  test("a draft stays through another decision, a search, a comparison, a reload and Back", async (t) => {
    const { page, stored } = await audited(t);
    const row = await openFinding(page, "Reentrancy");
    await row.getByLabel("Note").fill("Half a thought");
    await row.getByLabel("Likelihood").selectOption("Low");
    const steps = [
      async () => {
        await press(await openFinding(page, "Unchecked call"), "Confirmed");
        await told(page, "confirmed");
      },
      async () => {
        await page.getByRole("searchbox").fill("nothing has this");
        await page.getByRole("searchbox").fill("bank");
      },
      async () => {
        await page.getByLabel("Compare with").selectOption({ index: 1 });
        await page.getByText("Since the audit of").waitFor();
      },
      () => page.reload(),
      async () => {
        await page.getByRole("link", { name: "All audits" }).click();
        await page.getByText("New audit").waitFor();
        await goBack(page, "#verdict");
      },
    ];
    for (const step of steps) {
      await step();
      assert.equal(await row.getByLabel("Note").inputValue(), "Half a thought", `${step}`);
    }
    assert.equal(await page.getByRole("searchbox").inputValue(), "bank");
    await press(row, "Save");
    await told(page, "saved");
    const { note, likelihood } = (await stored("reentrancy")).triage;
    assert.deepEqual(
      [note, likelihood, await row.getByText("Not saved yet").isVisible()],
      ["Half a thought", "Low", false],
    );
  });

  test("a second tab neither erases a note nor overwrites one unseen", async (t) => {
    const { page, stored } = await audited(t);
    const first = await openFinding(page, "Reentrancy");
    const tab = await page.context().newPage();
    await tab.goto(page.url());
    const second = await openFinding(tab, "Reentrancy");
    async function save(within, row, note, answer) {
      await within.bringToFront();
      await row.getByLabel("Note").fill(note);
      await press(row, "Save");
      await told(within, answer);
    }
    await save(page, first, "First", "saved");
    await tab.bringToFront();
    await press(second, "Confirmed");
    await told(tab, "confirmed");
    assert.equal((await stored("reentrancy")).triage.note, "First");

    await save(tab, second, "Second", "saved");
    await save(page, first, "Third", "changed elsewhere");
    assert.deepEqual(
      [await first.getByLabel("Note").inputValue(), (await stored("reentrancy")).triage.note],
      ["Third", "Second"],
    );
    await press(first, "Save");
    await until("it is replaced", async () => (await stored("reentrancy")).triage.note === "Third");
  });

  test("after a restart the page says that the server is back, asks for its token, and saves the note", async (t) => {
    const { site, server, page } = await audited(t);
    const row = await openFinding(page, "Reentrancy");
    await row.getByLabel("Note").fill("Worth keeping");
    await server.stop();
    await press(row, "Confirmed");
    await told(page, "does not answer");
    await serve(t, site, [`--port=${new URL(server.url).port}`], { MIESC_TOKEN: "another" });
    await told(page, "is back");
    await press(row, "Confirmed");
    await page.getByLabel("Token").fill("another");
    await press(page, "Sign in");
    await told(page, "confirmed");
    assert.equal(await row.locator(".part .prose").last().innerText(), "Worth keeping");
  });

  test("the home page does not poll on in silence once its token is refused", async (t) => {
    const site = project({});
    const tool = hangingTool(site);
    const server = await serve(t, site, [], tool.env);
    await server.ok("POST", "/audits", { sources: { "Bank.sol": `${BANK}// HANG` }, only: ["static", "solhint"] });
    const page = await open(t, server.url, `/${SIGNED_IN}`);
    await page.getByRole("link", { name: "Bank.sol" }).waitFor();
    await server.stop();
    await serve(t, site, [`--port=${new URL(server.url).port}`], { ...tool.env, MIESC_TOKEN: "another" });
    await page.getByText("does not take that token").waitFor();
    await page.evaluate("location.hash = 'token=another'");
    await page.getByRole("dialog").waitFor({ state: "detached" });
  });

  test("the home page counts under the decisions, and a lapsed one is not shown as pressed", async (t) => {
    const { server, page } = await audited(t, {
      ...VAULT,
      sources: { "Bank.sol": BANK, "Pings.sol": pings("Pings", 1) },
    });
    await press(await openFinding(page, "Reentrancy"), "False positive");
    await told(page, "false positive");
    const call = await openFinding(page, "Unchecked call");
    await call.getByLabel("Severity").selectOption("Critical");
    await press(call, "Save");
    await told(page, "saved");
    await page.getByRole("link", { name: "All audits" }).click();
    assert.match(await page.locator(".counts").first().innerText(), /^1 Critical(\s+\d+ Low)?$/);

    const { id } = await server.audit({ ...VAULT, sources: { "Bank.sol": BANK.replace("amount > 0", "amount > 1") } });
    await page.goto(`${server.url}/?audit=${id}`);
    const row = await openFinding(page, "Reentrancy");
    assert.match(await row.locator(".remark").innerText(), /marked false-positive, but its code has changed/);
    assert.equal(await row.locator("[aria-pressed=true]").count(), 0);
  });

  test("an unrelated or deleted baseline is refused, and the audit is still shown", async (t) => {
    const { server, earlier, id, page } = await audited(t);
    const other = await server.audit({ ...VAULT, project: "Other", sources: { "Pings.sol": pings("Pings", 1) } });
    await server.ok("DELETE", `/audits/${earlier.id}`);
    for (const [baseline, why] of [
      [other, "is of another project"],
      [earlier, "has been deleted"],
    ]) {
      await page.goto(`${server.url}/?audit=${id}&baseline=${baseline.id}`);
      await told(page, why);
      assert.doesNotMatch(await page.locator("#overview").innerText(), /fixed/);
    }
  });

  test("a folder's findings are decided at once, and others are made duplicates", async (t) => {
    const sources = { "old/Old.sol": pings("Old", 120), "src/Pings.sol": pings("Pings", 3) };
    const { page, findings } = await audited(t, { ...VAULT, sources });
    const bar = page.getByRole("group", { name: "Selected findings" });
    await page.getByLabel("Folder").selectOption("old/");
    await page.getByLabel("Weakness").selectOption("unchecked-call");
    await bar.getByLabel("Select all 120").check();
    await bar.getByLabel("A note for each").fill("Never deployed.");
    await assertUsable(page, "bulk");
    await press(bar, "Accepted");
    await told(page, "120 findings: accepted");
    const accepted = (await findings()).filter(({ status }) => status === "accepted");
    assert.deepEqual([accepted.length, accepted[119].triage.note], [120, "Never deployed."]);

    await page.getByLabel("Folder").selectOption("src/");
    const [original] = await listed(page);
    for (const index of [1, 2]) await page.locator(".marker").nth(index).check();
    await bar.getByLabel("The finding that it repeats").fill(await page.locator(`#${original} .label`).innerText());
    await press(bar, "Duplicate of");
    await told(page, "2 findings: duplicate");
    assert.deepEqual(await listed(page), [original]);
    await page.getByRole("link", { name: "Client report" }).click();
    await page.getByText("src/Pings.sol:4, src/Pings.sol:5").waitFor();
  });
});
