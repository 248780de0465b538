// A lane for each agent along one axis. Marks that would share pixels are drawn once, so the cost follows the width.

import { tooSoon } from "./address.js";
import { asText, clamp, fill, firstWhere, fit, h } from "./dom.js";
import { marksOf } from "./marks.js";

const [GUTTER, MARGIN, AXIS, ROW, BAR, PADDING] = [140, 18, 24, 19, 16, 5];
const MOST_ARROWS = 300;
const SIGNS = {
  tick: "M-3 0l2 2.5l4 -5",
  cross: "M-2.5 -2.5l5 5m0 -5l-5 5",
  flag: "M-2 4v-7.5l5 2.2l-5 2.2",
  bolt: "M1 -4l-3.2 4.4h4.4l-3.2 3.8",
};

// Scripted replies take no time, so true time would crush such a run into a few clumps.
export const usualAxis = (run) => (["script", "replay"].includes(run.mode) ? "steps" : "time");

export class Timeline {
  #drawn;

  // `select` gets an event. `zoom` gets the text of a new window, or null for the whole run.
  constructor(run, { select, zoom }) {
    Object.assign(this, { run, select, zoom }, marksOf(run));
    this.height = AXIS;
    for (const lane of this.lanes) {
      lane.top = this.height;
      this.height += Math.max((lane.rows.length + 1) * ROW + 2 * PADDING, this.#note(lane) ? 38 : 0);
      lane.bottom = this.height;
      lane.line = this.height - PADDING - ROW / 2;
    }
    this.byName = new Map(this.lanes.map((lane) => [lane.name, lane]));
    this.heights = new Map();
    for (const lane of this.lanes) {
      lane.rows.forEach((row, number) => {
        for (const bar of row) {
          bar.y = lane.top + PADDING + (number + 0.5) * ROW;
          this.heights.set(bar.first, bar.y);
          if (bar.last.start === bar.first) this.heights.set(bar.last, bar.y);
        }
      });
    }
    [this.marks, this.overlay, this.band] = [h("g"), h("g.overlay"), h("rect.band", { height: this.height })];
    const label = "A lane for each agent. The list of events has the same content.";
    this.svg = h("svg", { height: this.height, role: "img", "aria-label": label }, this.marks, this.overlay, this.band);
    this.node = h("div.timeline", this.svg);
    this.#listen();
    new ResizeObserver(() => this.view && this.show(this.view)).observe(this.node);
  }

  // view: {axis, window, selected, cited}
  show(view) {
    this.view = view;
    this.place = view.axis === "time" ? (event) => event.clock : (event) => event.place;
    this.whole = (this.run.events.length && this.place(this.run.events.at(-1))) || 1;
    const [from, to] = (view.window ?? "").split("-").map(Number);
    [this.from, this.to] =
      from >= 0 && to > from && from < this.whole ? [from, Math.min(to, this.whole)] : [0, this.whole];
    this.width = Math.max(this.node.clientWidth, 360);
    this.scale = (this.width - GUTTER - 2 * MARGIN) / (this.to - this.from);
    const picture = [view.axis, this.from, this.to, this.width].join();
    if (picture !== this.#drawn) this.#draw();
    this.#drawn = picture;
    this.#drawSelection();
  }

  x = (event) => GUTTER + MARGIN + (this.place(event) - this.from) * this.scale;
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

  #draw() {
    const { width, lanes } = this;
    const stripes = lanes.map((lane) => h("line.rule", { x1: 0, x2: width, y1: lane.top + 0.5, y2: lane.top + 0.5 }));
    const bars = lanes.map((lane) => lane.rows.map((row) => this.#thinned(row, 4).map((bar) => this.#bar(bar))));
    const points = lanes.map((lane) => this.#thinned(lane.points, 6).map((point) => this.#point(point, lane)));
    const arrows = this.arrows.filter((arrow) => this.shows(arrow.first) || this.shows(arrow.last));
    const every = Math.ceil(arrows.length / MOST_ARROWS);
    const links = h(
      every > 1 ? "g.crowded" : "g",
      arrows.filter((_, number) => number % every === 0).map((arrow) => this.#arrow(arrow)),
    );
    const gutter = h("rect.gutter", { width: GUTTER, height: this.height });
    fill(
      this.marks,
      this.#ticks(),
      links,
      bars,
      points,
      gutter,
      stripes,
      lanes.map((lane) => this.#name(lane)),
    );
  }

  // Each tone is thinned apart, and the alarming ones come last, so that common marks cannot hide them.
  #thinned(marks, pixels) {
    const edges = new Map();
    const kept = marks.filter(({ first, last, tone, sign }) => {
      const kind = tone + (sign ?? "");
      if (this.place(last) < this.from || this.place(first) > this.to || this.x(last) < edges.get(kind)) return false;
      edges.set(kind, this.x(last) + (sign ? 2 * pixels : pixels));
      return true;
    });
    const alarm = (mark) => (["fault", "bad"].includes(mark.tone) ? 2 : mark.sign ? 1 : 0);
    return kept.sort((a, b) => alarm(a) - alarm(b));
  }

  #ticks() {
    const { events } = this.run;
    const count = Math.max(Math.floor((this.width - GUTTER) / 130), 2);
    const rough = (this.to - this.from) / count;
    const power = 10 ** Math.floor(Math.log10(rough));
    const inTime = this.view.axis === "time";
    const step = Math.max([1, 2, 5, 10].find((times) => times * power >= rough) * power, inTime ? 0 : 1);
    const ticks = [];
    for (let at = Math.ceil(this.from / step) * step; at <= this.to && ticks.length < 50; at += step) {
      const x = Math.round(this.x({ clock: at, place: at })) + 0.5;
      const label = inTime ? `${+at.toFixed(6)} s` : `${events[at]?.t.toFixed(3) ?? 0} s`;
      ticks.push(h("line.tick", { x1: x, x2: x, y1: AXIS - 12, y2: this.height }));
      if (x < this.width - 60) ticks.push(h("text.axis", { x: x + 5, y: AXIS - 7 }, label));
    }
    return ticks;
  }

  #note(lane) {
    const { backend, model } = this.run.info.agents?.[lane.name] ?? {};
    return [backend !== "builtin" && backend, model].filter(Boolean).join(" · ");
  }

  #name(lane) {
    const note = this.#note(lane);
    const y = (lane.top + lane.bottom) / 2 + (note ? -2 : 4);
    return h(
      "g.lane",
      h(
        lane.name === null ? "text.name.muted" : "text.name",
        { x: 14, y },
        fit(lane.name ?? "the run", GUTTER - 16, "600 13px"),
      ),
      note && h("text.axis", { x: 14, y: y + 14 }, fit(note, GUTTER - 16)),
      h("title", `${lane.name ?? "Events of no agent"} ${note}`),
    );
  }

  #bar({ first, last, y, tone, label, open }) {
    const slack = this.view.axis === "time" ? 1.5 : clamp(this.scale * 0.4, 1.5, 7);
    const left = Math.max(this.x(first) - slack, GUTTER - 4);
    const width = Math.min(this.x(last) + slack, this.width + 4) - left;
    const words = fit(label, width - 9);
    return this.#mark(
      `g.bar.${open ? "open" : ""}`,
      first,
      tone,
      h("rect", { x: left, y: y - BAR / 2, width, height: BAR, rx: Math.min(4, width / 3) }),
      words && h("text", { x: Math.max(left, GUTTER) + 5, y: y + 4 }, words),
    );
  }

  #point({ first, tone, sign }, lane) {
    const mark = sign
      ? this.#mark("g.point", first, tone, h("circle", { r: 7 }), h("path", { d: SIGNS[sign] }))
      : this.#mark("g.point", first, tone, h("circle.dot", { r: 2.5 }));
    if (tone === "fault") {
      mark.prepend(h("line", { y1: lane.top - lane.line, y2: lane.bottom - lane.line }));
      const status = this.run.at(first.data.request)?.end?.data.status;
      const label = `${asText(first.data.do)} ${first.data.do === "http" ? (status ?? "") : ""}`;
      const pixelsPerEvent = (this.scale * this.whole) / this.run.events.length;
      if (pixelsPerEvent > 2) mark.append(h("text", { x: 10, y: 4 }, label.trim()));
    }
    mark.setAttribute("transform", `translate(${this.x(first)} ${lane.line})`);
    return mark;
  }

  #arrow({ kind, first, last, to }) {
    const [x1, y1, x2] = [this.x(first), this.y(first), this.x(last)];
    const line = this.byName.get(to).line;
    const way = Math.sign(line - y1);
    const y2 = line - way * (kind === "review" ? 8 : 4);
    const middle = (y1 + y2) / 2;
    const d = `M${x1} ${y1}C${x1} ${middle} ${x2} ${middle} ${x2} ${y2}`;
    const head = h("path.head", { d: `M${x2} ${y2}l-3 ${-6 * way}h6z` });
    return this.#mark(
      `g.arrow.${kind}`,
      first,
      { message: "message", review: "task", unread: "bad" }[kind],
      h("path", { d }),
      head,
    );
  }

  #mark(selector, event, tone, ...shapes) {
    return h(
      selector,
      { "data-seq": event.seq, "data-tone": tone },
      shapes,
      h("title", `#${event.seq} ${event.type}\n${event.text}`),
    );
  }

  #drawSelection() {
    const { selected, cited = [] } = this.view;
    const rings = cited
      .filter(this.shows)
      .slice(0, 200)
      .map((event) => h("circle.cited", { cx: this.x(event), cy: this.y(event), r: 11 }));
    const x = selected && this.shows(selected) && this.x(selected);
    const cursor = x && [
      h("line.cursor", { x1: x, x2: x, y1: AXIS - 6, y2: this.height }),
      !cited.includes(selected) && h("circle.selected", { cx: x, cy: this.y(selected), r: 10 }),
      h("rect.badge", { x: Math.min(x - 25, this.width - 52), y: 3, width: 50, height: 17, rx: 8.5 }),
      h("text.badge", { x: Math.min(x, this.width - 27), y: 15.5 }, `#${selected.seq}`),
    ];
    fill(this.overlay, cursor, rings);
    if (selected && selected !== this.revealed && this.node.clientHeight) {
      const [y, { scrollTop, clientHeight }] = [this.y(selected), this.node];
      if (y < scrollTop || y > scrollTop + clientHeight - 12) this.node.scrollTop = y - clientHeight / 2;
      this.revealed = selected;
    }
  }

  #listen() {
    const offset = (event) => event.clientX - this.svg.getBoundingClientRect().left;
    const along = (x) => this.from + (x - GUTTER - MARGIN) / this.scale;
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
      const [{ seq }, from, to, dragged] = [
        press,
        along(press.x),
        along(offset(event)),
        Math.abs(press.x - offset(event)) > 6,
      ];
      release();
      const { events } = this.run;
      if (dragged) this.zoom(this.windowAt((from + to) / 2, Math.abs(to - from) / (this.to - this.from)));
      else if (events.length)
        this.select(this.run.at(seq) ?? events[Math.max(firstWhere(events, (e) => this.place(e) > to) - 1, 0)]);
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
