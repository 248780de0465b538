"""What an improvising model did in one run, and how to make it do so again."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from scrimmage.exchange.choices import REPLY, Choice
from scrimmage.history import History
from scrimmage.history.history import view
from scrimmage.history.payloads.improvised import ObservedImprovisation

Shape = Literal["nothing", "text", "data", "tool", "hand-off", "several"]


class Decision(NamedTuple):
    """One improvised reply."""

    agent: str
    said: ObservedImprovisation
    before: ObservedImprovisation | None
    """The reply before it in its conversation."""
    earlier: ObservedImprovisation | None = None
    """Its agent's latest in any conversation."""


@view
def decisions_in(history: History) -> list[Decision]:
    """In order, and without those that only answered a retry."""
    decisions: dict[str, Decision] = {}
    latest: dict[str, ObservedImprovisation] = {}
    for event, said in ObservedImprovisation.each(history):
        agent = event.agent or ""
        if said.site not in decisions:
            decisions[said.site] = Decision(agent, said, latest.get(_conversation(said)), latest.get(agent))
            latest[agent] = said
            latest[_conversation(said)] = said
    return list(decisions.values())


def choices_for(decisions: Iterable[Decision]) -> list[Choice]:
    """A usual reply needs a choice only to keep the place of a later one."""
    choices: list[Choice] = []
    usual: dict[str, list[Choice]] = {}
    for _, said, *_ in decisions:
        pending = usual.setdefault(_conversation(said), [])
        if said.usual:
            pending.append(Choice(REPLY, said.site, ""))
        else:
            choices += [*pending, Choice(REPLY, said.site, said.move)]
            pending.clear()
    return choices


def shape_of(said: ObservedImprovisation | None) -> Shape:
    """Replies of one shape take the same way through a framework."""
    if said is None:
        return "nothing"
    if len(said.calls) > 1:
        return "several"
    if said.calls:
        return "hand-off" if said.calls[0] in said.handoffs else "tool"
    return "data" if said.format == "schema" else "text"


def _conversation(said: ObservedImprovisation) -> str:
    return said.site.rpartition("#")[0]
