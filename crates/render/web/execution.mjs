// How far the fuzzer got: where it started, which lines it reached, and what stopped it.

import { bar, counted, fold, h, listOf, sentence, spelled, table, wrapped } from "./dom.mjs";
import { highlight } from "./source.mjs";

/** @import { BlockedFunction, Child, Execution, Page } from "./view.d.ts" */

/** @type {(page: Page) => HTMLElement | undefined} */
export function fuzzing(page) {
  const { execution } = page.report;
  if (!execution) return undefined;
  const blocked = execution.contracts.flatMap((contract) => contract.blocked);
  const unfinished = execution.files.filter((file) => file.missed.length > 0);
  return h(
    "section",
    { id: "fuzzing" },
    h("h2", {}, "Fuzzing"),
    table("stacked", ["Started from", "Kind", "Deploys", "Its tests"], execution.setups.map(setupRow)),
    table("stacked", ["Contract", "Lines reached", "Never succeeded"], execution.contracts.map(reachRow)),
    unfinished.map((file) =>
      fold({}, [wrapped(file.file), `: ${counted(file.missed.length, "line")} not reached`], () =>
        missedLines(page, file, blocked),
      ),
    ),
  );
}

/** @type {(setup: Execution["setups"][number]) => Child[]} */
function setupRow({ kind, file, contract, problem, deploys, tests_passed, failed_tests }) {
  const failures = failed_tests.map((test) => [
    h("code", {}, test.function ?? test.contract),
    ": ",
    sentence(test.reason),
  ]);
  return [
    [h("b", {}, contract), " in ", wrapped(file)],
    spelled(kind),
    problem ? sentence(`Nothing: ${problem}`) : deploys.join(", "),
    [`${tests_passed} passed`, failures.length > 0 && fold({}, `${failures.length} failed`, () => listOf(failures))],
  ];
}

/** @type {(reach: Execution["contracts"][number]) => Child[]} */
function reachRow({ contract, lines, lines_reached, blocked }) {
  const stops = blocked.map(({ function: name, reason, check }) => [
    h("code", {}, name),
    " ",
    sentence(reason),
    check && [" at ", wrapped(`${check.file}:${check.line}`)],
  ]);
  const track = h("span", { class: "track", "data-status": "ok" }, bar(lines_reached, lines));
  return [contract, [`${lines_reached} of ${lines}`, track], listOf(stops) || "None"];
}

/** @type {(page: Page, reach: Execution["files"][number], blocked: BlockedFunction[]) => HTMLElement} */
function missedLines(page, { file, reached, missed }, blocked) {
  const [ran, neverRan] = [new Set(reached), new Set(missed)];
  const stops = blocked.filter(({ check }) => check?.file === file);
  /** @type {(text: string, number: number) => HTMLElement} */
  const row = (text, number) =>
    h(
      "div",
      { class: `line ${neverRan.has(number) ? "missed" : ran.has(number) ? "reached" : ""}` },
      h("span", {}, number),
      h("code", {}, highlight(text)),
      neverRan.has(number) && h("small", {}, "not reached"),
      stops
        .filter(({ check }) => check?.line === number)
        .map((stop) => h("p", {}, sentence(`\`${stop.function}\` ${stop.reason}`))),
    );
  const excerpts = (page.sourceOf.get(file)?.excerpts ?? []).filter(({ line, lines }) =>
    lines.some((_, i) => neverRan.has(line + i)),
  );
  const blocks = excerpts.map(({ line, lines }, index) => [
    index > 0 && h("div", { class: "line skipped" }, h("span", {}, "⋯")),
    lines.map((text, i) => row(text, line + i)),
  ]);
  return h("figure", { class: "source" }, h("div", {}, blocks));
}
