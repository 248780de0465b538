// Shortens what is too long. Whatever is cut says so, keeps its end as well as its start, and can be seen whole.

import { fill, focusOn, groupBy, h } from "./dom.js";
import { asText, counted, figure } from "./words.js";

const [END_LETTERS, END_LINES, FEWEST_HIDDEN] = [900, 10, 400];
const [LONGEST_TAIL, MOST_FORKS] = [24, 2];

const wholeLetters = (text) => text.replace(/\p{Surrogate}/gu, "");

// At most `length` letters. `forks` are places that must stay, since they tell this text from others.
export function clip(text, length, forks = []) {
  if (text.length <= length) return text;
  const start = Math.ceil(length / 2);
  const end = text.length - (length - start - 1);
  if (forks.every((at) => at < start || at >= end)) return wholeLetters(`${text.slice(0, start)}…${text.slice(end)}`);
  // Each fork gets twice the room of an end.
  const share = Math.max(Math.floor((length - forks.length - 1) / (2 * forks.length + 2)), 1);
  const wordAt = (at) => at - text.slice(Math.max(at - share, 0), at).match(/[\p{L}\p{N}]*$/u)[0].length;
  const pieces = [[0, share], ...forks.map((at) => [wordAt(at), 2 * share]), [text.length - share, share]];
  let clipped = "";
  let reached = 0;
  for (const [from, size] of pieces) {
    clipped += (from > reached ? "…" : "") + text.slice(Math.max(from, reached), from + size);
    reached = Math.max(reached, from + size);
  }
  return wholeLetters(clipped);
}

// For each name, the places at which it parts from those that are most like it.
export function forksOf(names) {
  const forks = new Map([...names].map((name) => [name, []]));
  const groups = [[[...forks.keys()], 0]];
  while (groups.length) {
    let [group, at] = groups.pop();
    if (group.length < 2) continue;
    while (group.every((name) => name[at] === group[0][at])) at++;
    for (const name of group) forks.set(name, [...forks.get(name), at].slice(-MOST_FORKS));
    for (const alike of groupBy(group, (name) => name[at]).values()) groups.push([alike, at + 1]);
  }
  return forks;
}

const ruler = document.createElement("canvas").getContext("2d");

// As much of the text as fits in this many pixels, since SVG has no ellipsis of its own.
export function fit(text, pixels, { font = "11px", forks } = {}) {
  if (pixels < 18) return "";
  ruler.font = `${font} ${(ruler.family ??= getComputedStyle(document.body).fontFamily)}`;
  let letters = Math.min(text.length, Math.ceil(pixels / 4));
  while (letters > 1 && ruler.measureText(clip(text, letters, forks)).width > pixels) letters--;
  return letters >= Math.min(6, text.length) ? clip(text, letters, forks) : "";
}

// One line that loses its middle when its box is too narrow.
export function squeezed(selector, text) {
  let cut = text.length - Math.min(Math.floor(text.length / 3), LONGEST_TAIL);
  if (text.codePointAt(cut - 1) > 0xffff) cut--;
  return h(`${selector}.squeezed`, { title: text }, h("span", text.slice(0, cut)), h("span", text.slice(cut)));
}

// The content of a block of text. The middle of a long one is a click away.
export function abridged(text) {
  const start = text.slice(0, END_LETTERS).split("\n", END_LINES).join("\n");
  const end = text.slice(-END_LETTERS).split("\n").slice(-END_LINES).join("\n");
  const hidden = text.length - start.length - end.length;
  if (hidden < FEWEST_HIDDEN) return text;
  const onclick = () => focusOn(fill(node, text));
  const more = h("button.gap", { onclick }, `Show ${counted(hidden, "more character")}`);
  const node = h("span", wholeLetters(start), more, wholeLetters(end));
  return node;
}

// The first of a list, and a button for the rest.
export function some(items, most, draw) {
  if (items.length <= most + 1) return items.map(draw);
  const onclick = () => {
    const rest = some(items.slice(most), most * 10, draw);
    more.replaceWith(...rest);
    focusOn(rest[0]);
  };
  const more = h("button.more", { onclick }, `${figure(items.length - most)} more`);
  return [...items.slice(0, most).map(draw), more];
}

// On one line, if that is short.
const inShort = (value) => (asText(value).length > 40 ? asText(value, 2) : asText(value));

export function facts(pairs) {
  return h(
    "dl.facts",
    pairs.map(([name, value]) => [h("dt", name), h("dd", abridged(inShort(value)))]),
  );
}
