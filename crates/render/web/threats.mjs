// The threat model: the diagram, what each key can do, what there is to lose, and the threats.

import { diagram } from "./diagram.mjs";
import { counted, fold, h, spelled, statement, table } from "./dom.mjs";
import { placeOf } from "./finding.mjs";

/** @import { Child, Page, ThreatModel } from "./view.d.ts" */

const IMPACTS = { code: "Replace or run code", funds: "Move funds", roles: "Grant roles", settings: "Change settings" };
const MAX_NAMES = 8;

/** @param {string[]} all */
function names(all) {
  const distinct = [...new Set(all)];
  const shown = distinct.slice(0, MAX_NAMES).map((name, i) => [i > 0 && ", ", h("code", {}, name)]);
  return [shown, distinct.length > MAX_NAMES && ` and ${distinct.length - MAX_NAMES} more`];
}

/** @param {ThreatModel} model */
function roleTable({ roles }) {
  const rows = roles.map((role) => {
    const powers = Object.entries(IMPACTS).map(([impact, phrase]) => {
      const functions = role.powers.filter((power) => power.impact === impact).map((power) => power.function);
      return functions.length > 0 && h("p", {}, h("b", {}, `${phrase}: `), names(functions));
    });
    const takes = role.can_take.length > 0 && h("p", {}, h("b", {}, "Take the role of: "), names(role.can_take));
    const grants = role.granted_by.map((grant) => grant.function);
    return [
      [h("b", {}, role.name), h("small", {}, role.contract)],
      [powers, takes],
      grants.length ? names(grants) : role.in_scope ? "Fixed at deployment" : "Code out of scope",
    ];
  });
  return table("roles stacked", ["Role", "If its key is stolen, it can", "Granted by"], rows);
}

/** @type {(threat: ThreatModel["threats"][number]) => Child} */
function mitigationOf({ mitigation, failed_mitigation, assumption }) {
  if (mitigation) return statement(mitigation);
  if (failed_mitigation) return [h("span", { class: "loss" }, "Not enough: "), statement(failed_mitigation)];
  return assumption ? ["Assumed: ", statement(assumption)] : h("span", { class: "loss" }, "None in the code");
}

/** @type {(page: Page, threats: ThreatModel["threats"], onPaper: boolean) => Child} */
function threatTable(page, threats, onPaper) {
  const byId = new Map(page.report.findings.map((finding) => [finding.id, finding]));
  /** @param {string} id */
  const link = (id) => {
    const finding = byId.get(id);
    if (!finding) return null;
    const label = page.labelOf.get(finding);
    const href = onPaper ? `#paper-${label}` : `#${encodeURIComponent(id)}`;
    const name = h("a", { href }, label && `${label} `, finding.title);
    return h("small", {}, "Finding: ", name, `, ${placeOf(finding).split("/").pop()}`);
  };
  const rows = threats.map((threat) => [
    [h("b", {}, spelled(threat.category)), h("small", {}, threat.contract)],
    [statement(threat.description), threat.findings.slice(0, MAX_NAMES).map(link)],
    mitigationOf(threat),
  ]);
  return table("threats stacked", ["Kind", "Threat", "Mitigation"], rows);
}

/** @type {(page: Page, onPaper: boolean) => Child} */
export function threatModel(page, onPaper) {
  const model = page.report.threat_model;
  if (!model) return null;
  const assets = model.assets.map((asset) => [asset.contract, h("code", {}, asset.name), names(asset.moved_by)]);
  const reported = new Set(page.document.findings.flatMap((section) => section.members));
  // The client is not told of findings that the auditor has dismissed.
  const threats = model.threats.map((it) => ({
    ...it,
    findings: it.findings.filter((id) => !onPaper || reported.has(id)),
  }));
  const open = threats.filter((threat) => !threat.mitigation || threat.findings.length > 0);
  const mitigated = threats.filter((threat) => !open.includes(threat));
  /** @type {[string, () => Child, number][]} */
  const parts = [
    ["role", () => roleTable(model), model.roles.length],
    ["asset", () => table("assets stacked", ["Contract", "Asset", "Moved by"], assets), assets.length],
    ["open threat", () => threatTable(page, open, onPaper), open.length],
    ["mitigated threat", () => threatTable(page, mitigated, onPaper), onPaper ? 0 : mitigated.length],
  ];
  return [
    diagram(page, onPaper ? "paper-arrow" : "arrow") ?? h("p", {}, "No contract in scope can be deployed and changed."),
    parts.map(([noun, content, count]) => {
      if (count === 0) return null;
      if (onPaper) return [h("h3", {}, `${spelled(noun)}s`), content()];
      return fold({ class: "card", open: count <= 10 }, counted(count, noun), content);
    }),
  ];
}
