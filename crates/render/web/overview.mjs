// What stands around the list: the verdict, what was not examined, and how the findings came about.

import { SEVERITIES, bar, counted, fold, h, listOf, sentence, spelled, table } from "./dom.mjs";
import { isActive, owaspName } from "./finding.mjs";

/** @import { Child, Counts, Finding, Page, Step } from "./view.d.ts" */
/** @typedef {(choices: Record<string, string>) => void} Show Narrows the list of findings, and goes there. */

const MAX_DETAILS = 500;

/** @type {(title: string, kind: string, ...content: Child[]) => HTMLElement} */
const card = (title, kind, ...content) => h("section", { class: `card ${kind}` }, h("h3", {}, title), content);

/** @type {(page: Page, show: Show) => HTMLElement} */
export function verdict({ report, document: text, briefing }, show) {
  return h(
    "section",
    { id: "overview", "aria-labelledby": "verdict" },
    h("h2", { id: "verdict" }, text.headline),
    briefing.map((line, i) => h("p", { class: i === 0 && !report.complete ? "alarm" : "lede" }, sentence(line))),
    severityTiles(report.summary.by_severity, show),
  );
}

/** @type {(page: Page, show: Show) => HTMLElement} */
export function howFound(page, show) {
  const { analyzers, findings } = page.report;
  const ran = analyzers.filter((run) => run.status !== "skipped");
  const skipped = analyzers.length - ran.length;
  const names = ran.map((run) => run.name).join(", ") || "no analyzer";
  const summary = `Examined by ${names}${skipped > 0 ? `; ${skipped} skipped` : ""}`;
  return fold({ id: "method", class: "card" }, summary, () =>
    h(
      "div",
      { class: "cards" },
      card("From raw reports to findings", "", funnel(page)),
      owasp(findings, show),
      card("Layers and analyzers", "wide", layerGrid(page)),
    ),
  );
}

/** @type {(counts: Counts, show?: Show) => HTMLElement} */
export function severityTiles(counts, show) {
  const tiles = SEVERITIES.map((severity) =>
    h(
      show ? "button" : "div",
      { "data-severity": severity, class: counts[severity] ? "" : "none", click: () => show?.({ severity }) },
      h("b", {}, counts[severity].toLocaleString("en")),
      " ",
      h("span", {}, severity === "Informational" ? "Info" : severity),
    ),
  );
  return h("div", { class: "tiles" }, tiles);
}

/** @type {(label: Child, bars: Child, number: number) => Child[]} */
const chartRow = (label, bars, number) => [
  label,
  h("span", { class: "track" }, bars),
  h("b", {}, number.toLocaleString("en")),
];

/** @param {Page} page */
function funnel({ report }) {
  const { raw_findings, merged_findings, by_severity } = report.summary;
  /** @type {(count: number) => [number, Child]} */
  const worst = (count) => {
    const severities = SEVERITIES.slice(0, count);
    return [
      severities.reduce((sum, it) => sum + by_severity[it], 0),
      severities.map((it) => bar(by_severity[it], whole, it)),
    ];
  };
  const whole = Math.max(
    raw_findings,
    SEVERITIES.reduce((sum, it) => sum + by_severity[it], 0),
  );
  const proven = report.findings.filter((finding) => isActive(finding) && finding.evidence.level === "proven").length;
  /** @type {[string, number, Child][]} */
  const stages = [
    ["Raw reports", raw_findings, bar(raw_findings, whole)],
    ["After merging", merged_findings, bar(merged_findings, whole)],
    ["Open", ...worst(5)],
    ["Medium or above", ...worst(3)],
    ["Proven", proven, bar(proven, whole, "Critical")],
  ];
  return h(
    "div",
    { class: "chart" },
    stages.map(([name, number, bars]) => chartRow(h("span", {}, name), bars, number)),
  );
}

/** @type {(findings: Finding[], show: Show) => Child} */
function owasp(findings, show) {
  const open = findings.filter((it) => isActive(it) && !(it.evidence.level === "suggested" && it.status === "open"));
  const years = open.flatMap((finding) => finding.classifications.owasp_editions.map((id) => id.slice(5, 9)));
  if (years.length === 0) return null;
  // Each edition numbers its categories anew, so the chart takes the newest of those that cover most findings.
  /** @param {string} year */
  const covered = (year) => years.filter((it) => it === year).length;
  const [year] = [...new Set(years)].sort((a, b) => covered(b) - covered(a) || Number(b) - Number(a));
  /** @type {Map<string, Finding[]>} */
  const categories = new Map();
  for (const finding of open) {
    const id = finding.classifications.owasp_editions.find((it) => it.slice(5, 9) === year);
    if (id) (categories.get(id) ?? categories.set(id, []).get(id))?.push(finding);
  }
  const sorted = [...categories].sort(([, a], [, b]) => b.length - a.length);
  const rows = sorted.map(([id, members]) =>
    chartRow(
      h("button", { class: "link", click: () => show({ search: id }) }, owaspName(id)),
      SEVERITIES.map((it) => bar(members.filter((finding) => finding.severity === it).length, sorted[0][1].length, it)),
      members.length,
    ),
  );
  const others = open.length - covered(year);
  return card(
    `Open findings by the OWASP Top 10 of ${year}`,
    "owasp",
    h("div", { class: "chart" }, rows),
    others > 0 && h("p", { class: "muted" }, `In no category of it: ${counted(others, "finding")}.`),
  );
}

/** @param {Step} run An analyzer that the user stops has the status of one whose time ran out. */
const statusName = ({ status, reason, message }) =>
  status === "timed_out" && (reason ?? message) === "interrupted" ? "Cancelled" : spelled(status);

/** @type {(layers: string[], analyzers: Step[]) => HTMLElement} */
export function layerColumns(layers, analyzers) {
  /** @param {Step} run */
  const analyzer = (run) => {
    const detail =
      run.status === "ok" ? `ok · ${run.raw_findings.toLocaleString("en")}` : statusName(run).toLowerCase();
    return h("li", { "data-status": run.status }, h("b", {}, run.name), " ", h("span", {}, detail));
  };
  const columns = layers.map((title, i) => {
    const runs = analyzers.filter((run) => run.layer === i + 1);
    const content = runs.length ? h("ul", {}, runs.map(analyzer)) : h("p", { class: "muted" }, "not run");
    return h("div", {}, h("h4", {}, h("span", {}, i + 1), " ", title), content);
  });
  return h("div", { class: "layers" }, columns);
}

/** @param {Page} page */
function layerGrid({ report, layers }) {
  return [
    layerColumns(layers, report.analyzers),
    fold({}, "Versions, reasons and notes", () =>
      table(
        "stacked",
        ["Analyzer", "Version", "Status", "Notes"],
        report.analyzers.map((run) => [
          run.name,
          run.version,
          statusName(run),
          [run.reason ?? [], run.notes].flat().map((note) => h("p", {}, sentence(note))),
        ]),
      ),
    ),
  ];
}

/** @param {Page} page */
export function notExamined({ limits }) {
  const items = limits.map(({ text, details }) => [
    sentence(text),
    details.length > 0 &&
      fold({}, [h("span", { class: "hidden" }, sentence(text), " "), "Where and why"], () => [
        listOf(details.slice(0, MAX_DETAILS).map(sentence)),
        details.length > MAX_DETAILS && h("p", {}, `And ${(details.length - MAX_DETAILS).toLocaleString("en")} more.`),
      ]),
  ]);
  const content = listOf(items) || h("p", {}, "Every technique ran to its end, on every file.");
  return h("section", { id: "limits" }, h("h2", {}, "Not examined"), h("div", { class: "card" }, content));
}
