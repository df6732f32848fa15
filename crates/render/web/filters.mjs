// The search box and the menus above the list of findings.

import { SEVERITIES, h, spelled } from "./dom.mjs";
import { isActive, placeOf } from "./finding.mjs";

/** @import { Finding, Page } from "./view.d.ts" */
/** @typedef {Record<string, string>} Choices By the name of each control. */

const LABEL = /^[a-z]-\d+$/;
/** @type {Record<string, string | undefined>} */
const OPTION_NAMES = { not_rechecked: "Not checked again", active: "Open or confirmed" };

/** @param {Finding} finding */
const foldersOf = ({ location: { file } }) => [...file.matchAll(/\//g)].map(({ index }) => file.slice(0, index + 1));

/** @type {Record<string, (finding: Finding) => string[]>} What each filter can match in a finding. */
const FILTERS = {
  severity: (finding) => [finding.severity],
  status: (finding) => [isActive(finding) && finding.baseline !== "not_rechecked" ? "active" : "", finding.status],
  change: (finding) => [finding.baseline ?? ""],
  weakness: (finding) => [finding.type],
  folder: foldersOf,
  evidence: (finding) => [finding.evidence.level],
  analyzer: (finding) => finding.detected_by,
};

/** @param {Finding} finding */
function searchText(finding) {
  const { id, type, title, message, severity, location, classifications: classes, triage } = finding;
  const names = [id, type, title, message, severity, placeOf(finding), location.contract, location.function];
  const tags = [classes.swc_id, classes.cwe_id, classes.owasp_editions, finding.detected_by];
  const rules = finding.reports.map((report) => report.check);
  // Without triage, the description and the advice are the catalog's, and would match every finding of a kind.
  const written = triage ? [finding.description, finding.recommendation, triage.note, triage.response] : [];
  return [names, tags, rules, location.code_snippet, written].join(" ").toLowerCase();
}

/** @type {(name: string, all: Finding[]) => HTMLSelectElement} */
function filterMenu(name, all) {
  const present = new Set(all.flatMap(FILTERS[name]).filter((value) => value && value !== "active"));
  const values = name === "severity" ? SEVERITIES : [...present].sort();
  /** @param {string} value */
  const option = (value) =>
    h("option", { value }, name === "analyzer" || name === "folder" ? value : (OPTION_NAMES[value] ?? spelled(value)));
  const options = [
    name === "status" && option("active"),
    h("option", { value: "" }, `Any ${name}`),
    values.map(option),
  ];
  // The browser would otherwise restore a choice by itself, and the list would not follow.
  const attributes = { name, "aria-label": spelled(name), autocomplete: "off", hidden: values.length === 0 };
  return /** @type {HTMLSelectElement} */ (h("select", attributes, options));
}

/**
 * @param {Page} page
 * @param {Finding[]} all
 * @param {() => void} onChange
 */
export function findingFilters(page, all, onChange) {
  const search = Object.assign(document.createElement("input"), {
    type: "search",
    name: "search",
    autocomplete: "off",
  });
  Object.assign(search, { placeholder: "Search by word, file, id or label", ariaLabel: "Search findings" });
  const menus = Object.keys(FILTERS).map((name) => filterMenu(name, all));
  const [, status, change] = menus;
  /** @type {string[] | undefined} */
  let texts;

  /** @returns {Choices} */
  const choices = () => Object.fromEntries([search, ...menus].map(({ name, value }) => [name, value]));

  /** @param {Choices} chosen All else goes back to its default. */
  function choose(chosen) {
    for (const control of [search, ...menus]) {
      control.value = chosen[control.name] ?? (control === status ? "active" : "");
      if (control instanceof HTMLSelectElement && control.selectedIndex < 0) control.value = "";
    }
  }

  /** @param {Choices} chosen */
  function matching({ search: query, ...chosen }) {
    const words = query.toLowerCase().split(/\s+/).filter(Boolean);
    if (words.length) texts ??= all.map(searchText);
    const filters = Object.entries(chosen).filter(([, value]) => value);
    /** @type {(word: string, finding: Finding, index: number) => boolean | undefined} */
    const has = (word, finding, index) =>
      LABEL.test(word) ? page.labelOf.get(finding)?.toLowerCase() === word : texts?.[index].includes(word);
    return all.filter(
      (finding, index) =>
        filters.every(([name, value]) => FILTERS[name](finding).includes(value)) &&
        words.every((word) => has(word, finding, index)),
    );
  }

  /** @param {Event} event */
  function input({ target }) {
    const asksForGone = target === change && ["fixed", "not_rechecked"].includes(change.value);
    const asksByName = target === search && /^([a-z]-\d+|miesc-\S+)$/i.test(search.value.trim());
    // The default status would hide just what is asked for.
    if (status.value === "active" && (asksForGone || asksByName) && matching(choices()).length === 0) {
      if (matching({ ...choices(), status: "" }).length > 0) status.value = "";
    }
    onChange();
  }

  const toggle = h("button", { class: "filter-toggle", "aria-expanded": "false" }, "Filters");
  toggle.addEventListener("click", () => (toggle.ariaExpanded = String(toggle.ariaExpanded !== "true")));
  const element = h("div", { class: "filters", role: "search", input }, search, toggle, menus);
  return { element, search, choices, choose, matching };
}
