// The form under an open finding. What is typed into it stays, as a draft in the tab, until it is saved.

import { findingNamed } from "../../render/web/dashboard.mjs";
import { SEVERITIES, h, spelled } from "../../render/web/dom.mjs";
import { tabStorage } from "../../render/web/memory.mjs";
import { Refusal, request } from "./api.mjs";
import { action, choice, labelled, notify, textInput } from "./shell.mjs";

/** @import { Child, Finding, Page } from "../../render/web/view.d.ts" */
/** @import { Audit } from "./api.d.ts" */
/** @typedef {{ changes: Record<string, string>, previous_note?: string }} Draft */

const DECISIONS = ["confirmed", "false-positive", "accepted", "fixed"];
const RATINGS = ["High", "Medium", "Low"];
const NOTE_CLASH = "the note was changed elsewhere, and now stands above. Yours is kept; save again to replace it";

/** @param {Finding} finding One that is gone from the code, or was not looked for, is the earlier audit's. */
export const isDecidable = ({ baseline }) => baseline !== "fixed" && baseline !== "not_rechecked";

/**
 * @param {() => Page} page
 * @param {(edit: object, told: string) => Promise<void>} decide
 * @param {string | null} [inForce]
 * @returns {Child[]}
 */
export function decisionButtons(page, decide, inForce) {
  const original = textInput({ placeholder: "H-1, or an id", ariaLabel: "The finding that it repeats", size: 11 });
  const submit = action(async () => {
    const finding = findingNamed(page(), original.value);
    if (!finding) throw new Error("give the label or the id of the finding that it repeats");
    if (page().all.filter((it) => page().labelOf.get(it) === original.value.trim().toUpperCase()).length > 1) {
      throw new Error("that label stands for several findings; give the id of one");
    }
    await decide({ duplicate_of: finding.id }, `duplicate of \`${finding.id}\``);
  });
  /** @param {string} decision */
  const pressed = (decision) => ({ "aria-pressed": String(inForce === decision) });
  return [
    DECISIONS.map((decision) => {
      const click = action(() => decide({ decision }, spelled(decision).toLowerCase()));
      return h("button", { click, ...pressed(decision) }, spelled(decision));
    }),
    h("form", { class: "actions", submit }, h("button", pressed("duplicate"), "Duplicate of"), original),
  ];
}

/** @param {Finding} finding */
function triageFields({ severity, triage }) {
  /** @type {(name: string, saved?: string) => HTMLSelectElement} */
  const rating = (name, saved) =>
    choice(name, [...(saved ? [] : [["", "Not rated"]]), ...RATINGS.map((it) => [it, it])], saved);
  return [
    Object.assign(document.createElement("textarea"), { name: "note", rows: 3, value: triage?.note ?? "" }),
    choice(
      "severity",
      SEVERITIES.map((it) => [it, it]),
      severity,
    ),
    rating("impact", triage?.impact),
    rating("likelihood", triage?.likelihood),
  ];
}

/** @type {(audit: Audit, page: Page, finding: Finding, redraw: () => Promise<void>) => Child} */
export function triageForm(audit, page, finding, redraw) {
  if (!isDecidable(finding)) return null;
  const { id, triage } = finding;
  const [path, key] = [`/audits/${audit.id}/findings/${encodeURIComponent(id)}/triage`, `draft-${audit.project}-${id}`];
  const fields = triageFields(finding);
  const saved = Object.fromEntries(fields.map(({ name, value }) => [name, value]));
  const unsaved = h("span", { class: "unsaved" }, "Not saved yet");

  /** @returns {Draft} */
  const draft = () => ({ changes: {}, previous_note: saved.note, ...tabStorage.get(key) });
  /** @type {(previous_note: string | undefined, base?: Record<string, string>) => void} Keeps what differs from `base`. */
  function keepDraft(previous_note, base = saved) {
    const changed = fields.filter(({ name, value }) => value !== base[name]).map(({ name, value }) => [name, value]);
    tabStorage.set(key, changed.length > 0 ? { changes: Object.fromEntries(changed), previous_note } : undefined);
    unsaved.hidden = changed.length === 0;
  }
  fields.forEach((field) => (field.value = draft().changes[field.name] ?? field.value));
  keepDraft(draft().previous_note);

  /** @type {(edit: object, told: string) => Promise<void>} Only what was changed is sent, so another tab's work stays. */
  async function save(edit, told) {
    const { changes, previous_note } = draft();
    if (Object.keys({ ...edit, ...changes }).length === 0) return notify("nothing has changed");
    const response = await request("PATCH", path, { ...edit, ...changes, previous_note }).catch(async (error) => {
      if (!(error instanceof Refusal && error.status === 409)) throw error;
      keepDraft(undefined);
      await redraw();
      throw new Error(NOTE_CLASH);
    });
    /** @type {Finding} */
    const now = await response.json();
    keepDraft(undefined, { ...saved, ...changes });
    await redraw();
    if (now.triage?.overruled) notify(`\`${id}\`: saved, but its decision is not in force; the finding says why`, true);
    else notify(`\`${id}\`: ${told}`);
  }
  const clear = action(async () => {
    if (saved.note && !confirm("Forget the decision and the note on this finding?")) return;
    await request("DELETE", path);
    await redraw();
    notify(`\`${id}\`: cleared`);
  });
  return h(
    "div",
    { class: "part triage", role: "group", "aria-label": "Triage" },
    h("h4", {}, "Your decision"),
    h(
      "div",
      { class: "fields", input: () => keepDraft(draft().previous_note) },
      fields.map((field) => labelled(spelled(field.name), field)),
    ),
    h(
      "div",
      { class: "actions" },
      decisionButtons(() => page, save, triage?.overruled ? null : triage?.decision),
      h("button", { class: "link", click: action(() => save({}, "saved")) }, "Save"),
      triage && h("button", { class: "link", click: clear }, "Clear"),
      unsaved,
    ),
  );
}
