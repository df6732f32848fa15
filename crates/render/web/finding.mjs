// One finding in full, for the dashboard and for paper.

import { facts, fold, h, listOf, saveFile, sentence, spelled, statement, table, webLink, wrapped } from "./dom.mjs";
import { codeBlock, prose, sourceBlocks } from "./source.mjs";

/** @import { Child, Evidence, Finding, Page, Told } from "./view.d.ts" */

/** @param {Finding} finding */
export const isOwn = (finding) => finding.detected_by.join() === "auditor";

/** @param {Finding} finding */
export const isActive = (finding) => finding.status === "open" || finding.status === "confirmed";

/**
 * An auditor's finding about no code has the triage file as its place.
 * @param {Finding} finding
 */
export function placeOf(finding) {
  const { file, line, end_line } = finding.location;
  if (file === "miesc-triage.jsonl") return "The whole project";
  return isOwn(finding) && end_line > line ? `${file}:${line}-${end_line}` : `${file}:${line}`;
}

/**
 * The file's name and the line, with the folder below.
 * @param {Finding} finding
 */
export function placeLabel(finding) {
  const place = placeOf(finding);
  const cut = place.lastIndexOf("/") + 1;
  return [place.slice(cut), cut > 0 && h("small", {}, wrapped(place.slice(0, cut - 1)))];
}

/** @param {string} id As in `SC08:2026-Reentrancy`. */
export const owaspName = (id) => `${id.slice(0, 9)} ${id.slice(10).replaceAll("-", " ")}`;

/** @param {Finding} finding */
const classesOf = ({ classifications: { swc_id, cwe_id, owasp } }) =>
  [swc_id, cwe_id, owasp && owaspName(owasp)].filter(Boolean).join(" · ");

/** @type {(title: string, content: Child, kind?: string) => Child} */
export const part = (title, content, kind = "") =>
  content && h("div", { class: `part ${kind}` }, h("h4", {}, title), content);

/** @param {Finding} finding */
function findingFacts(finding) {
  const { evidence, detected_by, confidence, location, triage } = finding;
  const source = `${spelled(evidence.level)}. Reported by ${detected_by.join(", ")}; confidence ${Math.round(confidence * 100)}%`;
  const within = [location.contract, location.function].filter(Boolean).join(".");
  return facts([
    ["Where", [wrapped(placeOf(finding)), within && [", in ", h("code", {}, within)]]],
    ["Impact", triage?.impact],
    ["Likelihood", triage?.likelihood],
    ["Evidence", isOwn(finding) ? "The auditor's review" : source],
    ["Class", classesOf(finding)],
    ["Id", h("a", { href: `#${encodeURIComponent(finding.id)}`, class: "permalink" }, finding.id)],
  ]);
}

/** @type {(page: Page, finding: Finding) => Child[]} All that the auditor sees of it. */
export function findingDetail(page, finding) {
  const { test } = finding.evidence;
  const download = test && h("button", { click: () => saveFile(test.file, test.source) }, "Download the test");
  const told = {
    remarks: page.remarks[finding.id] ?? [],
    note: finding.triage?.note,
    response: finding.triage?.response,
  };
  const foundry =
    test && fold({ class: "test" }, `Foundry test ${test.file}`, () => [download, codeBlock(test.source)]);
  return [findingFacts(finding), findingStory(page, finding, told, foundry), findingSources(finding)];
}

/** @type {(page: Page, finding: Finding, told: Told, test: Child) => Child[]} */
export function findingStory(page, finding, told, test) {
  const { description, recommendation } = finding;
  return [
    remarkList(told),
    description && prose(page, description),
    sourceBlocks(page, finding.location, finding.related),
    proofPart(finding),
    test,
    part("Recommendation", recommendation && prose(page, recommendation)),
    answers(page, told),
  ];
}

/** @param {Told} told */
export const remarkList = ({ remarks }) => remarks.map((remark) => h("p", { class: "remark" }, sentence(remark)));

/** @type {(page: Page, told: Told) => Child[]} */
export const answers = (page, { note, response }) => [
  part("Note", note && prose(page, note)),
  part("Client's response", response && prose(page, response), "response"),
];

/** @param {Finding} finding */
export const proofPart = ({ evidence }) =>
  part(evidence.level === "proven" ? "Proof" : "Counterexample", proof(evidence), "proof");

/**
 * Amounts have more digits than a number holds, so they are compared as text.
 * @type {(before: string, after: string) => string}
 */
function direction(before, after) {
  const [from, to] = [before, after].map((amount) => amount.replace(/^\d+/, (whole) => whole.padStart(80, "0")));
  if (from === to) return "";
  return to > from ? "gain" : "loss";
}

/** @type {(evidence: Evidence) => Child} */
function proof({ trace, outcome, balances = [], assumptions = [] }) {
  const rows = balances.map(({ account, asset, before, after }) => [
    sentence(account),
    sentence(asset),
    before,
    h("span", { class: direction(before, after) }, after),
  ]);
  return (
    trace.length > 0 && [
      listOf(
        trace.map((step) => statement(step.description)),
        "ol",
      ),
      outcome && h("p", { class: "outcome" }, statement(outcome)),
      table("balances", ["Account", "Asset", "Before", "After"], rows),
      assumptions.length > 0 &&
        h("div", { class: "assumed" }, "The replay assumes:", listOf(assumptions.map(statement))),
    ]
  );
}

/** @param {Finding} finding */
function findingSources({ reports, references }) {
  const said = reports.map((it) => [
    h("b", {}, it.analyzer),
    h("code", {}, it.check),
    it.severity,
    sentence(it.message),
  ]);
  return [
    part("What each tool said", table("said stacked", ["Tool", "Check", "Its rating", "Its words"], said)),
    part("References", listOf(references.map((url) => webLink(url, url))), "references"),
  ];
}
