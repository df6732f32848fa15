// Chooses the page by the address: `/`, or `/?audit=ID&baseline=ID`. The fragment belongs to the report.

import { bar, h, listOf, sentence, statement } from "../../render/web/dom.mjs";
import { layerColumns } from "../../render/web/overview.mjs";
import { Refusal, followAudit, hasToken, keepToken, request } from "./api.mjs";
import { showHome } from "./home.mjs";
import { showResult } from "./result.mjs";
import { action, causeOf, labelled, showPage } from "./shell.mjs";

/** @import { Audit } from "./api.d.ts" */

function showSignIn() {
  const token = Object.assign(document.createElement("input"), { type: "password", required: true, autofocus: true });
  token.autocomplete = "off";
  token.pattern = "\\s*[!-~]+\\s*";
  const submit = action(async () => {
    keepToken(token.value);
    location.reload();
  });
  showPage(
    "Sign in",
    hasToken() &&
      h("p", { class: "alarm" }, "The server does not take that token. It makes a new one each time it starts."),
    h("p", { class: "lede" }, sentence("Give the token that `miesc serve` printed, or the value of `MIESC_TOKEN`.")),
    h("form", { class: "card pick", submit }, labelled("Token", token), h("button", { class: "primary" }, "Sign in")),
  );
}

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

/** Whether the address held a token, which then leaves the address and the tab's history. */
function takeToken() {
  const [, token] = location.hash.match(/^#token=(.+)/) ?? [];
  if (!token) return false;
  keepToken(token);
  history.replaceState(null, "", location.pathname + location.search);
  return true;
}

/** @param {string[]} layers Their titles. */
export async function startApp(layers) {
  takeToken();
  // The link of a restarted server differs only in its fragment.
  addEventListener("hashchange", () => takeToken() && location.reload());
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  if (!hasToken()) return showSignIn();
  try {
    await route(layers);
  } catch (error) {
    if (error instanceof Refusal && error.status === 401) showSignIn();
    else showPage("Nothing to show", h("p", { class: "alarm" }, statement(causeOf(error))));
  }
}
