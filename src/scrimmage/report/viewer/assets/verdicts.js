// What a run broke and what it passed. A failure that a search found is told as its story.

import { hrefTo } from "./address.js";
import { facts, some } from "./cutting.js";
import { currentFindings } from "./data.js";
import { h } from "./dom.js";
import { messageOf, storyOf, toneOfFinding } from "./story.js";
import { asText } from "./words.js";

const MOST_CHIPS = 6;

export class Verdicts {
  // `jump` gets the event to select, and the place in `run.broken` of the failure that it is behind.
  constructor(run, jump) {
    Object.assign(this, { run, jump });
    const [finding] = run.findings;
    this.told = run.broken.findIndex((failure) => failure.check === finding?.check);
    const citing = run.broken.findIndex((_, number) => this.citedBy(number).length);
    this.first = this.told < 0 ? Math.max(citing, 0) : this.told;
    const steps = finding?.steps ?? [];
    // The number of the step that tells of each event.
    this.steps = new Map(steps.flatMap((step, place) => this.#known(step.events).map((event) => [event, place + 1])));
    this.cards = run.broken.map((failure, number) => number !== this.told && this.#card(failure, number));
    const cards = [run.findings.map((one) => this.#story(one)), this.cards].flat().filter(Boolean);
    this.node = cards.length > 0 && h("div.failures", cards);
  }

  citedBy(number) {
    return this.#known(this.run.broken[number]?.events ?? []).sort((a, b) => a.seq - b.seq);
  }

  // Every event that explains something, in the order of the telling.
  stops() {
    const story = [...this.steps.keys()].map((event) => ({ event, number: this.first }));
    const isTold = ({ event, number }) => number === this.first && this.steps.has(event);
    const cited = this.run.broken.flatMap((_, number) => this.citedBy(number).map((event) => ({ event, number })));
    return [...story, ...cited.filter((stop) => !isTold(stop))];
  }

  show(current) {
    this.cards.forEach((card, number) => card && card.classList.toggle("current", number === current));
  }

  #known(seqs) {
    return seqs.map((seq) => this.run.at(seq)).filter(Boolean);
  }

  // The words lead to `target`, and a chip to each event. With no event they are only words.
  #cite(words, seqs, target, number) {
    const chip = (seq) => {
      const event = this.run.at(seq);
      if (!event) return h("span.muted", `#${seq} is not in the history`);
      const label = [`#${seq}`, event.agent, event.type].filter(Boolean).join(" ");
      return h("button.chip", { onclick: () => this.jump(event, number) }, label);
    };
    const isPlain = !target || words.querySelector("button"); // One button cannot hold another.
    return [
      isPlain ? h("div.verdict", words) : h("button.verdict", { onclick: () => this.jump(target, number) }, words),
      h("div.chips", some(seqs, MOST_CHIPS, chip)),
    ];
  }

  #citeFailure(words, number) {
    const failure = this.run.broken[number] ?? { events: [] };
    const compared = ["expected", "actual"].filter((key) => key in failure).map((key) => [key, failure[key]]);
    return [
      this.#cite(words, failure.events, this.citedBy(number).at(-1), number),
      compared.length > 0 && h("details", h("summary", "Expected and actual"), facts(compared)),
    ];
  }

  #card(failure, number) {
    const expected = !this.run.failures.includes(failure) && h("span.muted", " (as expected)");
    const words = h("span.words", h("b.check", failure.check), messageOf(failure.message, expected));
    return h("div.failure.told", this.#citeFailure(words, number));
  }

  #story(finding) {
    const { run } = this;
    const number = run.broken.findIndex((failure) => failure.check === finding.check);
    const cite = (words, step) =>
      step
        ? this.#cite(words, step.events, this.#known(step.events)[0], Math.max(number, 0))
        : this.#citeFailure(words, number);
    const { usual } = finding.search;
    const actions = usual && h("a", { href: hrefTo({ run: run.id, vs: usual }) }, "Compare with a run that passed");
    const story = storyOf(finding, { cite, beside: neighbours(finding), actions });
    return h("article.story", { "data-tone": toneOfFinding(finding) }, story);
  }
}

function neighbours(finding) {
  const all = (currentFindings.includes(finding) ? currentFindings : finding.search.findings).filter((one) => one.run);
  const at = all.indexOf(finding);
  const link = (other, words) => other && h("a", { href: hrefTo({ run: other.run }) }, words);
  const place = h("span.muted", `${at + 1} of ${all.length}`);
  return (
    all.length > 1 &&
    h("nav", { "aria-label": "Findings" }, link(all[at - 1], "Previous"), place, link(all[at + 1], "Next"))
  );
}

export function passedChecks(run) {
  const failed = new Set(run.broken.map((failure) => failure.check));
  const check = ([name, outcome]) =>
    h(
      "span",
      { "data-tone": { pass: "good", fail: "warn" }[outcome] ?? "plain" },
      h("i", { pass: "✓", fail: "✗" }[outcome] ?? "?"),
      name,
      outcome === "fail" && " (as expected)",
    );
  const checks = Object.entries(run.checks).filter(([name]) => !failed.has(name));
  const warnings = run.warnings.map((warning) => h("span", { "data-tone": "warn" }, h("i", "!"), asText(warning)));
  return checks.length + warnings.length > 0 && h("div.checks", warnings, checks.map(check));
}
