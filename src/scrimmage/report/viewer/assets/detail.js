// One event in full. For a model call, that is the whole prompt and the reply, and likewise for HTTP and MCP.

import { hrefTo } from "./address.js";
import { abridged, facts, some } from "./cutting.js";
import { index } from "./data.js";
import { asList, folded, h } from "./dom.js";
import { toneOf } from "./marks.js";
import { ESCAPES } from "./screen.js";
import { asText, counted, dotted, duration } from "./words.js";

const [MOST_OPEN_MESSAGES, MOST_LINKS] = [6, 12];

// `lead` comes before all else.
export function detailOf(run, event, select, lead) {
  const jump = (other) => h("button.chip", { onclick: () => select(other) }, `#${other.seq} ${other.type}`);
  const request = [event, event.start].find((one) => one?.type === "model.requested" || one?.outside);
  const linked = linksOf(run, event, request);
  const cause = !request && event.agent && latestCall(run, event);
  const proposal = event.type === "flag.raised" && proposalOf(run, event);
  const fields = Object.entries(run.dataOf(event)).filter(([, value]) => value != null && value !== "");
  return [
    h(
      "div.heading",
      { "data-tone": toneOf(event) },
      h("h2", h("span.type", event.type), ` #${event.seq}`),
      h(
        "span.muted",
        dotted([event.agent, event.task && `task ${event.task}`, `${event.t.toFixed(3)} s`, `from ${event.source}`]),
      ),
    ),
    h(
      "div.scroll.padded",
      { tabindex: 0 },
      lead,
      (linked.size > 0 || proposal) &&
        h(
          "div.chips",
          some([...linked], MOST_LINKS, jump),
          proposal &&
            h("a.chip", { href: hrefTo({ view: "proposals", proposal: proposal.proposal_id }) }, proposal.proposal_id),
        ),
      request && (request.outside ? outsideCallOf : callOf)(run, request),
      request ? folded("Event data", () => facts(fields)) : fieldsOf(run, event, fields),
      cause && h("div.cause", h("b", `The latest call of ${event.agent}`), jump(cause)),
      cause && callOf(run, cause),
      !request && !cause && !fields.length && h("p.muted", "This event carries no data."),
    ),
  ];
}

function linksOf(run, event, request) {
  const seqs = ["request", "claim", "events", "context"].flatMap((key) =>
    asList(event.data[key]?.event ?? event.data[key]),
  );
  if (request?.outside) seqs.push(request.data.cause, ...asList(request.data.candidates));
  const cited = seqs.filter(Number.isInteger).map((seq) => run.at(seq));
  return new Set([event.start, event.end, ...cited, ...asList(event.caused)].filter(Boolean));
}

// What an agent does is mostly explained by what its model last told it.
function latestCall(run, { agent, seq }) {
  return run.events.findLast((event) => event.seq < seq && event.agent === agent && event.type === "model.requested");
}

function proposalOf(run, event) {
  return index.proposals.find(({ evidence }) =>
    evidence.flags.some((piece) => piece.run === run.id && piece.event === event.seq),
  );
}

function callOf(run, request) {
  const { data, end } = request;
  const [system, tools, messages] = [
    run.content(data.system),
    asList(run.content(data.tools)),
    run.contentList(data.messages),
  ];
  const usage = end?.data.usage;
  const figures = [
    data.model,
    usage && `${asText(usage.input_tokens ?? 0)} tokens in, ${asText(usage.output_tokens ?? 0)} out`,
    end?.data.stop && `stop: ${asText(end.data.stop)}`,
    end && duration(Math.max(end.t - request.t, 0)),
    data.lane !== "main" && data.lane,
  ];
  // What is new since the model last spoke is open, and the rest is a click away.
  const spoke = messages.findLastIndex((message) => message?.role === "assistant");
  const earlier = messages.slice(0, Math.max(spoke + 1, messages.length - MOST_OPEN_MESSAGES));
  return [
    h("p.muted", dotted(figures.map((one) => one && asText(one)))),
    h(
      "div.folds",
      system && folded("System prompt", () => turn({ role: "system", text: system })),
      tools.length > 0 && folded(`${counted(tools.length, "tool")} offered`, () => tools.map(toolOf)),
      earlier.length > 0 && folded(counted(earlier.length, "earlier message"), () => earlier.map(turn)),
    ),
    messages.length ? messages.slice(earlier.length).map(turn) : data.text && turn({ role: "user", text: data.text }),
    replyOf(run, end),
  ];
}

function replyOf(run, end) {
  if (!end) return h("p.muted", "No reply came before the run ended.");
  if (end.type === "model.failed")
    return turn({
      role: "failed",
      text: end.data.message ? `${asText(end.data.status ?? "")} ${asText(end.data.message)}`.trim() : end.text,
      is_error: true,
    });
  return turn({ ...(run.content(end.data.reply) ?? { text: end.data.text }), role: "reply" });
}

function outsideCallOf(run, request) {
  const { data, end, outside } = request;
  const figures = [
    outside.credit,
    end?.data.answered_by && `answered by the ${end.data.answered_by}`,
    end && duration(Math.max(end.t - request.t, 0)),
    data.idempotency_key && `idempotency key ${data.idempotency_key}`,
  ];
  const headers = Object.entries(data.headers ?? {});
  const part = (event, role, headline) =>
    h("section.turn", { "data-tone": toneOf(event) }, h("h3", role), h("pre", h("b", headline)), bodyOf(run, event));
  return [
    h("p.muted", dotted(figures)),
    headers.length > 0 && folded(counted(headers.length, "header"), () => facts(headers)),
    part(request, "request", outside.headline),
    end ? part(end, outside.failed ? "failed" : "reply", outside.fate) : replyOf(run, end),
  ];
}

function bodyOf(run, event) {
  const { body, args, result } = run.dataOf(event);
  const text = asText(body ?? args ?? result ?? "", 2);
  return [text && h("pre.code", abridged(text)), cutNote(run, event)];
}

const cutNote = (run, event) =>
  run.isCut(event) &&
  h("p.note", { "data-tone": "warn" }, "Only the start of this was stored. There may have been more.");

// A result, or what a process printed, needs the panel's whole width.
function fieldsOf(run, event, fields) {
  const block = (title, text, tone) =>
    h("section.turn", { "data-tone": tone }, h("h3", title), h("pre.code", abridged(asText(text, 2))));
  const result = event.type === "tool.returned" && fields.find(([name]) => name === "result");
  const logs = event.type === "process.exited" ? run.logsOf(event) : [];
  return [
    result && block(...result, toneOf(event)),
    cutNote(run, event),
    fields.length > 0 && facts(fields.filter((field) => field !== result)),
    logs.map(([stream, text]) => block(stream, text.replace(ESCAPES, ""), "plain")),
  ];
}

function turn(message) {
  const { role, text, calls, thinking, is_error } = message ?? {};
  return h(
    "section.turn",
    { "data-tone": is_error ? "bad" : role === "reply" ? "model" : role === "tool" ? "tool" : "plain" },
    h("h3", asText(role)),
    thinking && h("pre.muted", abridged(asText(thinking))),
    text && h("pre", abridged(asText(text))),
    asList(calls).map((call) => h("pre.code", h("b", asText(call?.name)), " ", abridged(asText(call?.args, 2)))),
  );
}

function toolOf(tool) {
  return folded(asText(tool?.name), () => [
    h("pre", asText(tool?.description)),
    h("pre.code", asText(tool?.parameters, 2)),
  ]);
}
