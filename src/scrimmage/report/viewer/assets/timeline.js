// A lane for each agent along one axis, with a window on it that the user zooms and pans.

import { tooSoon } from "./address.js";
import { index } from "./data.js";
import { clamp, fill, firstWhere, h } from "./dom.js";
import { marksOf } from "./marks.js";
import { AXIS, shapesOf } from "./shapes.js";

const [MARGIN, ROW, PADDING, MOST_RINGS, FEW_LANES] = [18, 19, 5, 200, 5];

// Scripted replies take no time, so true time would crush such a run into a few clumps.
export const usualAxis = (run) => (["script", "replay"].includes(run.mode) ? "steps" : "time");

export class Timeline {
  #drawn;

  // `select` gets an event. `zoom` gets the text of a new window, or null for the whole run.
  // Where there are many lanes, those of the agents in `cast` come first, so that they are in view together.
  constructor(run, { select, zoom, cast = [] }) {
    Object.assign(this, { run, select, zoom }, marksOf(run));
    if (this.lanes.length > FEW_LANES) this.lanes.sort((a, b) => cast.includes(b.name) - cast.includes(a.name));
    this.#layOut();
    [this.marks, this.overlay, this.band] = [h("g"), h("g.overlay"), h("rect.band", { height: this.height })];
    [this.labels, this.badge] = [h("g"), h("g")];
    const ruler = h("g", h("rect.backdrop", { width: "100%", height: AXIS }), this.labels, this.badge);
    const label = "A lane for each agent. The list of events has the same content.";
    this.svg = h(
      "svg",
      { height: this.height, role: "img", "aria-label": label },
      this.marks,
      this.overlay,
      ruler,
      this.band,
    );
    const onscroll = () => ruler.setAttribute("transform", `translate(0 ${this.node.scrollTop})`);
    this.node = h("div.timeline", { onscroll }, this.svg);
    this.#listen();
    new ResizeObserver(() => this.view && this.show(this.view)).observe(this.node);
  }

  // view: {axis, window, selected, cited, steps}, where `steps` has the number in the story of some events.
  show(view) {
    this.view = view;
    this.place = view.axis === "time" ? (event) => event.clock : (event) => event.place;
    this.whole = (this.run.events.length && this.place(this.run.events.at(-1))) || 1;
    const [from, to] = (view.window ?? "").split("-").map(Number);
    [this.from, this.to] =
      from >= 0 && to > from && from < this.whole ? [from, Math.min(to, this.whole)] : [0, this.whole];
    this.width = Math.max(this.node.clientWidth, 240);
    this.gutter = clamp(Math.round(this.width * 0.28), 80, 140);
    this.scale = (this.width - this.gutter - 2 * MARGIN) / (this.to - this.from);
    const picture = [view.axis, this.from, this.to, this.width].join();
    if (picture !== this.#drawn) this.#draw();
    this.#drawn = picture;
    this.#drawSelection();
  }

  x = (event) => this.gutter + MARGIN + (this.place(event) - this.from) * this.scale;
  y = (event) => this.heights.get(event) ?? this.byName.get(event.agent).line;
  shows = (event) => this.place(event) >= this.from && this.place(event) <= this.to;

  // The window that is `factor` times as wide, around `centre`.
  windowAt(centre, factor = 1) {
    const span = Math.max((this.to - this.from) * factor, this.view.axis === "time" ? 1e-4 : 4);
    if (span >= this.whole) return null;
    const from = clamp(centre - span / 2, 0, this.whole - span);
    return [from, from + span].map((edge) => +edge.toFixed(this.view.axis === "time" ? 6 : 1)).join("-");
  }

  zoomBy(factor) {
    const { selected } = this.view;
    this.zoom(
      this.windowAt(selected && this.shows(selected) ? this.place(selected) : (this.from + this.to) / 2, factor),
    );
  }

  pan(share) {
    this.zoom(this.windowAt((this.from + this.to) / 2 + share * (this.to - this.from)));
  }

  #layOut() {
    this.height = AXIS;
    this.byName = new Map(this.lanes.map((lane) => [lane.name, lane]));
    this.heights = new Map();
    for (const lane of this.lanes) {
      const { backend, model } = this.run.info.agents?.[lane.name] ?? {};
      lane.note = [backend !== "builtin" && backend, model].filter(Boolean).join(" · ");
      if (lane.name === index.unknown_agent) lane.note = "agent cannot be told";
      lane.top = this.height;
      lane.bottom = this.height += Math.max((lane.rows.length + 1) * ROW + 2 * PADDING, lane.note ? 38 : 0);
      lane.line = lane.bottom - PADDING - ROW / 2;
      for (const point of lane.points) point.y = lane.line;
      for (const [number, row] of lane.rows.entries()) {
        for (const bar of row) {
          bar.y = lane.top + PADDING + (number + 0.5) * ROW;
          this.heights.set(bar.first, bar.y);
          if (bar.last.start === bar.first) this.heights.set(bar.last, bar.y);
        }
      }
    }
  }

  #draw() {
    const ticks = this.#ticks();
    const lines = ticks.map(({ x }) => h("line.tick", { x1: x, x2: x, y1: 0, y2: this.height }));
    const labels = ticks.map(({ x, label }) => x < this.width - 60 && h("text.axis", { x, y: AXIS - 7 }, label));
    fill(this.marks, lines, shapesOf(this));
    fill(this.labels, labels);
  }

  #ticks() {
    const rough = 130 / this.scale;
    const power = 10 ** Math.floor(Math.log10(rough));
    const inTime = this.view.axis === "time";
    const step = Math.max([1, 2, 5, 10].find((times) => times * power >= rough) * power, inTime ? 0 : 1);
    const ticks = [];
    for (let at = Math.ceil(this.from / step) * step; at <= this.to && ticks.length < 50; at += step) {
      const seconds = inTime ? +at.toFixed(6) : (this.run.events[at]?.t.toFixed(3) ?? 0);
      ticks.push({ x: Math.round(this.x({ clock: at, place: at })) + 0.5, label: `${seconds} s` });
    }
    return ticks;
  }

  #drawSelection() {
    const { selected, cited = [], steps = new Map() } = this.view;
    const rings = cited
      .filter(this.shows)
      .slice(0, MOST_RINGS)
      .map((event) => h("circle.cited", { cx: this.x(event), cy: this.y(event), r: 11 }));
    const numbers = [...steps].filter(([event]) => this.shows(event)).slice(0, MOST_RINGS);
    const number = ([event, step]) => {
      const aside = event.type === "fault.injected" ? 19 : 0; // A fault has a sign of its own.
      const transform = `translate(${this.x(event) - aside} ${this.y(event)})`;
      return h("g.numbered", { transform }, h("circle", { r: 8 }), h("text", { y: 3.5 }, step));
    };
    const x = selected && this.shows(selected) && this.x(selected);
    const cursor = x && [
      h("line.cursor", { x1: x, x2: x, y1: AXIS - 6, y2: this.height }),
      !cited.includes(selected) && h("circle.selected", { cx: x, cy: this.y(selected), r: 10 }),
    ];
    const badge = x && [
      h("rect.badge", { x: Math.min(x - 25, this.width - 52), y: 3, width: 50, height: 17, rx: 8.5 }),
      h("text.badge", { x: Math.min(x, this.width - 27), y: 15.5 }, `#${selected.seq}`),
    ];
    fill(this.overlay, cursor, rings, numbers.map(number));
    fill(this.badge, badge);
    for (const label of this.labels.children) {
      const gap = label.getAttribute("x") - x;
      label.style.visibility = x && gap > -75 && gap < 28 ? "hidden" : "";
    }
    if (selected && selected !== this.revealed && this.node.clientHeight) {
      const [y, { scrollTop, clientHeight }] = [this.y(selected), this.node];
      if (y < scrollTop + AXIS || y > scrollTop + clientHeight - 12) this.node.scrollTop = y - clientHeight / 2;
      this.revealed = selected;
    }
  }

  // The event nearest to a place on the axis, in the lane at this height if it has any.
  #nearest(at, y) {
    const lane = this.lanes.find(({ top, bottom }) => y >= top && y < bottom);
    const own = this.run.events.filter((event) => event.agent === lane?.name && this.shows(event));
    const events = own.length ? own : this.run.events;
    const after = firstWhere(events, (event) => this.place(event) >= at);
    const distance = (event) => Math.abs(this.place(event) - at);
    return events.slice(Math.max(after - 1, 0), after + 1).sort((a, b) => distance(a) - distance(b))[0];
  }

  #listen() {
    const offset = (event) => event.clientX - this.svg.getBoundingClientRect().left;
    const along = (x) => this.from + (x - this.gutter - MARGIN) / this.scale;
    let press;
    const release = () => {
      press = null;
      this.band.setAttribute("width", 0);
    };
    this.svg.onpointerdown = (event) => {
      if (event.button) return;
      press = { x: offset(event), seq: +event.target.closest("[data-seq]")?.dataset.seq };
      this.svg.setPointerCapture(event.pointerId);
    };
    this.svg.onpointermove = (event) => {
      if (!press) return;
      this.band.setAttribute("x", Math.min(press.x, offset(event)));
      this.band.setAttribute("width", Math.abs(press.x - offset(event)));
    };
    this.svg.onpointercancel = release;
    this.svg.onpointerup = (event) => {
      if (!press) return;
      const { x, seq } = press;
      const [from, to] = [along(x), along(offset(event))];
      release();
      if (Math.abs(x - offset(event)) > 6) {
        this.zoom(this.windowAt((from + to) / 2, Math.abs(to - from) / (this.to - this.from)));
      } else if (this.run.events.length) {
        this.select(this.run.at(seq) ?? this.#nearest(to, event.clientY - this.svg.getBoundingClientRect().top));
      }
    };
    this.svg.onwheel = (event) => {
      const sideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
      if (!(event.ctrlKey || event.metaKey || (sideways && this.view.window))) return;
      event.preventDefault();
      if (tooSoon(event)) return;
      if (sideways) return this.pan(Math.sign(event.deltaX) / 10);
      const [anchor, factor] = [along(offset(event)), event.deltaY > 0 ? 1.4 : 1 / 1.4];
      this.zoom(this.windowAt(anchor + ((this.from + this.to) / 2 - anchor) * factor, factor));
    };
  }
}
