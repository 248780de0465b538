// Finds the events that hold some words anywhere: in their data, or in a prompt, a reply or a body that they name.

import { onOneLine } from "./words.js";

const CONTENT_FIELDS = ["system", "tools", "messages", "reply", "content"];
const AROUND = 30;

export const wordsOf = (query = "") => query.toLowerCase().split(/\s+/).filter(Boolean);

// Not JSON, whose escapes nobody would type.
function flattened(value) {
  if (value === null || typeof value !== "object") return String(value ?? "");
  if (Array.isArray(value)) return value.map(flattened).join("\n");
  return Object.entries(value)
    .map(([key, inner]) => `${key}: ${flattened(inner)}`)
    .join("\n");
}

const ownText = (run, event) =>
  `#${event.seq} ${event.type} ${event.agent ?? ""} ${event.text}\n${flattened(run.dataOf(event))}`;

export class Filter {
  constructor(run, query) {
    this.run = run;
    this.words = wordsOf(query);
    this.holders = this.words.map((word) => this.#holdersOf(word));
  }

  // For each content id, the latest entry of its list that has the word. A list's entries are stored in order.
  #holdersOf(word) {
    const holders = new Map();
    for (const entry of this.run.entries().values()) {
      entry.lower ??= flattened(entry.value).toLowerCase();
      const holder = entry.lower.includes(word) ? entry : holders.get(entry.after);
      if (holder) holders.set(entry.id, holder);
    }
    return holders;
  }

  #holder(event, number) {
    return CONTENT_FIELDS.map((field) => this.holders[number].get(event.data[field])).find(Boolean);
  }

  matches(event) {
    event.lower ??= ownText(this.run, event).toLowerCase();
    return this.words.every((word, number) => event.lower.includes(word) || this.#holder(event, number));
  }

  // Where an event's row does not show why it matches: the text around the word.
  excerpt(event) {
    const row = `#${event.seq} ${event.type} ${event.agent ?? ""} ${event.text}`.toLowerCase();
    const number = this.words.findIndex((word) => !row.includes(word));
    if (number < 0) return undefined;
    const word = this.words[number];
    const text = event.lower.includes(word) ? ownText(this.run, event) : flattened(this.#holder(event, number).value);
    const at = text.toLowerCase().indexOf(word);
    const before = text.slice(Math.max(at - AROUND / 3, 0), at);
    return [before, text.substr(at, word.length), text.substr(at + word.length, AROUND * 3)].map(onOneLine);
  }
}
