// One run: its verdicts, its lanes, its events, and how things stood at the selected one.

import { chooser, go, hrefTo, searchBox, switcher, syncControls } from "./address.js";
import { index, runsByTest } from "./data.js";
import { detailOf } from "./detail.js";
import { asText, counted, dollars, duration, facts, fill, firstWhere, h, pill } from "./dom.js";
import { isRoutine } from "./marks.js";
import { Rows, eventLine } from "./rows.js";
import { ESCAPES } from "./screen.js";
import { isTaskEvent, revealCurrentTask, taskGraph } from "./tasks.js";
import { Player } from "./terminal.js";
import { Timeline, usualAxis } from "./timeline.js";

const LEGEND = {
  task: "task",
  model: "model call",
  tool: "tool",
  outside: "HTTP, MCP",
  message: "message",
  good: "approved",
  warn: "rejected",
  fault: "fault",
};
const [MOST_CHIPS, MOST_CHOICES, LEGIBLE_EVENTS] = [8, 300, 400];

export class RunView {
  #filter;
  #players = new Map();

  constructor(run) {
    if (!run.events.length) throw new Error(`The history of ${run.name} is empty: the run ended before it began.`);
    this.run = run;
    this.title = run.name;
    this.timeline = new Timeline(run, { select: this.select, zoom: (window) => go({ window }) });
    this.rows = new Rows("Events", (event) => eventLine(event, this.cited.includes(event)), this.select);
    this.tabs = Object.entries({
      tasks: run.events.some(isTaskEvent),
      terminal: run.casts.length,
      output: run.logs.length,
      metrics: true,
    })
      .filter(([, present]) => present)
      .map(([tab]) => [tab, tab[0].toUpperCase() + tab.slice(1)]);
    this.detail = h("section.panel.detail", { "aria-label": "Selected event" });
    [this.side, this.picker] = [h("div.column"), h("div.picker")];
    this.failures = run.broken.map((failure, number) => this.#failure(failure, number));
    const agents = this.timeline.lanes.filter((lane) => lane.name !== null).map((lane) => [lane.name, lane.name]);
    this.node = h(
      "div.run",
      h("div.titlebar", runHeading(run), comparisons(run)),
      this.failures.length > 0 && h("div.failures", this.failures),
      passedChecks(run),
      h("section.panel.lanes", this.#tools(), this.timeline.node),
      h(
        "div.panels",
        h(
          "section.panel",
          h("div.toolbar", searchBox("find", "Filter events"), chooser("agent", "All agents", agents)),
          this.rows.node,
        ),
        this.detail,
        h("section.panel.side", h("div.toolbar", switcher("tab", this.tabs), this.picker), this.side),
      ),
    );
  }

  keys = {
    j: () => this.#step(this.rows.items, 1),
    k: () => this.#step(this.rows.items, -1),
    ArrowRight: () => this.#step(this.#sameAgent(), 1),
    ArrowLeft: () => this.#step(this.#sameAgent(), -1),
    n: () => this.#stepCited(1),
    p: () => this.#stepCited(-1),
    "+": () => this.timeline.zoomBy(0.5),
    "=": () => this.timeline.zoomBy(0.5),
    "-": () => this.timeline.zoomBy(2),
    0: () => go({ window: null }),
    "[": () => this.timeline.pan(-0.4),
    "]": () => this.timeline.pan(0.4),
  };

  select = (event, more = {}) => {
    const { timeline } = this;
    go({
      event: event.seq,
      ...(timeline.shows(event) ? {} : { window: timeline.windowAt(timeline.place(event)) }),
      ...more,
    });
  };

  show(state) {
    const { run } = this;
    const failure = run.broken[state.failure ?? 0];
    this.cited = this.#citedBy(failure);
    // With nothing chosen, the page opens where the run went wrong.
    const selected = run.at(+state.event) ?? this.cited.at(-1) ?? run.events.at(-1);
    const axis = ["time", "steps"].includes(state.axis) ? state.axis : usualAxis(run);
    const [tab] = this.tabs.find(([name]) => name === state.tab) ?? this.tabs[0];
    this.node.dataset.tab = tab;
    this.failures.forEach((card, number) => card.classList.toggle("current", run.broken[number] === failure));
    if (selected !== this.selected) fill(this.detail, detailOf(run, selected, this.select));
    this.selected = selected;
    this.timeline.show({ axis, window: state.window, selected, cited: this.cited });
    this.rows.show(this.#matching(state), selected);
    syncControls(this.node, { ...state, axis, tab, file: this.#showSide(tab, state.file) });
  }

  #citedBy(failure) {
    return (failure?.events ?? [])
      .map((seq) => this.run.at(seq))
      .filter(Boolean)
      .sort((a, b) => a.seq - b.seq);
  }

  #failure(failure, number) {
    const cited = this.#citedBy(failure);
    const jump = (event) => {
      const changes = { failure: number, find: null, agent: null };
      const { timeline } = this;
      if (!event) return go(changes);
      if (this.run.events.length > LEGIBLE_EVENTS) {
        const ends = [-1, 1].map((way) => timeline.place(this.run.events[event.place + way * 60] ?? event));
        changes.window = timeline.windowAt(timeline.place(event), (ends[1] - ends[0]) / (timeline.to - timeline.from));
      }
      this.select(event, changes);
    };
    const compared = ["expected", "actual"].filter((key) => key in failure).map((key) => [key, failure[key]]);
    return h(
      "div.failure",
      h(
        "button.verdict",
        { onclick: () => jump(cited.at(-1)) },
        h("b", failure.check),
        h("span", failure.message),
        !this.run.failures.includes(failure) && h("span.muted", " (as expected)"),
      ),
      h(
        "div.chips",
        cited
          .slice(-MOST_CHIPS)
          .map((event) => h("button.chip", { onclick: () => jump(event) }, `#${event.seq} ${event.type}`)),
      ),
      compared.length > 0 && h("details", h("summary", "Expected and actual"), facts(compared)),
    );
  }

  #tools() {
    const button = (sign, label, key) =>
      h("button", { "aria-label": label, title: label, onclick: this.keys[key] }, sign);
    const axes = switcher("axis", [
      ["steps", "Even steps"],
      ["time", "True time"],
    ]);
    axes.addEventListener("click", () => go({ window: null }), true); // A window is in the units of its axis.
    const legend = Object.entries(LEGEND).filter(([tone]) => tone !== "outside" || this.run.callsOutside);
    return h(
      "div.toolbar",
      h(
        "div.legend",
        legend.map(([tone, label]) => h("span", { "data-tone": tone }, label)),
      ),
      axes,
      h(
        "div.switcher",
        button("−", "Zoom out", "-"),
        button("Fit", "Show the whole run", 0),
        button("+", "Zoom in", "+"),
      ),
    );
  }

  #matching({ find = "", agent }) {
    if (this.#filter === JSON.stringify([find, agent])) return this.rows.items;
    this.#filter = JSON.stringify([find, agent]);
    const words = find.toLowerCase().split(/\s+/).filter(Boolean);
    const haystack = (event) =>
      (event.haystack ??= `#${event.seq} ${event.type} ${event.agent ?? ""} ${event.text}`.toLowerCase());
    const matches = (event) =>
      words.length ? words.every((word) => haystack(event).includes(word)) : !isRoutine(event);
    return this.run.events.filter((event) => (!agent || event.agent === agent) && matches(event));
  }

  // Returns the name of the file that it shows, if any.
  #showSide(tab, file) {
    const { run, selected } = this;
    const files = { terminal: run.casts, output: run.logs }[tab] ?? [];
    const [name, content] =
      files.find(([one]) => one === file) ??
      files.find(([one]) => one === selected?.agent && tab === "terminal") ??
      files[0] ??
      [];
    const changed = this.shownSide !== `${tab} ${name}`;
    this.shownSide = `${tab} ${name}`;
    if (changed)
      fill(
        this.picker,
        files.length > 0 &&
          switcher(
            "file",
            files.map(([one]) => [one, one]),
          ),
      );
    if (tab === "tasks") {
      const { scrollTop = 0, scrollLeft = 0 } = changed ? {} : this.side.firstChild;
      fill(this.side, taskGraph(run, selected, this.select)).firstChild.scrollTo(scrollLeft, scrollTop);
      revealCurrentTask(this.side.firstChild);
    } else if (tab === "terminal") {
      const player = this.#players.get(name) ?? this.#players.set(name, new Player(name, content)).get(name);
      if (changed) fill(this.side, player.node);
      player.jump(selected.t);
    } else if (changed && tab === "output") {
      fill(this.side, h("pre.code.scroll.padded", { tabindex: 0 }, content.replace(ESCAPES, "")));
    } else if (changed) {
      const figures = Object.entries(run.metrics).map(([figure, value]) => [figure, +value.toFixed(4)]);
      fill(this.side, h("div.scroll.padded", facts([["folder", run.dir], ...figures])));
    }
    return name;
  }

  #sameAgent() {
    return this.run.events.filter((event) => event.agent === this.selected.agent);
  }

  #step(events, way) {
    const seq = this.selected?.seq;
    const next =
      events[
        way > 0 ? firstWhere(events, (event) => event.seq > seq) : firstWhere(events, (event) => event.seq >= seq) - 1
      ];
    if (next) this.select(next);
  }

  #stepCited(way) {
    const stops = this.run.broken.flatMap((failure, number) =>
      this.#citedBy(failure).map((event) => ({ event, number })),
    );
    const current = this.failures.findIndex((card) => card.classList.contains("current"));
    const at = stops.findIndex(({ event, number }) => event === this.selected && number === current);
    const stop = stops.at((at < 0 && way < 0 ? -1 : at + way) % stops.length);
    if (stop) this.select(stop.event, { failure: stop.number });
  }
}

export function runHeading(run) {
  const { model_calls: calls, total_tokens: tokens, total_cost_usd: cost } = run.metrics;
  const notes = [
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
  return h("div.title", pill(run.status), h("h1", run.name), h("span.muted", notes.filter(Boolean).join(" · ")));
}

function callCount(noun, calls, failures) {
  if (failures) return `${counted(calls, noun)} (${failures.toLocaleString("en")} failed)`;
  return calls && counted(calls, noun);
}

export const runLabel = (run) => `${run.name}, run ${runsByTest.get(run.test_id).indexOf(run) + 1}: ${run.status}`;

function comparisons(run) {
  const others = index.runs.filter((other) => other.id !== run.id);
  const likeness = (other) => 2 * (other.test_id === run.test_id) + (other.status !== run.status);
  const choices = others.sort((a, b) => likeness(b) - likeness(a)).slice(0, MOST_CHOICES);
  const onchange = (event) => location.assign(hrefTo({ run: run.id, vs: event.target.value }));
  const options = choices.map((other) => h("option", { value: other.id }, runLabel(other)));
  return (
    choices.length > 0 &&
    h("select", { "aria-label": "Compare with", onchange }, h("option", { value: "" }, "Compare with…"), options)
  );
}

function passedChecks(run) {
  const failed = new Set(run.broken.map((failure) => failure.check));
  const check = ([name, outcome]) =>
    h(
      "span",
      { "data-tone": { pass: "good", fail: "warn" }[outcome] ?? "plain" },
      h("i", { pass: "✓", fail: "✗" }[outcome] ?? "?"),
      name,
      outcome === "fail" && " (as expected)",
    );
  const checks = Object.entries(run.checks).filter(([name]) => !failed.has(name));
  const warnings = run.warnings.map((warning) => h("span", { "data-tone": "warn" }, h("i", "!"), asText(warning)));
  return checks.length + warnings.length > 0 && h("div.checks", checks.map(check), warnings);
}
