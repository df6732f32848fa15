// Chromium and Firefox, and axe in them. BROWSERS=chromium or BROWSERS=firefox runs only that one.

import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { after, before, describe } from "node:test";

import { chromium, firefox } from "playwright-core";

import { until } from "./server.mjs";
import { onPath } from "./support.mjs";

const AXE = createRequire(import.meta.url)("axe-core").source;
const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 300_000);
/** Chromium logs each refusal of the server, and Firefox looks for an icon when a page comes from its cache. */
const BROWSERS_OWN = /^Failed to load resource|favicon\.ico/;

function executable(variable, names) {
  const found = process.env[variable] ?? names.map(onPath).find(Boolean);
  assert.ok(found, `install ${names[0]}, or name it in ${variable}`);
  return found;
}

export const chromiumPath = () => executable("CHROMIUM", ["chromium", "chromium-browser", "google-chrome"]);

const LAUNCHERS = {
  chromium: () =>
    chromium.launch({
      executablePath: chromiumPath(),
      args: ["--disable-quic", "--disable-gpu"],
      ignoreDefaultArgs: ["--disable-back-forward-cache"],
    }),
  // A stock Firefox, over WebDriver BiDi. From 1.65 on, Playwright sends a command that Firefox ESR 153 lacks.
  firefox: () =>
    firefox.launch({ channel: "moz-firefox", executablePath: executable("FIREFOX", ["firefox", "firefox-esr"]) }),
};

/** Defines tests once for each browser. `define` gets `open` and whether the browser is Firefox. */
export function inEachBrowser(define) {
  for (const name of process.env.BROWSERS?.split(",") ?? Object.keys(LAUNCHERS)) {
    describe(name, () => {
      let browser;
      before(async () => (browser = await LAUNCHERS[name]()));
      after(() => browser?.close());
      define((...args) => open(browser, ...args), name === "firefox");
    });
  }
}

/** When the test ends, no tab may have thrown or logged anything, or asked for what is not under `home`. */
async function open(browser, t, home, address, options) {
  const context = await browser.newContext({ viewport: { width: 1280, height: 720 }, ...options });
  context.setDefaultTimeout(PATIENCE_MS);
  const trouble = [];
  const isOwn = (url) => /^(data|blob|about):/.test(url) || url.startsWith(home);
  context.on("request", (request) => isOwn(request.url()) || trouble.push(request.url()));
  context.on("console", (message) => BROWSERS_OWN.test(message.text()) || trouble.push(message.text()));
  context.on("weberror", (it) => BROWSERS_OWN.test(it.error().message) || trouble.push(it.error().stack));
  t.after(async () => {
    await context.close();
    assert.deepEqual(trouble, []);
  });
  const page = await context.newPage();
  await page.goto(home + address);
  return page;
}

export const press = (within, name) => within.getByRole("button", { name, exact: true }).click();

export const listed = (page) => page.locator(".finding").evaluateAll((rows) => rows.map((row) => row.id));

export const focusedRow = (page) => page.evaluate("document.activeElement.closest('.finding')?.id");

/** Playwright's own `goBack`, and in Firefox its locators, wait for a load that a page from the cache never has. */
export async function goBack(page, selector) {
  await page.evaluate("setTimeout(() => history.back())");
  const isThere = () => page.evaluate(`document.querySelector("${selector}") !== null`).catch(() => false);
  await until("the page is back", isThere);
}

/** With SCREENSHOTS=FOLDER, it also saves a picture. */
export async function assertUsable(page, name) {
  assert.ok(await page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name);
  // Axe judges the same markup in both, and takes three times as long in Firefox.
  if (page.context().browser().browserType() === firefox) return;
  if (process.env.SCREENSHOTS) await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png` });
  assert.deepEqual(await seriousViolations(page), [], name);
}

async function seriousViolations(page) {
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(AXE);
  const { violations } = await page.evaluate("axe.run()");
  const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
  return serious.map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
}
