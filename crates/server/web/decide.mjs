// The form under an open finding.

import { SEVERITIES, h, spelled } from "../../render/web/dom.mjs";
import { request } from "./api.mjs";
import { action, choice, labelled, notify } from "./shell.mjs";

/** @import { Finding } from "../../render/web/view.d.ts" */

const DECISIONS = ["confirmed", "false-positive", "accepted", "fixed"];

/** @type {(audit: string, finding: Finding, redraw: () => Promise<void>) => Node} */
export function triageForm(audit, { id, severity, triage, baseline }, redraw) {
  if (baseline === "fixed" || baseline === "not_rechecked") return document.createDocumentFragment();
  const path = `/audits/${audit}/findings/${encodeURIComponent(id)}/triage`;
  const note = Object.assign(document.createElement("textarea"), { name: "note", rows: 2, value: triage?.note ?? "" });
  const rating = choice(
    "severity",
    SEVERITIES.map((it) => [it, it]),
    severity,
  );
  /** @type {(method: string, edit: object | undefined, told: string) => Promise<void>} */
  const send = async (method, edit, told) => {
    await request(method, path, edit);
    await redraw();
    notify(`\`${id}\`: ${told}`);
  };
  /** @param {string} [decision] */
  const save = (decision) =>
    action(() => {
      const edit = { decision, note: note.value, severity: rating.value === severity ? undefined : rating.value };
      return send("PATCH", edit, decision ? spelled(decision).toLowerCase() : "saved");
    });
  const clear = action(() => send("DELETE", undefined, "cleared"));
  return h(
    "div",
    { class: "part triage", role: "group", "aria-label": "Triage" },
    h("h4", {}, "Your decision"),
    h("div", { class: "fields" }, labelled("Note", note), labelled("Severity", rating)),
    h(
      "div",
      { class: "actions" },
      DECISIONS.map((it) =>
        h("button", { click: save(it), "aria-pressed": String(triage?.decision === it) }, spelled(it)),
      ),
      h("button", { class: "link", click: save() }, "Save note and severity"),
      triage && h("button", { class: "link", click: clear }, "Clear"),
    ),
  );
}
