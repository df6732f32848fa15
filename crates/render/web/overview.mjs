// The verdict: what was found, by whom, and what was not looked at.

import { SEVERITIES, bar, counted, fold, h, listOf, sentence, spelled, table } from "./dom.mjs";
import { isActive, owaspName } from "./finding.mjs";

/** @import { Child, Counts, Finding, Page } from "./view.d.ts" */
/** @typedef {(filter: string, value: string) => void} Show Narrows the list of findings, and goes there. */

const MAX_GAPS = 500;

/** @type {(title: string, kind: string, ...content: Child[]) => HTMLElement} */
const card = (title, kind, ...content) => h("section", { class: `card ${kind}` }, h("h3", {}, title), content);

/** @type {(page: Page, show: Show) => HTMLElement} */
export function overview(page, show) {
  const { report, document: text } = page;
  return h(
    "section",
    { id: "overview", "aria-labelledby": "verdict" },
    h("h2", { id: "verdict" }, text.headline),
    text.summary.map((line, i) => h("p", { class: i === 0 && !report.complete ? "alarm" : "lede" }, sentence(line))),
    severityTiles(report.summary.by_severity, show),
    h(
      "div",
      { class: "cards" },
      card("From raw reports to findings", "", funnel(page)),
      card("Open findings by OWASP Top 10", "", owasp(report.findings, show)),
      card("Layers and analyzers", "wide", layerGrid(page)),
      card("Not examined", "wide", notExamined(page)),
    ),
  );
}

/** @type {(counts: Counts, show?: Show) => HTMLElement} */
export function severityTiles(counts, show) {
  const tiles = SEVERITIES.map((severity) =>
    h(
      show ? "button" : "div",
      { "data-severity": severity, class: counts[severity] ? "" : "none", click: () => show?.("severity", severity) },
      h("b", {}, counts[severity].toLocaleString("en")),
      " ",
      h("span", {}, severity),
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
  /** @type {Map<string, Finding[]>} */
  const categories = new Map();
  for (const finding of findings.filter(isActive)) {
    const id = finding.classifications.owasp;
    const isSuggestion = finding.evidence.level === "suggested" && finding.status === "open";
    if (id && !isSuggestion) (categories.get(id) ?? categories.set(id, []).get(id))?.push(finding);
  }
  if (categories.size === 0) return h("p", { class: "muted" }, "No open finding has an OWASP category.");
  const sorted = [...categories].sort(([, a], [, b]) => b.length - a.length);
  const rows = sorted.map(([id, members]) =>
    chartRow(
      h("button", { class: "link", click: () => show("search", id) }, owaspName(id)),
      SEVERITIES.map((it) => bar(members.filter((finding) => finding.severity === it).length, sorted[0][1].length, it)),
      members.length,
    ),
  );
  return h("div", { class: "chart" }, rows);
}

/** @type {(layers: string[], analyzers: { name: string, layer: number, status: string, raw_findings: number }[]) => HTMLElement} */
export function layerColumns(layers, analyzers) {
  /** @param {(typeof analyzers)[number]} run */
  const analyzer = (run) => {
    const detail =
      run.status === "ok" ? `ok · ${run.raw_findings.toLocaleString("en")}` : spelled(run.status).toLowerCase();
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
          spelled(run.status),
          [run.reason ?? [], run.notes].flat().map((note) => h("p", {}, sentence(note))),
        ]),
      ),
    ),
  ];
}

/** @param {Page} page */
function notExamined({ report: { coverage }, document: text }) {
  const warnings = coverage.problems.filter((problem) => !problem.incomplete);
  /** @type {<T>(noun: string, all: T[], line: (item: T) => Child) => Child} */
  const folded = (noun, all, line) =>
    all.length > 0 &&
    fold({}, counted(all.length, noun), () => [
      listOf(all.slice(0, MAX_GAPS).map(line)),
      all.length > MAX_GAPS && h("p", {}, "The JSON report lists the rest."),
    ]);
  return [
    listOf(text.gaps.map(sentence)) || h("p", {}, "Every layer ran to its end, on every file."),
    folded("gap", coverage.gaps, (gap) => [
      h("code", {}, `${gap.file}:${gap.line}`),
      ` ${gap.analyzer}: `,
      sentence(gap.reason),
    ]),
    folded("warning", warnings, ({ file, location, reason }) => [
      h("code", {}, location ? `${file}:${location.line}` : file),
      " ",
      sentence(reason),
    ]),
  ];
}
