// What two events are compared by: their named parts, without what differs between any two runs.

import { index } from "./data.js";
import { asList } from "./dom.js";
import { ESCAPES } from "./screen.js";
import { asText } from "./words.js";

// Numbers and ids that only say where an event stands, and what a run's clock and machine decide.
const INCIDENTAL = new Set([
  ...["id", "flag_id", "context", "request", "call", "since", "claim", "event", "events", "content", "usage"],
  ...["start", "end", "cause", "candidates", "headers", "idempotency_key", "answered_by", "size", "fault"],
]);
const CLOCKWORK = /^(pids?|time|ts|timestamp|elapsed|duration|latency|(request|run|trace|span|session)_id)$|_(at|ms)$/;
const VOLATILE = new RegExp(
  [
    index.volatile.incidental,
    String.raw`scrimmage-[\w.-]+|\btmp[\w-]{6,}|(?:127\.0\.0\.1|localhost):\d+|\bpid\W{1,3}\d+`,
    String.raw`\b(?:call|toolu|tooluse|msg|resp|fc|rs|chatcmpl|run|req)[_-](?=\w*\d)(?=\w*[a-z])\w{3,}`,
    String.raw`\b(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,}\b|\b\d+\.\d+ ?(?:s|secs?|seconds)\b|\b[\d.]+ ?ms\b`,
    String.raw`\b(?:duration|elapsed|latency|took)\w*\W{1,3}\d[\d.]*`,
  ].join("|"),
  "gi",
);
const DATES = new RegExp(index.volatile.dates, "g");
const TWO_DAYS = 2 * 86_400;

// They are the same in each request of a conversation, so a change to one is news only once.
export const STANDING = new Set(["model", "system prompt", "tools", "earlier messages"]);

const byKey = ([a], [b]) => (a < b ? -1 : 1);

// Gives equal texts one number, so that long ones are compared once.
export class Numbering extends Map {
  of(text) {
    if (!this.has(text)) this.set(text, this.size + 1);
    return this.get(text);
  }
}

export class Facets {
  #ofEvent = new Map();
  #ofContent = new Map();
  #ofText = new Map();
  #ofList = new Map();

  // Both runs of a comparison share `numbers`.
  constructor(run, numbers) {
    Object.assign(this, { run, numbers });
  }

  // A date is harmless if it is a time stamp, or just today's. Any other may well be what went wrong.
  steady(value) {
    const isNow = (date) => /:\d\d:/.test(date) || Math.abs(Date.parse(date) / 1000 - this.run.started) < TWO_DAYS;
    const text = typeof value === "string" ? value : JSON.stringify(value, withoutClockwork);
    if (!this.#ofText.has(text)) {
      this.#ofText.set(text, (text ?? "").replace(DATES, (date) => (isNow(date) ? "…" : date)).replace(VOLATILE, "…"));
    }
    return this.#ofText.get(text);
  }

  // By name, each as text or as the number of a long one. See `text`.
  of(event) {
    if (!this.#ofEvent.has(event)) {
      const { type, agent, task } = event;
      const parts = [["type", type], ["agent", agent], ["task", task], ...this.#parts(event)];
      this.#ofEvent.set(event, new Map(parts.filter(([, value]) => value)));
    }
    return this.#ofEvent.get(event);
  }

  // Equal for events that are the same.
  signature(event) {
    return this.numbers.of(JSON.stringify([...this.of(event)].sort(byKey)));
  }

  text(event, name) {
    if (name !== "earlier messages") return this.of(event).get(name) ?? "";
    const messages = this.run.contentList(this.#parted(event).earlier);
    return messages.map((message) => this.#message(message)).join("\n");
  }

  // The first user text of a request's conversation.
  opening({ data }) {
    const first =
      this.run.content(data.conversation) ?? this.run.contentList(data.messages).find((one) => one?.role === "user");
    return this.steady(first?.text ?? data.text);
  }

  // A number that is equal for equal lists of messages.
  list(id) {
    const unknown = [];
    for (const entry of this.run.backFrom(id)) {
      if (this.#ofList.has(entry.id)) break;
      unknown.push(entry);
    }
    for (const entry of unknown.reverse()) {
      this.#ofList.set(entry.id, this.numbers.of(`${this.#ofList.get(entry.after)} ${this.#message(entry.value)}`));
    }
    return this.#ofList.get(id);
  }

  #parts(event) {
    const { run } = this;
    const { type, data } = event;
    if (type === "run.started") return [];
    if (type === "run.finished") return [["reason", this.steady(data.reason)]];
    if (type === "model.requested") return this.#request(event);
    if (type === "model.replied") {
      return [
        ["reply", this.#message({ ...(run.content(data.reply) ?? { text: data.text }), role: "" })],
        ["stop", this.steady(data.stop ?? "")],
      ];
    }
    const isKept = ([key, value]) =>
      value != null && !INCIDENTAL.has(key) && !CLOCKWORK.test(key) && !(key === "message" && Number.isInteger(value));
    const fields = Object.entries(run.dataOf(event)).filter(isKept);
    if (typeof data.content === "string" && !run.content(data.content)) fields.push(["content", data.content]);
    if (type === "process.exited")
      fields.push(...run.logsOf(event).map(([stream, text]) => [stream, this.#lines(text)]));
    // A team's own line repeats its agent and its task, which are facets already.
    const echoes = [event.agent, event.task, type];
    return fields.filter(([, value]) => !echoes.includes(value)).map(([key, value]) => [key, this.steady(value)]);
  }

  #request(event) {
    const { data } = event;
    const { earlier, latest } = this.#parted(event);
    return [
      ["model", this.steady(data.model)],
      ["system prompt", this.#content(data.system)],
      ["tools", this.#content(data.tools)],
      ["earlier messages", this.list(earlier)],
      ["messages", latest.length ? latest.map((message) => this.#message(message)).join("\n") : this.steady(data.text)],
    ];
  }

  // The id of the messages that the previous request had, and those that are new.
  #parted({ data }) {
    const latest = [];
    for (const entry of this.run.backFrom(data.messages)) {
      latest.push(entry.value);
      if (entry.value?.role === "assistant") return { earlier: entry.after, latest: latest.reverse() };
    }
    return { latest: latest.reverse() };
  }

  #content(id) {
    if (!this.#ofContent.has(id)) this.#ofContent.set(id, this.steady(this.run.content(id)));
    return this.#ofContent.get(id);
  }

  #message(message) {
    const { role, text, calls } = message ?? {};
    const called = asList(calls).map((call) => `${asText(call?.name)}(${this.steady(call?.args)})`);
    return [role && `${role}:`, this.steady(text), ...called].filter(Boolean).join(" ");
  }

  // Agents that work at once print in any order.
  #lines(text) {
    return this.steady(text.replace(ESCAPES, "")).trim().split("\n").sort().join("\n");
  }
}

// Also puts keys in order, which a program's own may not be.
function withoutClockwork(_, value) {
  if (value?.constructor !== Object) return value;
  const kept = Object.entries(value).filter(([key]) => !/^(pid|ts|timestamp)$|_(at|ms)$/.test(key));
  return Object.fromEntries(kept.sort(byKey));
}
