// An audit that has a report: the report's own dashboard, with triage, comparison and downloads.

import { mountDashboard } from "../../render/web/dashboard.mjs";
import { h } from "../../render/web/dom.mjs";
import { getJson, request } from "./api.mjs";
import { triageForm } from "./decide.mjs";
import { action, choice, clearPage, labelled, localTime } from "./shell.mjs";

/** @import { Audit, AuditPage } from "./api.d.ts" */

/** The format, its label, and its file's name. */
const DOWNLOADS = [
  ["html", "HTML", "audit.html"],
  ["markdown", "Markdown", "audit.md"],
  ["json", "JSON", "audit.json"],
  ["sarif", "SARIF", "audit.sarif"],
  ["gitlab", "GitLab", "gl-code-quality-report.json"],
  ["text", "Text", "audit.txt"],
];

/** @type {(label: string, path: string, name: string) => HTMLElement} */
function downloadButton(label, path, name) {
  const click = action(async () => {
    const bytes = await (await request("GET", path)).arrayBuffer();
    const href = URL.createObjectURL(new Blob([bytes], { type: "application/octet-stream" }));
    h("a", { href, download: name }).click();
    URL.revokeObjectURL(href);
  });
  return h("button", { click }, label);
}

/** @type {(audit: Audit, baseline: string | null) => Promise<HTMLElement | false>} */
async function baselinePicker({ id, project, created_at }, baseline) {
  /** @type {AuditPage[]} */
  const pages = await Promise.all([`/audits?${new URLSearchParams({ project })}`, "/audits"].map(getJson));
  // The project's own come first. A later version of it may have been uploaded under another name.
  const others = new Map(pages.flatMap((page) => page.audits).map((it) => [it.id, it]));
  const earlier = [...others.values()].filter((it) => it.result && it.id !== id && it.created_at <= created_at);
  /** @param {Audit} it */
  const label = (it) => localTime(it.created_at) + (it.project === project ? "" : `, ${it.project}`);
  const select = choice("baseline", [["", "Nothing"], ...earlier.map((it) => [it.id, label(it)])], baseline);
  select.addEventListener("change", () =>
    location.assign(`/?audit=${id}${select.value && `&baseline=${select.value}`}`),
  );
  return earlier.length > 0 && labelled("Compare with", select);
}

/**
 * Notes where the reader is, and gives the means to go back there in a page that is drawn anew.
 * @returns {() => Promise<void>}
 */
function bookmark() {
  /** @returns {(HTMLInputElement | HTMLSelectElement)[]} */
  const filters = () => /** @type {any} */ ([...document.querySelectorAll(".filters > *")]);
  const rows = () => [...document.querySelectorAll(".finding")];
  const values = filters().map((control) => control.value);
  const [opened, top] = [rows().filter((row) => row.hasAttribute("open")), scrollY];
  const [drawn, focused] = [rows().length, rows().findIndex((row) => row.contains(document.activeElement))];
  history.replaceState(null, "", location.search);
  return async () => {
    filters().forEach((control, i) => (control.value = values[i]));
    document.querySelector(".filters")?.dispatchEvent(new Event("input"));
    const more = document.querySelector(".more");
    while (rows().length < drawn && more instanceof HTMLElement && !more.hidden) more.click();
    opened.forEach(({ id }) => document.getElementById(id)?.setAttribute("open", ""));
    // A row has its content only after its toggle event.
    await new Promise((resume) => setTimeout(resume));
    rows()[focused]?.querySelector("summary")?.focus({ preventScroll: true });
    scrollTo(0, top);
  };
}

/** @type {(audit: Audit, baseline: string | null) => Promise<void>} */
export async function showResult(audit, baseline) {
  /** @param {string} format */
  const reportPath = (format) =>
    `/audits/${audit.id}/report?${new URLSearchParams(baseline ? { format, baseline } : { format })}`;
  const toolbar = h(
    "div",
    { class: "toolbar" },
    h("a", { href: "/" }, "← All audits"),
    audit.state === "cancelled" && h("span", { class: "tag", "data-state": audit.state }, "Cancelled"),
    await baselinePicker(audit, baseline),
    h(
      "div",
      { class: "actions", role: "group", "aria-label": "Download" },
      h("span", { class: "muted" }, "Download"),
      DOWNLOADS.map(([format, label, name]) => downloadButton(label, reportPath(format), name)),
      downloadButton("Decisions", `/audits/${audit.id}/triage`, "miesc-triage.jsonl"),
    ),
  );
  /** @type {(() => void) | undefined} */
  let unmount;
  async function draw() {
    const view = await getJson(reportPath("dashboard"));
    const goBack = unmount && bookmark();
    (unmount ?? clearPage)();
    unmount = mountDashboard(document.body, view, (finding) => triageForm(audit.id, finding, draw), toolbar);
    await goBack?.();
  }
  await draw();
}
