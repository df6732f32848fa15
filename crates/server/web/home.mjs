// The first page: start an audit, or open an earlier one.

import { SEVERITIES, h, sentence, spelled, table, wrapped } from "../../render/web/dom.mjs";
import { getJson, hasEnded, request } from "./api.mjs";
import { action, choice, labelled, localTime, showPage } from "./shell.mjs";
import { chosenFiles, droppedFiles, uploadOf } from "./upload.mjs";

/** @import { Child } from "../../render/web/view.d.ts" */
/** @import { Analyzer, Audit, AuditPage } from "./api.d.ts" */
/** @typedef {(code: object) => Promise<void>} Start */

const REFRESH_MS = 2000;
const BUDGETS = [
  ["", "None"],
  ["60", "1 minute"],
  ["600", "10 minutes"],
  ["3600", "1 hour"],
];

/** @param {Start} start */
function dropZone(start) {
  /** @type {(label: string, attributes: Record<string, string | boolean>) => Child[]} */
  const picker = (label, attributes) => {
    const input = /** @type {HTMLInputElement} */ (h("input", { type: "file", hidden: true, ...attributes }));
    const send = async () => {
      const picked = chosenFiles(input.files ?? []);
      input.value = "";
      await start(await uploadOf(picked));
    };
    input.addEventListener("change", action(send));
    return [input, h("button", { click: () => input.click() }, label)];
  };
  const zone = h(
    "div",
    { class: "drop" },
    h("b", {}, "Drop Solidity files, a folder or standard JSON here"),
    h(
      "div",
      { class: "actions" },
      picker("Choose files", { name: "files", multiple: true, accept: ".sol,.json" }),
      picker("Choose a folder", { name: "folder", webkitdirectory: true }),
    ),
  );
  // The whole window takes a drop, or a near miss would have the browser open the file.
  addEventListener("dragover", (event) => {
    event.preventDefault();
    zone.classList.add("over");
  });
  ["dragleave", "drop"].forEach((name) => addEventListener(name, () => zone.classList.remove("over")));
  const take = async (/** @type {Event} */ event) => {
    if (event instanceof DragEvent && event.dataTransfer)
      await start(await uploadOf(await droppedFiles(event.dataTransfer)));
  };
  addEventListener("drop", action(take));
  return zone;
}

/** @type {(paths: string[], start: Start) => Child} */
function projectPicker(paths, start) {
  if (paths.length === 0) {
    const advice =
      "Start the server with `--root FOLDER` to audit projects in place, with their dependencies and tests.";
    return h("p", { class: "muted" }, sentence(advice));
  }
  const path = choice(
    "path",
    paths.map((it) => [it, it]),
  );
  const submit = action(() => start({ path: path.value }));
  return h("form", { class: "pick", submit }, labelled("Folder", path), h("button", { class: "primary" }, "Audit"));
}

/** @param {string[]} layers */
function layerSwitches(layers) {
  const boxes = layers.map((_, i) => h("input", { type: "checkbox", name: "layers", value: i + 1, checked: true }));
  const notes = layers.map(() => h("small", {}, "…"));
  // Asking each tool for its version takes a while, and the page can be used meanwhile.
  getJson("/analyzers").then(
    (/** @type {Analyzer[]} */ analyzers) =>
      notes.forEach((note, i) => {
        const ready = analyzers.filter((it) => it.layer === i + 1 && it.available);
        note.textContent = ready.map((it) => it.name).join(", ") || "none installed";
      }),
    () => notes.forEach((note) => note.remove()),
  );
  const columns = layers.map((title, i) => h("div", {}, h("label", {}, boxes[i], " ", title, notes[i])));
  return h("div", { class: "layers", role: "group", "aria-label": "Layers" }, columns);
}

/** @type {(audit: Audit, refresh: () => Promise<void>) => Child[]} */
function auditRow({ id, project, created_at, state, result }, refresh) {
  const counts = SEVERITIES.slice(0, 4).map(
    (severity) =>
      result?.by_severity[severity] &&
      h("span", { class: "badge", "data-severity": severity }, `${result.by_severity[severity]} ${severity}`),
  );
  const remove = action(async () => {
    if (!confirm("Delete this audit and its report? The project's decisions are kept.")) return;
    await request("DELETE", `/audits/${id}`);
    await refresh();
  });
  const status = state === "done" && !result?.complete ? "incomplete" : state;
  const none = result?.complete ? "None above Informational" : "Not fully analysed";
  return [
    h("a", { href: `/?audit=${id}` }, wrapped(project)),
    localTime(created_at),
    h("span", { class: "tag", "data-state": status }, spelled(status)),
    result && h("span", { class: "counts" }, counts.some(Boolean) ? counts.filter(Boolean) : none),
    h("button", { class: "link", click: remove }, "Delete"),
  ];
}

async function auditList() {
  const element = h("div", { class: "card audits" });
  let [pages, drawn, timer] = [1, "", 0];
  // The server may be restarting.
  const pollLater = () => void (timer = setTimeout(() => refresh().catch(pollLater), REFRESH_MS));
  async function refresh() {
    clearTimeout(timer);
    /** @type {AuditPage} */
    let { audits, next_cursor } = await getJson("/audits");
    for (let page = 1; page < pages && next_cursor !== null; page++) {
      const older = await getJson(`/audits?cursor=${next_cursor}`);
      [audits, next_cursor] = [[...audits, ...older.audits], older.next_cursor];
    }
    if (!audits.every(hasEnded)) pollLater();
    // Drawing again would take the focus away.
    const states = audits.map(({ id, state }) => id + state).join() + next_cursor;
    if (states === drawn) return;
    drawn = states;
    const more = action(() => {
      pages += 1;
      return refresh();
    });
    const rows = audits.map((audit) => auditRow(audit, refresh));
    element.replaceChildren(
      h(
        "div",
        {},
        table("stacked", ["Project", "Started", "State", "Found", "Action"], rows) ||
          h("p", { class: "muted" }, "None yet."),
        next_cursor !== null && h("button", { class: "more", click: more }, "Show older audits"),
      ),
    );
  }
  await refresh();
  return element;
}

/** @param {string[]} layers */
export async function showHome(layers) {
  const [paths, audits] = await Promise.all([getJson("/projects"), auditList()]);
  const options = /** @type {HTMLFormElement} */ (
    h("form", { class: "options" }, layerSwitches(layers), labelled("Time limit", choice("budget", BUDGETS)))
  );
  /** @type {Start} */
  async function start(code) {
    const chosen = new FormData(options);
    const wanted = chosen.getAll("layers").map(Number);
    if (wanted.length === 0) throw new Error("choose at least one layer");
    const response = await request("POST", "/audits", {
      ...code,
      // With all of them ticked, the project's own choice of analyzers holds.
      layers: wanted.length < layers.length ? wanted : [],
      budget_seconds: Number(chosen.get("budget")) || null,
    });
    location.assign(`/?audit=${(await response.json()).id}`);
  }
  showPage(
    "New audit",
    h(
      "div",
      { class: "cards" },
      h("div", { class: "card" }, h("h2", {}, "Upload"), dropZone(start)),
      h("div", { class: "card" }, h("h2", {}, "A project on this machine"), projectPicker(paths, start)),
      h("div", { class: "card wide" }, h("h2", {}, "Layers to run"), options),
    ),
    h("h2", {}, "Audits"),
    audits,
  );
}
