// What the tests of the live dashboard do in its pages.

import fs from "node:fs";
import path from "node:path";

import { press } from "./browser.mjs";
import { TOKEN } from "./server.mjs";

export const SIGNED_IN = `#token=${TOKEN}`;

/** Playwright cannot fill Firefox's picker of folders, so there the input is given the files that it would hold. */
export async function pickFolder(page, folder, isFirefox) {
  const input = page.locator("input[name=folder]");
  if (!isFirefox) return input.setInputFiles(folder);
  const names = fs.readdirSync(folder, { recursive: true }).filter((it) => fs.statSync(path.join(folder, it)).isFile());
  const files = names.map((it) => [`${path.basename(folder)}/${it}`, [...fs.readFileSync(path.join(folder, it))]]);
  await input.evaluate((element, all) => {
    const fileOf = ([value, bytes]) =>
      Object.defineProperty(new File([new Uint8Array(bytes)], value.split("/").pop()), "webkitRelativePath", { value });
    Object.defineProperty(element, "files", { value: all.map(fileOf), configurable: true });
    element.dispatchEvent(new Event("change"));
  }, files);
}

/** Starts the audit of what was picked, and gives its id once the report is shown. */
export async function startAudit(page) {
  await press(page, "Start audit");
  await page.locator("#verdict").waitFor();
  return new URL(page.url()).searchParams.get("audit");
}

/** Opens the first finding with these words, and gives its row. */
export async function openFinding(page, words) {
  const id = await page.locator(".finding", { hasText: words }).first().getAttribute("id");
  const row = page.locator(`#${id}`);
  if ((await row.getAttribute("open")) === null) await row.locator("> summary").click();
  await row.locator(".body").waitFor();
  return row;
}

export const told = (page, words) => page.locator(".notices", { hasText: words }).waitFor();
