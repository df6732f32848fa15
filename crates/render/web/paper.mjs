// The client report: what the page becomes when it is printed.

import { facts, h, inert, listOf, sentence, severityBadge, spelled, statement, table, wrapped } from "./dom.mjs";
import { answers, findingStory, part, placeLabel, proofPart, remarkList } from "./finding.mjs";
import { severityTiles } from "./overview.mjs";
import { codeBlock, prose } from "./source.mjs";
import { threatModel } from "./threats.mjs";

/** @import { Child, Finding, Page, Section } from "./view.d.ts" */

/** @param {Finding} finding */
const alsoAt = ({ related }) =>
  related.length > 0 &&
  h("small", {}, `See also ${[...new Set(related.map((it) => `${it.file.split("/").pop()}:${it.line}`))].join(", ")}.`);

/** @param {[string, string][]} pairs */
const factList = (pairs) => facts(pairs.map(([name, value]) => [name, sentence(value)]));

/** @type {(lead: Finding, section: Section) => Child} */
const attackPart = ({ evidence: { test } }, { attack }) =>
  test &&
  attack &&
  part("Test", [
    h("p", {}, sentence(`The attack, from the Foundry test \`${test.file}\`:`)),
    codeBlock(attack),
  ]);

/** @type {(page: Page, section: Section, lead: Finding) => Child[]} */
const wholeStory = (page, section, lead) =>
  section.in_full
    ? findingStory(page, lead, section, attackPart(lead, section))
    : [prose(page, lead.description), part("Recommendation", prose(page, lead.recommendation))];

/** @type {(page: Page, section: Section, lead: Finding) => Child[]} For what is gone, or is no finding of the report. */
const briefStory = (page, section, lead) => [
  remarkList(section),
  lead.evidence.level === "suggested" && proofPart(lead),
  answers(page, section),
];

/** @type {(page: Page, section: Section, story: typeof wholeStory) => HTMLElement} */
function paperFinding(page, section, story) {
  const { label, title, severity, status, in_full } = section;
  const members = page.membersOf.get(section) ?? [];
  const [lead] = members;
  const tags = [lead.evidence.level === "proven" && "Proven", status];
  const heading = h(
    "header",
    {},
    h("h3", {}, h("span", {}, label), " ", sentence(title)),
    severityBadge(severity),
    tags.map((tag) => tag && h("span", { class: "tag", "data-tag": tag.toLowerCase() }, tag)),
  );
  const places = members.map((it) => [placeLabel(it), [statement(it.message), alsoAt(it)]]);
  const message = section.message && h("p", { class: "message" }, statement(section.message));
  const isBrief = (!in_full || story === briefStory) && members.length <= 2;
  return h(
    "article",
    { id: `paper-${label}`, class: isBrief && "brief", "data-severity": severity },
    heading,
    factList(section.facts),
    in_full ? message : table("places", ["Where", "What"], places),
    story(page, section, lead),
  );
}

/** @type {(page: Page, isNumbered: boolean) => Child[]} */
function summary({ report, document: text, pages }, isNumbered) {
  const rows = [...text.findings, ...text.fixed, ...text.not_rechecked].map(({ label, title, severity, status }) => [
    h("a", { href: `#paper-${label}` }, label),
    sentence(title),
    severityBadge(severity),
    status,
    ...(isNumbered ? [pages[`paper-${label}`]] : []),
  ]);
  const hasClosed = text.counts.some(([, , accepted, fixed]) => accepted + fixed > 0);
  return [
    h("p", { class: "headline" }, `${text.headline}.`),
    text.summary.map((line) => h("p", {}, sentence(line))),
    hasClosed
      ? table("by-status", ["Severity", "Open", "Accepted", "Fixed"], text.counts)
      : severityTiles(report.summary.by_severity),
    table("index", ["No.", "Finding", "Severity", "Status", ...(isNumbered ? ["Page"] : [])], rows),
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
function method({ document: text }) {
  const tools = text.tools.map(([name, version, technique]) => [name, version, spelled(technique)]);
  const meanings = text.severities.map(([severity, meaning]) => [severityBadge(severity), meaning]);
  return [
    text.method.map((line) => h("p", {}, sentence(line))),
    table("tools", ["Analyzer", "Version", "Technique"], tools),
    table("meanings", ["Severity", "Meaning"], meanings),
  ];
}

/**
 * @param {Page} page
 * @param {boolean} isNumbered Whether the contents and the index give pages, which are known only for a PDF.
 */
export function paper(page, isNumbered) {
  const { document: text, pages } = page;
  /** @param {Section[]} sections */
  const inBrief = (sections) => sections.length > 0 && sections.map((it) => paperFinding(page, it, briefStory));
  const findings = text.findings.map((section) => paperFinding(page, section, wholeStory));
  /** @type {[string, Child][]} */
  const parts = [
    ["Executive summary", text.executive_summary && prose(page, text.executive_summary)],
    ["Summary", summary(page, isNumbered)],
    ["Overview of the protocol", text.overview && prose(page, text.overview)],
    ["Scope", [h("p", {}, sentence(text.scope)), fileTable(page)]],
    ["Method", method(page)],
    ["Findings", findings.length > 0 ? findings : h("p", {}, "None.")],
    ["Fixed findings", inBrief(text.fixed)],
    ["Not checked again", inBrief(text.not_rechecked)],
    ["Suggested by a language model", inBrief(text.suggested)],
    ["Set aside at High or above", inBrief(text.set_aside)],
    ["Threat model", threatModel(page, true)],
    ["Limits", [listOf(text.limits.map(sentence)), h("p", {}, text.caveat)]],
  ];
  const chapters = parts.filter(([, content]) => content);
  const contents = chapters.map(([name], i) =>
    h("a", { href: `#paper-${i + 1}` }, h("span", {}, name), isNumbered && h("b", {}, pages[`paper-${i + 1}`])),
  );
  document.documentElement.style.setProperty("--footer", `"${CSS.escape(inert(text.title))}"`);
  return h(
    "div",
    { class: "paper" },
    h(
      "div",
      { class: "cover" },
      text.logo && h("img", { src: text.logo, alt: "Logo" }),
      h("p", { class: "kicker" }, "Security assessment"),
      h("h1", {}, text.title),
      factList(text.facts),
      listOf(contents, "ol"),
    ),
    chapters.map(([name, content], i) =>
      h("section", { id: `paper-${i + 1}` }, h("h2", {}, h("span", {}, i + 1), " ", name), content),
    ),
  );
}
