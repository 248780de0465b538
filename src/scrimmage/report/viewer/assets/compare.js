// Two runs side by side. Agents interleave differently every time, so events are paired by content and not by place.

import { go, hrefTo } from "./address.js";
import { detailOf } from "./detail.js";
import { counted, fill, h } from "./dom.js";
import { Rows, eventLine } from "./rows.js";
import { runHeading } from "./run.js";
import { Timeline, usualAxis } from "./timeline.js";

// These differ between two runs that did the same: ids, clocks, and stored content, which quotes temporary paths.
const INCIDENTAL = new Set(
  "pid id flag_id context request call claim event events conversation system tools messages reply usage latency_ms output time ts timestamp start end".split(
    " ",
  ),
);
// And these of an HTTP or MCP call. Headers carry request ids, and a replay is answered by another than its recording.
const INCIDENTAL_OUTSIDE = new Set(["cause", "candidates", "headers", "idempotency_key", "answered_by"]);
const NEARBY = 20;
const PER_RUN = /scrimmage-[\w.-]+|127\.0\.0\.1:\d+(\/[0-9a-f]{24})?/g;

function signature(event) {
  const data = event.type === "run.started" ? {} : event.data;
  const isIncidental = (key) => INCIDENTAL.has(key) || (event.source === "outside" && INCIDENTAL_OUTSIDE.has(key));
  const kept = Object.entries(data).filter(
    ([key, value]) => !isIncidental(key) && !(key === "message" && Number.isInteger(value)),
  );
  return JSON.stringify([event.type, event.agent, event.task, kept]).replace(PER_RUN, "");
}

// Rows of {a, b, same}, in the order of the left run. The nth event of a kind is paired with the other's nth.
export function align(left, right) {
  const waiting = new Map();
  for (const event of [...right].reverse()) {
    const key = signature(event);
    (waiting.get(key) ?? waiting.set(key, []).get(key)).push(event);
  }
  const partners = new Map(left.map((event) => [event, waiting.get(signature(event))?.pop()]));
  const paired = new Set(partners.values());
  const rows = [];
  const placed = new Set();
  let next = 0;
  let spare = []; // The latest rows that have only a left side.
  // An event that only the right run has comes once all that preceded it there has come.
  const catchUp = () => {
    for (; next < right.length && (placed.has(right[next]) || !paired.has(right[next])); next++) {
      const b = right[next];
      if (paired.has(b)) continue;
      const beside = spare.findIndex(
        ({ a }) => a.type === b.type && (a.agent === b.agent || (a.task && a.task === b.task)),
      );
      if (beside < 0) rows.push({ b });
      else spare.splice(beside, 1)[0].b = b;
    }
  };
  for (const [a, b] of partners) {
    if (b) catchUp();
    rows.push({ a, b, same: Boolean(b) });
    if (b) placed.add(b);
    else spare = [...spare.slice(-NEARBY), rows.at(-1)];
  }
  catchUp();
  return rows;
}

export class CompareView {
  constructor(left, right) {
    this.title = `${left.name} against ${right.name}`;
    this.pairs = align(...[left, right].map((run) => run.events.filter((event) => event.type !== "observed.turn")));
    const changed = this.pairs.filter((pair) => !pair.same);
    this.differences = changed.length ? changed : this.#reordered();
    const [first] = this.differences;
    this.sides = Object.entries({ a: left, b: right }).map(([key, run]) => {
      const select = (event) => this.#select(this.pairs.find((pair) => pair[key] === event));
      const field = `window_${key}`;
      return {
        key,
        run,
        select,
        field,
        detail: h("section.panel.detail"),
        timeline: new Timeline(run, { select, zoom: (window) => go({ [field]: window }) }),
      };
    });
    const half = (pair, key) => (pair[key] ? eventLine(pair[key], !pair.same) : h("div.line.absent"));
    const draw = (pair) => [half(pair, "a"), half(pair, "b"), pair === first && h("span.first", "first difference")];
    this.rows = new Rows("Paired events", draw, (pair) => this.#select(pair));
    const where =
      first &&
      [first.a && `#${first.a.seq} on the left`, first.b && `#${first.b.seq} on the right`].filter(Boolean).join(", ");
    const finding = changed.length
      ? `${counted(changed.length, "difference")}. The first is ${where}.`
      : first
        ? `The same events in another order, first at ${where}.`
        : "The two runs did the same things in the same order.";
    const step = (label, key) => h("button", { onclick: this.keys[key] }, label);
    this.node = h(
      "div.run.compare",
      h(
        "div.halves",
        this.sides.map(({ run }) => h("a", { href: hrefTo({ run: run.id }) }, runHeading(run))),
      ),
      h(
        "div.halves",
        this.sides.map(({ timeline }) => h("section.panel.lanes", timeline.node)),
      ),
      h(
        "section.panel.pairs",
        h("div.toolbar", h("b.finding", finding), first && h("div.switcher", step("Previous", "p"), step("Next", "n"))),
        this.rows.node,
      ),
      h(
        "div.halves.details",
        this.sides.map(({ detail }) => detail),
      ),
    );
  }

  keys = {
    j: () => this.#select(this.pairs[this.place + 1]),
    k: () => this.#select(this.pairs[this.place - 1]),
    n: () => this.#nextDifference(this.pairs.slice(this.place + 1)),
    p: () => this.#nextDifference(this.pairs.slice(0, this.place).reverse()),
    0: () => go({ window_a: null, window_b: null }),
  };

  show(state) {
    const pair = this.pairs[Number(state.row)] ?? this.differences[0] ?? this.pairs[0];
    this.place = this.pairs.indexOf(pair);
    this.rows.show(this.pairs, pair);
    for (const { key, run, select, field, detail, timeline } of this.sides) {
      const cited = [this.differences[0]?.[key]].filter(Boolean);
      timeline.show({ axis: usualAxis(run), window: state[field], selected: pair?.[key], cited });
      fill(detail, pair?.[key] ? detailOf(run, pair[key], select) : h("p.empty", "This run has no such event."));
    }
  }

  #reordered() {
    const order = this.pairs.map((pair) => pair.b.seq).sort((one, other) => one - other);
    return this.pairs.filter((pair, place) => pair.b.seq !== order[place]);
  }

  #nextDifference(pairs) {
    const differences = new Set(this.differences);
    this.#select(pairs.find((pair) => differences.has(pair)));
  }

  #select(pair) {
    if (pair) go({ row: this.pairs.indexOf(pair) });
  }
}
