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

// What the faults that a search chooses do.
const FAULTS = new Map([
  ["bad_args", "the model calls a tool with wrong arguments"],
  ["cut_stream", "the reply breaks off halfway"],
  ["decline", "the model refuses to help"],
  ["disconnect", "the connection drops"],
  ["empty", "the reply is empty"],
  ["lost_reply", "the call has its effect, and its reply is lost"],
  ["malformed", "the reply is not JSON"],
  ["overflow", "the prompt is refused as too long"],
  ["repeat", "the model keeps saying the same"],
  ["stream_error", "the stream ends in an error"],
  ["tool_error", "the MCP tool fails"],
  ["truncate", "the reply runs into the token limit"],
  ["unknown_tool", "the model calls a tool that does not exist"],
]);

// Of a label such as "429", "3×500" or "lasting empty".
function meaningOf(label) {
  const [, lasting, times, kind] = label.match(/^(lasting )?(?:(\d+)×)?(.*)/);
  const what = /^\d+$/.test(kind) ? `the answer is HTTP ${kind}` : FAULTS.get(kind);
  return what && `${what}${lasting ? ", on every retry too" : times ? `, ${times} times in a row` : ""}`;
}

const heading = (scope, key, name) =>
  h("th", { scope }, name, key === "fault" && meaningOf(name) && h("small.muted", meaningOf(name)));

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
    columns.map((name) => heading("col", across, name)),
  );
  const line = (row) =>
    h(
      "tr",
      heading("row", down, row),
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
