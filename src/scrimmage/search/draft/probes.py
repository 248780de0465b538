"""One run in which the model follows a plan, and what each of its moves led to."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct

from scrimmage.exchange.choices import AgentMove, TourPlan
from scrimmage.history.marks import marks_in
from scrimmage.history.outside import outside_calls
from scrimmage.history.payloads.improvised import ObservedImprovisation
from scrimmage.history.payloads.models import ToolReturned
from scrimmage.search.draft.giving_up import Limit, limit_of
from scrimmage.search.draft.team import Member, Team
from scrimmage.search.endings import ended_well
from scrimmage.search.retold.tree import substance
from scrimmage.search.retold.turns import Turn, overlap, turns_of, without_usage
from scrimmage.search.trial import Trial

_TARGET = re.compile(r"(?:chooses|calls \S+ for) (.+)")


class MadeMove(Struct, frozen=True):
    """A reply, and what happened until its agent asked again."""

    turn: Turn
    said: ObservedImprovisation
    member: Member
    callee: Member | None
    """The other agent that it set to work."""
    heard_by: Member | None
    """The other agent that asked next."""
    places: set[str]
    """The hosts and MCP servers that answered meanwhile."""

    @property
    def agent_move(self) -> AgentMove:
        return AgentMove(self.turn.agent, self.said.move)

    @property
    def others(self) -> list[AgentMove]:
        """What the model could have done in its place."""
        return [AgentMove(self.turn.agent, move) for move in self.said.moves]

    @property
    def target(self) -> str:
        """Whom the reply names."""
        found = _TARGET.fullmatch(self.said.move)
        return found[1] if found else ""

    @property
    def passes_work(self) -> bool:
        return passes_work(self.said.move, self.said)


class Rank(NamedTuple):
    ended_well: bool
    by_itself: bool
    has_no_failure: bool
    members: int


class Probe(Struct, frozen=True):
    trial: Trial
    plan: TourPlan
    turns: list[Turn]
    moves: list[MadeMove]
    members: list[Member]
    """In the order in which they first asked."""
    limit: Limit | None

    @property
    def rank(self) -> Rank:
        return Rank(ended_well(self.trial), self.limit is None, not self.trial.result.failures, len(self.members))

    @property
    def is_good(self) -> bool:
        return all(self.rank)

    @property
    def gets_through(self) -> bool:
        return ended_well(self.trial) and not (self.limit and self.limit.is_a_failure)

    @property
    def unusual(self) -> list[MadeMove]:
        return [made for made in self.moves if not made.said.usual]

    @property
    def links(self) -> set[tuple[Member, Member]]:
        """Who came after whose answer. Where agents work side by side, that is luck."""
        moves = [] if overlap(self.turns) else self.moves
        return {(made.member, made.heard_by) for made in moves if made.heard_by and not made.passes_work}


def probe_of(trial: Trial, plan: TourPlan, team: Team) -> Probe:
    turns = [turn for turn in without_usage(turns_of(trial.history)) if turn.lane != "side"]
    declared = trial.job.scenario.members
    members = [team.meet(turn, turn.agent in declared) for turn in turns]
    moves = list(_moves(trial, turns, team))
    limit = limit_of(trial.history, [(made.turn, made.said) for made in moves])
    return Probe(trial, plan, turns, moves, list(dict.fromkeys(members)), limit)


def passes_work(move: str, said: ObservedImprovisation) -> bool:
    return bool(_TARGET.fullmatch(move)) or move.removeprefix("calls ") in said.handoffs


def _moves(trial: Trial, turns: list[Turn], team: Team) -> Iterator[MadeMove]:
    by_request = {said.request: said for said in ObservedImprovisation.all(trial.history)}
    answered = [one.event for one in outside_calls(trial.history) if not (one.failed or one.was_turned_away)]
    errors = [event.seq for event, returned in ToolReturned.each(trial.history) if returned.is_error]
    is_alone = not overlap(turns)
    for turn in turns:
        said = by_request.get(turn.asked_at)
        if said is None or turn.reply is None:
            continue
        later = [other for other in turns if other.asked_at > turn.answered_at]
        end = next((other.asked_at for other in later if team[other] is team[turn]), len(trial.history.events) + 1)
        meanwhile = [other for other in later if other.asked_at < end]
        if not passes_work(said.move, said):  # A tool that is an agent is no colleague that was at work already.
            met = {team[other] for other in turns if other.asked_at < turn.answered_at}
            meanwhile = [other for other in meanwhile if team[other] not in met]
        callee = _callee(turn, said, meanwhile, is_alone and any(other.follows is turn for other in later))
        heard_by = team[later[0]] if later and team[later[0]] is not team[turn] else None
        events = [event for event in answered if said.calls and turn.answered_at < event.seq < end]
        if any(turn.answered_at < seq < end for seq in errors):  # A strict test has no tool that only fails.
            events = []
        places = {event.get("server") or event.get("host") for event in events if _is_before(event.seq, callee)}
        yield MadeMove(turn, said, team[turn], team[callee] if callee else None, heard_by, places)


def _callee(turn: Turn, said: ObservedImprovisation, meanwhile: list[Turn], waits: bool) -> Turn | None:
    """Any tool may be an agent. Its request has the call's marks, or is all that happens while the caller `waits`."""
    is_passing = passes_work(said.move, said)
    if not (is_passing or said.move.startswith("calls ")):
        return None
    own = marks_in(substance(turn.reply).decode()) - marks_in(turn.whole_text)
    briefed = [other for other in meanwhile if own & marks_in(other.whole_text)]
    return next(iter(briefed or (meanwhile if is_passing or waits else ())), None)


def _is_before(seq: int, turn: Turn | None) -> bool:
    return turn is None or seq < turn.asked_at
