// The client report as a PDF, read back with Poppler.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";

import { chromiumPath } from "./browser.mjs";
import { TOKEN, serve } from "./server.mjs";
import { BANK, MIESC, OWNED, ROOT, pings, project } from "./support.mjs";

const LOGO = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 90 20"><text y="15">FIRMLOGO</text></svg>';
const HASH = `0x${"0123456789abcdef".repeat(4)}`;

function print(site, ...args) {
  const { status, stderr } = site.run(MIESC, [...args, "--output=client é.pdf"], { MIESC_BROWSER: chromiumPath() });
  assert.ok(status <= 1, stderr);
}

const read = (site, ...flags) => site.run("pdftotext", [...flags, "client é.pdf", "-"]).stdout;
const pagesOf = (site) => read(site, "-layout").split("\f");

test("the contents and the index give the pages on which chapters and findings start", () => {
  const site = project({
    "Bank.sol": BANK,
    "Pings.sol": pings("Pings", 24),
    "logo.svg": LOGO,
    "summary.md": "\ufeff# Summary\r\n\r\nThe bank can be **emptied**.\r\n",
    "overview.md": "People deposit ether.",
  });
  print(site, "scan", "--logo=logo.svg", "--summary=summary.md", "--overview=overview.md");
  const pages = pagesOf(site);
  assert.ok(pages.length > 10, "the PDF's tree of pages has more than one level");
  for (const words of ["FIRMLOGO", "The bank can be emptied.", "People deposit ether."])
    assert.ok(pages.join().includes(words), words);

  const contents = [...pages[0].matchAll(/^ *(\d+)\. +(\w[\w ]*?) +(\d+)$/gm)];
  assert.equal(contents.length, 8, pages[0]);
  for (const [, number, name, page] of contents)
    assert.match(pages[page - 1], new RegExp(`^ *${number} +${name}$`, "m"));
  const index = [...pages.join("").matchAll(/^ *([HM]-\d+) .* Open +(\d+)$/gm)];
  assert.equal(index.length, 25);
  for (const [, label, page] of index) assert.match(pages[page - 1], new RegExp(`^ *${label} .* Open$`, "m"));
});

test("a wide table wraps, and neither shrinks the pages nor loses a digit", () => {
  const site = project({ "Bank.sol": BANK });
  const titleBox = () => read(site, "-bbox", "-l", "1").match(/<word [^>]*>Smart</)[0];
  print(site, "scan");
  const plain = titleBox();

  const table = (columns) => [
    Array(columns).fill("Key"),
    Array(columns).fill("---"),
    Array(columns).fill(`\`${HASH}\``),
  ];
  const note = [4, 9]
    .map((columns) =>
      table(columns)
        .map((cells) => `|${cells.join("|")}|`)
        .join("\n"),
    )
    .join("\n\n");
  site.miesc("triage", "set", site.scan().findings[0].id, "confirmed", `--note=${note}\n\n${HASH.repeat(3)}`);
  print(site, "scan");
  assert.equal(titleBox(), plain);
  assert.equal(read(site, "-raw").replace(/\s/g, "").split(HASH).length - 1, 4 + 9 + 3);
  const rightEdges = [...read(site, "-bbox").matchAll(/xMax="([\d.]+)"/g)].map(([, x]) => Number(x));
  assert.ok(Math.max(...rightEdges) < read(site, "-bbox").match(/<page width="([\d.]+)"/)[1] - 45);
});

test("a review of fixes marks what is new and fixed, names what was not checked, and has no path of the auditor's", () => {
  const site = project({ "Bank.sol": BANK, "Owned.sol": OWNED });
  site.miesc("scan", "--output=old.json");
  site.write("Owned.sol", OWNED.replace("function ping", "function pong"));
  print(site, "scan", "Owned.sol", `--baseline=${site.at("old.json")}`);
  const text = read(site, "-layout");
  for (const words of [
    /Unchecked call result.* New/,
    /tx\.origin.* Not fixed/,
    /F-1 .* Fixed/,
    /still there: Reentrancy \(High/,
  ]) {
    assert.match(text, words);
  }
  assert.doesNotMatch(text, /old\.json|miesc-reports/);
});

test("the example template is printed with its page numbers", () => {
  const site = project({ "Bank.sol": BANK });
  print(site, "scan", `--template=${ROOT}/examples/template.html`, "--client=Acme <b>");
  const pages = pagesOf(site);
  const [, page] = pages.join("").match(/H-1 .* High +Open +(\d+)/);
  assert.match(pages[page - 1], /H-1 Reentrancy.*msg\.sender\.call/s);
  assert.match(pages[0], /Acme <b>/);
});

test("the server gives a PDF", async (t) => {
  const site = project({});
  const server = await serve(t, site, [], { MIESC_BROWSER: chromiumPath() });
  const { id } = await server.audit({ sources: { "Bank.sol": BANK }, only: ["static"] });
  const headers = { Authorization: `Bearer ${TOKEN}` };
  const response = await fetch(`${server.url}/api/v1/audits/${id}/report?format=pdf`, { headers });
  assert.equal(response.headers.get("content-type"), "application/pdf");
  fs.writeFileSync(site.at("client é.pdf"), Buffer.from(await response.arrayBuffer()));
  assert.match(read(site), /Security audit of Bank\.sol/);
});
