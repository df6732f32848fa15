// The first page: start an audit, or open an earlier one.

import { h } from "../../render/web/dom.mjs";
import { visit } from "../../render/web/memory.mjs";
import { getJson } from "./api.mjs";
import { auditList } from "./audits.mjs";
import { showPage } from "./shell.mjs";
import { auditOptions, dropZone, pathPicker } from "./start.mjs";

/** @param {string[]} layers */
export async function showHome(layers) {
  const { recalled, keep } = visit();
  const [paths, audits] = await Promise.all([getJson("/projects"), auditList(recalled?.audits)]);
  const { options, start } = auditOptions(layers);
  showPage(
    "New audit",
    h(
      "div",
      { class: "cards" },
      h("div", { class: "card" }, h("h2", {}, "Upload"), dropZone(start)),
      h("div", { class: "card" }, h("h2", {}, "A project on this machine"), pathPicker(paths, start)),
      h("div", { class: "card wide" }, h("h2", {}, "Layers to run"), options),
    ),
    h("h2", {}, "Audits"),
    audits.element,
  );
  scrollTo(0, recalled?.top ?? 0);
  for (const name of ["scroll", "input", "click", "pagehide"]) {
    addEventListener(name, () => keep({ audits: audits.place(), top: scrollY }));
  }
}
