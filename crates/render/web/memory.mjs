// What outlasts a reload: the theme, and the reader's place in each entry of the tab's history.

/** @param {"localStorage" | "sessionStorage"} name */
function storage(name) {
  /** For a browser that forbids storage, or whose storage is full. */
  const unsaved = new Map();
  return {
    /** @type {(key: string) => any} */
    get(key) {
      try {
        return unsaved.has(key)
          ? unsaved.get(key)
          : (JSON.parse(window[name].getItem(`miesc-${key}`) ?? "null") ?? undefined);
      } catch {
        return undefined;
      }
    },
    /** @type {(key: string, value: unknown) => void} */
    set(key, value) {
      try {
        if (value === undefined) window[name].removeItem(`miesc-${key}`);
        else window[name].setItem(`miesc-${key}`, JSON.stringify(value));
        unsaved.delete(key);
      } catch {
        unsaved.set(key, value);
      }
    },
  };
}

export const tabStorage = storage("sessionStorage");
const browserStorage = storage("localStorage");

export function applyTheme() {
  document.documentElement.style.colorScheme = browserStorage.get("theme") ?? "";
}

export function switchTheme() {
  const chosen = document.documentElement.style.colorScheme;
  const isDark = chosen ? chosen === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  browserStorage.set("theme", isDark ? "light" : "dark");
  applyTheme();
}

/**
 * The current entry of the history: what was kept when the reader was last here, and the means to keep more.
 * @returns {{ recalled: any, keep: (place: object) => void }}
 */
export function visit() {
  // The page is drawn too late for the browser to scroll it.
  history.scrollRestoration = "manual";
  const id = history.state?.visit ?? Math.random().toString(36).slice(2);
  // Browsers limit how often this may be called, so the entry holds only a key.
  if (!history.state?.visit) history.replaceState({ visit: id }, "");
  return {
    recalled: tabStorage.get(`visit-${id}`),
    keep: (place) => void (history.state?.visit === id && tabStorage.set(`visit-${id}`, place)),
  };
}
