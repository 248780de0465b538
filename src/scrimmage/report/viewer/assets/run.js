// One run: its verdicts, its lanes, its events, and how things stood at the selected one.

import { chooser, go, searchBox, switcher, syncControls } from "./address.js";
import { detailOf } from "./detail.js";
import { fill, firstWhere, h } from "./dom.js";
import { Filter } from "./filter.js";
import { otherRuns, runHeading, supersededNote } from "./heading.js";
import { isRoutine, toneOf } from "./marks.js";
import { Rows, eventLine } from "./rows.js";
import { Side } from "./side.js";
import { Timeline, usualAxis } from "./timeline.js";
import { Verdicts, passedChecks } from "./verdicts.js";

const LEGEND = {
  task: "task",
  model: "model call",
  tool: "tool",
  outside: "HTTP, MCP",
  message: "message",
  good: "approved",
  warn: "rejected",
  fault: "fault",
  bad: "failed",
};
const [LEGIBLE_EVENTS, EVENTS_AROUND] = [150, 30];

export class RunView {
  #query;
  #detailed;

  constructor(run) {
    if (!run.events.length) throw new Error(`The history of ${run.name} is empty: the run ended before it began.`);
    this.run = run;
    this.title = run.name;
    this.section = run.findings.length ? "findings" : "runs";
    this.verdicts = new Verdicts(run, this.#jump);
    // A long run opens on its story. The address then has to say "all" for the whole of it.
    this.opensZoomed = this.verdicts.steps.size > 0 && run.events.length > LEGIBLE_EVENTS;
    const cast = [...this.verdicts.steps.keys()].map((event) => event.agent);
    this.timeline = new Timeline(run, { select: this.select, zoom: this.#zoom, cast });
    this.rows = new Rows("Events", this.#line, this.select);
    this.side = new Side(run, this.select);
    this.detail = h("section.panel.detail", { "aria-label": "Selected event" });
    const agents = this.timeline.lanes.filter((lane) => lane.name !== null).map((lane) => [lane.name, lane.name]);
    const filters = h("div.toolbar", searchBox("find", "Filter events"), chooser("agent", "All agents", agents));
    this.node = h(
      "div.run",
      h("div.titlebar", runHeading(run), otherRuns(run)),
      supersededNote(run),
      this.verdicts.node,
      passedChecks(run),
      h("section.panel.lanes", this.#tools(), this.timeline.node),
      h("div.panels", h("section.panel.events", filters, this.rows.node), this.detail, this.side.node),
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
    0: () => this.#zoom(null),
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

  // From the filter to what it found.
  toResults() {
    const { items, node } = this.rows;
    if (items.length && !items.includes(this.selected)) this.select(items[0]);
    node.focus();
  }

  show(state) {
    const { run, verdicts } = this;
    const { steps } = verdicts;
    this.failure = run.broken[state.failure] ? +state.failure : verdicts.first;
    this.cited = verdicts.citedBy(this.failure);
    // With nothing chosen, the page opens where the run began to go wrong.
    const opening = steps.keys().next().value ?? this.cited.at(-1) ?? run.events.at(-1);
    this.selected = state.event ? run.at(+state.event) : opening;
    const { selected, cited } = this;
    const axis = ["time", "steps"].includes(state.axis) ? state.axis : usualAxis(run);
    const window =
      state.window ?? (this.opensZoomed ? this.#windowOn([...steps.keys(), selected ?? opening], axis) : null);
    const side = this.side.show(state, selected ?? opening);
    this.node.dataset.tab = side.tab;
    verdicts.show(this.failure);
    this.#showDetail(state.event);
    this.timeline.show({ axis, window, selected, cited, steps });
    this.rows.show(this.#matching(state), selected, [...steps.keys(), ...cited]);
    syncControls(this.node, { ...state, axis, ...side });
  }

  #showDetail(asked) {
    const { run, selected } = this;
    if ((selected ?? asked) === this.#detailed) return;
    this.#detailed = selected ?? asked;
    const missing = `This run has no event #${asked}. Its last is #${run.events.at(-1).seq}.`;
    fill(this.detail, selected ? detailOf(run, selected, this.select) : h("p.empty", { role: "alert" }, missing));
    if (!selected) this.detail.scrollIntoView({ block: "nearest" });
  }

  #line = (event) =>
    eventLine(this.run, event, {
      marked: this.cited.includes(event),
      step: this.verdicts.steps.get(event),
      excerpt: this.filter.excerpt(event),
    });

  #zoom = (window) => go({ window: window ?? (this.opensZoomed ? "all" : null) });

  #windowOn(events, axis) {
    const all = this.run.events;
    const places = events.map((event) => event.place).sort((a, b) => a - b);
    const ends = [all[places[0] - EVENTS_AROUND] ?? all[0], all[places.at(-1) + EVENTS_AROUND] ?? all.at(-1)];
    return ends.map((event) => (axis === "time" ? event.clock.toFixed(6) : event.place)).join("-");
  }

  #jump = (event, failure) => {
    const changes = { failure, find: null, agent: null };
    if (this.run.events.length > LEGIBLE_EVENTS) changes.window = this.#windowOn([event], this.timeline.view.axis);
    this.select(event, changes);
    this.rows.reveal();
  };

  #tools() {
    const button = (sign, label, key) =>
      h("button", { "aria-label": label, title: label, onclick: this.keys[key] }, sign);
    const axes = switcher("axis", [
      ["steps", "Even steps"],
      ["time", "True time"],
    ]);
    axes.addEventListener("click", () => go({ window: null }), true); // A window is in the units of its axis.
    const tones = new Set(this.run.events.map(toneOf));
    const legend = Object.entries(LEGEND).filter(([tone]) => tones.has(tone));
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

  #matching({ find, agent }) {
    const routine = this.selected && isRoutine(this.selected) ? this.selected : undefined;
    const query = JSON.stringify([find, agent, routine?.seq]);
    if (query === this.#query) return this.rows.items;
    this.#query = query;
    const filter = (this.filter = new Filter(this.run, find));
    const matches = (event) => (filter.words.length ? filter.matches(event) : event === routine || !isRoutine(event));
    return this.run.events.filter((event) => (!agent || event.agent === agent) && matches(event));
  }

  #sameAgent() {
    return this.run.events.filter((event) => event.agent === this.selected?.agent && !isRoutine(event));
  }

  #step(events, way) {
    const seq = this.selected?.seq ?? (way > 0 ? 0 : Infinity);
    const after = firstWhere(events, (event) => (way > 0 ? event.seq > seq : event.seq >= seq));
    const next = events[way > 0 ? after : after - 1];
    if (next) this.select(next);
  }

  #stepCited(way) {
    const stops = this.verdicts.stops();
    const at = stops.findIndex(({ event, number }) => event === this.selected && number === this.failure);
    const stop = stops.at((at < 0 && way < 0 ? -1 : at + way) % stops.length);
    if (stop) this.select(stop.event, { failure: stop.number });
  }
}
