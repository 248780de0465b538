// How much a search tried, and what came of each fault.

import { hrefTo } from "./address.js";
import { h } from "./dom.js";
import { counted, figure } from "./words.js";

// The worst is last.
const OUTCOMES = [
  { key: "recovered", word: "recovered", tone: "good", meaning: "went on, and passed" },
  { key: "failed_loudly", word: "loud", tone: "plain", meaning: "exited with an error" },
  { key: "wrong_result", word: "wrong", tone: "bad", meaning: "exited 0, and a check failed" },
  { key: "hung", word: "hung", tone: "bad", meaning: "did not end" },
];

export function coverageOf({ shares, covered }) {
  const share = ([label, reached, all]) =>
    h(
      "div.share",
      h("div", h("b", `${figure(reached)} of ${figure(all)}`), " ", h("span.muted", label)),
      h("div.gauge", h("div", { style: { width: `${(100 * reached) / all}%` } })),
    );
  return [
    shares.length > 0 && h("div.shares", shares.map(share)),
    h(
      "ul.sentences",
      covered.map((sentence) => h("li", sentence)),
    ),
  ];
}

const worstOf = (cell) => OUTCOMES.findLast(({ key }) => cell[key]);
const outcomeWord = ({ word, tone }) => h("span.pill", { "data-tone": tone }, word);

// Whichever are fewer, the agents or the faults, go across, so that it fits a narrow screen.
export function faultTable(cells) {
  const names = (key) =>
    [...new Set(cells.map((cell) => cell[key]))].sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  const [down, across] = names("fault").length > names("agent").length ? ["fault", "agent"] : ["agent", "fault"];
  const cellAt = (row, column) => {
    const cell = cells.find((one) => one[down] === row && one[across] === column);
    if (!cell) return h("td.muted", { title: "Not tried" }, "–");
    const counts = OUTCOMES.filter(({ key }) => cell[key]).map(
      ({ key, meaning }) => `${counted(cell[key], "run")} ${meaning}`,
    );
    const word = outcomeWord(worstOf(cell));
    return h("td", { title: counts.join("\n") }, cell.run ? h("a", { href: hrefTo({ run: cell.run }) }, word) : word);
  };
  const columns = names(across);
  const head = h(
    "tr",
    h("td"),
    columns.map((name) => h("th", { scope: "col" }, name)),
  );
  const line = (row) =>
    h(
      "tr",
      h("th", { scope: "row" }, row),
      columns.map((column) => cellAt(row, column)),
    );
  const met = OUTCOMES.filter((outcome) => cells.some((cell) => worstOf(cell) === outcome));
  return [
    h("div.wide", { tabindex: 0 }, h("table.faults", h("thead", head), h("tbody", names(down).map(line)))),
    h(
      "p.muted",
      "A cell has the worst of its runs. ",
      met.map(({ word, meaning }) => [h("b", word), `: ${meaning}. `]),
    ),
  ];
}
