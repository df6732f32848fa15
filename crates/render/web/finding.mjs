// One finding in full, for the dashboard and for paper.

import { facts, h, listOf, sentence, spelled, statement, table, webLink, wrapped } from "./dom.mjs";
import { prose, sourceBlocks } from "./source.mjs";

/** @import { Child, Evidence, Finding, Page } from "./view.d.ts" */

/** @param {Finding} finding */
export const isOwn = (finding) => finding.detected_by.join() === "auditor";

/** @param {Finding} finding */
export const isActive = (finding) => finding.status === "open" || finding.status === "confirmed";

/**
 * An auditor's finding about no code has the triage file as its place.
 * @param {Finding} finding
 */
export const placeOf = ({ location }) =>
  location.file === "miesc-triage.jsonl" ? "The whole project" : `${location.file}:${location.line}`;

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
export const classesOf = ({ classifications: { swc_id, cwe_id, owasp } }) =>
  [swc_id, cwe_id, owasp && owaspName(owasp)].filter(Boolean).join(" · ");

/** @type {(title: string, content: Child, kind?: string) => Child} */
export const part = (title, content, kind = "") =>
  content && h("div", { class: `part ${kind}` }, h("h4", {}, title), content);

/** @param {Finding} finding */
export function findingFacts(finding) {
  const { evidence, detected_by, confidence, location } = finding;
  const source = `${spelled(evidence.level)}. Reported by ${detected_by.join(", ")}; confidence ${Math.round(confidence * 100)}%`;
  const within = [location.contract, location.function].filter(Boolean).join(".");
  return facts([
    ["Where", [wrapped(placeOf(finding)), within && [", in ", h("code", {}, within)]]],
    ["Evidence", isOwn(finding) ? "The auditor's review" : source],
    ["Class", classesOf(finding)],
    ["Id", h("a", { href: `#${encodeURIComponent(finding.id)}`, class: "permalink" }, finding.id)],
  ]);
}

/** @type {(page: Page, finding: Finding) => Child[]} */
export function findingStory(page, finding) {
  const { description, recommendation, triage } = finding;
  /** @type {(markdown?: string | null) => Child} */
  const text = (markdown) => markdown && prose(page, markdown);
  return [
    page.remarks[finding.id]?.map((remark) => h("p", { class: "remark" }, sentence(remark))),
    text(description),
    sourceBlocks(page, finding.location, finding.related),
    part(finding.evidence.level === "proven" ? "Proof" : "Counterexample", proof(finding.evidence), "proof"),
    part("Recommendation", text(recommendation)),
    part("Auditor's note", text(triage?.note)),
    part("Client's response", text(triage?.response), "response"),
  ];
}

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
export function findingSources({ reports, references }) {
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
