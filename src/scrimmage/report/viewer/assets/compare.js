// Two runs side by side, with the first difference marked.

import { go, hrefTo } from "./address.js";
import { abridged } from "./cutting.js";
import { detailOf } from "./detail.js";
import { fill, h } from "./dom.js";
import { runHeading } from "./heading.js";
import { align, parentOf } from "./pairing.js";
import { Rows, eventLine } from "./rows.js";
import { Timeline, usualAxis } from "./timeline.js";
import { counted } from "./words.js";

const CONTEXT = 80;

export class CompareView {
  #detailed;

  constructor(left, right) {
    if (left === right) throw new Error("That is the same run twice. Choose another to compare it with.");
    this.title = `${left.name} against ${right.name}`;
    this.section = "runs";
    const { rows, sides } = align(left, right);
    this.pairs = rows;
    this.sides = sides.map((facets, number) => this.#side(facets, "ab"[number], ["Left", "Right"][number]));
    const changes = this.#changes();
    this.differences = changes.length ? changes : rows.filter((pair) => pair.moved);
    const [first] = this.differences;
    const half = (pair, { key, run }) =>
      pair[key] ? eventLine(run, pair[key], { marked: !pair.same }) : h("div.line.absent");
    const draw = (pair) => [
      this.sides.map((side) => half(pair, side)),
      pair === first && h("span.first", "first difference"),
    ];
    this.rows = new Rows("Paired events", draw, (pair) => this.#select(pair));
    const step = (label, key) => h("button", { onclick: this.keys[key] }, label);
    const steps = this.differences.length > 1 && h("div.switcher", step("Previous", "p"), step("Next", "n"));
    const halves = (name, draw) => h(`div.halves.${name}`, this.sides.map(draw));
    this.node = h(
      "div.run.compare",
      halves("titles", ({ run, label }) =>
        h("div", { "data-side": label }, runHeading(run, h("a", { href: hrefTo({ run: run.id }) }, run.name))),
      ),
      halves("timelines", ({ timeline, label }) => h("section.panel.lanes", { "data-side": label }, timeline.node)),
      h("section.panel.pairs", h("div.toolbar", h("p.finding", this.#finding(changes)), steps), this.rows.node),
      halves("details", ({ detail }) => detail),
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
    const pair = state.row ? this.pairs[Number(state.row)] : (this.differences[0] ?? this.pairs[0]);
    this.place = this.pairs.indexOf(pair);
    this.rows.show(this.pairs, pair);
    for (const side of this.sides) {
      const { key, run, field, detail, timeline } = side;
      const cited = [this.differences[0]?.[key]].filter(Boolean);
      timeline.show({ axis: usualAxis(run), window: state[field], selected: pair?.[key], cited });
      if (!pair) fill(detail, h("p.empty", { role: "alert" }, `This comparison has no row ${state.row ?? 0}.`));
      else if (pair !== this.#detailed) fill(detail, this.#detail(pair, side));
    }
    this.#detailed = pair;
  }

  #side(facets, key, label) {
    const { run } = facets;
    const field = `window_${key}`;
    // Some events have no row.
    const select = (event) => {
      const later = this.pairs.filter((pair) => pair[key]?.seq >= event.seq);
      this.#select(later.sort((one, other) => one[key].seq - other[key].seq)[0]);
    };
    const timeline = new Timeline(run, { select, zoom: (window) => go({ [field]: window }) });
    return {
      facets,
      key,
      label,
      run,
      field,
      select,
      timeline,
      detail: h("section.panel.detail", { "data-side": label }),
    };
  }

  // A call that differs is one difference, along with its reply and its results.
  #changes() {
    const differing = this.pairs.filter((pair) => !pair.same);
    const events = new Set(differing.flatMap(({ a, b }) => [a, b]).filter(Boolean));
    const follows = (pair) => this.sides.some(({ key, run }) => pair[key] && events.has(parentOf(run, pair[key])));
    return differing.filter((pair) => !follows(pair));
  }

  #finding(changes) {
    const [first] = this.differences;
    if (!first) return h("b", "The two runs did the same things in the same order.");
    if (!changes.length) return h("b", `The same events in another order, first at ${whereIs(first)}.`);
    const what = first.changed.length
      ? `they differ in ${first.changed.join(", ")}`
      : "the other run has nothing like it";
    // Where the scheduler chose the order, that is often why.
    const wasScheduled = this.sides.some(({ run }) => run.events.some((event) => event.type === "observed.turn"));
    const earlier = this.pairs.slice(0, this.pairs.indexOf(first));
    const swap = wasScheduled && earlier.find((pair) => pair.moved && pair.a.start);
    return [
      h("b", `${counted(changes.length, "difference")}. The first is ${whereIs(first)}: ${what}.`),
      swap && h("span.muted", ` Before that, replies came in another order, from ${whereIs(swap)}.`),
    ];
  }

  #detail(pair, { key, run, select, facets }) {
    if (!pair[key]) return h("p.empty", "This run has no such event.");
    const other = this.sides.find((side) => side.key !== key);
    const change = (name) => [
      h("dt", name),
      h("dd", marked(facets.text(pair[key], name), other.facets.text(pair[other.key], name))),
    ];
    return detailOf(run, pair[key], select, pair.changed.length > 0 && h("dl.facts.changes", pair.changed.map(change)));
  }

  #nextDifference(pairs) {
    const differences = new Set(this.differences);
    this.#select(pairs.find((pair) => differences.has(pair)));
  }

  #select(pair) {
    if (pair) go({ row: this.pairs.indexOf(pair) });
  }
}

const whereIs = ({ a, b }) => [a && `#${a.seq} on the left`, b && `#${b.seq} on the right`].filter(Boolean).join(", ");

// The words in which a text differs from another, with a little of what stands around them.
function marked(text, other) {
  if (!text) return h("span.muted", "none");
  const [ours, theirs] = [text, other].map((one) => one.match(/[\p{L}\p{N}]+|[^]/gu) ?? []);
  const most = Math.min(ours.length, theirs.length);
  let [start, end] = [0, 0];
  while (start < most && ours[start] === theirs[start]) start++;
  while (start + end < most && ours.at(-1 - end) === theirs.at(-1 - end)) end++;
  const before = ours.slice(0, start).join("");
  const after = ours.slice(ours.length - end).join("");
  return [
    before.length > CONTEXT ? `…${before.slice(-CONTEXT)}` : before,
    h("mark", abridged(ours.slice(start, ours.length - end).join(""))),
    after.length > CONTEXT ? `${after.slice(0, CONTEXT)}…` : after,
  ];
}
