// As much of a terminal as recordings of agents need: text, colours, cursor moves and erasing.

import { clamp, h } from "./dom.js";

const SCROLLBACK = 1000;
const ANSI = "#484f58 #ff7b72 #3fb950 #d29922 #58a6ff #bc8cff #39c5cf #b1bac4 #6e7681 #ffa198 #56d364 #e3b341 #79c0ff #d2a8ff #56d4dd #ffffff".split(" ");
// A control sequence, a string such as a title, another escape, or one character.
const TOKENS = /\x1b\[([0-?]*)[ -/]*([@-~])|\x1b[\]P_^][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b[ -/]*[0-Z\\`-~]|[^]/gu;
const UNFINISHED = /\x1b(?:\[[0-?]*[ -/]*|[\]P_^][^\x07\x1b]{0,4096}\x1b?|[ -/]*)$/;

export class Screen {
  lines = [[]];
  x = 0;
  y = 0;
  pen = {};
  #unread = "";

  constructor(columns, rows) {
    Object.assign(this, { columns, rows });
  }

  get top() {
    return Math.max(this.lines.length - this.rows, 0);
  }

  write(chunk) {
    const text = this.#unread + chunk;
    this.#unread = UNFINISHED.exec(text)?.[0] ?? "";
    for (const [token, parameters, command] of text.slice(0, text.length - this.#unread.length).matchAll(TOKENS)) {
      if (command) this.#obey(command, parameters);
      else if (token === "\n") this.#newLine();
      else if (token === "\r") this.x = 0;
      else if (token === "\b") this.x = Math.max(this.x - 1, 0);
      else if (token === "\t") this.x = Math.min((this.x | 7) + 1, this.columns - 1);
      else if (token >= " " && token !== "\x7f") this.#put(token);
    }
  }

  draw() {
    return this.lines.map((line) => {
      const spans = [];
      for (const { letter, pen } of Array.from(line, (cell) => cell ?? { letter: " " })) {
        if (spans.length && spans.at(-1).pen === pen) spans.at(-1).text += letter;
        else spans.push({ pen, text: letter });
      }
      return [spans.map(({ pen, text }) => h("span", { style: pen ?? {} }, text)), "\n"];
    });
  }

  #put(letter) {
    if (this.x >= this.columns) this.#newLine();
    this.lines[this.y][this.x++] = { letter, pen: this.pen };
  }

  #newLine() {
    this.x = 0;
    if (++this.y === this.lines.length) this.lines.push([]);
    if (this.lines.length > SCROLLBACK + this.rows) {
      this.lines.shift();
      this.y--;
    }
  }

  #move(x, y) {
    [this.x, this.y] = [clamp(x, 0, this.columns - 1), clamp(y, this.top, this.top + this.rows - 1)];
    while (this.lines.length <= this.y) this.lines.push([]);
  }

  #obey(command, parameters) {
    if (/^\?(47|1047|1049)$/.test(parameters) && "hl".includes(command)) Object.assign(this, { lines: [[]], x: 0, y: 0 });
    if (/^[<-?]/.test(parameters)) return;
    const numbers = parameters.split(/[;:]+/).map(Number);
    const [{ x, y, top }, mode, count] = [this, numbers[0], numbers[0] || 1];
    const moves = { A: [x, y - count], B: [x, y + count], C: [x + count, y], D: [x - count, y], E: [0, y + count], F: [0, y - count] };
    Object.assign(moves, { G: [count - 1, y], d: [x, top + count - 1], H: [(numbers[1] || 1) - 1, top + count - 1] });
    if (moves[command] || command === "f") this.#move(...(moves[command] ?? moves.H));
    else if (command === "m") this.#restyle(numbers);
    else if (command === "X") this.lines[y].fill(undefined, x, x + count);
    else if (command === "P") this.lines[y].splice(x, count);
    else if ("JK".includes(command) && mode < 3) {
      this.lines[y].fill(undefined, mode ? 0 : x, mode === 1 ? x + 1 : undefined);
      const [first, last] = [mode ? top : y + 1, mode === 1 ? y : this.lines.length];
      if (command === "J") for (let row = first; row < last; row++) this.lines[row] = [];
    }
  }

  #restyle(numbers) {
    let pen = { ...this.pen };
    while (numbers.length) {
      const code = numbers.shift();
      const side = (code >= 40 && code < 50) || code >= 100 ? "background" : "color";
      if (code === 0) pen = {};
      else if (code === 1) pen.fontWeight = "bold";
      else if (code === 2) pen.opacity = 0.65;
      else if (code === 22) Object.assign(pen, { fontWeight: "", opacity: "" });
      else if (code === 3 || code === 23) pen.fontStyle = code === 3 ? "italic" : "";
      else if (code === 4 || code === 24) pen.textDecoration = code === 4 ? "underline" : "";
      else if (code === 38 || code === 48) pen[side] = numbers.shift() === 5 ? paletteColour(numbers.shift()) : `rgb(${numbers.splice(0, 3)})`;
      else if (code === 39 || code === 49) pen[side] = "";
      else if (/^(3|4|9|10)[0-7]$/.test(code)) pen[side] = ANSI[(code % 10) + (code >= 90 ? 8 : 0)];
    }
    this.pen = pen;
  }
}

function paletteColour(number) {
  if (number < 16) return ANSI[number];
  const level = (size) => Math.floor((number - 16) / size) % 6;
  return `rgb(${[36, 6, 1].map((size) => (number > 231 ? 8 + (number - 232) * 10 : level(size) && 55 + level(size) * 40))})`;
}
