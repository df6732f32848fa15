// The searchable list of earlier audits.

import { SEVERITIES, h, spelled, table, wrapped } from "../../render/web/dom.mjs";
import { getJson, hasEnded, request } from "./api.mjs";
import { action, causeOf, localTime, notify, textInput } from "./shell.mjs";

/** @import { Child } from "../../render/web/view.d.ts" */
/** @import { Audit, AuditPage } from "./api.d.ts" */
/** @typedef {{ search: string, pages: number }} AuditsPlace */

const REFRESH_MS = 2000;

/** @param {Audit} audit */
function openCounts({ result, open }) {
  if (!result) return null;
  if (!open) return "Its report cannot be read";
  const present = SEVERITIES.slice(0, 4).filter((severity) => open[severity] > 0);
  if (present.length === 0) return result.complete ? "None above Informational" : "Not fully analysed";
  return present.map((severity) =>
    h("span", { class: "badge", "data-severity": severity }, `${open[severity]} ${severity}`),
  );
}

/** @type {(audit: Audit, refresh: () => Promise<void>) => Child[]} */
function auditRow(audit, refresh) {
  const { id, project, created_at, state, result } = audit;
  const remove = action(async () => {
    if (!confirm("Delete this audit and its report? The project's decisions are kept.")) return;
    await request("DELETE", `/audits/${id}`);
    await refresh();
  });
  const status = state === "done" && !result?.complete ? "incomplete" : state;
  return [
    h("a", { href: `/?audit=${id}` }, wrapped(project)),
    localTime(created_at),
    h("span", { class: "tag", "data-state": status }, spelled(status)),
    result && h("span", { class: "counts" }, openCounts(audit)),
    h("button", { class: "link", click: remove }, "Delete"),
  ];
}

/** @type {(place: AuditsPlace) => Promise<AuditPage>} */
async function auditPages({ search, pages }) {
  const path = `/audits?${new URLSearchParams({ search })}`;
  /** @type {AuditPage} */
  let { audits, next_cursor } = await getJson(path);
  for (let page = 1; page < pages && next_cursor !== null; page++) {
    const older = await getJson(`${path}&cursor=${next_cursor}`);
    [audits, next_cursor] = [[...audits, ...older.audits], older.next_cursor];
  }
  return { audits, next_cursor };
}

/** @type {(was: AuditsPlace | undefined) => Promise<{ element: HTMLElement, place: () => AuditsPlace }>} */
export async function auditList(was) {
  const search = textInput({ type: "search", placeholder: "Search by project", ariaLabel: "Search audits" });
  search.value = was?.search ?? "";
  const content = h("div", { class: "card audits" });
  let [pages, drawn, timer, latest] = [was?.pages ?? 1, "", 0, 0];
  const place = () => ({ search: search.value, pages });

  function refreshOrTell() {
    refresh().catch((error) => {
      notify(causeOf(error), true);
      timer = setTimeout(refreshOrTell, REFRESH_MS);
    });
  }
  async function refresh() {
    clearTimeout(timer);
    const turn = ++latest;
    const { audits, next_cursor } = await auditPages(place());
    if (turn !== latest) return;
    if (!audits.every(hasEnded)) timer = setTimeout(refreshOrTell, REFRESH_MS);
    // Drawing again would take the focus away.
    const states = JSON.stringify([audits.map(({ id, state, open }) => [id, state, open]), next_cursor, !search.value]);
    if (states === drawn) return;
    drawn = states;
    const more = action(() => {
      pages += 1;
      return refresh();
    });
    const rows = audits.map((audit) => auditRow(audit, refresh));
    const none = h("p", { class: "muted" }, search.value ? "No project has that in its name." : "None yet.");
    const older = next_cursor !== null && h("button", { class: "more", click: more }, "Show older audits");
    content.replaceChildren(
      h("div", {}, table("stacked", ["Project", "Started", "State", "Open", "Action"], rows) || none, older),
    );
  }
  search.addEventListener("input", () => {
    pages = 1;
    refreshOrTell();
  });
  // Decisions may have been made in another tab.
  document.addEventListener("visibilitychange", () => document.hidden || refreshOrTell());
  await refresh();
  return { element: h("div", {}, h("div", { class: "filters", role: "search" }, search), content), place };
}
