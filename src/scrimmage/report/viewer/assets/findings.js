// What each `hunt` and `explore` found, and how far it looked.

import { hrefTo } from "./address.js";
import { coverageOf, faultTable } from "./coverage.js";
import { abridged } from "./cutting.js";
import { index } from "./data.js";
import { folded, h, pill, stepFocus } from "./dom.js";
import { storyOf, toneOfFinding } from "./story.js";
import { counted, dated, dotted } from "./words.js";
import { workTable } from "./work.js";

export class FindingsView {
  title = "Findings";
  section = "findings";
  keys = { j: () => this.#focus(1), k: () => this.#focus(-1) };

  constructor() {
    const latest = index.searches.filter((search) => search.latest);
    const earlier = index.searches.filter((search) => !search.latest);
    this.node = h(
      "div.page",
      latest.sort((a, b) => Boolean(b.findings.length) - Boolean(a.findings.length)).map(searchSection),
      !index.searches.length && h("p.empty", "None of these runs is from hunt or explore."),
      earlier.length > 0 && folded(`Earlier searches (${earlier.length})`, () => earlier.map(searchSection)),
    );
  }

  show() {}

  #focus(way) {
    stepFocus(this.node.querySelectorAll(".story h2 a"), way);
  }
}

function searchSection(search) {
  const { command, findings, faults, troubles, warnings, work } = search;
  const part = (title, content) => h("section.panel.part", h("h2", title), content);
  const notes = dotted([`${counted(search.runs, "run")} by ${command}`, dated(search.ended)]);
  const link = ({ run, event, receiver }) => h("a.chip", { href: hrefTo({ run, event, tab: "flow" }) }, receiver);
  const isCovered = search.covered.length + search.shares.length > 0;
  return h(
    "section.search",
    h("div.title", pill(search.status), h("h1", search.name), h("span.muted", notes)),
    findings.map(findingCard),
    troubles.map((message) => h("pre.note", { "data-tone": "bad" }, abridged(message))),
    warnings.map((message) => h("p.note", { "data-tone": "warn" }, abridged(message))),
    search.status === "PASS" && !findings.length && h("p.note", { "data-tone": "good" }, "Nothing was found."),
    h(
      "div.parts",
      h(
        "div.stacked",
        isCovered && part("Coverage", coverageOf(search)),
        work.arrived.length > 0 &&
          part("Whose work reached whom", [workTable(work, link), h("p.muted", "In the runs that passed.")]),
      ),
      faults.length > 0 && part("What each fault did to each agent", faultTable(faults)),
    ),
  );
}

function findingCard(finding) {
  const link = (words) => h("a", { href: hrefTo({ run: finding.run }) }, words);
  const options = finding.run
    ? { name: link(finding.check), actions: link("See it happen") }
    : { actions: h("span.muted", "Its run is not in this page.") };
  return h("article.story", { "data-tone": toneOfFinding(finding) }, storyOf(finding, options));
}
