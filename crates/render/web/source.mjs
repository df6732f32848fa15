// Highlighted Solidity, and an auditor's Markdown.

import { counted, h, webLink } from "./dom.mjs";

/** @import { Child, Location, Page, Prose } from "./view.d.ts" */

/** A longer block of code may go on over the page. */
const MAX_UNBROKEN_LINES = 24;
/** A table's cell may break a longer word, such as an address, and in a table with more columns any word. */
const [MAX_UNBROKEN_WORD, MAX_ROOMY_COLUMNS] = [13, 6];
const KEYWORDS =
  "abstract anonymous assembly break calldata catch constant constructor continue contract delete do else emit enum " +
  "error event external fallback for function if immutable import indexed interface internal is let library mapping " +
  "memory modifier new override payable pragma private public pure receive return returns revert storage struct " +
  "switch throw transient try unchecked using view virtual while";
const TOKEN = new RegExp(
  [
    // An excerpt can start within a block comment, which a leading star gives away.
    String.raw`(?<comment>//.*|/\*.*?(?:\*/|$)|^\s*\*/|^\s*\*(?=$| @| [A-Z].* .* ).*?(?:\*/|$))`,
    String.raw`(?<string>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')`,
    String.raw`\b(?<number>\d[\w.]*|true|false|wei|gwei|ether)\b`,
    String.raw`\b(?<keyword>${KEYWORDS.replaceAll(" ", "|")})\b`,
    String.raw`\b(?<type>address|bool|string|bytes\d*|u?int\d*|msg|tx|block|this)\b`,
  ].join("|"),
  "g",
);

/**
 * @param {string} line
 * @param {[number, number]} marked The code points to mark, from and to.
 * @returns {Child[]}
 */
export function highlight(line, marked = [0, 0]) {
  const [from, to] = marked.map((count) => [...line].slice(0, count).join("").length);
  /** @type {Child[]} */
  const parts = [];
  let done = 0;
  /** @type {(end: number, kind?: string) => void} */
  const emit = (end, kind) => {
    for (const cut of [Math.min(from, end), Math.min(to, end), end]) {
      if (cut <= done) continue;
      const text = kind ? h("span", { class: kind }, line.slice(done, cut)) : line.slice(done, cut);
      parts.push(done >= from && cut <= to ? h("mark", {}, text) : text);
      done = cut;
    }
  };
  for (const match of line.matchAll(TOKEN)) {
    emit(match.index);
    emit(match.index + match[0].length, Object.entries(match.groups ?? {}).find(([, text]) => text)?.[0]);
  }
  emit(line.length);
  return parts;
}

/**
 * The code around a finding, with its related places: in the same block if they share a file.
 * @param {Page} page
 * @param {Location} at
 * @param {(Location & { note: string })[]} related
 */
export function sourceBlocks(page, at, related) {
  const places = [{ ...at, note: "" }, ...related].filter((place) => place.code_snippet);
  return [...new Set(places.map((place) => place.file))].map((file) => {
    const marks = places.filter((place) => place.file === file);
    /** @type {Map<number, string>} */
    const lines = new Map();
    for (const excerpt of file === at.file ? (page.sourceOf.get(file)?.excerpts ?? []) : []) {
      if (excerpt.line <= at.line && at.line < excerpt.line + excerpt.lines.length) {
        around(excerpt, at).forEach(([number, text]) => lines.set(number, text));
      }
    }
    for (const mark of marks) {
      mark.code_snippet.split("\n").forEach((text, i) => lines.has(mark.line + i) || lines.set(mark.line + i, text));
    }
    const main = file === at.file ? at : undefined;
    const kind = lines.size > MAX_UNBROKEN_LINES ? "source long" : "source";
    return h("figure", { class: kind }, h("figcaption", {}, file), h("div", {}, rows(lines, marks, main)));
  });
}

/** @type {(excerpt: { line: number, lines: string[] }, at: Location) => [number, string][]} */
function around(excerpt, at) {
  const first = Math.max(excerpt.line, at.line - 6);
  return excerpt.lines.slice(first - excerpt.line, at.end_line + 7 - excerpt.line).map((text, i) => [first + i, text]);
}

/** @type {(lines: Map<number, string>, marks: (Location & { note: string })[], main?: Location) => Child[]} */
function rows(lines, marks, main) {
  const sorted = [...lines].sort(([a], [b]) => a - b);
  const indent = Math.min(...sorted.map(([, text]) => text.search(/\S/)).filter((width) => width >= 0));
  return sorted.map(([number, text], i) => {
    const isMain = main && main.line <= number && number <= main.end_line;
    const notes = new Set(marks.filter((mark) => mark.note && mark.line === number).map((mark) => mark.note));
    /** @type {[number, number]} */
    const marked = [0, 0];
    // A long stretch shows well enough by its background.
    if (isMain && main.end_line - main.line < 2) {
      const start = (number === main.line ? main.snippet_column : 1) + indent;
      marked[0] = Math.max(0, number === main.line ? main.column - start : text.search(/\S/) - indent);
      marked[1] = number === main.end_line ? Math.max(0, main.end_column - start) : text.length;
    }
    return [
      i > 0 && sorted[i - 1][0] < number - 1 && h("div", { class: "line skipped" }, h("span", {}, "⋯")),
      h(
        "div",
        { class: `line ${isMain ? "main" : notes.size ? "related" : ""}` },
        h("span", {}, number),
        h("code", {}, highlight(text.slice(indent), marked)),
        [...notes].map((note) => h("p", {}, note.split(/`([^`]+)`/).join(""))),
      ),
      isMain && number < main.end_line && !lines.has(number + 1) && cutSign(main.end_line - number),
    ];
  });
}

/** @param {number} lines */
const cutSign = (lines) =>
  h("div", { class: "line main cut" }, h("span", {}, "⋯"), h("small", {}, `and ${counted(lines, "more line")}`));

/** @param {string} solidity */
export const codeBlock = (solidity) =>
  h(
    "pre",
    { class: "code" },
    solidity
      .trimEnd()
      .split("\n")
      .map((line) => [highlight(line), "\n"]),
  );

/**
 * Text that may break within its long words, so that a table stays within the page and short words stay whole.
 * @param {string} text
 */
const breakable = (text) =>
  text.split(/(\s+)/).map((word) => (word.length > MAX_UNBROKEN_WORD ? h("span", { class: "long-word" }, word) : word));

/** @type {(page: Page, markdown: string) => HTMLElement} */
export function prose(page, markdown) {
  const nodes = page.proseOf.get(markdown) ?? [];
  return h(
    "div",
    { class: "prose" },
    nodes.map((node) => proseNode(node, false)),
  );
}

/** @type {(node: Prose, inTable: boolean) => Child} */
function proseNode(node, inTable) {
  if (typeof node === "string") return inTable ? breakable(node) : node;
  const { tag, detail, children } = node;
  if (tag === "pre" && detail === "solidity") return codeBlock(children.join(""));
  const content = children.map((child) => proseNode(child, inTable || tag === "table"));
  if (tag === "a") return webLink(detail ?? "", content);
  if (tag === "table") {
    const [head] = children;
    return h(
      tag,
      { class: typeof head === "object" && head.children.length > MAX_ROOMY_COLUMNS && "crowded" },
      content,
    );
  }
  return h(tag, { start: tag === "ol" && detail }, tag === "thead" ? h("tr", {}, content) : content);
}
