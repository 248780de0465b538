// The lines of a recording at one moment. They come worked out, as spans of [text, pen, cells].

import { h } from "./dom.js";

const SCROLLBACK = 5000;
const INK = "#e4e9f0";
const GLASS = "#0d1117";
const COLOURS = [
  ...["#6e7681", "#ff7b72", "#3fb950", "#d29922", "#58a6ff", "#bc8cff", "#39c5cf", "#b1bac4"],
  ...["#8b949e", "#ffa198", "#56d364", "#e3b341", "#79c0ff", "#d2a8ff", "#56d4dd", "#ffffff"],
];
const STYLES = {
  1: { fontWeight: "bold" },
  2: { opacity: 0.65 },
  3: { fontStyle: "italic" },
  4: { textDecoration: "underline" },
  8: { visibility: "hidden" },
  9: { textDecoration: "line-through" },
};
const INVERSE = 7;

export const ESCAPES = /\x1b\[([0-?]*)[ -/]*([@-~])/g;

export class Screen {
  #lines = [];
  #first = 0;
  #end = 0;

  show([, first, end, changes]) {
    [this.#first, this.#end] = [first, end];
    for (const [number, spans] of changes) this.#lines[number] = { spans };
  }

  draw() {
    const start = Math.max(this.#first, this.#end - SCROLLBACK);
    const hidden = start - this.#first;
    return [
      hidden > 0 && h("div", `[${hidden.toLocaleString("en")} earlier lines: go back in time to see them]`),
      this.#lines.slice(start, this.#end).map((line) => (line.node ??= h("div", line.spans.map(drawSpan), "\n"))),
    ];
  }
}

function drawSpan([text, [styles, colour, background], cells]) {
  let [ink, glass] = [cssColour(colour), cssColour(background)];
  if (glass === COLOURS[0]) glass = GLASS; // Black is lightened only so that it can be read on this glass.
  if (glass && ink === COLOURS[0]) ink = GLASS;
  if (styles.includes(INVERSE)) [ink, glass] = [glass || GLASS, ink || INK];
  const style = Object.assign({ color: ink, backgroundColor: glass }, ...styles.map((code) => STYLES[code]));
  const node = h("span", { style }, text);
  node.style.setProperty("--cells", cells);
  return node;
}

function cssColour([code, kind, ...mix]) {
  if (!code) return "";
  if (code % 10 !== 8) return COLOURS[(code % 10) + (code >= 90 ? 8 : 0)];
  if (kind === 2) return `rgb(${mix})`;
  const [number] = mix;
  if (number < 16) return COLOURS[number];
  if (number >= 232) return `rgb(${Array(3).fill(8 + (number - 232) * 10)})`;
  const levels = [36, 6, 1].map((place) => Math.floor((number - 16) / place) % 6);
  return `rgb(${levels.map((level) => level && 55 + level * 40)})`;
}
