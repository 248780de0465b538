// A list of any length, of which only the rows in view exist.

import { fill, h } from "./dom.js";
import { toneOf } from "./marks.js";

const [ROW_HEIGHT, SPARE_ROWS] = [26, 15];

export class Rows {
  items = [];
  #revealed;

  // `draw` makes the element of one item, and `choose` hears of a click on it.
  constructor(label, draw, choose) {
    Object.assign(this, { draw, choose });
    this.sheet = h("div.sheet");
    const attributes = { role: "listbox", "aria-label": label, tabindex: 0, onscroll: () => this.#paint() };
    this.node = h("div.rows", attributes, this.sheet);
    new ResizeObserver(() => this.#paint()).observe(this.node);
  }

  show(items, selected) {
    if (items !== this.items) this.#revealed = null;
    Object.assign(this, { items, selected });
    this.sheet.style.height = `${items.length * ROW_HEIGHT}px`;
    this.#paint();
  }

  #paint() {
    const { node, items, selected } = this;
    if (selected !== this.#revealed && node.clientHeight) {
      const top = items.indexOf(selected) * ROW_HEIGHT;
      const hidden = top < node.scrollTop || top + ROW_HEIGHT > node.scrollTop + node.clientHeight;
      if (hidden) node.scrollTop = Math.round((top - node.clientHeight / 2) / ROW_HEIGHT) * ROW_HEIGHT;
      this.#revealed = selected;
    }
    const first = Math.max(Math.floor(node.scrollTop / ROW_HEIGHT) - SPARE_ROWS, 0);
    const shown = items.slice(first, first + Math.ceil(node.clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS);
    const rows = shown.map((item, number) => {
      const place = first + number;
      const attributes = {
        role: "option",
        id: `row-${place}`,
        "aria-selected": item === selected,
        style: { top: `${place * ROW_HEIGHT}px` },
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
}

export function eventLine(event, marked) {
  return h(
    `div.line.${marked ? "marked" : ""}`,
    { "data-tone": toneOf(event) },
    h("span.seq", event.seq),
    h("span.agent", event.agent),
    h("span.type", event.type),
    h("span.says", event.text),
  );
}
