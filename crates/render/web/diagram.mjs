// Draws who calls what: callers, the contracts in scope and outside code, as three columns.

import { counted, h, listOf, svg } from "./dom.mjs";

/** @import { Page, Party } from "./view.d.ts" */

const BOX = { width: 280, height: 26, pitch: 34, top: 50, lane: 125, margin: 14 };
const MAX_IN_COLUMN = 30;
const MAX_LABEL = 54;
const COLUMN_OF = { anyone: 0, role: 0, contract: 1, outside: 2 };
const HEADINGS = ["Callers", "Contracts in scope", "Outside code"];

/** @param {Party} party */
const keyOf = (party) => `${party.kind} ${party.name}`;

/**
 * Small enough for the box, by a guess at the letters' widths: a hidden page cannot measure them.
 * @param {string} label
 */
const fontSize = (label) =>
  Math.min(13, (BOX.width - 20) / (0.55 * label.length + 0.13 * label.replace(/[^A-Z]/g, "").length));

/**
 * The best connected of each column, each as near as can be to those that it is connected with.
 * @param {Page["flows"]} flows
 */
function arrange(flows) {
  /** @type {Map<string, { party: Party, peers: string[] }>} */
  const nodes = new Map();
  for (const { from, to } of flows) {
    for (const [party, peer] of [
      [from, to],
      [to, from],
    ]) {
      const key = keyOf(party);
      (nodes.get(key) ?? nodes.set(key, { party, peers: [] }).get(key))?.peers.push(keyOf(peer));
    }
  }
  const byDegree = [...nodes.values()].sort((a, b) => b.peers.length - a.peers.length);
  const columns = [0, 1, 2].map((i) => byDegree.filter((it) => COLUMN_OF[it.party.kind] === i).slice(0, MAX_IN_COLUMN));
  for (const index of [0, 2, 1, 0, 2, 1, 0, 2]) {
    const others = columns.filter((_, i) => i !== index);
    const height = new Map(others.flatMap((all) => all.map((it, i) => [keyOf(it.party), (i + 0.5) / all.length])));
    /** @param {{ peers: string[] }} node */
    const pull = ({ peers }) => {
      const known = peers.flatMap((peer) => height.get(peer) ?? []);
      return known.length ? known.reduce((sum, it) => sum + it) / known.length : 1;
    };
    columns[index].sort((a, b) => pull(a) - pull(b));
  }
  return { columns: columns.map((all) => all.map((it) => it.party)), omitted: nodes.size - columns.flat().length };
}

/**
 * @param {Page} page
 * @param {string} marker An id that no other element of the page has.
 */
export function diagram({ flows }, marker) {
  if (flows.length === 0) return null;
  const { columns, omitted } = arrange(flows);
  const tallest = Math.max(...columns.map((column) => column.length));
  const [width, height] = [3 * BOX.width + 2 * BOX.lane + 2 * BOX.margin, BOX.top + tallest * BOX.pitch + 12];
  /** @param {number} column */
  const left = (column) => BOX.margin + column * (BOX.width + BOX.lane);
  const boxes = columns.flatMap((column, c) =>
    column.map((party, i) => ({ party, x: left(c), y: BOX.top + ((i + 0.5) * tallest * BOX.pitch) / column.length })),
  );
  const boxOf = new Map(boxes.map((box) => [keyOf(box.party), box]));

  const arrows = flows.flatMap(({ from, to, functions }) => {
    const [a, b] = [boxOf.get(keyOf(from)), boxOf.get(keyOf(to))];
    if (!a || !b || a === b) return [];
    const start = a.x + BOX.width;
    const bend = a.x === b.x ? start + Math.min(44, 20 + Math.abs(a.y - b.y) / 12) : (start + b.x) / 2;
    const d = `M${start},${a.y} C${bend},${a.y} ${bend},${b.y} ${a.x === b.x ? start + 1 : b.x - 1},${b.y}`;
    const title = svg("title", {}, `${from.name} → ${to.name}: ${functions.join(", ")}`);
    return [
      { ends: [a, b], path: svg("path", { d, class: `flow ${from.kind}`, "marker-end": `url(#${marker})` }, title) },
    ];
  });
  /** @param {unknown} box */
  const light = (box) =>
    arrows.forEach(({ ends, path }) => path.classList.toggle("dim", !!box && !ends.some((it) => it === box)));
  const labels = boxes.map((box) => {
    const { party, x, y } = box;
    const label = party.name.length > MAX_LABEL ? `…${party.name.slice(1 - MAX_LABEL)}` : party.name;
    return svg(
      "g",
      { class: `party ${party.kind}`, pointerenter: () => light(box), pointerleave: () => light(null) },
      svg("title", {}, party.name),
      svg("rect", {
        x,
        y: y - BOX.height / 2,
        width: BOX.width,
        height: BOX.height,
        rx: COLUMN_OF[party.kind] ? 4 : 13,
      }),
      svg("text", { x: x + BOX.width / 2, y, "font-size": fontSize(label) }, label),
    );
  });

  const head = svg("path", { d: "M0,0 L7,3.5 L0,7 z" });
  const picture = svg(
    "svg",
    {
      viewBox: `0 0 ${width} ${height}`,
      role: "img",
      "aria-label": "Callers, the contracts that they call, and the outside code that those call",
    },
    svg(
      "marker",
      {
        id: marker,
        markerWidth: 7,
        markerHeight: 7,
        refX: 7,
        refY: 3.5,
        orient: "auto",
        markerUnits: "userSpaceOnUse",
      },
      head,
    ),
    svg("rect", { class: "boundary", x: left(1) - 44, y: 4, width: BOX.width + 88, height: height - 8, rx: 10 }),
    HEADINGS.map((heading, i) => svg("text", { class: "heading", x: left(i) + BOX.width / 2, y: 26 }, heading)),
    arrows.map((arrow) => arrow.path),
    labels,
  );
  const caption = [
    "Arrows are calls, and the dashed line is the trust boundary.",
    omitted > 0 && ` Not drawn: the least connected ${counted(omitted, "node")}.`,
  ];
  return h(
    "figure",
    { class: "diagram" },
    h("div", { tabindex: 0, role: "group", "aria-label": "Diagram" }, picture),
    callList(flows),
    h("figcaption", {}, caption),
  );
}

/**
 * The same calls in words, for a screen that is too narrow for the picture.
 * @param {Page["flows"]} flows
 */
function callList(flows) {
  const callers = new Map(flows.map(({ from }) => [keyOf(from), from]));
  const items = [...callers].map(([key, { name }]) => {
    const calls = flows.filter(({ from }) => keyOf(from) === key);
    const callees = calls.map(({ to, functions }) => [
      to.name,
      functions.length > 0 && h("small", {}, functions.join(", ")),
    ]);
    return h("li", {}, h("b", {}, name), " calls", listOf(callees));
  });
  return h("ul", { class: "calls" }, items);
}
