// Every test in the page, the failing ones first.

import { chooser, hrefTo, searchBox, switcher, syncControls } from "./address.js";
import { index, runsByTest } from "./data.js";
import { counted, dollars, duration, fill, groupBy, h, pill } from "./dom.js";

const WORST_FIRST = ["FAIL", "TIMEOUT", "ERROR", "PASS", "SKIP"];

const total = (runs, figure) => runs.reduce((sum, run) => sum + (figure(run) ?? 0), 0);
const withTokens = (runs) => runs.filter((run) => Number.isFinite(run.metrics.total_tokens));
const byStatus = (a, b) => WORST_FIRST.indexOf(a.status) - WORST_FIRST.indexOf(b.status);

function testOf(runs) {
  // An attempt is superseded by the next, which is stored beside it.
  const attempt = (run, number) => `${run.dir.replace(/[^/]*$/, "")} ${run.repeat} ${number}`;
  const attempts = new Set(runs.map((run) => attempt(run, run.attempt)));
  const final = runs.filter((run) => !attempts.has(attempt(run, run.attempt + 1)));
  const [worst] = final.sort(byStatus);
  const checks = new Set(runs.flatMap((run) => run.failures.map((failure) => failure.check)));
  const words = [
    worst.name,
    worst.test_id,
    ...worst.tags,
    ...worst.failures.map((failure) => `${failure.check} ${failure.message}`),
  ];
  const flaky = worst.status === "PASS" && runs.some((run) => run.status !== "PASS");
  return { runs, worst, flaky, checks, status: worst.status, haystack: words.join(" ").toLowerCase() };
}

// An error is Scrimmage's failure and says nothing of the team, so it is left out of the rate.
function passRate(runs) {
  const judged = runs.filter((run) => !["ERROR", "SKIP"].includes(run.status));
  const passed = judged.filter((run) => run.status === "PASS").length;
  return { passed, judged: judged.length };
}

export class Overview {
  title = "Runs";
  keys = { j: () => this.#focus(1), k: () => this.#focus(-1) };

  constructor() {
    this.tests = [...runsByTest.values()].map(testOf).sort(byStatus);
    const statuses = [...groupBy(this.tests, (test) => test.status)].map(([status, tests]) => [
      status,
      `${status} ${tests.length}`,
    ]);
    const options = (names) => [...new Set(names)].sort().map((name) => [name, name]);
    const checks = options(this.tests.flatMap((test) => [...test.checks]));
    const tags = options(index.runs.flatMap((run) => run.tags));
    this.body = h("tbody");
    const columns = ["Status", "Test", "Runs", "Passed", "Mean time", "Mean tokens"].map((name) => h("th", name));
    this.node = h(
      "div.page",
      this.#tiles(),
      h(
        "section.panel",
        h(
          "div.toolbar",
          searchBox("find", "Filter tests"),
          checks.length > 0 && chooser("check", "Any broken check", checks),
          tags.length > 0 && chooser("tag", "Any tag", tags),
          switcher("status", [["", `All ${this.tests.length}`], ...statuses]),
        ),
        h("table.tests", h("thead", h("tr", columns)), this.body),
      ),
    );
  }

  show(state) {
    const words = (state.find ?? "").toLowerCase().split(/\s+/);
    const shown = this.tests.filter(
      (test) =>
        (!state.status || test.status === state.status) &&
        (!state.check || test.checks.has(state.check)) &&
        (!state.tag || test.worst.tags.includes(state.tag)) &&
        words.every((word) => test.haystack.includes(word)),
    );
    const rows = shown.map((test) => (test.row ??= testRow(test)));
    fill(this.body, rows.length ? rows : h("tr", h("td.empty", { colspan: 6 }, "No test matches.")));
    syncControls(this.node, state);
  }

  #tiles() {
    const { runs } = index;
    const { passed, judged } = passRate(runs);
    const green = this.tests.filter((test) => test.status === "PASS").length;
    const tested = this.tests.filter((test) => test.status !== "SKIP").length;
    const errors = runs.filter((run) => run.status === "ERROR").length;
    const cost = total(runs, (run) => run.metrics.total_cost_usd);
    const tile = (figure, label, tone = "none") =>
      h("div.panel.tile", { "data-tone": tone }, h("b", figure), h("span.muted", label));
    return h(
      "div.tiles",
      tile(`${green} of ${tested}`, "tests passed", green === tested ? "good" : "bad"),
      tile(`${passed} of ${judged}`, `runs passed${errors ? `, and ${counted(errors, "error")} apart` : ""}`),
      tile(duration(total(runs, (run) => run.duration_ms) / 1000), "in all runs"),
      tile(tokens(runs), `tokens${cost ? `, ${dollars(cost)}` : ""}`),
      tile([...new Set(runs.map((run) => run.mode))].join(", "), "models"),
    );
  }

  #focus(way) {
    const links = [...this.body.querySelectorAll("a.name")];
    links[links.indexOf(document.activeElement) + way]?.focus();
  }
}

function tokens(runs, among = 1) {
  if (!withTokens(runs).length) return "–";
  return Math.round(total(runs, (run) => run.metrics.total_tokens) / among).toLocaleString("en");
}

function testRow({ runs, worst, flaky, status }) {
  const { passed, judged } = passRate(runs);
  const [failure] = worst.failures;
  const square = (run, number) => {
    const label = `Run ${number + 1}, seed ${run.seed}: ${run.status}`;
    return h("a.square", {
      href: hrefTo({ run: run.id }),
      "data-status": run.status,
      title: label,
      "aria-label": label,
    });
  };
  return h(
    "tr",
    h("td", pill(status)),
    h(
      "td",
      h("a.name", { href: hrefTo({ run: worst.id }) }, worst.name),
      flaky && pill("flaky"),
      worst.tags.map((tag) => h("span.tag", tag)),
      failure && h("div.why", h("b", failure.check), ` ${failure.message}`),
    ),
    h("td", h("div.squares", runs.map(square))),
    h("td", judged ? `${passed} of ${judged}` : "–"),
    h("td", duration(total(runs, (run) => run.duration_ms) / runs.length / 1000)),
    h("td", tokens(runs, withTokens(runs).length)),
  );
}
