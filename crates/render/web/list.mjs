// The list of findings. It draws a page of rows at a time, and a row's content when it is opened.

import { counted, fold, h, severityBadge, spelled, statement, unfold } from "./dom.mjs";
import { findingFilters } from "./filters.mjs";
import { findingDetail, isOwn, placeLabel } from "./finding.mjs";

/** @import { Child, Finding, Page } from "./view.d.ts" */
/** @typedef {{ choices: Record<string, string>, opened: string[], drawn: number, cursor: [string, number] | null, hasFocus: boolean }} ListPlace */

const PAGE_ROWS = 100;
const KEYS = [
  [["/"], "search"],
  [["j", "k"], "move"],
  [["Enter"], "open"],
  [["Esc"], "close"],
];

/** @type {(page: Page, finding: Finding) => HTMLDetailsElement} */
function findingFold(page, finding) {
  const { id, severity, status, baseline, evidence, triage } = finding;
  const tags = [
    ["proven", "suggested"].includes(evidence.level) && evidence.level,
    baseline === "new" && "new",
    baseline === "not_rechecked" && "not-checked-again",
    status !== "open" && status,
    triage?.overruled && "decision-not-in-force",
  ];
  const summary = [
    severityBadge(severity),
    h(
      "span",
      { class: "what" },
      page.labelOf.has(finding) && [h("span", { class: "label" }, page.labelOf.get(finding)), " "],
      h("b", {}, finding.title),
      tags.map((tag) => tag && [" ", h("span", { class: "tag", "data-tag": tag }, spelled(tag))]),
      !isOwn(finding) && h("span", { class: "message" }, statement(finding.message)),
    ),
    h("span", { class: "where" }, placeLabel(finding)),
  ];
  const body = () => [findingDetail(page, finding), page.host?.controls(page, finding)];
  return fold({ id, class: "finding", "data-severity": severity }, summary, () =>
    h("div", { class: "body" }, h("h3", { class: "hidden" }, finding.title), body()),
  );
}

const keyHints = () =>
  h(
    "p",
    { class: "muted keys" },
    KEYS.map(([keys, meaning]) => [[keys].flat().map((key) => h("kbd", {}, key)), ` ${meaning} `]),
  );

/**
 * @param {Page} page
 * @param {() => void} onChange Is told whenever `place` would give something else.
 */
export function findingList(page, onChange) {
  const { all } = page;
  const filters = findingFilters(page, all, () => update());
  let matches = all;
  /** @type {HTMLDetailsElement[]} One for each of the first matches. */
  let folds = [];
  /** @type {Set<string>} */
  let opened = new Set();
  /** Where the keys go on from, wherever the focus has been since. */
  let cursor = -1;

  const count = h("p", { class: "muted", role: "status" });
  const rows = h("div", { class: "rows" });
  const more = h("button", { class: "more", click: () => focusRow(folds.length) });

  /** @param {number} upTo */
  function draw(upTo) {
    for (const finding of matches.slice(folds.length, upTo)) {
      const [details, index] = [findingFold(page, finding), folds.length];
      if (opened.has(finding.id)) unfold(details);
      details.addEventListener("toggle", () => {
        if (details.isConnected) opened[details.open ? "add" : "delete"](finding.id);
        onChange();
      });
      const focusin = () => {
        cursor = index;
        onChange();
      };
      rows.append(h("div", { class: "row", focusin }, page.host?.marker(finding), details));
      folds.push(details);
    }
    more.hidden = folds.length === matches.length;
    more.textContent = `Show ${Math.min(PAGE_ROWS, matches.length - folds.length)} more`;
  }

  function update(rowsToDraw = PAGE_ROWS) {
    const choices = filters.choices();
    [matches, folds, cursor] = [filters.matching(choices), [], -1];
    page.host?.onMatches(page, matches);
    rows.replaceChildren();
    draw(rowsToDraw);
    const anyStatus = { ...choices, status: "" };
    const hidden = filters.matching(anyStatus).length - matches.length;
    /** @type {(text: string, chosen: Record<string, string>) => Child} */
    const offer = (text, chosen) => [" ", h("button", { class: "link", click: () => narrow(chosen) }, text)];
    const isNarrowed = matches.length + hidden < all.length;
    const words = [
      `${matches.length.toLocaleString("en")} of ${counted(all.length, "finding")}`,
      isNarrowed && hidden > 0 && offer(`Show ${hidden} more of another status`, anyStatus),
      matches.length < all.length && offer("Show all", { status: "" }),
    ];
    count.replaceChildren(h("span", {}, words));
    onChange();
  }

  /** @param {Record<string, string>} choices */
  function narrow(choices) {
    filters.choose(choices);
    update();
  }

  /** @type {(index: number, options?: FocusOptions) => void} */
  function focusRow(index, options) {
    if (index >= folds.length) draw(index + PAGE_ROWS);
    cursor = Math.min(Math.max(0, index), folds.length - 1);
    folds[cursor]?.querySelector("summary")?.focus(options);
  }

  /**
   * Opens a finding, whatever the filters say.
   * @param {Finding} finding
   */
  function reveal(finding) {
    if (!matches.slice(0, folds.length).includes(finding)) narrow({ search: finding.id, status: "" });
    focusRow(matches.indexOf(finding), { preventScroll: true });
    unfold(folds[cursor]);
    folds[cursor].scrollIntoView();
  }

  function close() {
    if (folds[cursor]) folds[cursor].open = false;
    focusRow(cursor);
  }

  /** @returns {ListPlace} */
  const place = () => ({
    choices: filters.choices(),
    opened: [...opened],
    drawn: folds.length,
    cursor: matches[cursor] ? [matches[cursor].id, cursor] : null,
    hasFocus: rows.contains(document.activeElement),
  });

  /** @param {ListPlace} was */
  function restore(was) {
    opened = new Set(was.opened);
    filters.choose(was.choices);
    update(Math.max(was.drawn, PAGE_ROWS));
    if (!was.cursor) return;
    // A finding that has left the list hands its place to the next.
    const [id, index] = was.cursor;
    const now = matches.slice(0, folds.length).findIndex((finding) => finding.id === id);
    cursor = now >= 0 ? now : Math.min(index, folds.length - 1);
    if (was.hasFocus) focusRow(cursor, { preventScroll: true });
  }

  const element = h(
    "section",
    { id: "findings", "aria-labelledby": "findings-title" },
    h("h2", { id: "findings-title", class: "hidden" }, "Findings"),
    filters.element,
    h("div", { class: "list-head" }, count, keyHints()),
    page.host?.bar,
    rows,
    more,
  );
  /** @param {number} by */
  const step = (by) => focusRow(cursor + by);
  return { element, search: filters.search, update, narrow, reveal, focusRow, step, close, place, restore };
}
