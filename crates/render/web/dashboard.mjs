// Puts the page together, and gives it its links, keys, memory and printing.

import { h, inert, sentence, unfold } from "./dom.mjs";
import { fuzzing } from "./execution.mjs";
import { findingList } from "./list.mjs";
import { codeMap } from "./map.mjs";
import { applyTheme, switchTheme, visit } from "./memory.mjs";
import { howFound, notExamined, verdict } from "./overview.mjs";
import { paper } from "./paper.mjs";
import { threatModel } from "./threats.mjs";

/** @import { Chapter, Finding, Host, Page, Section, View } from "./view.d.ts" */
/** @typedef {ReturnType<typeof findingList>} List */

/** @type {(view: View, host?: Host) => Page} */
function indexed(view, host) {
  const { findings, fixed, not_rechecked, sources } = view.report;
  /** @type {[Chapter, Finding[]][]} A later chapter's label is the one that a finding goes by. */
  const chapters = [
    ["set_aside", findings],
    ["suggested", findings],
    ["findings", findings],
    ["fixed", fixed],
    ["not_rechecked", not_rechecked],
  ];
  /** @type {Map<Section, Finding[]>} */
  const membersOf = new Map();
  for (const [chapter, list] of chapters) {
    const byId = new Map(list.map((finding) => [finding.id, finding]));
    view.document[chapter].forEach((it) =>
      membersOf.set(
        it,
        it.members.flatMap((id) => byId.get(id) ?? []),
      ),
    );
  }
  return {
    ...view,
    host,
    all: [...findings, ...fixed, ...not_rechecked],
    membersOf,
    labelOf: new Map([...membersOf].flatMap(([{ label }, members]) => members.map((it) => [it, label]))),
    sourceOf: new Map(sources.map((file) => [file.path, file])),
    proseOf: new Map(view.prose),
  };
}

/** @type {(page: Page, name: string) => Finding | undefined} By its id or its label. */
export function findingNamed({ all, labelOf }, name) {
  const wanted = name.trim().toLowerCase();
  return all.find((finding) => [finding.id, labelOf.get(finding)].some((it) => it?.toLowerCase() === wanted));
}

/** @type {(event: KeyboardEvent, list: List) => void} */
function onKey(event, list) {
  const { target, key } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || !(target instanceof Element)) return;
  if (target === list.search && ["ArrowDown", "Enter", "Escape"].includes(key)) list.focusRow(0);
  else if (target.matches("input:not([type=checkbox]), select, textarea")) return;
  else if (key === "/") {
    list.search.focus();
    list.search.select();
  } else if (key === "j" || key === "k") list.step(key === "j" ? 1 : -1);
  else if (key === "Escape") list.close();
  else return;
  event.preventDefault();
}

/** @param {(false | undefined | null | string[])[]} links Each is an id and a name. */
const topBar = (links) =>
  h(
    "header",
    { class: "top" },
    h("b", { class: "brand" }, "MIESC"),
    h(
      "nav",
      { "aria-label": "Sections" },
      links.map((link) => link && h("a", { href: `#${link[0]}` }, link[1])),
    ),
    h("button", { click: switchTheme }, "Theme"),
    h("button", { click: () => print() }, "Print"),
  );

/** @type {(page: Page, list: List, lost: HTMLElement) => [HTMLElement, HTMLElement]} The top bar, and all below it. */
function layOut(page, list, lost) {
  /** @param {Record<string, string>} choices */
  const show = (choices) => {
    list.narrow(choices);
    list.element.scrollIntoView();
    list.focusRow(0, { preventScroll: true });
  };
  const [threats, reach, map] = [threatModel(page, false), fuzzing(page), codeMap(page)];
  const about = page.document.facts.map(([name, value]) =>
    h("span", {}, h("span", { class: "muted" }, name), " ", sentence(value)),
  );
  const screen = h(
    "div",
    { class: "screen" },
    page.host?.toolbar,
    h("h1", {}, page.document.title),
    h("p", { class: "about" }, about),
    lost,
    verdict(page, show),
    list.element,
    notExamined(page),
    howFound(page, show),
    map,
    reach,
    threats && h("section", { id: "threats" }, h("h2", {}, "Threat model"), threats),
  );
  const links = [
    ["overview", "Findings"],
    ["limits", "Not examined"],
    map && ["map", "Map"],
    reach && ["fuzzing", "Fuzzing"],
    threats ? ["threats", "Threat model"] : null,
    ["paper", "Client report"],
  ];
  return [topBar(links), screen];
}

/** @param {HTMLElement} screen */
const otherFolds = (screen) =>
  /** @type {HTMLDetailsElement[]} */ ([...screen.querySelectorAll("details:not(.finding)")]);

/** @param {HTMLDetailsElement} details */
const foldName = (details) => `${details.closest("[id]")?.id} ${details.firstElementChild?.textContent}`;

/** @type {(screen: HTMLElement, names: string[]) => void} */
function reopenFolds(screen, names) {
  // A fold within another exists only once that is open.
  for (let depth = 0; depth < 2; depth++) {
    otherFolds(screen).forEach((it) => (names.includes(foldName(it)) ? unfold(it) : (it.open = false)));
  }
}

/**
 * Draws a report into `root`, as the reader left it if they have been here before.
 * @param {HTMLElement} root
 * @param {View} view
 * @param {Host} [host]
 * @returns {() => void} Takes it away again.
 */
export function mountDashboard(root, view, host) {
  const page = indexed(view, host);
  /** @type {ReturnType<typeof visit> | undefined} */
  let memory;
  const list = findingList(page, () => remember());
  const lost = h("p", { class: "alarm", role: "alert", hidden: true });
  const [header, screen] = layOut(page, list, lost);
  const main = h("main", {}, screen);
  const listeners = new AbortController();
  const { signal } = listeners;

  function remember() {
    const folds = otherFolds(screen).filter((details) => details.open);
    if (!signal.aborted) memory?.keep({ list: list.place(), folds: folds.map(foldName), top: scrollY });
  }

  // It holds every finding in full, so it is built only when it is wanted.
  const addPaper = () => main.children.length === 1 && main.append(paper(page, false));

  /** Shows the part of the page that the address names, and gives the means to go there. */
  function target() {
    const name = location.hash.slice(1).replaceAll("%2B", "+");
    const onPaper = name.startsWith("paper");
    if (onPaper) addPaper();
    main.classList.toggle("previewing", onPaper);
    const [finding, part] = [findingNamed(page, name), document.getElementById(name)];
    lost.hidden = Boolean(!name || finding || part || onPaper);
    lost.textContent = lost.hidden
      ? ""
      : inert(`This report has no finding ${name}. It may be fixed, or in another report.`);
    if (finding) return () => list.reveal(finding);
    return () => (part && name !== "overview" ? part.scrollIntoView() : scrollTo(0, 0));
  }

  function arrive() {
    const goThere = target();
    memory = undefined;
    const here = visit();
    const { recalled } = here;
    if (recalled?.list) {
      list.restore(recalled.list);
      reopenFolds(screen, recalled.folds);
    }
    const settle = recalled?.list ? () => scrollTo(0, recalled.top) : goThere;
    settle();
    memory = here;
    remember();
    return settle;
  }

  /** @param {Event} event */
  function followAgain(event) {
    const link = event.target instanceof Element && event.target.closest("a");
    // A link to where the address already points changes no hash.
    if (!link || !link.hash || link.href !== location.href) return;
    event.preventDefault();
    target()();
  }

  const printing = matchMedia("print");
  printing.addEventListener("change", addPaper, { signal });
  addEventListener("beforeprint", addPaper, { signal });
  addEventListener("hashchange", arrive, { signal });
  addEventListener("click", followAgain, { signal });
  addEventListener("keydown", (event) => main.classList.contains("previewing") || onKey(event, list), { signal });
  addEventListener("pageshow", applyTheme, { signal });
  ["scroll", "toggle", "pagehide"].forEach((name) => addEventListener(name, remember, { signal, capture: true }));
  applyTheme();
  document.title = inert(page.document.title);
  root.append(header, main);
  if (printing.matches) addPaper();
  list.update();
  const settle = arrive();
  // Until the page has loaded, the browser follows the address too, and takes the focus away.
  if (location.hash && document.readyState !== "complete") addEventListener("load", settle, { signal });
  return () => {
    remember();
    listeners.abort();
    [header, main].forEach((element) => element.remove());
  };
}

/** @type {(root: HTMLElement, view: View) => void} The client report alone, with its page numbers. */
export function mountPaper(root, view) {
  document.title = inert(view.document.title);
  root.append(h("main", { class: "previewing" }, paper(indexed(view), true)));
}
