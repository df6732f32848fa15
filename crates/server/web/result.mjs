// An audit that has a report: the report's own dashboard, with triage, comparison and downloads.

import { mountDashboard } from "../../render/web/dashboard.mjs";
import { h, saveFile } from "../../render/web/dom.mjs";
import { Refusal, getJson, request } from "./api.mjs";
import { bulkTriage } from "./bulk.mjs";
import { triageForm } from "./decide.mjs";
import { action, causeOf, choice, clearPage, labelled, localTime, notify } from "./shell.mjs";

/** @import { Host, View } from "../../render/web/view.d.ts" */
/** @import { Audit, AuditPage } from "./api.d.ts" */

/** The format, its label, and its file's name. */
const DOWNLOADS = [
  ["pdf", "PDF", "audit.pdf"],
  ["html", "HTML", "audit.html"],
  ["markdown", "Markdown", "audit.md"],
  ["json", "JSON", "audit.json"],
  ["sarif", "SARIF", "audit.sarif"],
  ["gitlab", "GitLab", "gl-code-quality-report.json"],
  ["text", "Text", "audit.txt"],
];

/** @type {(label: string, path: () => string, name: string) => HTMLElement} */
function downloadButton(label, path, name) {
  const click = action(async () => saveFile(name, await (await request("GET", path())).arrayBuffer()));
  return h("button", { click }, label);
}

/** @type {(audit: Audit, baseline: string | null) => Promise<HTMLSelectElement>} */
async function baselineMenu({ id, project, created_at }, baseline) {
  /** @type {AuditPage} */
  const { audits } = await getJson(`/audits?${new URLSearchParams({ project, limit: "255" })}`);
  const earlier = audits.filter((it) => it.result && it.id !== id && it.created_at <= created_at);
  const options = [["", "Nothing"], ...earlier.map((it) => [it.id, localTime(it.created_at)])];
  if (baseline && !earlier.some((it) => it.id === baseline)) options.push([baseline, "Another audit"]);
  return choice("baseline", options, baseline);
}

/** @type {(audit: Audit, baseline: string | null) => Promise<void>} */
export async function showResult(audit, baseline) {
  const menu = await baselineMenu(audit, baseline);
  const comparison = labelled("Compare with", menu);
  /** @param {string} format */
  const reportPath = (format) =>
    `/audits/${audit.id}/report?${new URLSearchParams(menu.value ? { format, baseline: menu.value } : { format })}`;
  const toolbar = h(
    "div",
    { class: "toolbar" },
    h("a", { href: "/" }, "← All audits"),
    audit.state === "cancelled" && h("span", { class: "tag", "data-state": audit.state }, "Cancelled"),
    comparison,
    h(
      "div",
      { class: "actions", role: "group", "aria-label": "Download" },
      h("span", { class: "muted" }, "Download"),
      DOWNLOADS.map(([format, label, name]) => downloadButton(label, () => reportPath(format), name)),
      downloadButton("Decisions", () => `/audits/${audit.id}/triage`, "miesc-triage.jsonl"),
    ),
  );
  /** @type {Host} */
  const host = {
    toolbar,
    controls: (page, finding) => triageForm(audit, page, finding, draw),
    ...bulkTriage(audit, draw),
  };

  /**
   * A baseline that is refused is no reason to show nothing.
   * @returns {Promise<View>}
   */
  async function fetchView() {
    try {
      return await getJson(reportPath("dashboard"));
    } catch (error) {
      if (!menu.value || !(error instanceof Refusal) || ![404, 409].includes(error.status)) throw error;
      menu.selectedOptions[0].remove();
      menu.value = "";
      const view = await fetchView();
      notify(`this audit is shown by itself, because ${error.message}`, true);
      return view;
    }
  }

  /** @type {(() => void) | undefined} */
  let unmount;
  let latest = 0;
  async function draw() {
    const turn = ++latest;
    const view = await fetchView();
    if (turn !== latest) return;
    const query = new URLSearchParams(menu.value ? { audit: audit.id, baseline: menu.value } : { audit: audit.id });
    history.replaceState(history.state, "", `?${query}${location.hash}`);
    comparison.hidden = menu.length === 1;
    const hadFocus = document.activeElement === menu;
    (unmount ?? clearPage)();
    unmount = mountDashboard(document.body, view, host);
    if (hadFocus) menu.focus({ preventScroll: true });
  }
  menu.addEventListener("change", () => draw().catch((error) => notify(causeOf(error), true)));
  await draw();
}
