// Which run this is, and the ways from it to other runs.

import { hrefTo } from "./address.js";
import { index, outlines } from "./data.js";
import { h, pill } from "./dom.js";
import { runPicker } from "./picker.js";
import { counted, dated, dollars, dotted, duration, figure } from "./words.js";

export function runHeading(run, name = run.name) {
  const { model_calls: calls, total_tokens: tokens, total_cost_usd: cost } = run.metrics;
  const notes = [
    `run ${run.number} of ${run.test.runs.length}`,
    dated(run.started),
    `models: ${run.mode}`,
    `seed ${run.seed}`,
    run.attempt > 1 && `attempt ${run.attempt}`,
    duration(run.duration_ms / 1000),
    calls && counted(calls, "model call"),
    callCount("HTTP call", run.metrics.http_calls, run.metrics.http_failures),
    callCount("MCP call", run.metrics.mcp_calls, run.metrics.mcp_failures),
    tokens && counted(tokens, "token"),
    cost && dollars(cost),
  ];
  return h("div.title", pill(run.status), h("h1", name), h("span.muted", dotted(notes)));
}

function callCount(noun, calls, failures) {
  if (failures) return `${counted(calls, noun)} (${figure(failures)} failed)`;
  return calls && counted(calls, noun);
}

export const runsOfTest = (test) =>
  runPicker(
    counted(test.runs.length, "run"),
    "Runs of this test",
    () => test.runs.toReversed(),
    (run) => hrefTo({ run: run.id }),
  );

export function otherRuns(run) {
  const likeness = (other) => 2 * (other.test === run.test) + (other.status !== run.status);
  const others = () =>
    index.runs
      .filter((other) => other.id !== run.id)
      .sort((a, b) => likeness(b) - likeness(a) || b.test.ended - a.test.ended || b.number - a.number);
  return h(
    "div.actions",
    run.test.runs.length > 1 && runsOfTest(run.test),
    index.runs.length > 1 &&
      runPicker("Compare with…", "Compare with", others, (other) => hrefTo({ run: run.id, vs: other.id })),
  );
}

// So that an old failure is not taken for how the test stands.
export function supersededNote(run) {
  const { latest, decisive, status } = run.test;
  if (latest.includes(outlines.get(run.id))) return undefined;
  const link = h("a", { href: hrefTo({ run: decisive.id }) }, `run ${decisive.number}, ${dated(decisive.started)}`);
  return h("p.note", "This run has been superseded. The test's result is ", pill(status), " from ", link, ".");
}
