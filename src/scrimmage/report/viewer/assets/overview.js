// Every test in the page as its latest runs left it, the failing ones first.

import { chooser, hrefTo, searchBox, switcher, syncControls } from "./address.js";
import { clip } from "./cutting.js";
import { index } from "./data.js";
import { fill, groupBy, h, pill, stepFocus } from "./dom.js";
import { wordsOf } from "./filter.js";
import { runsOfTest } from "./heading.js";
import { counted, dated, dollars, duration, figure, onOneLine } from "./words.js";

const WORST_FIRST = ["FAIL", "TIMEOUT", "ERROR", "PASS", "SKIP"];
const [MOST_SQUARES, LONGEST_WHY] = [20, 220];

const total = (runs, amount) => runs.reduce((sum, run) => sum + (amount(run) ?? 0), 0);
const withTokens = (runs) => runs.filter((run) => Number.isFinite(run.metrics.total_tokens));
const byStatus = (a, b) => WORST_FIRST.indexOf(a.status) - WORST_FIRST.indexOf(b.status);
const byName = (a, b) => a.test.decisive.name.localeCompare(b.test.decisive.name, "en", { numeric: true });

function entryOf(test) {
  const { status, decisive, latest, searched } = test;
  // Most runs of a search are meant to fail. Only its findings count.
  const counting = searched ? latest.filter((run) => run.findings.length || run === decisive) : latest;
  const failures = searched && status === "PASS" ? [] : counting.flatMap((run) => run.failures);
  const words = [
    decisive.name,
    decisive.test_id,
    ...decisive.tags,
    ...failures.flatMap((one) => [one.check, one.message]),
  ];
  const flaky = !searched && status === "PASS" && latest.some((run) => run.status !== "PASS");
  const checks = new Set(failures.map((failure) => failure.check));
  return { test, status, flaky, checks, haystack: words.join(" ").toLowerCase() };
}

// An error is Scrimmage's failure and says nothing of the team, so it is left out of the rate.
function passRate(runs) {
  const judged = runs.filter((run) => !run.test.searched && !["ERROR", "SKIP"].includes(run.status));
  const passed = judged.filter((run) => run.status === "PASS").length;
  return judged.length ? `${passed} of ${judged.length}` : undefined;
}

export class Overview {
  title = "Runs";
  section = "runs";
  keys = { j: () => this.#focus(1), k: () => this.#focus(-1) };

  constructor() {
    this.entries = index.tests.map(entryOf).sort((a, b) => byStatus(a, b) || byName(a, b));
    const statuses = [...groupBy(this.entries, (entry) => entry.status)].map(([status, entries]) => [
      status,
      `${status} ${entries.length}`,
    ]);
    const options = (names) => [...new Set(names)].sort().map((name) => [name, name]);
    const checks = options(this.entries.flatMap((entry) => [...entry.checks]));
    const tags = options(index.tests.flatMap((test) => test.decisive.tags));
    this.body = h("tbody");
    const columns = ["Status", "Test", "Runs", "Last run", "Passed", "Mean time", "Mean tokens"].map((name) =>
      h("th", name),
    );
    this.node = h(
      "div.page",
      tiles(),
      h(
        "section.panel",
        h(
          "div.toolbar",
          searchBox("find", "Filter tests"),
          checks.length > 0 && chooser("check", "Any broken check", checks),
          tags.length > 0 && chooser("tag", "Any tag", tags),
          switcher("status", [["", `All ${this.entries.length}`], ...statuses]),
        ),
        h("table.tests", h("thead", h("tr", columns)), this.body),
      ),
    );
  }

  show(state) {
    const words = wordsOf(state.find);
    const shown = this.entries.filter(
      (entry) =>
        (!state.status || entry.status === state.status) &&
        (!state.check || entry.checks.has(state.check)) &&
        (!state.tag || entry.test.decisive.tags.includes(state.tag)) &&
        words.every((word) => entry.haystack.includes(word)),
    );
    const rows = shown.map((entry) => (entry.row ??= testRow(entry)));
    fill(this.body, rows.length ? rows : h("tr", h("td.empty", { colspan: 7 }, "No test matches.")));
    syncControls(this.node, state);
  }

  toResults() {
    this.body.querySelector("a.name")?.focus();
  }

  #focus(way) {
    stepFocus(this.body.querySelectorAll("a.name"), way);
  }
}

function tiles() {
  const runs = index.tests.flatMap((test) => test.latest);
  const green = index.tests.filter((test) => test.status === "PASS").length;
  const tested = index.tests.filter((test) => test.status !== "SKIP").length;
  const errors = runs.filter((run) => run.status === "ERROR").length;
  const searched = runs.filter((run) => run.test.searched).length;
  const apart = [errors && counted(errors, "error"), searched && `${searched} by hunt or explore`].filter(Boolean);
  const cost = total(runs, (run) => run.metrics.total_cost_usd);
  const tile = (amount, label, tone = "none") =>
    amount && h("div.panel.tile", { "data-tone": tone }, h("b", amount), h("span.muted", label));
  return h(
    "div.tiles",
    tile(`${green} of ${tested}`, "tests passed", green === tested ? "good" : "bad"),
    tile(passRate(runs), `runs passed${apart.length ? `, not counting ${apart.join(" and ")}` : ""}`),
    tile(
      duration(total(runs, (run) => run.duration_ms) / 1000),
      runs.length < index.runs.length ? "in the latest runs" : "in all runs",
    ),
    tile(tokens(runs), `tokens${cost ? `, ${dollars(cost)}` : ""}`),
    tile([...new Set(runs.map((run) => run.mode))].join(", "), "models"),
  );
}

function tokens(runs, among = 1) {
  return withTokens(runs).length ? figure(Math.round(total(runs, (run) => run.metrics.total_tokens) / among)) : "–";
}

function testRow({ test, flaky, status }) {
  const { runs, latest, decisive } = test;
  const [failure] = status === "PASS" ? [] : decisive.failures;
  const findings = latest.flatMap((run) => run.findings);
  const fixed = findings.filter((finding) => finding.fixed).length;
  const tally = `${counted(findings.length, "finding")}${fixed ? `, ${fixed} fixed since` : ""}`;
  // The keyboard gets to these runs through the button, rather than by a stop for each.
  const square = (run) => {
    const label = `Run ${run.number}, ${dated(run.started)}: ${run.status}`;
    const attributes = { href: hrefTo({ run: run.id }), "data-status": run.status, title: label, "aria-label": label };
    return h(latest.includes(run) ? "a.square" : "a.square.earlier", { ...attributes, tabindex: -1 });
  };
  const squares = [runs.length > MOST_SQUARES && h("span.muted", "…"), runs.slice(-MOST_SQUARES).map(square)];
  const amount = (label, text) => h("td.amount", { "data-label": label }, text ?? "–");
  return h(
    "tr",
    h("td", pill(status)),
    h(
      "td.test",
      h("a.name", { href: hrefTo({ run: decisive.id }) }, decisive.name),
      flaky && pill("flaky"),
      decisive.tags.map((tag) => h("span.tag", tag)),
      failure &&
        h(
          "div.why",
          { title: failure.message },
          h("b", failure.check),
          ` ${clip(onOneLine(failure.message.trim().split("\n")[0]), LONGEST_WHY)}`,
        ),
      findings.length > 0 && h("div", h("a", { href: hrefTo({ view: "findings" }) }, tally)),
    ),
    h("td.past", h("div.squares", squares, runs.length > 1 && runsOfTest(test))),
    amount("Last run", dated(latest.at(-1).started)),
    amount("Passed", passRate(latest)),
    amount("Mean time", duration(total(latest, (run) => run.duration_ms) / latest.length / 1000)),
    amount("Mean tokens", tokens(latest, withTokens(latest).length)),
  );
}
