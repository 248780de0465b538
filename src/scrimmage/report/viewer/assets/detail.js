// One event in full. For a model call, that is the whole prompt and the reply, and likewise for HTTP and MCP.

import { hrefTo } from "./address.js";
import { index } from "./data.js";
import { asList, asText, counted, duration, facts, h } from "./dom.js";
import { toneOf } from "./marks.js";

const MOST_OPEN_MESSAGES = 6;
const MOST_OPEN_LETTERS = 20_000;

export function detailOf(run, event, select) {
  const jump = (other) => h("button.chip", { onclick: () => select(other) }, `#${other.seq} ${other.type}`);
  const request = [event, event.start].find((one) => one?.type === "model.requested" || one?.outside);
  const linked = linksOf(run, event, request);
  const cause = !request && event.agent && latestCall(run, event);
  const proposal = event.type === "flag.raised" && proposalOf(run, event);
  const fields = Object.entries(event.data).filter(([, value]) => value != null && value !== "");
  return [
    h(
      "div.heading",
      { "data-tone": toneOf(event) },
      h("h2", h("span.type", event.type), ` #${event.seq}`),
      h(
        "span.muted",
        [event.agent, event.task && `task ${event.task}`, `${event.t.toFixed(3)} s`, `from ${event.source}`]
          .filter(Boolean)
          .join(" · "),
      ),
    ),
    h(
      "div.scroll.padded",
      (linked.size > 0 || proposal) &&
        h(
          "div.chips",
          [...linked].slice(0, 20).map(jump),
          proposal &&
            h("a.chip", { href: hrefTo({ view: "proposals", proposal: proposal.proposal_id }) }, proposal.proposal_id),
        ),
      request ? [(request.outside ? outsideCallOf : callOf)(run, request), folded("Event data", () => facts(fields))] : fields.length > 0 && facts(fields),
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
    h(
      "p.muted",
      figures
        .filter(Boolean)
        .map((figure) => asText(figure))
        .join(" · "),
    ),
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
  if (end.type === "model.failed") return turn({ role: "failed", text: end.text, is_error: true });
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
    h("p.muted", figures.filter(Boolean).join(" · ")),
    headers.length > 0 && folded(counted(headers.length, "header"), () => facts(headers)),
    part(request, "request", outside.headline),
    end ? part(end, outside.failed ? "failed" : "reply", outside.fate) : replyOf(run, end),
  ];
}

// A download can be megabytes long, which would take the browser seconds to lay out.
function bodyOf(run, { data }) {
  const text = asText(run.content(data.content) ?? data.body ?? data.args ?? data.result ?? "", 2);
  const rest = text.slice(MOST_OPEN_LETTERS);
  return [
    text && h("pre.code", text.slice(0, MOST_OPEN_LETTERS)),
    rest && folded(counted(rest.length, "more character"), () => h("pre.code", rest)),
  ];
}

function turn(message) {
  const { role, text, calls, thinking, is_error } = message ?? {};
  return h(
    "section.turn",
    { "data-tone": is_error ? "bad" : role === "reply" ? "model" : role === "tool" ? "tool" : "plain" },
    h("h3", asText(role)),
    thinking && h("pre.muted", asText(thinking)),
    text && h("pre", asText(text)),
    asList(calls).map((call) => h("pre.code", h("b", asText(call?.name)), ` ${asText(call?.args, 2)}`)),
  );
}

function toolOf(tool) {
  return folded(asText(tool?.name), () => [
    h("pre", asText(tool?.description)),
    h("pre.code", asText(tool?.parameters, 2)),
  ]);
}

// Its content is made when it is first opened, since a conversation can have thousands of messages.
function folded(summary, content) {
  const onclick = () => details.children.length === 1 && details.append(h("div", content()));
  const details = h("details", h("summary", { onclick }, summary));
  return details;
}
