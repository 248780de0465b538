// What the timeline draws: lanes of bars and points, and arrows between them. Nothing here knows about pixels.

import { index } from "./data.js";
import { asList, groupBy } from "./dom.js";
import { asText } from "./words.js";

const MOST_ROWS = 4;
const ENDS_WORK = new Set(["task.submitted", "task.released", "task.completed"]);

// Type: [tone, sign]. Other types are plain dots.
const LOOKS = new Map([
  ...["model.requested", "model.replied"].map((type) => [type, ["model"]]),
  ...["tool.called", "tool.returned"].map((type) => [type, ["tool"]]),
  ...["task.created", "task.assigned", "task.started", "task.submitted", "task.released"].map((type) => [
    type,
    ["task"],
  ]),
  ...["message.sent", "turn.started", "user.typed", "user.pressed"].map((type) => [type, ["message"]]),
  ...["review.approved", "verify.passed"].map((type) => [type, ["good", "tick"]]),
  ...["review.rejected", "action.refused", "observed.warning", "observed.divergence"].map((type) => [
    type,
    ["warn", "cross"],
  ]),
  ...["model.failed", "turn.failed", "verify.failed", "observed.failure", "observed.secret", "process.leaked"].map(
    (type) => [type, ["bad", "cross"]],
  ),
  ["user.cancelled", ["message", "cross"]],
  ["task.completed", ["task", "tick"]],
  ["done.claimed", ["task", "flag"]],
  ["flag.raised", ["warn", "flag"]],
  ["fault.injected", ["fault", "bolt"]],
]);

export function toneOf(event) {
  if (event.outside) return "outside";
  if (event.start?.outside) return event.start.outside.failed ? "bad" : "outside";
  if (event.type === "tool.returned" && event.data.is_error) return "bad";
  return LOOKS.get(event.type)?.[0] ?? "plain";
}

// A note that a reply left in its natural turn, or was the usual one. Any other is worth seeing.
export function isRoutine({ type, data }) {
  if (type === "observed.improvisation") return Boolean(data.usual);
  return type === "observed.turn" && (data.waiting?.[0] ?? data.site) === data.site;
}

const endsBar = ({ type, start }) => start && (start.outside || /^(model|tool)\./.test(type));

export function marksOf(run) {
  const lanes = new Map();
  const laneOf = (name) =>
    lanes.get(name) ?? lanes.set(name, { name, work: [], calls: [], outside: [], points: [] }).get(name);
  for (const name of Object.keys(run.info.agents ?? {})) laneOf(name);
  const lastOf = new Map(run.events.map((event) => [event.agent, event]));
  const held = new Map();
  for (const event of run.events) {
    const { type, end, agent, data } = event;
    const lane = laneOf(agent);
    const bar = (tone, label, last) => ({ first: event, last, tone, label });
    if (type === "task.started") {
      lane.work.push(bar("task", event.task ?? "", null));
      held.set(event.task, [...(held.get(event.task) ?? []), lane.work.at(-1)]);
    } else if (type === "model.requested") {
      const failed = end?.type === "model.failed";
      lane.calls.push(bar(failed ? "bad" : "model", failed ? asText(end.data.status ?? "failed") : "", end));
    } else if (type === "tool.called") {
      lane.calls.push(bar(end ? toneOf(end) : "tool", asText(data.tool), end ?? event));
    } else if (event.outside) {
      lane.outside.push(bar(toneOf(end ?? event), event.outside.subject, end));
    } else if (!endsBar(event) && !isRoutine(event)) {
      const words = agent === index.user && (data.text ?? data.key);
      lane.points.push({ first: event, last: event, tone: toneOf(event), sign: LOOKS.get(type)?.[1], words });
    }
    if (ENDS_WORK.has(type) && held.has(event.task)) {
      // With two holders at once, each one's bar runs to that holder's own ending.
      const holders = held.get(event.task);
      const own = holders.filter((work) => work.first.agent === agent);
      for (const work of own.length ? own : holders) work.last = event;
      held.set(
        event.task,
        holders.filter((work) => !work.last),
      );
    }
  }
  for (const lane of lanes.values()) {
    for (const bar of [...lane.work, ...lane.calls, ...lane.outside]) {
      if (!bar.last)
        Object.assign(bar, { last: bar.tone === "task" ? lastOf.get(lane.name) : run.events.at(-1), open: true });
    }
    lane.rows = [...stack(lane.work), ...stack(lane.calls), ...stack(lane.outside)];
  }
  const lateness = ({ name }) => (name === index.user ? -2 : [index.unknown_agent, null].indexOf(name));
  const ordered = [...lanes.values()].sort((a, b) => lateness(a) - lateness(b));
  return { lanes: ordered, arrows: arrowsOf(run, lanes) };
}

// Bars that overlap go on separate rows.
function stack(bars) {
  const rows = [];
  for (const bar of bars) {
    const free = rows.find((row) => row.at(-1).last.place < bar.first.place);
    if (free || rows.length === MOST_ROWS) (free ?? rows.at(-1)).push(bar);
    else rows.push([bar]);
  }
  return rows;
}

function arrowsOf(run, lanes) {
  const plain = (name) => (name ?? "").toLowerCase().replace(/[\s_-]/g, "");
  const spelt = new Map([...lanes.keys()].map((name) => [plain(name), name]));
  // On a roster a message arrives when the turn about it starts, and counts as read only when that ends.
  const arrivals = groupBy(
    run.events.filter((event) => ["turn.started", "message.read"].includes(event.type)),
    (event) => event.start,
  );
  const arrows = [];
  const add = (kind, first, last, to) => to !== first.agent && lanes.has(to) && arrows.push({ kind, first, last, to });
  for (const event of run.events) {
    if (event.type === "message.sent") {
      const reads = [...groupBy(arrivals.get(event) ?? [], (read) => read.agent).values()].map(([first]) => first);
      for (const read of reads) add("message", event, read, read.agent);
      for (const to of asList(event.data.to)) {
        // Where nothing reports reading, an unread message is no finding.
        if (!reads.some((read) => read.agent === to)) add(arrivals.size ? "unread" : "message", event, event, to);
      }
    } else if (event.type.startsWith("review.") && event.start) add("review", event.start, event, event.agent);
    else if (run.handoffs.has(event.seq)) add("message", event, event, spelt.get(plain(run.handoffs.get(event.seq))));
  }
  return arrows;
}
