// The runs that are packed into the page.

import { firstWhere, groupBy } from "./dom.js";

export const index = JSON.parse(document.getElementById("index").textContent);
export const outlines = new Map(index.runs.map((run) => [run.id, run]));
export const runsByTest = groupBy(index.runs, (run) => run.test_id);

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

  constructor(outline, text) {
    const end = text.indexOf("\n");
    const { events, outside, handoffs, logs, casts } = JSON.parse(text.slice(0, end));
    Object.assign(this, outline, { logs, casts, handoffs: new Map(handoffs) });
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

  content(id) {
    return this.#entry(id)?.value;
  }

  contentList(id) {
    const values = [];
    for (let entry = this.#entry(id); entry && values.length < this.#contents.size; entry = this.#entry(entry.after)) {
      values.push(entry.value);
    }
    return values.reverse();
  }

  #entry(id) {
    this.#contents ??= new Map(jsonLines(this.#contentLines).map((entry) => [entry.id, entry]));
    return this.#contents.get(id);
  }

  // Gives each HTTP or MCP call its words, as `outside`, and a tool call the calls that it `caused`.
  #link(outside) {
    this.callsOutside = outside.length > 0;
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
