// The runs that are packed into the page.

import { clip, forksOf } from "./cutting.js";
import { asList, firstWhere } from "./dom.js";
import { asText, onOneLine } from "./words.js";

export const index = JSON.parse(document.getElementById("index").textContent);
export const outlines = new Map(index.runs.map((run) => [run.id, run]));

for (const test of index.tests) {
  test.decisive = outlines.get(test.decisive);
  test.latest = test.latest.map((id) => outlines.get(id));
  test.runs = test.runs.map((id, place) => {
    const run = outlines.get(id);
    return Object.assign(run, { test, number: place + 1, folder: run.dir.split("/").at(-1), findings: [] });
  });
}
for (const search of index.searches) {
  for (const finding of search.findings) {
    finding.search = search;
    outlines.get(finding.run)?.findings.push(finding);
  }
}
export const currentFindings = index.searches
  .filter((search) => search.latest)
  .flatMap((search) => search.findings)
  .filter((finding) => !finding.fixed);

// An event holds at least so much of a prompt, a reply or a result. The gateway cuts a result or a body at `LONG_CUT`.
const [SHORT_CUT, LONG_CUT] = [200, 2000];
const [LINE_START, LINE_END, TASK_LETTERS] = [160, 80, 36];

const unpacked = new Map();

export function loadRun(id) {
  if (!outlines.has(id)) throw new Error(`This page has no run "${id}". It may have been made from other runs.`);
  if (!unpacked.has(id))
    unpacked.set(
      id,
      unpack(id).then((text) => new Run(outlines.get(id), text)),
    );
  return unpacked.get(id);
}

function unpack(id) {
  const binary = atob(document.getElementById(`run-${id}`).textContent);
  const bytes = new Uint8Array(binary.length);
  for (let place = 0; place < bytes.length; place++) bytes[place] = binary.charCodeAt(place);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"))).text();
}

// The lines that parse, since a crash may have cut the last one short.
function jsonLines(text) {
  return text.split("\n").flatMap((line) => {
    try {
      return [JSON.parse(line)];
    } catch {
      return [];
    }
  });
}

class Run {
  #contents;
  #contentLines;
  #forks = {};

  constructor(outline, text) {
    const end = text.indexOf("\n");
    const { events, outside, handoffs, work, logs, casts } = JSON.parse(text.slice(0, end));
    Object.assign(this, outline, { work, logs, casts, handoffs: new Map(handoffs) });
    this.broken = [...outline.failures, ...(outline.caught ?? [])];
    this.#contentLines = text.slice(end + 1);
    let clock = 0; // Unlike `t`, it never runs backwards, so it can be searched.
    this.events = events.map(([seq, t, type, source, agent, task, data, text], place) => {
      clock = Math.max(clock, t);
      return { seq, t, clock, type, source, agent, task, data, text, place };
    });
    this.info = this.events[0]?.type === "run.started" ? this.events[0].data : {};
    this.#link(outside);
    this.#pair();
  }

  at(seq) {
    const event = this.events[firstWhere(this.events, (other) => other.seq >= seq)];
    return event?.seq === seq ? event : undefined;
  }

  entries() {
    return (this.#contents ??= new Map(jsonLines(this.#contentLines).map((entry) => [entry.id, entry])));
  }

  content(id) {
    return this.entries().get(id)?.value;
  }

  // The entries of a list, from its last to its first.
  *backFrom(id) {
    const entries = this.entries();
    for (let left = entries.size; left && entries.has(id); left--) {
      yield entries.get(id);
      id = entries.get(id).after;
    }
  }

  contentList(id) {
    return Array.from(this.backFrom(id), (entry) => entry.value).reverse();
  }

  // Its data, with all of a text of which it holds only the start.
  dataOf(event) {
    const [field, whole] = this.#whole(event);
    return whole === undefined ? event.data : { ...event.data, [field]: whole };
  }

  // Whether the rest of such a text may be lost.
  isCut(event) {
    const [field, whole] = this.#whole(event);
    return (
      whole === undefined && ["gateway", "outside"].includes(event.source) && event.data[field]?.length >= LONG_CUT
    );
  }

  // Such as "calls refund, track", for a model's reply.
  callsOf(reply) {
    const names = asList(this.content(reply.data.reply)?.calls).map((call) => asText(call?.name));
    return names.length ? `calls ${names.join(", ")}` : "";
  }

  // Its one line, which ends as its whole text does.
  lineOf(event) {
    const calls = event.type === "model.replied" && !event.data.text && this.callsOf(event);
    if (calls) return onOneLine(`${event.text.trimEnd()}: ${calls}`);
    const [field, whole] = this.#whole(event);
    const { task } = event;
    const text = task ? event.text.replace(task, () => clip(task, TASK_LETTERS, this.forks("task", task))) : event.text;
    if (whole === undefined || whole === event.data[field] || field === "content") return onOneLine(text);
    return onOneLine(`${text.slice(0, LINE_START)} … ${asText(whole).trimEnd().slice(-LINE_END)}`);
  }

  // What the process of an event printed, by stream.
  logsOf({ data }) {
    const log = (stream) => [stream, this.logs.find(([name]) => name === `${data.name}.${stream}`)?.[1]];
    return ["stdout", "stderr"].map(log).filter(([, text]) => text);
  }

  // See `forksOf`. The field is "agent" or "task".
  forks(field, name) {
    if (name.length < 10) return [];
    this.#forks[field] ??= forksOf(new Set(this.events.map((event) => event[field]).filter(Boolean)));
    return this.#forks[field].get(name);
  }

  // The field that may have been cut, and its whole value if that is stored.
  #whole(event) {
    const { type, data } = event;
    const field = ["result", "body", "text"].find((name) => name in data) ?? "content";
    const start = data[field];
    if (typeof data.content === "string") return [field, this.content(data.content)];
    if (typeof start !== "string" || start.length < SHORT_CUT) return [field];
    if (type === "model.replied") return [field, this.content(data.reply)?.text];
    if (type === "model.requested") return [field, this.#sentWith(event, start)];
    if (type !== "tool.returned") return [field];
    // A result is found in a request, and is logged just before it.
    let place = event.place;
    while (this.events[place] && this.events[place].type !== "model.requested") place++;
    return [field, this.events[place] && this.#sentWith(this.events[place], start, data.id)];
  }

  // The latest message of a request that starts so. Of several results that do, the call's id decides.
  #sentWith(request, start, callId) {
    let found;
    for (const { value } of this.backFrom(request.data.messages)) {
      if (!value?.text?.startsWith?.(start.slice(0, SHORT_CUT / 2))) continue;
      if (!callId || value.call_id === callId) return value.text;
      found ??= value.text;
    }
    return found;
  }

  // Gives each HTTP or MCP call its words, as `outside`, and a tool call the calls that it `caused`.
  #link(outside) {
    for (const told of outside) {
      const call = this.at(told.seq);
      call.outside = told;
      const cause = call.data.cause && this.at(call.data.cause);
      if (cause) (cause.caused ??= []).push(call);
    }
  }

  // Gives an event that answers another its `start`, and that other its `end`.
  #pair() {
    const open = new Map();
    for (const event of this.events) {
      const { type, data, task } = event;
      let start;
      if (type === "tool.called") open.set(`tool ${JSON.stringify(data.id)}`, event);
      else if (type === "tool.returned") start = open.get(`tool ${JSON.stringify(data.id)}`);
      else if (type === "message.sent") open.set(`message ${JSON.stringify(data.id)}`, event);
      else if (type === "message.read") start = open.get(`message ${JSON.stringify(data.id)}`);
      else if (type === "turn.started") start = open.get(`message ${JSON.stringify(data.message)}`);
      else if (type === "task.submitted") open.set(`work ${task}`, event);
      else if (type === "review.approved" || type === "review.rejected") start = open.get(`work ${task}`);
      else if (type === "model.replied" || type === "model.failed" || event.source === "outside")
        start = this.at(Number.isInteger(data.request) ? data.request : 0);
      if (start) {
        event.start = start;
        start.end ??= event;
      }
    }
  }
}
