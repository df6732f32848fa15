// Puts the page together, and gives it its links, keys, theme and printing.

import { h, inert, sentence } from "./dom.mjs";
import { fuzzing } from "./execution.mjs";
import { findingList } from "./list.mjs";
import { overview } from "./overview.mjs";
import { paper } from "./paper.mjs";
import { threatModel } from "./threats.mjs";

/** @import { Page, View } from "./view.d.ts" */

export function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

/** @type {(event: KeyboardEvent, list: ReturnType<typeof findingList>) => void} */
function onKey(event, list) {
  const { target, key } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || !(target instanceof Element)) return;
  if (target === list.search && (key === "ArrowDown" || key === "Enter")) list.step(1);
  else if (target.matches("input, select, textarea")) return;
  else if (key === "/") list.search.focus();
  else if (key === "j" || key === "k") list.step(key === "j" ? 1 : -1);
  else if (key === "Escape") {
    const row = target.closest(".finding");
    row?.removeAttribute("open");
    row?.querySelector("summary")?.focus();
  } else return;
  event.preventDefault();
}

/**
 * Draws a report into `root`.
 * @param {HTMLElement} root
 * @param {View} view
 * @param {Page["controls"]} [controls]
 * @param {Node} [toolbar] Stands above the title.
 * @returns {() => void} Takes it away again.
 */
export function mountDashboard(root, view, controls, toolbar) {
  const sourceOf = new Map(view.report.sources.map((file) => [file.path, file]));
  const page = { ...view, controls, sourceOf, proseOf: new Map(view.prose) };
  const { title, facts: about } = page.document;
  const list = findingList(page);
  /** @type {(filter: string, value: string) => void} */
  const show = (filter, value) => {
    list.narrow(filter, value);
    list.element.scrollIntoView();
    list.search.focus({ preventScroll: true });
  };
  const threats = threatModel(page, false);
  const reach = fuzzing(page);
  const links = [
    ["overview", "Overview"],
    ["findings", "Findings"],
    reach && ["fuzzing", "Fuzzing"],
    threats && ["threats", "Threat model"],
    ["paper", "Client report"],
  ];
  const header = h(
    "header",
    { class: "top" },
    h("b", { class: "brand" }, "MIESC"),
    h(
      "nav",
      { "aria-label": "Sections" },
      links.map((link) => Array.isArray(link) && h("a", { href: `#${link[0]}` }, link[1])),
    ),
    h("button", { click: switchTheme }, "Theme"),
    h("button", { click: () => print() }, "Print"),
  );
  const screen = h(
    "div",
    { class: "screen" },
    toolbar,
    h("h1", {}, title),
    h(
      "p",
      { class: "about" },
      about.map(([name, value]) => h("span", {}, h("span", { class: "muted" }, name), " ", sentence(value))),
    ),
    overview(page, show),
    list.element,
    reach,
    threats && h("section", { id: "threats" }, h("h2", {}, "Threat model"), threats),
  );
  const main = h("main", {}, screen);

  // It holds every finding in full, so it is built only when it is wanted.
  const addPaper = () => main.children.length === 1 && main.append(paper(page));
  function follow() {
    const target = location.hash.slice(1).replaceAll("%2B", "+");
    const onPaper = target.startsWith("paper");
    if (onPaper) addPaper();
    main.classList.toggle("previewing", onPaper);
    list.reveal(target);
    if (target === "paper") scrollTo(0, 0);
    else document.getElementById(target)?.scrollIntoView();
  }

  const listeners = new AbortController();
  const { signal } = listeners;
  const printing = matchMedia("print");
  printing.addEventListener("change", addPaper, { signal });
  addEventListener("beforeprint", addPaper, { signal });
  addEventListener("hashchange", follow, { signal });
  addEventListener("keydown", (event) => onKey(event, list), { signal });
  // A link to where the address already points changes no hash.
  main.addEventListener(
    "click",
    ({ target }) => target instanceof HTMLAnchorElement && target.hash && target.hash === location.hash && follow(),
  );
  document.title = inert(title);
  root.append(header, main);
  if (printing.matches) addPaper();
  follow();
  return () => {
    listeners.abort();
    [header, main].forEach((element) => element.remove());
  };
}
