// A finding in words: what was done to the team, step by step, and what failed then.

import { hrefTo } from "./address.js";
import { abridged } from "./cutting.js";
import { h, pill } from "./dom.js";
import { counted, dotted } from "./words.js";

export const toneOfFinding = ({ standing, fixed }) =>
  fixed ? "good" : ({ bug: "bad", notice: "warn" }[standing] ?? "plain");

// `cite` gets a line's content and its step, or none for the ending, and returns what is to stand for the line.
export function storyOf(finding, { cite = (words) => words, name = finding.check, beside, actions }) {
  const { search, steps, ending, doubt, rerun, fixed } = finding;
  const line = (badge, words, step) => h("li", badge, h("div.told", cite(h("span.words", messageOf(words)), step)));
  const notes = [`seen by ${search.command} in ${counted(finding.seen, "run")}`, finding.id];
  return [
    h("header", fixed ? h("span.pill", { "data-tone": "good" }, "fixed") : pill(finding.standing), h("h2", name), h("span.muted", dotted(notes)), beside),
    h(
      "ol.steps",
      steps.map((step, place) => line(h("span.step", place + 1), step.text, step)),
      line(h("span.step.end", { "aria-label": "and then" }, "✗"), ending),
    ),
    doubt && h("p.doubt", h("b", "But "), doubt, "."),
    fixed && h("p.doubt", "Its regression test ", h("a", { href: hrefTo({ run: fixed }) }, "has passed since"), "."),
    h("footer", command(rerun), actions),
  ];
}

// Its first line says what failed, and the others why.
export function messageOf(message, remark) {
  const [first, ...others] = message.split("\n");
  const reasons = others.map((line) => line.replace(/^ {2}/, "")).join("\n");
  return [abridged(first), remark, reasons && h("span.reasons", abridged(reasons))];
}

function command(text) {
  const code = h("code", text);
  const onclick = async () => {
    getSelection().selectAllChildren(code); // It stays selected if the browser forbids the clipboard.
    await navigator.clipboard?.writeText(text).then(
      () => (copy.textContent = "Copied"),
      () => {},
    );
  };
  const copy = h("button", { onclick, onblur: () => (copy.textContent = "Copy") }, "Copy");
  return h("div.command", h("span.muted", "Rerun"), code, copy);
}
