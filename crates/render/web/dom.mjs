// Builds elements. Every string becomes a text node or an attribute's value, and is never parsed as markup.

/** @import { Attributes, Child, Severity } from "./view.d.ts" */

/** @type {Severity[]} */
export const SEVERITIES = ["Critical", "High", "Medium", "Low", "Informational"];

/** Control characters, and those that reorder text. */
const ACTIVE = /[^\P{Cc}\n\t]|[\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/gu;

/** @param {string} text */
export const inert = (text) => text.replace(ACTIVE, "\ufffd");

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined && value !== false) element.setAttribute(name, value === true ? "" : String(value));
  }
  if (Array.isArray(children)) children.forEach((child) => fill(element, {}, child));
  else if (children instanceof Node) element.append(children);
  else if (children || children === 0) element.append(inert(String(children)));
  return element;
}

/** @type {(tag: string, attributes?: Attributes, ...children: Child[]) => HTMLElement} */
export const h = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

/** @type {(tag: string, attributes?: Attributes, ...children: Child[]) => SVGElement} */
export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/**
 * Text with code between backticks.
 * @param {string} text
 */
export const sentence = (text) => text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? h("code", {}, part) : part));

/**
 * A message, which analyzers write as rustc does, with a capital and a full stop.
 * @param {string} text
 */
export const statement = (text) => sentence(text.replace(/^[a-z]+ /, spelled).replace(/[^.!?…\s]$/, "$&."));

/**
 * A path that wraps at its slashes.
 * @param {string} path
 */
export const wrapped = (path) => path.split(/(?<=\/)/).map((part) => [part, h("wbr")]);

/** @type {(number: number, noun: string) => string} */
export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

/** @param {string} name As JSON spells a variant. */
export const spelled = (name) => name.charAt(0).toUpperCase() + name.slice(1).replace(/[-_]/g, " ");

/** @param {Severity} severity */
export const severityBadge = (severity) =>
  h("span", { class: "badge", "data-severity": severity }, severity === "Informational" ? "Info" : severity);

/** @type {(url: string, ...children: Child[]) => HTMLElement} */
export const webLink = (url, ...children) =>
  /^https?:\/\//.test(url) ? h("a", { href: url, rel: "noreferrer" }, children) : h("span", {}, children);

/**
 * A table with no rows is left out.
 * @type {(kind: string, head: string[], rows: Child[][]) => Child}
 */
export const table = (kind, head, rows) =>
  rows.length > 0 &&
  h(
    "table",
    { class: kind },
    h(
      "thead",
      {},
      h(
        "tr",
        {},
        head.map((name) => h("th", { scope: "col" }, name)),
      ),
    ),
    h(
      "tbody",
      {},
      rows.map((row) =>
        h(
          "tr",
          {},
          row.map((cell, i) => h("td", { "data-name": head[i] }, cell)),
        ),
      ),
    ),
  );

/** @type {(items: Child[], tag?: string) => Child} */
export const listOf = (items, tag = "ul") =>
  items.length > 0 &&
  h(
    tag,
    {},
    items.map((item) => h("li", {}, item)),
  );

/** @type {(pairs: [string, Child][]) => HTMLElement} */
export const facts = (pairs) =>
  h(
    "dl",
    { class: "facts" },
    pairs.map(([name, value]) => value && h("div", {}, h("dt", {}, name), h("dd", {}, value))),
  );

/**
 * A fold whose content is built when it is first opened.
 * @type {(attributes: Attributes, summary: Child, content: () => Child) => HTMLDetailsElement}
 */
export function fold(attributes, summary, content) {
  const details = fill(document.createElement("details"), attributes, h("summary", {}, summary));
  details.addEventListener("toggle", () => details.children.length === 1 && fill(details, {}, content()));
  return details;
}

/** @type {(part: number, whole: number, severity?: Severity) => HTMLElement} */
export function bar(part, whole, severity) {
  const element = h("span", { class: "bar", "data-severity": severity });
  element.style.width = part > 0 ? `max(3px, ${(100 * part) / whole}%)` : "0";
  return element;
}

/**
 * Opens a fold with its content, which the browser's own event would bring only later.
 * @param {HTMLDetailsElement} details
 */
export function unfold(details) {
  details.open = true;
  details.dispatchEvent(new Event("toggle"));
}

/** @type {(name: string, content: BlobPart) => void} */
export function saveFile(name, content) {
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  h("a", { href, download: name }).click();
  URL.revokeObjectURL(href);
}
