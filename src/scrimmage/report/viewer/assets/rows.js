// A list of any length, of which only the rows in view exist.

import { clip, squeezed } from "./cutting.js";
import { clamp, fill, h } from "./dom.js";
import { toneOf } from "./marks.js";

const [SPARE_ROWS, AGENT_LETTERS] = [15, 14];

export class Rows {
  items = [];
  #revealed;

  // `draw` makes the element of one item, and `choose` hears of a click on it.
  constructor(label, draw, choose) {
    Object.assign(this, { draw, choose });
    this.sheet = h("div.sheet");
    const listeners = { onscroll: () => this.#paint(), onkeydown: (event) => this.#leap(event) };
    this.node = h("div.rows", { role: "listbox", "aria-label": label, tabindex: 0, ...listeners }, this.sheet);
    new ResizeObserver(() => this.#paint()).observe(this.node);
  }

  // `related` are shown along with the selected one, as far as there is room.
  show(items, selected, related = []) {
    if (items !== this.items) this.#revealed = null;
    Object.assign(this, { items, selected, related });
    this.#paint();
  }

  // Brings the selected row into the list's view, and the list into the page's.
  reveal() {
    this.#scrollToSelected();
    this.#paint();
    const { top, bottom } = this.node.getBoundingClientRect();
    if (top < 0 || bottom > innerHeight) this.node.scrollIntoView({ block: "center" });
  }

  // On a narrow screen a row has two lines.
  get #height() {
    return parseFloat(getComputedStyle(this.node).getPropertyValue("--row")) || 26;
  }

  #scrollToSelected() {
    const room = Math.floor(this.node.clientHeight / this.#height);
    const at = this.items.indexOf(this.selected);
    if (at < 0) return;
    const places = this.related.slice(0, 100).map((item) => this.items.indexOf(item));
    let [first, last] = [at, at];
    for (const place of places.filter((place) => place >= 0).sort((a, b) => Math.abs(a - at) - Math.abs(b - at))) {
      if (Math.max(last, place) - Math.min(first, place) < room)
        [first, last] = [Math.min(first, place), Math.max(last, place)];
    }
    this.node.scrollTop = Math.ceil((first + last - room + 1) / 2) * this.#height;
  }

  #paint() {
    const { node, items, selected } = this;
    if (!node.clientHeight) return;
    const height = this.#height;
    this.sheet.style.height = `${items.length * height}px`;
    if (selected !== this.#revealed) {
      const top = items.indexOf(selected) * height;
      const isHidden = top < node.scrollTop || top + height > node.scrollTop + node.clientHeight;
      if (isHidden || !this.#revealed) this.#scrollToSelected();
      this.#revealed = selected;
    }
    const first = Math.max(Math.floor(node.scrollTop / height) - SPARE_ROWS, 0);
    const shown = items.slice(first, first + Math.ceil(node.clientHeight / height) + 2 * SPARE_ROWS);
    const rows = shown.map((item, number) => {
      const place = first + number;
      const attributes = {
        role: "option",
        id: `row-${place}`,
        "aria-selected": item === selected,
        style: { top: `${place * height}px` },
      };
      // Not a click, which is lost if the rows are painted again between press and release.
      return h("div.row", { ...attributes, onmousedown: (event) => this.#press(event, item) }, this.draw(item));
    });
    fill(this.sheet, rows.length ? rows : h("p.empty", "No event matches."));
    node.setAttribute(
      "aria-activedescendant",
      shown.includes(selected) ? `row-${first + shown.indexOf(selected)}` : "",
    );
  }

  #press(event, item) {
    event.preventDefault();
    this.node.focus({ preventScroll: true });
    this.choose(item);
  }

  #leap(event) {
    const { items, selected, node } = this;
    const page = Math.floor(node.clientHeight / this.#height);
    const by = { Home: -Infinity, End: Infinity, PageUp: -page, PageDown: page }[event.key];
    if (!by || !items.length) return;
    event.preventDefault();
    this.choose(items[clamp(items.indexOf(selected) + by, 0, items.length - 1)]);
  }
}

// `excerpt` is the text before, of and after a word that the filter found.
export function eventLine(run, event, { marked, step, excerpt }) {
  const { agent } = event;
  const found = excerpt && h("span.says", "…", excerpt[0], h("mark", excerpt[1]), excerpt[2], "…");
  return h(
    `div.line.${marked ? "marked" : ""}.${step ? "stepped" : ""}`,
    { "data-tone": toneOf(event) },
    h("span.seq", event.seq),
    h("span.agent", { title: agent }, agent && clip(agent, AGENT_LETTERS, run.forks("agent", agent))),
    squeezed("span.type", event.type),
    found || squeezed("span.says", run.lineOf(event)),
    step && h("span.step", { "aria-label": `step ${step} of the story` }, step),
  );
}
