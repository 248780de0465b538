// Pairs the events of two runs. Agents interleave differently every time, so that goes by content and not by place:
// conversations first, then the calls within them, and a reply or a result only ever with that of its call's partner.

import { groupBy } from "./dom.js";
import { Facets, Numbering, STANDING } from "./facets.js";

// Scrimmage's notes on how it ran the team say nothing of what the team did.
const OWN_NOTES = /^observed\.(turn|improvisation|baseline|prompts|span|stand_in|launch|usage|divergence|processes)$/;
const ANSWERS = /^(model|http|mcp)\.(replied|failed|returned)$/;
const [LEAST_LIKENESS, MOST_LIKENED] = [0.5, 40_000];

// Rows of {a, b, changed, same}, where `changed` names the facets that differ. The earliest in either run is first.
export function align(left, right) {
  const numbers = new Numbering();
  const sides = [left, right].map((run) => new Facets(run, numbers));
  const events = sides.map(({ run }) => run.events.filter((event) => !OWN_NOTES.test(event.type)));
  const rows = inOrder(events, partnersOf(events, sides));
  judge(rows, sides);
  return { rows, sides };
}

// The call that an event answers or belongs to.
export function parentOf(run, event) {
  const parent =
    event.type === "tool.returned" ? event.start : Number.isInteger(event.data.request) && run.at(event.data.request);
  return parent && parent.seq < event.seq ? parent : undefined;
}

// Gives the nth with a key the other side's nth. What one key leaves over is tried with the next.
function pairBy(partners, [ours, theirs], ...keys) {
  for (const keyOf of keys) {
    const unpaired = (items) => items.filter((item) => !partners.has(item));
    const free = groupBy(unpaired(theirs).reverse(), (item) => keyOf(item, 1));
    for (const item of unpaired(ours)) {
      const key = keyOf(item, 0);
      const other = key && free.get(key)?.pop();
      if (other) partners.set(item, other).set(other, item);
    }
  }
}

function partnersOf(events, sides) {
  const partners = new Map();
  const signature = (event, side) => sides[side].signature(event);
  const parent = (event, side) => parentOf(sides[side].run, event);
  const depth = (event, side) => (event ? Math.min(depth(parent(event, side), side) + 1, 2) : -1);
  const only = (passes) => events.map((own, side) => own.filter((event) => passes(event, side)));
  const keyed = (...parts) => JSON.stringify(parts);
  const subject = ({ data, outside }) => outside?.subject ?? data.tool ?? data.name ?? data.to;

  for (const requests of conversations(
    only((event) => event.type === "model.requested"),
    sides,
  )) {
    pairBy(
      partners,
      requests,
      signature,
      (event, side) => sides[side].of(event).get("messages"),
      () => "in turn",
    );
  }
  pairBy(
    partners,
    only((event, side) => event.type !== "model.requested" && !parent(event, side)),
    signature,
    (event) => keyed(event.type, event.agent, event.task, subject(event)),
    (event) => event.task && keyed(event.type, event.task),
    (event) => /^(review|verify)\./.test(event.type) && keyed(event.type.split(".")[0], event.task),
  );
  for (const level of [1, 2]) {
    const under = (keyOf) => (event, side) => {
      const call = parent(event, side);
      return partners.has(call) && keyed((side ? partners.get(call) : call).seq, keyOf(event, side));
    };
    const kind = ({ type }) => (ANSWERS.test(type) ? "answer" : type);
    const keys = [signature, (event) => [kind(event), subject(event)], kind];
    pairBy(
      partners,
      only((event, side) => depth(event, side) === level),
      ...keys.map(under),
    );
  }
  return partners;
}

// The requests of each conversation that both runs have.
function conversations(requests, sides) {
  const talks = requests.map((own, side) => {
    const openings = new Map();
    const opening = (event) => {
      const id = event.data.conversation ?? event;
      return openings.get(id) ?? openings.set(id, sides[side].opening(event)).get(id);
    };
    const groups = groupBy(own, (event) => `${event.agent}\n${opening(event)}`);
    return [...groups].map(([key, calls]) => ({ key, calls, agent: calls[0].agent, opening: opening(calls[0]) }));
  });
  const partners = new Map();
  const byAgent = talks.map((own) => groupBy(own, (talk) => talk.agent));
  const onlyOne = (talk, side) => byAgent[side].get(talk.agent).length === 1 && `${talk.agent}`;
  pairBy(
    partners,
    talks,
    (talk) => talk.key,
    onlyOne,
    (talk) => talk.opening,
  );
  pairAlike(partners, talks);
  return talks[0].filter((talk) => partners.has(talk)).map((talk) => [talk.calls, partners.get(talk).calls]);
}

// An agent's conversations that open with mostly the same words.
function pairAlike(partners, talks) {
  const [ours, theirs] = talks.map((own) => own.filter((talk) => !partners.has(talk)));
  if (ours.length * theirs.length > MOST_LIKENED) return;
  const words = (talk) => (talk.words ??= new Set(talk.opening.match(/[\p{L}\p{N}]+/gu)));
  const likeness = (one, other) => {
    const shared = [...words(one)].filter((word) => words(other).has(word)).length;
    return shared / (words(one).size + words(other).size - shared);
  };
  const candidates = ours.flatMap((one) =>
    theirs.filter((other) => other.agent === one.agent).map((other) => ({ one, other, like: likeness(one, other) })),
  );
  for (const { one, other } of candidates
    .filter(({ like }) => like >= LEAST_LIKENESS)
    .sort((a, b) => b.like - a.like)) {
    if (!partners.has(one) && !partners.has(other)) partners.set(one, other).set(other, one);
  }
}

// An event's rank is the number of paired events before it, so that what only one run has shifts nothing.
function inOrder([ours, theirs], partners) {
  const ranks = new Map();
  for (const events of [ours, theirs]) {
    let rank = 0;
    for (const event of events) ranks.set(event, partners.has(event) ? rank++ : rank - 0.5);
  }
  const rows = [
    ...ours.map((a) => ({ a, b: partners.get(a) })),
    ...theirs.filter((b) => !partners.has(b)).map((b) => ({ b })),
  ];
  for (const row of rows) {
    const both = [row.a, row.b].filter(Boolean).map((event) => ranks.get(event));
    row.rank = Math.min(...both);
    row.moved = row.rank !== Math.max(...both);
  }
  return rows.sort((one, other) => one.rank - other.rank);
}

function judge(rows, [left, right]) {
  const known = new Set();
  const both = (...values) => values.map((value) => left.numbers.of(`${value}`)).join();
  for (const row of rows) {
    const { a, b } = row;
    row.changed = [];
    if (!a || !b) continue;
    const [ours, theirs] = [left.of(a), right.of(b)];
    for (const name of new Set([...ours.keys(), ...theirs.keys()])) {
      if (ours.get(name) === theirs.get(name)) continue;
      const change = both(ours.get(name), theirs.get(name));
      const isStanding = a.type === "model.requested" && STANDING.has(name);
      if (!(isStanding && known.has(change))) row.changed.push(name);
      if (isStanding) known.add(change);
    }
    if (a.type === "model.requested") known.add(both(left.list(a.data.messages), right.list(b.data.messages)));
    row.same = !row.changed.length;
  }
}
