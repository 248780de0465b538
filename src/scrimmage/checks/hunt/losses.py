"""Judges `no_silent_loss`: where work got to under a fault, against where it got in the baseline."""

from collections.abc import Iterator
from typing import NamedTuple

from scrimmage.checks.hunt.baseline import Baseline, baseline_of, gist, lines_told
from scrimmage.checks.hunt.findings import faults, finding, told, was_turned_away
from scrimmage.checks.hunt.naming import names
from scrimmage.checks.loud_failure import exit_code_of
from scrimmage.history import Event, History, Verdict
from scrimmage.history.flow import Place, flow, reply_of
from scrimmage.history.payloads.exchange import FaultInjected
from scrimmage.history.views import model_calls, model_calls_by_request
from scrimmage.text.words import listing

_WAYWARD = ("empty", "repeat", "bad_args", "unknown_tool")
"""The model has answered, in its own way, so there is no work to lose."""
_ANSWERED = (*_WAYWARD, "decline", "truncate")
_KINDS = {"truncate": "a cut reply", "decline": "a refusal", "overflow": "a full context window"}
_START = 12


class _Loss(NamedTuple):
    talk: int
    places: list[Place]


def judge_loss(history: History) -> Verdict:
    if not faults(history) or exit_code_of(history) != 0 or was_turned_away(history):
        return Verdict.passed()
    baseline = baseline_of(history)
    if baseline.missing:
        return Verdict.unknown(baseline.missing)
    if baseline.exit_code != 0:
        return Verdict.passed()
    comparison = _Comparison(history, baseline)
    is_named = any(_is_named(history, baseline, *hit) for hit in _first_hits(history))
    event, fault = faults(history)[0]
    silence = "the team exited 0, and nothing that it printed or passed on says what happened"
    if losses := list(comparison.of_others()):
        agents = sorted({str(Place("agent", flow(history).talks[loss.talk].role)) for loss in losses})
        places = list(dict.fromkeys(place for loss in losses for place in loss.places))
        lines = [
            f"after {told(event)}, work of {listing(agents)} no longer reached {listing([*map(str, places)])}",
            "no fault touched that work, and without the fault it got there by another way",
            "the team named the fault, and exited 0" if is_named else silence,
        ]
        cause = f"other work does not reach {_last_reader(baseline, places)}" + (
            ", though the fault is named" * is_named
        )
        return finding("notice" if is_named else "bug", cause, event.agent, lines, event)
    if not is_named and (own := next(comparison.of_the_faulted(), None)):
        lines = [f"after {told(event)}, its work no longer reached {listing([*map(str, own.places)])}", silence]
        return finding("notice", f"{_KINDS.get(fault.do, 'a failed request')} goes unsaid", event.agent, lines, event)
    return Verdict.passed()


class _Comparison:
    def __init__(self, history: History, baseline: Baseline) -> None:
        self._history = history
        self._calls = model_calls(history)
        self._then = baseline.flow
        self._now = flow(history)
        self._same = baseline.counterparts(self._now)
        self._touched = {talk for _, fault in faults(history) for talk in self._talks_hit(fault)}
        self._began = faults(history)[0][0].seq

    def of_others(self) -> Iterator[_Loss]:
        if not self._touched <= self._same.keys():  # There is no telling which ways led through it.
            return
        avoided = {self._same[talk] for talk in self._touched}
        for talk, before in self._same.items():
            if talk in self._touched or talk in self._now.vague or before in self._then.vague:
                continue
            stops = self._now.stops_of(talk)
            due = self._due(before, avoided)
            got = self._got([*stops, *self._stand_ins(talk)])
            if lost := [place for place in due if place not in got and self._went_on(place, stops[0])]:
                yield _Loss(talk, lost)

    def of_the_faulted(self) -> Iterator[_Loss]:
        for talk in sorted(self._touched & self._same.keys()):
            stops = self._now.stops_of(talk)
            hit = next((stop for stop in stops if self._has_lost_its_reply(stop)), None)
            if hit is None or any(self._is_sound(stop) for stop in stops if stop > hit):
                continue
            got = self._got(self._stand_ins(talk, any_role=True))
            if lost := [place for place in self._due(self._same[talk], set()) if place not in got]:
                yield _Loss(talk, lost)

    def _due(self, talk: int, avoided: set[int]) -> list[Place]:
        """A tool is called or not as a model decides, so it is no place where work is due."""
        reached = self._then.reached(self._then.stops_of(talk), avoided)
        elsewhere = [stop for stop in reached if self._then.stops[stop].talk != talk]
        return [_steady(place) for place in self._then.places(elsewhere) if place.kind != "tool"]

    def _got(self, stops: list[int]) -> set[Place]:
        return set(map(_steady, self._now.places(self._now.reached(stops))))

    def _stand_ins(self, talk: int, any_role: bool = False) -> list[int]:
        """The sound replies of conversations that the baseline lacks, which may have done the work in its place."""
        role = self._now.talks[talk].role
        roles = {one.role for one in self._then.talks}
        found = []
        for number, stop in enumerate(self._now.stops[: len(self._calls)]):
            is_new = stop.talk not in self._same and self._calls[number].event.seq > self._began
            fits = stop.place.name == role or (any_role and stop.place.name not in roles)
            if is_new and fits and self._is_sound(number):
                found.append(number)
        return found

    def _went_on(self, place: Place, first_stop: int) -> bool:
        """Whether the team went on to there without the work. One that took another turn has not lost it."""
        if place.kind == "agent":
            since = max(self._began, self._calls[first_stop].event.seq)
            later = [number for number, call in enumerate(self._calls) if call.event.seq > since]
            stops = [self._now.stops[number] for number in later]
            # Of an agent with several conversations, another may be under way.
            is_one = sum(talk.role == place.name for talk in self._then.talks) == 1
            return is_one and any(stop.place == place and stop.talk not in self._touched for stop in stops)
        return not all(fault.do in _ANSWERED for _, fault in faults(self._history))

    def _is_sound(self, stop: int) -> bool:
        reply = self._calls[stop].reply
        return reply is not None and reply.fault is None

    def _has_lost_its_reply(self, stop: int) -> bool:
        call = self._calls[stop]
        if call.reply is None:
            return bool(call.faults)
        if call.reply.fault is None or call.reply.fault in _WAYWARD:
            return False
        reply = reply_of(self._history, call)
        if call.reply.fault == "truncate" and not reply.get("calls"):  # What there is of it may have been passed on.
            start = reply.get("text", "").strip().partition("\n")[0][:_START]
            return not any(start in line for line in lines_told(self._history, call.event.seq))
        return True

    def _talks_hit(self, fault: FaultInjected) -> set[int]:
        requests = {fault.request}
        if outside := self._history.at(fault.request or 0):
            causes = [
                self._history.at(seq) for seq in [outside.get("cause"), *(outside.get("candidates") or ())] if seq
            ]
            requests.update(cause.get("request") for cause in causes if cause)
        numbers = range(len(self._calls))
        hit = [number for number in numbers if self._calls[number].event.seq in requests]
        if fault.pid or not hit:
            hit = [number for number in numbers if not fault.agents or self._calls[number].event.agent in fault.agents]
        return {self._now.stops[number].talk or 0 for number in hit}


def _steady(place: Place) -> Place:
    return Place("file", gist(place.name).replace(" ", ".")) if place.kind == "file" else place


def _last_reader(baseline: Baseline, places: list[Place]) -> str:
    """Which fault takes how much with it is a matter of timing, but the end of the way is the same."""
    readers = [stop.place for stop in baseline.flow.stops if stop.place.kind == "agent" and stop.place in places]
    return str(readers[-1]) if readers else "the output"


def _first_hits(history: History) -> list[tuple[Event, FaultInjected]]:
    return list({fault.fault: (event, fault) for event, fault in reversed(faults(history))}.values())


def _is_named(history: History, baseline: Baseline, event: Event, fault: FaultInjected) -> bool:
    call = model_calls_by_request(history).get(fault.request)
    message = call.failure.message if call and call.failure else ""
    naming = (line for line in lines_told(history, event.seq) if names(fault, message, line))
    return any(gist(line) not in baseline.remarks for line in naming)
