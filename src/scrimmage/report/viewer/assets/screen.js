// The text of a terminal recording. Scrimmage writes whole lines and plain colours, so no cursor is followed.

import { h } from "./dom.js";

const SCROLLBACK = 5000;
const COLOURS = ["#6e7681", "#ff7b72", "#3fb950", "#d29922", "#58a6ff", "#bc8cff", "#39c5cf", "#b1bac4"];

export const ESCAPES = /\x1b\[([0-?]*)[ -/]*([@-~])/g;

export class Screen {
  #pieces = [];
  #pen = {};

  write(chunk) {
    const parts = chunk.split(ESCAPES);
    for (let place = 0; place < parts.length; place += 3) {
      const [text, parameters, command] = parts.slice(place, place + 3);
      if (text) this.#pieces.push({ text, pen: this.#pen });
      if (command === "m") this.#pen = parameters.split(";").map(Number).reduce(restyled, this.#pen);
    }
  }

  draw() {
    return this.#pieces.slice(-SCROLLBACK).map((piece) => (piece.node ??= h("span", { style: piece.pen }, piece.text)));
  }
}

function restyled(pen, code) {
  if (code === 0) return {};
  if (code === 1) return { ...pen, fontWeight: "bold" };
  if (code === 2) return { ...pen, opacity: 0.65 };
  return code >= 30 && code < 40 ? { ...pen, color: COLOURS[code - 30] ?? "" } : pen;
}
