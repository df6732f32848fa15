// The client report: what the page becomes when it is printed.

import { SEVERITIES, facts, h, listOf, sentence, severityBadge, spelled, statement, table, wrapped } from "./dom.mjs";
import { classesOf, findingFacts, findingStory, isOwn, part, placeLabel, placeOf } from "./finding.mjs";
import { severityTiles } from "./overview.mjs";
import { prose } from "./source.mjs";
import { threatModel } from "./threats.mjs";

/** @import { Child, Finding, Page, Section } from "./view.d.ts" */

/** @param {Finding} finding */
const alsoAt = ({ related }) =>
  related.length > 0 &&
  h("small", {}, `See also ${[...new Set(related.map((it) => `${it.file.split("/").pop()}:${it.line}`))].join(", ")}.`);

/** @type {(page: Page, section: Section) => HTMLElement} */
function paperFinding(page, { label, findings, in_full, status }) {
  const members = findings.map((index) => page.report.findings[index]);
  const [first] = members;
  const content = in_full
    ? [
        findingFacts(first),
        !isOwn(first) && h("p", { class: "message" }, statement(first.message)),
        findingStory(page, first),
      ]
    : [
        facts([["Class", classesOf(first)]]),
        prose(page, first.description),
        table(
          "places",
          ["Where", "What"],
          members.map((it) => [placeLabel(it), [statement(it.message), alsoAt(it)]]),
        ),
        part("Recommendation", prose(page, first.recommendation)),
      ];
  const tags = [first.evidence.level === "proven" && "Proven", status];
  const heading = h(
    "header",
    {},
    h("h3", {}, h("span", {}, label), " ", first.title),
    severityBadge(first.severity),
    tags.map((tag) => tag && h("span", { class: "tag", "data-tag": tag.toLowerCase() }, tag)),
  );
  return h(
    "article",
    { id: `paper-${label}`, class: !in_full && members.length <= 2 && "brief", "data-severity": first.severity },
    heading,
    content,
  );
}

/** @type {(page: Page, findings: Finding[]) => Child} */
function closedTable(page, findings) {
  const rows = findings.map((finding) => [
    [severityBadge(finding.severity), h("p", {}, spelled(finding.status))],
    [
      h("b", {}, finding.title),
      !isOwn(finding) && h("p", {}, statement(finding.message)),
      h("p", { class: "muted" }, wrapped(placeOf(finding))),
    ],
    [
      page.remarks[finding.id]?.map((remark) => h("p", {}, sentence(remark))),
      finding.triage?.note && prose(page, finding.triage.note),
      finding.triage?.response && [h("b", {}, "Response"), prose(page, finding.triage.response)],
    ],
  ]);
  return table("closed", ["Status", "Finding", "Why"], rows);
}

/** @param {Page} page */
function suggestionTable({ report, document: text }) {
  const rows = text.suggested.map((index) => {
    const finding = report.findings[index];
    const { trace, outcome } = finding.evidence;
    const steps = trace.map((step) => statement(step.description));
    const story = [h("p", {}, statement(finding.message)), listOf(steps, "ol"), outcome && h("p", {}, statement(outcome))];
    return [severityBadge(finding.severity), [h("b", {}, finding.title), story], placeLabel(finding)];
  });
  return table("closed", ["If true", "Suggestion", "Where"], rows);
}

/** @param {Page} page */
function summary({ report, document: text }) {
  const { by_severity, dismissed, suppressed } = report.summary;
  const rows = text.sections.map(({ label, findings, status }) => {
    const first = report.findings[findings[0]];
    const place = findings.length > 1 ? `${findings.length} places` : placeOf(first).split("/").pop();
    return [h("a", { href: `#paper-${label}` }, label), first.title, place, severityBadge(first.severity), status];
  });
  const counts = SEVERITIES.map((it) => [it, by_severity[it], dismissed[it], suppressed[it]]);
  const hasClosed = SEVERITIES.some((it) => dismissed[it] + suppressed[it] > 0);
  return [
    h("p", { class: "headline" }, `${text.headline}.`),
    text.summary.map((line) => h("p", {}, sentence(line))),
    severityTiles(by_severity),
    hasClosed && table("counts", ["Severity", "Open", "Closed in triage", "Suppressed"], counts),
    table("index", ["No.", "Finding", "Where", "Severity", "Status"], rows),
  ];
}

/** @param {Page} page */
function fileTable({ report }) {
  /** @type {Map<string, Child[]>} */
  const folders = new Map();
  for (const { path, lines, sha256 } of report.sources) {
    const cut = path.lastIndexOf("/") + 1;
    const folder = path.slice(0, cut);
    const cells = [path.slice(cut), lines, h("code", {}, sha256)].map((cell) => h("td", {}, cell));
    (folders.get(folder) ?? folders.set(folder, []).get(folder))?.push(h("tr", {}, cells));
  }
  const groups = [...folders]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([folder, rows]) =>
      h(
        "tbody",
        {},
        folder && h("tr", { class: "folder" }, h("th", { colspan: 3, scope: "rowgroup" }, wrapped(folder))),
        rows,
      ),
    );
  const head = h(
    "tr",
    {},
    ["File", "Lines", "SHA-256"].map((name) => h("th", { scope: "col" }, name)),
  );
  return h("table", { class: "files" }, h("thead", {}, head), groups);
}

/** @param {Page} page */
export function paper(page) {
  const { report, document: text, layers } = page;
  const analyzers = report.analyzers.map((run) => [
    `${run.layer} ${layers[run.layer - 1]}`,
    run.name,
    run.version,
    spelled(run.status),
    run.raw_findings,
  ]);
  /** @type {[string, Child][]} */
  const parts = [
    ["Summary", summary(page)],
    ["Scope", [h("p", {}, sentence(text.scope)), fileTable(page)]],
    [
      "Method",
      [
        text.method.map((line) => h("p", {}, sentence(line))),
        table("", ["Layer", "Analyzer", "Version", "Status", "Raw reports"], analyzers),
        table(
          "",
          ["Severity", "Meaning"],
          text.severities.map(([it, meaning]) => [severityBadge(it), meaning]),
        ),
      ],
    ],
    [
      "Findings",
      text.sections.length ? text.sections.map((section) => paperFinding(page, section)) : h("p", {}, "None."),
    ],
    ["Suggested by a language model", suggestionTable(page)],
    ["Fixed findings", closedTable(page, report.fixed)],
    [
      "Set aside at High or above",
      closedTable(
        page,
        text.set_aside.map((index) => report.findings[index]),
      ),
    ],
    ["Threat model", threatModel(page, true)],
    ["Limits", [listOf(text.gaps.map(sentence)), h("p", {}, text.caveat)]],
  ];
  const chapters = parts.filter(([, content]) => content);
  const contents = listOf(
    chapters.map(([name], i) => h("a", { href: `#paper-${i + 1}` }, name)),
    "ol",
  );
  return h(
    "div",
    { class: "paper" },
    h(
      "div",
      { class: "cover" },
      h("p", { class: "kicker" }, "Security assessment"),
      h("h1", {}, text.title),
      facts(text.facts.map(([name, value]) => [name, sentence(value)])),
      contents,
    ),
    chapters.map(([name, content], i) =>
      h("section", { id: `paper-${i + 1}` }, h("h2", {}, h("span", {}, i + 1), " ", name), content),
    ),
  );
}
