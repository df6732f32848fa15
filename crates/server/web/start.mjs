// The ways to start an audit: an upload, or a path on the server's machine.

import { counted, h, sentence } from "../../render/web/dom.mjs";
import { getJson, request } from "./api.mjs";
import { action, choice, labelled, suggestions, textInput } from "./shell.mjs";
import { chosenFiles, droppedFiles, uploadOf } from "./upload.mjs";

/** @import { Child } from "../../render/web/view.d.ts" */
/** @import { Suggestion, Upload } from "./api.d.ts" */
/** @import { Picked } from "./upload.mjs" */
/** @typedef {(code: object) => Promise<void>} Start */

const BUDGETS = [
  ["", "None"],
  ["60", "1 minute"],
  ["600", "10 minutes"],
  ["3600", "1 hour"],
];

/** @type {(name: string, upload: Upload, suggestion: Suggestion) => string} */
function whatNameMeans(name, upload, { project, recognised, projects }) {
  if (projects.includes(name)) {
    const why = recognised && name === project ? "It has the files of that project, and" : "It";
    return `${why} will share the decisions of the earlier audits of \`${name}\`.`;
  }
  const namesake = projects.includes(upload.name)
    ? ` For a later version of \`${upload.name}\`, choose that name.`
    : "";
  return `A new project, with no decisions yet.${namesake}`;
}

/**
 * Decisions belong to a project, so the user sees which one before the audit starts.
 * @type {(upload: Upload, suggestion: Suggestion, start: Start) => HTMLElement}
 */
function projectForm(upload, suggestion, start) {
  const project = textInput({ name: "project", required: true, value: suggestion.project });
  const meaning = h("p", { class: "muted", role: "status" });
  const input = () =>
    meaning.replaceChildren(h("span", {}, sentence(whatNameMeans(project.value.trim(), upload, suggestion))));
  input();
  const submit = action(() => start({ files: upload.files, project: project.value.trim() }));
  const leftOut = upload.leftOut > 0 && ` There was no room for ${counted(upload.leftOut, "file")} of data.`;
  return h(
    "form",
    { class: "staged", submit, input },
    h("p", {}, h("b", {}, upload.name), `: ${counted(suggestion.files_in_scope, "file")} in scope.`, leftOut),
    h("div", { class: "pick" }, labelled("Project", project), h("button", { class: "primary" }, "Start audit")),
    suggestions("projects", project, suggestion.projects),
    meaning,
  );
}

/** @param {Start} start */
export function dropZone(start) {
  const staged = h("div");
  /** @param {Picked[]} picked */
  async function stage(picked) {
    staged.replaceChildren();
    const upload = await uploadOf(picked);
    const answer = await request("POST", "/projects/suggest", { files: upload.files, project: upload.name });
    staged.replaceChildren(projectForm(upload, await answer.json(), start));
    staged.querySelector("input")?.focus();
  }
  /** @type {(label: string, attributes: Record<string, string | boolean>) => Child[]} */
  const picker = (label, attributes) => {
    const input = /** @type {HTMLInputElement} */ (h("input", { type: "file", hidden: true, ...attributes }));
    const change = action(() => {
      const picked = chosenFiles(input.files ?? []);
      input.value = "";
      return stage(picked);
    });
    input.addEventListener("change", change);
    return [input, h("button", { click: () => input.click() }, label)];
  };
  const zone = h(
    "div",
    { class: "drop" },
    h("b", {}, "Drop a project's folder, Solidity files or a verified source here"),
    h(
      "div",
      { class: "actions" },
      picker("Choose files", { name: "files", multiple: true, accept: ".sol,.json,.toml,.txt" }),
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
    if (event instanceof DragEvent && event.dataTransfer) await stage(await droppedFiles(event.dataTransfer));
  };
  addEventListener("drop", action(take));
  return [zone, staged];
}

/** @type {(paths: string[], start: Start) => Child} */
export function pathPicker(paths, start) {
  if (paths.length === 0) {
    const advice = "Start the server with `--root FOLDER` to audit projects in place, whatever their size.";
    return h("p", { class: "muted" }, sentence(advice));
  }
  const path = textInput({ name: "path", required: true, placeholder: `Type or choose one of ${paths.length}` });
  const project = textInput({ name: "name", placeholder: "The path" });
  const submit = action(() => start({ path: path.value.trim(), project: project.value.trim() || undefined }));
  return h(
    "form",
    { class: "by-path", submit },
    labelled("Folder or file", path),
    suggestions("paths", path, paths),
    h(
      "div",
      { class: "pick" },
      labelled("Keep its decisions under", project),
      h("button", { class: "primary" }, "Audit"),
    ),
  );
}

/** @param {string[]} layers */
function layerSwitches(layers) {
  const boxes = layers.map((_, i) => textInput({ type: "checkbox", name: "layers", value: `${i + 1}`, checked: true }));
  const notes = layers.map(() => h("small", {}, "…"));
  /** @param {{ name: string, layer: number }[]} planned */
  const showPlan = (planned) =>
    notes.forEach((note, i) => {
      const names = planned.filter((it) => it.layer === i + 1).map((it) => it.name);
      note.textContent = names.join(", ") || "nothing will run";
      if (names.length === 0) Object.assign(boxes[i], { checked: false, disabled: true });
    });
  // Asking each tool for its version takes a while, and the page can be used meanwhile.
  getJson("/plan").then(showPlan, () => notes.forEach((note) => note.remove()));
  const columns = layers.map((title, i) => h("div", {}, h("label", {}, boxes[i], " ", title, notes[i])));
  const unticked = () => boxes.filter((box) => !box.checked && !box.disabled).map((box) => Number(box.value));
  return { element: h("div", { class: "layers", role: "group", "aria-label": "Layers" }, columns), unticked };
}

/** @type {(layers: string[]) => { options: HTMLElement, start: Start }} */
export function auditOptions(layers) {
  const [switches, budget] = [layerSwitches(layers), choice("budget", BUDGETS)];
  /** @type {Start} */
  async function start(code) {
    const chosen = { skip_layers: switches.unticked(), budget_seconds: Number(budget.value) || null };
    const response = await request("POST", "/audits", { ...code, ...chosen });
    location.assign(`/?audit=${(await response.json()).id}`);
  }
  return { options: h("div", { class: "options" }, switches.element, labelled("Time limit", budget)), start };
}
