// The live dashboard in Chromium. With SCREENSHOTS=FOLDER, it saves a picture of each page.

import assert from "node:assert/strict";
import fs from "node:fs";
import { after, before, test } from "node:test";

import { launch, seriousViolations } from "./browser.mjs";
import { TOKEN, WITH_COMPILERS, WITH_FUZZER, serve } from "./server.mjs";
import { BANK, project } from "./support.mjs";

let browser;
before(async () => (browser = await launch()));
after(() => browser?.close());

/** When the test ends, the page must have thrown nothing, and asked no other server. */
async function open(t, server, address, options) {
  const page = await browser.newPage(options);
  page.setDefaultTimeout(300_000);
  const trouble = [];
  page.on(
    "request",
    (request) => request.url().replace("blob:", "").startsWith(server.url) || trouble.push(request.url()),
  );
  page.on("console", (message) => /^Failed to load resource/.test(message.text()) || trouble.push(message.text()));
  page.on("pageerror", (error) => trouble.push(error.stack));
  t.after(async () => {
    await page.close();
    assert.deepEqual(trouble, []);
  });
  await page.goto(server.url + address);
  return page;
}

async function look(page, name) {
  if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png` });
  assert.deepEqual(await seriousViolations(page), [], name);
  assert.ok(await page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name);
}

const press = (within, name) => within.getByRole("button", { name, exact: true }).click();

test("the bank is uploaded, watched, proven and decided on, and the decision outlasts a restart", async (t) => {
  const site = project({ "VulnerableBank.sol": BANK });
  const server = await serve(t, site, ["--root=.", ...WITH_FUZZER], WITH_COMPILERS);
  const page = await open(t, server, `/#token=${TOKEN}`);
  await page.getByText("None yet.").waitFor();
  assert.equal(page.url(), `${server.url}/`);
  await look(page, "home");

  // It holds the one worker until the page is watching.
  const endless = await server.ok("POST", "/audits", { path: ".", fuzz_runs: 1e15 });
  await page.goto(`${server.url}/?audit=${endless.id}`);
  await page.getByText("Layer 2 of 7: Fuzzing").waitFor();
  if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/progress.png` });
  await page.goto(server.url);
  await page.locator("input[name=files]").setInputFiles(site.at("VulnerableBank.sol"));
  await page.getByText("Waiting for its turn").waitFor();
  await server.ok("DELETE", `/audits/${endless.id}`);

  const row = page.locator(".finding", { hasText: "Proven" });
  await row.waitFor();
  await look(page, "verdict");
  await row.locator("summary").click();
  assert.match(await row.locator(".proof").innerText(), /withdraw/);
  await row.getByLabel("Note").fill("Replayed, and <b>real</b>.");
  await press(row, "Confirmed");
  await row.locator("[aria-pressed=true]").scrollIntoViewIfNeeded();
  await look(page, "decision");

  await server.stop("SIGKILL");
  await serve(t, site, [`--port=${new URL(server.url).port}`]);
  await page.goto(server.url);
  await page.getByRole("link", { name: "VulnerableBank.sol" }).click();
  await row.locator("summary").click();
  assert.equal(await row.locator("[aria-pressed=true]").innerText(), "Confirmed");
  assert.match(await row.locator(".body").innerText(), /Replayed, and <b>real<\/b>\./);

  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "JSON")]);
  assert.equal(JSON.parse(fs.readFileSync(await download.path())).findings[0].status, "confirmed");
});

test("a user signs in, picks a project, compares two audits and uploads a folder, on a phone", async (t) => {
  const site = project({ "vault é/foundry.toml": "", "vault é/src/Bank.sol": "contract Empty {}" });
  const server = await serve(t, site, ["--root=.", "--only=static"]);
  const page = await open(t, server, "/", { colorScheme: "dark", viewport: { width: 380, height: 800 } });
  for (const token of ["wrong", TOKEN]) {
    await page.getByLabel("Token").fill(token);
    await press(page, "Sign in");
    await page.getByText(token === TOKEN ? "New audit" : "does not take that token").waitFor();
  }
  const audit = async () => {
    await page.locator("select[name=path]").selectOption(fs.realpathSync(site.at("vault é")));
    await press(page, "Audit");
    await page.locator("#verdict").waitFor();
  };
  await audit();
  site.write("vault é/src/Bank.sol", Buffer.from(`\ufeff${BANK.replaceAll("\n", "\r\n")}`, "utf16le"));
  await page.getByRole("link", { name: "All audits" }).click();
  await audit();
  await page.getByLabel("Compare with").selectOption({ index: 1 });
  const row = page.locator(".finding", { hasText: "Reentrancy" });
  await row.locator("[data-tag=new]").waitFor();
  await look(page, "compared");
  const id = await row.getAttribute("id");
  await row.locator("summary").click();
  await press(row, "False positive");
  await row.waitFor({ state: "detached" });

  await page.goto(server.url);
  await page.locator("input[name=files]").setInputFiles(site.at("vault é/foundry.toml"));
  await page.getByText("There is no .sol file").waitFor();
  await look(page, "audits");
  await page.locator("input[name=folder]").setInputFiles(site.at("vault é"));
  assert.equal(await row.getAttribute("id"), id);

  await page.goto(server.url);
  const dataTransfer = await page.evaluateHandle((text) => {
    const transfer = new globalThis.DataTransfer();
    transfer.items.add(new File([text], "Bank.sol"));
    return transfer;
  }, BANK);
  await page.locator(".drop").dispatchEvent("drop", { dataTransfer });
  assert.equal(await row.getAttribute("id"), id);
});
