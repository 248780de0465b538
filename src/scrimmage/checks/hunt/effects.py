"""Judges `no_repeated_effect`."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from scrimmage.checks.hunt.baseline import baseline_of, gist
from scrimmage.checks.hunt.executions import Execution, executions
from scrimmage.checks.hunt.findings import Severity, faults, finding, mishaps, told, was_turned_away
from scrimmage.history import Event, History, Verdict
from scrimmage.history.flow import flow, reply_of
from scrimmage.history.history import view
from scrimmage.history.outside import OutsideCall, without_effect
from scrimmage.history.payloads.watched import ObservedWrite
from scrimmage.history.views import model_calls
from scrimmage.history.writes import outside_writes, substance_of
from scrimmage.text.terminal import one_line

_WIDTH = 100
_SHORTEST_ENTRY = 6


@view
def judge_effects(history: History) -> Verdict:
    if was_turned_away(history) or any(fault.do == "repeat" for _, fault in faults(history)):
        return Verdict.passed()
    found = [*_repeated_calls(history), *_repeated_writes(history), *_doubled_entries(history)]
    bugs = [verdict for verdict in found if verdict.details["severity"] == "bug"]
    return next(iter(bugs or found), Verdict.passed())


def _repeated_calls(history: History) -> Iterator[Verdict]:
    alike: dict[tuple[object, ...], list[Execution]] = defaultdict(list)
    for one in executions(history):
        if one.had_result or one.writes:
            alike[one.event.agent, one.tool, one.args].append(one)
    pairs = [pair for group in alike.values() for pair in pairwise(group) if _is_redone(history, *pair)]
    repeated = {one for pair in pairs for one in pair}
    for first, second in pairs:
        # A write that another call may have made proves nothing.
        others = {event.seq for one in executions(history) if one not in repeated for event in one.writes}
        before, after = ([event for event in one.writes if event.seq not in others] for one in (first, second))
        writes = [event for event in after if before and not _only_rewrites(history, event, before)]
        mishap = _mishap_between(history, first.event, second.event)
        if mishap:
            why = f"the team went back after {told(mishap)}, and the model was not shown the first result"
        else:
            why = "the team had dropped the first result from what it showed the model"
        may_be_meant = not mishap and _had_concluded(history, first, second)
        if may_be_meant and not writes:
            continue
        lines = [f"{first.event.agent}'s call of {first.tool} ran twice, with the same arguments", why]
        lines.append(
            f"both runs wrote: {_described(writes[0])}" if writes else "no write was seen, but it may have one"
        )
        when = "after a fault" if mishap else "when its result is dropped"
        cause = f"a tool {'writes' if writes else 'runs'} again {when}"
        severity: Severity = "bug" if writes and not may_be_meant else "notice"
        yield finding(severity, cause, first.event.agent, lines, first.event, mishap, second.event, *writes[:1])


def _is_redone(history: History, first: Execution, second: Execution) -> bool:
    """The model that made the second call was doing the same task, and knew nothing of the first."""
    traced = flow(history)
    asked = model_calls(history)[second.stop].event
    if asked.seq < first.event.seq or (first.had_result and asked.seq < first.until):
        return False
    if second.stop in traced.reached([first.stop]):
        return False
    if first.talk == second.talk:
        return True
    # A retry may add the error to the task, and so open another conversation.
    calls = model_calls(history)
    failed = _mishap_between(history, first.event, calls[traced.stops_of(second.talk or 0)[0]].event)
    old, new = (history.content(calls[one.stop].request.conversation) or {} for one in (first, second))
    return bool(failed) and gist(old.get("text", "")) in gist(new.get("text", "")) and _was_cut_off(history, first)


def _was_cut_off(history: History, one: Execution) -> bool:
    last = model_calls(history)[flow(history).stops_of(one.talk or 0)[-1]]
    return bool(last.faults or last.failure)


def _had_concluded(history: History, first: Execution, second: Execution) -> bool:
    """The task had come to its answer, so the team may have meant to do it once more."""
    acting = {one.stop for one in executions(history)}
    between = [stop for stop in flow(history).stops_of(first.talk or 0) if first.stop < stop < second.stop]
    replies = [reply_of(history, model_calls(history)[stop]) for stop in between if stop not in acting]
    return any(not reply.get("calls") for reply in replies)


def _only_rewrites(history: History, event: Event, before: list[Event]) -> bool:
    if event.type != ObservedWrite.TYPE or event.get("appended"):
        return False
    return any(
        old.type == event.type and old.get("path") == event.get("path") and _text(history, old) == _text(history, event)
        for old in before
    )


def _text(history: History, write: Event) -> str:
    return gist(history.content(write.get("content")) or "")


def _repeated_writes(history: History) -> Iterator[Verdict]:
    """With no model in between."""
    alike: dict[str, list[OutsideCall]] = defaultdict(list)
    for one in outside_writes(history):
        if one.event.seq not in without_effect(history) and one.event.get("method") not in ("PUT", "DELETE"):
            alike[substance_of(history, one)].append(one)
    for substance, group in alike.items():
        if len(group) <= baseline_of(history).writes.get(substance, 1) and mishaps(history):
            continue
        for first, second in pairwise(group):
            if reason := _why_resent(history, first, second, len(group)):
                lines = [f"{_described(first.event)} had its effect twice, with no idempotency key", reason[1]]
                yield finding("bug", reason[0], first.event.agent, lines, first.event, first.answer, second.event)


def _why_resent(history: History, first: OutsideCall, second: OutsideCall, copies: int) -> tuple[str, str] | None:
    """A cause and a sentence. None if the model asked for both, or the team may have meant both."""
    ending = first.ending
    tools = [{one.call.cause, *one.call.candidates} - {None} for one in (first, second)]
    made_by = [[one for one in executions(history) if one.is_open_at(call.event)] for call in (first, second)]
    if tools[0] != tools[1] or len(tools[0]) > 1 or ending is None or (not tools[0] and made_by[0] != made_by[1]):
        return None
    if ending.fault:
        return "a write is sent again when its reply is lost", f"the team sent it again after {ending.fault}"
    if first.failed:
        return None
    if mishap := _mishap_between(history, first.event, second.event):
        return "a write is sent again after a fault", f"the team went back after {told(mishap)}"
    if tools[0] and copies == 2:
        return "one call runs twice", "the model had asked for it once"
    return None


def _doubled_entries(history: History) -> Iterator[Verdict]:
    """One call that added the same text to a file twice."""
    for one in executions(history):
        for event in one.writes:
            if event.type != ObservedWrite.TYPE or sum(other.is_open_at(event) for other in executions(history)) > 1:
                continue
            text = history.content(event.get("content"))
            entry = text[: len(text) // 2]
            if (
                text == entry * 2
                and entry.endswith("\n")
                and len(set(entry.splitlines())) == len(entry.splitlines())
                and len(entry) >= _SHORTEST_ENTRY
            ):
                lines = [
                    f"{one.event.agent}'s model called {one.tool} once, and it seems to have run twice",
                    f"{event.get('path')} got this twice: {one_line(entry, _WIDTH)}",
                ]
                yield finding("bug", "one call runs twice", one.event.agent, lines, one.event, event)


def _mishap_between(history: History, first: Event, second: Event) -> Event | None:
    return next((event for event in mishaps(history) if first.seq < event.seq < second.seq), None)


def _described(write: Event) -> str:
    return one_line(write.get("text") or write.get("path"), _WIDTH)
