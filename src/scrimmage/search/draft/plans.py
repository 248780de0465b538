"""Which moves are worth a probe, and which of those that were made a draft needs."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from scrimmage.exchange.choices import AgentMove, TourPlan
from scrimmage.search.draft.probes import MadeMove, Probe, passes_work
from scrimmage.search.draft.team import Member

_DECISION = re.compile(r"says (?!only )[^,]+|answers (?:through \S+ )?with [^=]+=(?!null|\[).+")
_BUILT_IN = re.compile(r"calls (?:Agent|Task) for (?:Explore|Plan|general-purpose|statusline-setup|claude[\w-]*)")
_MCP_CALL = re.compile(r"calls mcp\S+")


class Branch(NamedTuple):
    boldness: int
    """0 if it names another agent. Otherwise it is a decision, which may lead to one."""
    way: list[AgentMove]


def first_tour(tame: Probe) -> TourPlan:
    """Claude Code's own subagents and tools are no part of anybody's team."""
    built_in = [other for made in tame.moves for other in made.others if _BUILT_IN.fullmatch(other.move)]
    if not built_in:
        return TourPlan()
    users_tools = [other for other in tame.moves[0].others if _MCP_CALL.fullmatch(other.move)]
    return TourPlan(users_tools, built_in, also="agents")


def branches_from(routes: list[Probe], tried: set[AgentMove]) -> Iterator[Branch]:
    for route in routes:
        way: list[AgentMove] = []
        for made in route.moves:
            for other in (other for other in made.others if other not in tried):
                boldness = made.said.moves[other.move]
                if boldness == 1 and passes_work(other.move, made.said):
                    yield Branch(0, [*way, other])
                elif _DECISION.fullmatch(other.move):
                    yield Branch(boldness, [*way, other])
            if not made.said.usual:
                way.append(made.agent_move)


def adds_to(routes: list[Probe], probe: Probe) -> bool:
    """It meets a new agent, is the first to get through, or is one of them with a further link, such as a rework."""
    met = {member for route in routes for member in route.members}
    is_the_first_through = probe.gets_through and not any(route.gets_through for route in routes)
    is_fuller = probe.is_good and any(route.links < probe.links for route in routes)
    return not met.issuperset(probe.members) or is_the_first_through or is_fuller


def needed_moves(probe: Probe) -> Iterator[MadeMove]:
    """An agent that is a mere tool is called once. Work is passed on once by each agent that can."""
    pairs: set[tuple[Member, Member | None]] = set()
    met: set[Member | None] = {None}
    places: set[str] = set()
    for made in probe.moves:
        met.add(made.member)
        pair = made.member, made.callee
        passes_anew = made.passes_work and made.callee is not None and pair not in pairs
        leads_further = made.callee not in met or passes_anew or not made.places <= places
        was_wanted = not made.said.usual and made.agent_move in probe.plan.wanted
        if leads_further or was_wanted or _is_a_telling_answer(made, probe):
            yield made
        places |= made.places
        pairs.add(pair)


def _is_a_telling_answer(made: MadeMove, probe: Probe) -> bool:
    """It gets another agent to work than the usual answers do, or one agent to work on several items."""
    if made.passes_work or made.said.move.startswith("calls"):
        return False
    usual_links = {(other.member, other.heard_by) for other in probe.moves if other.said.usual}
    openings = [other for other in probe.moves if other.member is made.heard_by and other.turn.follows is None]
    fans_out = made.said.move.endswith("several items") and len(openings) > 1
    return fans_out or (made.member, made.heard_by) in probe.links - usual_links
