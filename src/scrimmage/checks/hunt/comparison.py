"""Where work got to under a fault, against where it got in the baseline."""

from collections.abc import Iterator
from typing import NamedTuple

from scrimmage.checks.hunt.baseline import Baseline, gist, lines_told
from scrimmage.checks.hunt.findings import faults
from scrimmage.history import History
from scrimmage.history.flow.graph import flow
from scrimmage.history.flow.places import Place
from scrimmage.history.messages import reply_of
from scrimmage.history.payloads.exchange import FaultInjected
from scrimmage.history.views import model_calls

_WAYWARD = ("empty", "bad_args", "unknown_tool")
"""The model has answered, in its own way, so there is no work to lose."""
_ANSWERED = (*_WAYWARD, "decline", "truncate")
_START = 12


class Loss(NamedTuple):
    agent: str
    places: list[Place]
    was_missed: bool = True
    """Whether the team went on to one of the places without the work."""
    was_under_review: bool = False
    """The faulted conversation reads that work, so it may be for its word that the team held the work back."""


class Comparison:
    def __init__(self, history: History, baseline: Baseline) -> None:
        self._history = history
        self._calls = model_calls(history)
        self._then = baseline.flow
        self._now = flow(history)
        self._same = baseline.counterparts(self._now)
        self._touched = {talk for _, fault in faults(history) for talk in self._talks_hit(fault)}
        self._began = faults(history)[0][0].seq

    def losses_of_others(self) -> Iterator[Loss]:
        faulted = {node for talk in self._touched & self._same.keys() for node in self._then.nodes_of(self._same[talk])}
        if not faulted:  # There is no telling which ways led through it.
            return
        dependent = set(self._then.reached(faulted))
        untouched = {talk: before for talk, before in self._same.items() if talk not in self._touched}
        taken = {place for talk, before in untouched.items() for place in self._won(talk, before)}
        for talk, before in untouched.items():
            if talk in self._now.vague or before in self._then.vague:
                continue
            nodes = self._now.nodes_of(talk)
            # A conversation that waits for the faulted one cannot go on as it did, and has lost nothing of its own.
            due = self._due(before, faulted | dependent.intersection(self._then.nodes_of(before)))
            got = self._got([*nodes, *self._replacements(talk)]) | taken
            if lost := [place for place in due if place not in got and self._went_on(place, nodes[0])]:
                is_read = not faulted.isdisjoint(self._then.reached(self._then.nodes_of(before)))
                yield Loss(self._now.talks[talk].agent, lost, was_under_review=is_read)

    def losses_of_the_faulted(self) -> Iterator[Loss]:
        for talk in sorted(self._touched & self._same.keys()):
            nodes = self._now.nodes_of(talk)
            hit = next((node for node in nodes if self._has_lost_its_reply(node)), None)
            if hit is None or any(self._is_sound(node) for node in nodes if node > hit):
                continue
            got = self._got(self._replacements(talk))
            done = sum(self._is_sound(node) for node in nodes)
            due = self._due(self._same[talk], set(self._then.nodes_of(self._same[talk])[:done]))
            if lost := [place for place in due if place not in got]:
                yield Loss(self._now.talks[talk].agent, lost, any(self._went_on(place, hit) for place in lost))

    def _due(self, talk: int, avoided: set[int]) -> list[Place]:
        """A tool is called or not as a model decides, so it is no place where work is due."""
        own = set(self._then.nodes_of(talk))
        elsewhere = [node for node in self._then.reached(own - avoided, avoided) if node not in own]
        return [_steady(place) for place in self._then.places(elsewhere) if place.kind != "tool"]

    def _won(self, talk: int, before: int) -> set[Place]:
        """Where its work has got only in this run, as that of a runner-up or of a fallback does."""
        due = self._due(before, set())
        own = set(self._now.nodes_of(talk))
        elsewhere = [node for node in self._now.reached(own) if node not in own]
        return set(map(_steady, self._now.places(elsewhere))).difference(due)

    def _got(self, nodes: list[int]) -> set[Place]:
        return set(map(_steady, self._now.places(self._now.reached(nodes))))

    def _replacements(self, talk: int) -> list[int]:
        """The sound replies of conversations that the baseline lacks: the same agent's, or those of a new one."""
        others = {one.role for one in self._then.talks} - {self._now.talks[talk].role}
        return [
            number
            for number, new in self._requests_after(self._began)
            if new not in self._same and self._now.talks[new].role not in others and self._is_sound(number)
        ]

    def _went_on(self, place: Place, first_node: int) -> bool:
        """Whether the team went on to there without the work. One that took another turn has not lost it."""
        if place.kind != "agent":
            return not all(fault.do in _ANSWERED for _, fault in faults(self._history))
        if sum(talk.role == place.name for talk in self._then.talks) > 1:  # It may be about other work.
            return False
        later = self._requests_after(max(self._began, self._calls[first_node].event.seq))
        return any(self._now.talks[talk].role == place.name and talk not in self._touched for _, talk in later)

    def _requests_after(self, seq: int) -> list[tuple[int, int]]:
        """The node and the talk of each."""
        return [(number, self._now.talk_of(number)) for number, call in enumerate(self._calls) if call.event.seq > seq]

    def _is_sound(self, node: int) -> bool:
        reply = self._calls[node].reply
        return reply is not None and reply.fault is None

    def _has_lost_its_reply(self, node: int) -> bool:
        call = self._calls[node]
        if call.reply is None:
            return any(fault.do not in _WAYWARD for fault in call.faults)
        if call.reply.fault is None or call.reply.fault in _WAYWARD:
            return False
        reply = reply_of(self._history, call)
        if call.reply.fault == "truncate" and not reply.get("calls"):  # What there is of it may have been passed on.
            start = reply.get("text", "").strip().partition("\n")[0][:_START]
            return not any(start in line for line in lines_told(self._history, call.event.seq))
        return True

    def _talks_hit(self, fault: FaultInjected) -> set[int]:
        """A fault on an outside call hits whoever that was made for, and one on a process all of its agents."""
        requests = {fault.request}
        if outside := self._history.at(fault.request or 0):
            causes = filter(None, [outside.get("cause"), *(outside.get("candidates") or ())])
            requests.update(cause.get("request") for cause in map(self._history.at, causes) if cause)
        calls = list(enumerate(self._calls))
        hit = [number for number, call in calls if call.event.seq in requests]
        if fault.pid or not hit:
            hit = [number for number, call in calls if not fault.agents or call.event.agent in fault.agents]
        return set(map(self._now.talk_of, hit))


def _steady(place: Place) -> Place:
    return Place("file", gist(place.name).replace(" ", ".")) if place.kind == "file" else place
