// The map of the code: from a contract to its functions, their callers, state and findings, and the fuzzer's reach.

import { counted, fold, h, listOf, sentence, severityBadge, spelled, table, wrapped } from "./dom.mjs";
import { isActive } from "./finding.mjs";

/** @import { Child, EntryPoint, Finding, Page } from "./view.d.ts" */

/** @type {(entry: EntryPoint) => string} */
const entryName = (entry) => `${entry.contract}.${entry.function}`;

/** @type {(names?: string[]) => Child} */
const codeList = (names = []) => [...new Set(names)].map((name, i) => [i > 0 && ", ", h("code", {}, name)]);

/** @type {(title: string, names?: string[]) => Child} */
const titledList = (title, names = []) => names.length > 0 && h("p", {}, `${title} `, codeList(names));

/** @type {(entry: EntryPoint, file: string, line: number) => boolean} */
const liesIn = ({ place }, file, line) => place.file === file && place.line <= line && line <= place.end_line;

/** @type {(page: Page, entry: EntryPoint) => Finding[]} */
function findingsIn(page, entry) {
  /** @param {Finding} finding */
  const isHere = (finding) => [finding.location, ...finding.related].some(({ file, line }) => liesIn(entry, file, line));
  return page.report.findings.filter((finding) => isActive(finding) && isHere(finding));
}

/** @type {(page: Page, entry: EntryPoint) => Child} */
function reachOf(page, entry) {
  const reach = page.report.execution?.files.find(({ file }) => file === entry.place.file);
  const [reached, missed] = [reach?.reached, reach?.missed].map((lines = []) =>
    lines.filter((line) => liesIn(entry, entry.place.file, line)),
  );
  if (reached.length + missed.length === 0) return "Not run";
  const share = `${reached.length} of ${counted(reached.length + missed.length, "line")}`;
  return [share, missed.length > 0 && h("small", {}, `Not ${missed.join(", ")}`)];
}

/** @type {(page: Page, entry: EntryPoint, all: EntryPoint[]) => Child[]} */
function functionRow(page, entry, all) {
  const { place, callers, access, assumptions = [], writes, calls } = entry;
  const callingHere = all.filter((other) => other.calls?.includes(entryName(entry))).map(entryName);
  const findings = findingsIn(page, entry).map((finding) => [
    severityBadge(finding.severity),
    " ",
    h("a", { href: `#${encodeURIComponent(finding.id)}` }, finding.title),
  ]);
  return [
    [h("b", {}, entry.function), h("small", {}, wrapped(`${place.file}:${place.line}`))],
    [
      callers ? sentence(callers) : spelled(access),
      assumptions.map((assumption) => h("small", {}, "Assumed: ", sentence(assumption))),
      titledList("Called by", callingHere),
    ],
    [titledList("Writes", writes), titledList("Calls", calls)],
    listOf(findings) || "None",
    ...(page.report.execution ? [reachOf(page, entry)] : []),
  ];
}

/** @type {(entries: EntryPoint[]) => Child} */
function stateTable(entries) {
  const variables = new Set(entries.flatMap(({ reads = [], writes = [] }) => [...writes, ...reads]));
  /** @type {(use: "reads" | "writes", variable: string) => Child} */
  const users = (use, variable) => codeList(entries.filter((it) => it[use]?.includes(variable)).map((it) => it.function));
  const rows = [...variables].sort().map((name) => [h("code", {}, name), users("writes", name), users("reads", name)]);
  return table("state stacked", ["State", "Written by", "Read by"], rows);
}

/** @type {(page: Page) => HTMLElement | undefined} */
export function codeMap(page) {
  const all = page.report.threat_model?.entry_points ?? [];
  if (all.length === 0) return undefined;
  const head = ["Function", "Who can call it", "What it does", "Findings", ...(page.report.execution ? ["Fuzzed"] : [])];
  const contracts = [...new Set(all.map((entry) => entry.contract))].sort().map((contract) => {
    const entries = all.filter((entry) => entry.contract === contract);
    const findings = new Set(entries.flatMap((entry) => findingsIn(page, entry)));
    const summary = [h("b", {}, contract), `: ${counted(entries.length, "function")}, ${counted(findings.size, "finding")}`];
    const rows = () => entries.map((entry) => functionRow(page, entry, all));
    return fold({ class: "card" }, summary, () => [table("functions stacked", head, rows()), stateTable(entries)]);
  });
  const about = h("p", { class: "muted" }, "The functions that can change state, by the contract that is deployed.");
  return h("section", { id: "map" }, h("h2", {}, "Map of the code"), about, contracts);
}
