// The proposals that these runs give evidence for. Each piece of evidence leads to its event.

import { hrefTo } from "./address.js";
import { facts } from "./cutting.js";
import { index, outlines } from "./data.js";
import { fill, h, pill } from "./dom.js";
import { counted } from "./words.js";

const MOST_PIECES = 50;

export class ProposalsView {
  title = "Proposals";
  section = "proposals";
  keys = {};

  constructor() {
    this.cards = new Map(index.proposals.map((proposal) => [proposal.proposal_id, proposalCard(proposal)]));
    this.missing = h("p.note", { role: "alert" });
    this.node = h(
      "div.page",
      this.missing,
      this.cards.size ? [...this.cards.values()] : h("p.empty", "No proposal has evidence in these runs."),
    );
  }

  show(state) {
    const isMissing = state.proposal && !this.cards.has(state.proposal);
    fill(this.missing, isMissing && `This page has no proposal ${state.proposal}.`).hidden = !isMissing;
    for (const [id, card] of this.cards) card.classList.toggle("current", id === state.proposal);
    this.cards.get(state.proposal)?.scrollIntoView({ block: "nearest" });
  }
}

function proposalCard(proposal) {
  const { evidence } = proposal;
  const severities = Object.entries(evidence.severity_distribution).filter(([, count]) => count);
  const pieces = evidence.flags.slice(-MOST_PIECES);
  const piece = ({ flag, run, event }) =>
    h(
      "tr",
      h("td", pill(flag.severity)),
      h("td", flag.source_daemon),
      h("td", flag.context.rationale),
      h("td", h("a", { href: hrefTo({ run, event }) }, `${outlines.get(run).name} #${event}`)),
    );
  const others = (label, ids) =>
    ids.map((id) =>
      index.proposals.some((other) => other.proposal_id === id)
        ? h("a.chip", { href: hrefTo({ view: "proposals", proposal: id }) }, `${label} ${id}`)
        : h("span.muted", `${label} ${id}`),
    );
  const unseen = evidence.total_flags - pieces.length;
  return h(
    "article.panel.proposal",
    h("div.title", pill(proposal.status), h("h2", proposal.title), h("span.muted", proposal.proposal_id)),
    proposal.alerts.map((alert) => h("p.alert", alert)),
    h("p", proposal.description),
    h(
      "p.muted",
      `${counted(evidence.total_flags, "flag")} in ${counted(evidence.total_runs, "run")}: ${severities.map(([name, count]) => `${count} ${name}`).join(", ")}`,
    ),
    h("div.chips", others("similar to", proposal.related_proposals), others("conflicts with", proposal.conflicts_with)),
    h("table", h("tbody", pieces.map(piece))),
    unseen > 0 && h("p.muted", `${counted(unseen, "more flag")}: see scrimmage proposals show ${proposal.proposal_id}`),
    proposal.review_notes && h("pre", proposal.review_notes),
    h("details", h("summary", "Details"), facts(Object.entries(proposal.details))),
  );
}
