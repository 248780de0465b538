// Draws the marks that are in view. Those too close to tell apart become one strip, so a long run costs little.

import { fit } from "./cutting.js";
import { index } from "./data.js";
import { clamp, groupBy, h } from "./dom.js";
import { asText, onOneLine } from "./words.js";

export const AXIS = 24;
const [BAR, MOST_ARROWS, SMALLEST_CROWD] = [16, 200, 8];
const ALARMING = ["warn", "bad", "fault"];
const ARROW_TONES = { message: "message", review: "task", unread: "bad" };
const SIGNS = {
  tick: "M-3 0l2 2.5l4 -5",
  cross: "M-2.5 -2.5l5 5m0 -5l-5 5",
  flag: "M-2 4v-7.5l5 2.2l-5 2.2",
  bolt: "M1 -4l-3.2 4.4h4.4l-3.2 3.8",
};

export function shapesOf(timeline) {
  const { lanes, width, height } = timeline;
  const bars = lanes
    .flatMap((lane) => lane.rows)
    .map((row) => crowded(timeline, row, (bar, next) => barShape(timeline, bar, next)));
  const points = lanes.map((lane) =>
    crowded(timeline, lane.points, (point, next) => pointShape(timeline, point, next, lane)),
  );
  const arrows = timeline.arrows.filter((arrow) => timeline.shows(arrow.first) || timeline.shows(arrow.last));
  const every = Math.ceil(arrows.length / MOST_ARROWS);
  const sample = arrows.filter((_, number) => number % every === 0).map((arrow) => arrowShape(timeline, arrow));
  const rules = lanes.map((lane) => h("line.rule", { x1: 0, x2: width, y1: lane.top + 0.5, y2: lane.top + 0.5 }));
  const gutter = h("rect.backdrop", { width: timeline.gutter, height });
  return [
    h(every > 1 ? "g.faded" : "g", sample),
    bars,
    points,
    gutter,
    rules,
    lanes.map((lane) => laneName(timeline, lane)),
  ];
}

// Each tone crowds apart, and the alarming ones come last, so that common marks cannot hide them.
function crowded({ x, place, from, to }, marks, shape) {
  const visible = marks.filter(({ first, last }) => place(last) >= from && place(first) <= to);
  const after = new Map(visible.map((mark, number) => [mark, visible[number + 1]]));
  const weight = ([mark]) => 2 * ALARMING.indexOf(mark.tone) + Boolean(mark.sign);
  const kinds = [...groupBy(visible, (mark) => mark.tone + mark.sign).values()].sort((a, b) => weight(a) - weight(b));
  return kinds.map((kind) => {
    const reach = kind[0].sign ? 12 : 7;
    let number = 0;
    const crowdOf = (mark, at) => (at && x(mark.last) - x(kind[at - 1].first) > reach ? ++number : number);
    return [...groupBy(kind.entries(), ([at, mark]) => crowdOf(mark, at)).values()].map((entries) => {
      const crowd = entries.map(([, mark]) => mark);
      if (crowd.length < SMALLEST_CROWD) return crowd.map((mark) => shape(mark, after.get(mark)));
      const [{ first, y, tone, label }, { last }] = [crowd[0], crowd.at(-1)];
      const thickness = label === undefined && !ALARMING.includes(tone) ? 5 : 12;
      const box = { x: x(first) - 2, y: y - thickness / 2, width: x(last) - x(first) + 4, height: thickness, rx: 2.5 };
      return h("rect.crowd", { ...box, "data-tone": tone }, h("title", `${crowd.length} marks; zoom in to part them`));
    });
  });
}

function barShape({ run, x, view, scale, gutter, width: right }, { first, last, y, tone, label, open }, next) {
  const slack = view.axis === "time" ? 1.5 : clamp(scale * 0.4, 1.5, 7);
  const left = Math.max(x(first) - slack, gutter - 4);
  const width = Math.max(Math.min(x(last) + slack, right + 4) - left, 1);
  if (tone === "model" && !open && width > 30) label = replyLabel(run, last);
  const indent = view.steps?.has(first) ? 12 : 0; // For the number of a step.
  const inside = fit(label, width - 9 - indent, { forks: tone === "task" ? run.forks("task", label) : [] });
  // The name of a task, a host or an MCP tool matters enough to stand beside a bar that is too short for it.
  const room = (next ? x(next.first) : right) - left - width - 14;
  const beside = (tone === "task" || first.outside) && inside !== label && fit(label, room) === label;
  const words = beside ? label : inside;
  const box = h("rect", { x: left, y: y - BAR / 2, width, height: BAR, rx: Math.min(4, width / 3) });
  const text = words && h("text", { x: Math.max(beside ? left + width : left, gutter) + 5 + indent, y: y + 4 }, words);
  return markShape(open ? "g.bar.open" : "g.bar", first, tone, box, text);
}

function replyLabel(run, reply) {
  return onOneLine(asText(run.dataOf(reply).text ?? "")) || run.callsOf(reply);
}

function pointShape({ x, run, scale, whole, width }, { first, tone, sign, words, y }, next, lane) {
  const parts = sign ? [h("circle", { r: 7 }), h("path", { d: SIGNS[sign] })] : [h("circle.dot", { r: 2.5 })];
  if (words) {
    const room = (next ? x(next.first) : width) - x(first) - 18;
    parts.push(h("text", { x: 8, y: 4 }, fit(onOneLine(asText(words)), room, { font: "700 11px" })));
  }
  if (tone === "fault") {
    parts.unshift(h("line", { y1: lane.top - y, y2: lane.bottom - y }));
    const status = first.data.do === "http" && run.at(first.data.request)?.end?.data.status;
    const pixelsPerEvent = (scale * whole) / run.events.length;
    if (pixelsPerEvent > 2) parts.push(h("text", { x: 14, y: 4 }, asText(first.data.do), status && ` ${status}`));
  }
  const mark = markShape("g.point", first, tone, parts);
  mark.setAttribute("transform", `translate(${x(first)} ${y})`);
  return mark;
}

function arrowShape({ x, y, byName }, { kind, first, last, to }) {
  const [x1, y1, x2, { line }] = [x(first), y(first), x(last), byName.get(to)];
  const way = Math.sign(line - y1);
  const y2 = line - way * (kind === "review" ? 8 : 4);
  const curve = h("path", { d: `M${x1} ${y1}C${x1} ${(y1 + y2) / 2} ${x2} ${(y1 + y2) / 2} ${x2} ${y2}` });
  const head = h("path.head", { d: `M${x2} ${y2}l-3 ${-6 * way}h6z` });
  return markShape(`g.arrow.${kind}`, first, ARROW_TONES[kind], curve, head);
}

function markShape(selector, event, tone, ...parts) {
  const tip = h("title", `#${event.seq} ${event.type}\n${event.text}`);
  return h(selector, { "data-seq": event.seq, "data-tone": tone }, parts, tip);
}

function laneName({ run, gutter }, { name, note, top, bottom }) {
  const y = (top + bottom) / 2 + (note ? -2 : 4);
  const words = fit(name ?? "the run", gutter - 16, { font: "600 13px", forks: run.forks("agent", name ?? "") });
  const isAgent = ![null, index.unknown_agent, index.user].includes(name);
  return h(
    "g.lane",
    h(isAgent ? "text.name" : "text.name.muted", { x: 14, y }, words),
    note && h("text.axis", { x: 14, y: y + 14 }, fit(note, gutter - 16)),
    h("title", `${name ?? "Events of no agent"} ${note}`),
  );
}
