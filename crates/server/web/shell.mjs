// The frame of every page but the report's, and the small parts that they share.

import { h, inert, statement } from "../../render/web/dom.mjs";
import { switchTheme } from "../../render/web/memory.mjs";

/** @import { Child } from "../../render/web/view.d.ts" */

const NOTICE_MS = 5000;

const notices = h("div", { class: "notices", role: "status" });
/** Holds a question that must not take the page away. */
export const overlay = h("div", { class: "overlay" });

/** @type {(title: string, ...content: Child[]) => void} */
export function showPage(title, ...content) {
  document.title = `${inert(title)} · MIESC`;
  const links = h("nav", { "aria-label": "Sections" }, h("a", { href: "/" }, "Audits"));
  const theme = h("button", { click: switchTheme }, "Theme");
  clearPage();
  document.body.append(
    h("header", { class: "top" }, h("b", { class: "brand" }, "MIESC"), links, theme),
    h("main", {}, h("div", { class: "screen live" }, h("h1", {}, title), content)),
  );
}

export function clearPage() {
  [...document.body.children].filter((it) => it !== notices && it !== overlay).forEach((it) => it.remove());
  if (!notices.isConnected) document.body.append(overlay, notices);
}

/** @type {(text: string, isTrouble?: boolean) => void} */
export function notify(text, isTrouble = false) {
  const notice = h("p", { class: isTrouble ? "trouble" : "" }, statement(text));
  notices.replaceChildren(notice);
  if (!isTrouble) setTimeout(() => notice.remove(), NOTICE_MS);
}

/** @param {unknown} error */
export const causeOf = (error) => (error instanceof Error ? error.message : String(error));

/**
 * A listener that does its work once at a time, and tells the user if it fails.
 * @param {(event: Event) => Promise<unknown>} work
 * @returns {(event: Event) => void}
 */
export function action(work) {
  let isBusy = false;
  return (event) => {
    event.preventDefault();
    if (isBusy) return;
    isBusy = true;
    notices.replaceChildren();
    work(event)
      .catch((error) => notify(causeOf(error), true))
      .finally(() => (isBusy = false));
  };
}

/** @type {(label: string, control: Child) => HTMLElement} */
export const labelled = (label, control) => h("label", { class: "field" }, h("span", {}, label), control);

/** @type {(name: string, options: string[][], chosen?: string | null) => HTMLSelectElement} Each is a value and a label. */
export function choice(name, options, chosen) {
  const select = Object.assign(document.createElement("select"), { name, autocomplete: "off" });
  select.append(...options.map(([value, label]) => h("option", { value, selected: value === chosen }, label)));
  return select;
}

/** @type {(properties: Partial<HTMLInputElement>) => HTMLInputElement} */
export const textInput = (properties) =>
  Object.assign(document.createElement("input"), { autocomplete: "off" }, properties);

/** @type {(id: string, input: HTMLInputElement, values: string[]) => HTMLElement} Values to choose from, or to type over. */
export function suggestions(id, input, values) {
  input.setAttribute("list", id);
  return h(
    "datalist",
    { id },
    values.map((value) => h("option", { value })),
  );
}

/** @param {string} time */
export const localTime = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
