// The searchable list of findings. It draws a page of rows at a time, and a row's content when it is opened.

import { SEVERITIES, counted, fold, h, severityBadge, spelled, statement } from "./dom.mjs";
import { findingFacts, findingSources, findingStory, isActive, isOwn, placeLabel, placeOf } from "./finding.mjs";

/** @import { Child, Finding, Page } from "./view.d.ts" */

const PAGE_ROWS = 100;

/** @type {Record<string, (finding: Finding) => string[]>} What each filter can match in a finding. */
const FILTERS = {
  severity: (finding) => [finding.severity],
  status: (finding) => [isActive(finding) && finding.baseline !== "not_rechecked" ? "active" : "", finding.status],
  change: (finding) => [finding.baseline ?? ""],
  weakness: (finding) => [finding.type],
  evidence: (finding) => [finding.evidence.level],
  analyzer: (finding) => finding.detected_by,
};

/** @param {Finding} finding */
function searchText(finding) {
  const { id, type, title, message, severity, location, classifications: classes, triage } = finding;
  const names = [id, type, title, message, severity, placeOf(finding), location.contract, location.function];
  const tags = [classes.swc_id, classes.cwe_id, classes.owasp_editions, finding.detected_by];
  // Without triage, the description and the advice are the catalog's, and would match every finding of a kind.
  const written = triage ? [finding.description, finding.recommendation, triage.note, triage.response] : [];
  return [names, tags, location.code_snippet, written].join(" ").toLowerCase();
}

/** @type {(page: Page, finding: Finding) => HTMLDetailsElement} */
function findingRow(page, finding) {
  const { id, severity, status, baseline, evidence } = finding;
  const tags = [
    ["proven", "suggested"].includes(evidence.level) && evidence.level,
    baseline !== "unchanged" && baseline !== "fixed" && baseline,
    status !== "open" && status,
  ];
  const summary = [
    severityBadge(severity),
    h(
      "span",
      { class: "what" },
      h("b", {}, finding.title),
      tags.map((tag) => tag && [" ", h("span", { class: "tag", "data-tag": tag }, spelled(tag))]),
      !isOwn(finding) && h("span", { class: "message" }, statement(finding.message)),
    ),
    h("span", { class: "where" }, placeLabel(finding)),
  ];
  const body = () => [
    findingFacts(finding),
    findingStory(page, finding),
    findingSources(finding),
    page.controls?.(finding),
  ];
  return fold({ id, class: "finding", "data-severity": severity }, summary, () =>
    h("div", { class: "body" }, h("h3", { class: "hidden" }, finding.title), body()),
  );
}

/** @param {Page} page */
export function findingList(page) {
  const { findings, fixed, not_rechecked } = page.report;
  const all = [...findings, ...fixed, ...not_rechecked];
  /** @type {string[] | undefined} */
  let texts;
  let matches = all;
  let drawn = 0;

  const search = Object.assign(document.createElement("input"), { type: "search", name: "search" });
  Object.assign(search, { placeholder: "Search by word, file, id or class", ariaLabel: "Search findings" });
  const selects = Object.entries(FILTERS).map(([name, valuesOf]) => {
    const present = new Set(all.flatMap(valuesOf).filter((value) => value && value !== "active"));
    const values = name === "severity" ? SEVERITIES : [...present].sort();
    const select = Object.assign(document.createElement("select"), { name, ariaLabel: spelled(name) });
    if (name === "status") select.add(new Option("Open or confirmed", "active"));
    select.add(new Option(`Any ${name}`, ""));
    values.forEach((value) => select.append(h("option", { value }, name === "analyzer" ? value : spelled(value))));
    select.hidden = values.length === 0;
    return select;
  });
  const count = h("p", { class: "muted", role: "status" });
  const rows = h("div", { class: "rows" });
  const more = h("button", {
    class: "more",
    click: () =>
      draw(drawn + PAGE_ROWS)
        ?.querySelector("summary")
        ?.focus(),
  });

  /** @param {number} upTo */
  function draw(upTo) {
    const added = matches.slice(drawn, upTo).map((finding) => findingRow(page, finding));
    rows.append(...added);
    drawn += added.length;
    more.hidden = drawn === matches.length;
    more.textContent = `Show ${Math.min(PAGE_ROWS, matches.length - drawn)} more`;
    return added[0];
  }

  /** @param {Finding[]} [only] */
  function update(only) {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    if (words.length) texts ??= all.map(searchText);
    const chosen = selects.filter((select) => select.value);
    /** @type {(finding: Finding, index: number) => boolean} */
    const fits = (finding, index) =>
      chosen.every(({ name, value }) => FILTERS[name](finding).includes(value)) &&
      words.every((word) => texts?.[index].includes(word));
    matches = only ?? all.filter(fits);
    drawn = 0;
    rows.replaceChildren();
    draw(PAGE_ROWS);
    const showAll =
      matches.length < all.length && h("button", { class: "link", click: () => narrow("status", "") }, "Show all");
    count.replaceChildren(
      `${matches.length.toLocaleString("en")} of ${counted(all.length, "finding")} `,
      showAll || "",
    );
  }

  /** @type {(filter: string, value: string) => void} */
  function narrow(filter, value) {
    for (const control of [search, ...selects]) {
      control.value = control.name === filter ? value : control.name === "status" ? "active" : "";
    }
    update();
  }

  /**
   * Opens a finding, whatever the filters say.
   * @param {string} id
   */
  function reveal(id) {
    const finding = all.find((it) => it.id === id);
    if (!finding) return;
    if (!matches.slice(0, drawn).includes(finding)) {
      narrow("search", id);
      if (matches[0] !== finding) update([finding]);
    }
    const row = rows.children[matches.indexOf(finding)];
    row.setAttribute("open", "");
    row.querySelector("summary")?.focus({ preventScroll: true });
    // Its content is there, and the page long enough, only after the toggle event.
    setTimeout(() => row.scrollIntoView());
  }

  /** @param {number} by */
  function step(by) {
    const current = [...rows.children].findIndex((row) => row.contains(document.activeElement));
    if (current + by === drawn) draw(drawn + PAGE_ROWS);
    rows.children[Math.max(0, current + by)]?.querySelector("summary")?.focus();
  }

  /** @type {(key: string) => Child} */
  const key = (name) => h("kbd", {}, name);
  const element = h(
    "section",
    { id: "findings", "aria-labelledby": "findings-title" },
    h("h2", { id: "findings-title" }, "Findings"),
    h("div", { class: "filters", role: "search", input: () => update() }, search, selects),
    h(
      "div",
      { class: "list-head" },
      count,
      h(
        "p",
        { class: "muted keys" },
        key("/"),
        " search ",
        key("j"),
        key("k"),
        " move ",
        key("Enter"),
        " open ",
        key("Esc"),
        " close",
      ),
    ),
    rows,
    more,
  );
  update();
  return { element, search, narrow, reveal, step };
}
