// One decision for many findings: those that are ticked, or all that the filters let through.

import { SEVERITIES, counted, h } from "../../render/web/dom.mjs";
import { request } from "./api.mjs";
import { decisionButtons, isDecidable } from "./decide.mjs";
import { action, choice, notify, textInput } from "./shell.mjs";

/** @import { Finding, Host, Page } from "../../render/web/view.d.ts" */
/** @import { Audit } from "./api.d.ts" */

/** @type {(audit: Audit, redraw: () => Promise<void>) => Pick<Host, "bar" | "marker" | "onMatches">} */
export function bulkTriage(audit, redraw) {
  /** @type {Page} */
  let page;
  /** @type {Finding[]} */
  let listed = [];
  /** @type {Set<string>} */
  let ticked = new Set();
  /** @type {Map<string, HTMLInputElement>} Of the rows that are drawn. */
  const boxes = new Map();
  const [all, allName] = [textInput({ type: "checkbox" }), h("span")];
  const note = textInput({ placeholder: "A note for each", ariaLabel: "A note for each" });
  const severity = choice("bulk-severity", [["", "Keep severities"], ...SEVERITIES.map((it) => [it, it])]);
  severity.ariaLabel = "A severity for each";

  /** @param {Iterable<string>} ids */
  function tick(ids) {
    ticked = new Set(ids);
    boxes.forEach((box, id) => (box.checked = ticked.has(id)));
    all.checked = ticked.size > 0 && ticked.size === listed.length;
    all.indeterminate = ticked.size > 0 && !all.checked;
    allName.textContent =
      ticked.size > 0 ? `${ticked.size} of ${listed.length} selected` : `Select all ${listed.length}`;
    [panel.hidden, bar.hidden] = [ticked.size === 0, listed.length === 0];
  }

  /** @type {(change: object, told: string, losesNote: (note: string) => boolean) => Promise<void>} */
  async function send(change, told, losesNote) {
    const findings = [...ticked];
    const noted = listed.filter(({ id, triage }) => ticked.has(id) && triage?.note && losesNote(triage.note));
    if (noted.length > 0 && !confirm(`This takes away the notes of ${counted(noted.length, "finding")}. Go on?`))
      return;
    await request("PATCH", `/audits/${audit.id}/triage`, { findings, ...change });
    [note.value, severity.value] = ["", ""];
    tick([]);
    await redraw();
    notify(`${counted(findings.length, "finding")}: ${told}`);
  }

  /** @type {(edit: object, told: string) => Promise<void>} */
  function decide(edit, told) {
    const words = note.value.trim() || undefined;
    const whole = { ...edit, note: words, severity: severity.value || undefined };
    return send({ edit: whole }, told, (earlier) => Boolean(words) && earlier !== words);
  }

  const panel = h(
    "div",
    { class: "actions" },
    note,
    severity,
    decisionButtons(() => page, decide),
    h("button", { class: "link", click: action(() => decide({}, "saved")) }, "Save"),
    h("button", { class: "link", click: action(() => send({ clear: true }, "cleared", () => true)) }, "Clear"),
  );
  const bar = h(
    "div",
    { class: "bulk", role: "group", "aria-label": "Selected findings" },
    h("label", {}, all, allName),
    panel,
  );
  all.addEventListener("change", () => tick(all.checked ? listed.map(({ id }) => id) : []));

  return {
    bar,
    marker(finding) {
      const { id } = finding;
      const name = page.labelOf.get(finding) ?? id;
      const box = textInput({ type: "checkbox", className: "marker", ariaLabel: `Select ${name}` });
      Object.assign(box, { checked: ticked.has(id), disabled: !isDecidable(finding) });
      box.addEventListener("change", () => tick(box.checked ? [...ticked, id] : [...ticked].filter((it) => it !== id)));
      boxes.set(id, box);
      return box;
    },
    // A finding that the filters hide is never decided unseen.
    onMatches(now, matches) {
      [page, listed] = [now, matches.filter(isDecidable)];
      boxes.clear();
      tick(listed.map(({ id }) => id).filter((id) => ticked.has(id)));
    },
  };
}
