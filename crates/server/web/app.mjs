// Chooses the page by the address: `/`, or `/?audit=ID&baseline=ID`. The fragment belongs to the report.

import { bar, h, listOf, sentence, statement } from "../../render/web/dom.mjs";
import { applyTheme } from "../../render/web/memory.mjs";
import { layerColumns } from "../../render/web/overview.mjs";
import { followAudit, request } from "./api.mjs";
import { showHome } from "./home.mjs";
import { showResult } from "./result.mjs";
import { keepToken } from "./session.mjs";
import { action, causeOf, showPage } from "./shell.mjs";

/** @import { Audit } from "./api.d.ts" */

/** @type {(id: string, layers: string[]) => Promise<Audit>} */
function showProgress(id, layers) {
  const [status, detail] = [h("p", { role: "status" }), h("div")];
  const cancel = h("button", { click: action(() => request("POST", `/audits/${id}/cancel`)) }, "Cancel");
  /** @param {Audit} audit */
  function draw({ project, state, analyzers }) {
    if (!status.isConnected) {
      showPage(
        `Auditing ${project}`,
        h("div", { class: "card progress" }, h("div", { class: "actions" }, status, cancel), detail),
      );
    }
    const running = analyzers.filter((it) => it.status === "running");
    const ended = analyzers.filter((it) => it.status !== "running" && it.status !== "waiting").length;
    const layer = running[0]?.layer;
    const doing = layer ? `Layer ${layer} of ${layers.length}: ${layers[layer - 1]}` : "Running";
    status.textContent = state === "queued" ? "Waiting for its turn" : state === "cancelling" ? "Stopping" : doing;
    const range = {
      role: "progressbar",
      "aria-label": "Analyzers",
      "aria-valuenow": ended,
      "aria-valuemax": analyzers.length,
    };
    const said = running.flatMap(({ name, message }) => (message ? [sentence(`${name}: ${message}`)] : []));
    detail.replaceChildren(
      h("div", { class: "track", ...range }, bar(ended, analyzers.length)),
      layerColumns(layers, analyzers),
      h("div", { class: "muted" }, listOf(said)),
    );
  }
  return followAudit(id, draw, () => (status.textContent = "The server is away. The audit goes on when it is back."));
}

/** @param {string[]} layers */
async function route(layers) {
  const query = new URLSearchParams(location.search);
  const id = query.get("audit");
  if (!id) return showHome(layers);
  const audit = await showProgress(encodeURIComponent(id), layers);
  if (audit.result) return showResult(audit, query.get("baseline"));
  const why = audit.error ? `the audit failed: ${audit.error}` : "the audit was cancelled before it had a report";
  showPage(audit.project, h("p", { class: "alarm" }, statement(why)));
}

/** A token in the address is kept, and leaves the address and the tab's history. */
function takeToken() {
  if (!location.hash.startsWith("#token=")) return;
  keepToken(location.hash);
  history.replaceState(null, "", location.pathname + location.search);
}

/** @param {string[]} layers Their titles. */
export async function startApp(layers) {
  applyTheme();
  takeToken();
  // The link of a restarted server differs only in its fragment.
  addEventListener("hashchange", takeToken);
  // The audits and decisions may have changed meanwhile. The reader's place and drafts outlast a reload.
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  showPage("Audits");
  try {
    await route(layers);
  } catch (error) {
    showPage("Nothing to show", h("p", { class: "alarm" }, statement(causeOf(error))));
  }
}
