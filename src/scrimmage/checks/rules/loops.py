"""Agents that go round in circles."""

from fnmatch import fnmatchcase
from functools import cache
from itertools import islice

from msgspec import Struct

from scrimmage.checks.circles import circles
from scrimmage.checks.registry import rule
from scrimmage.checks.repetition import (
    AT_ONCE,
    adds_words,
    call_of,
    conversation_of,
    opening_text,
    restates,
    results_of,
)
from scrimmage.checks.speakers import idle_picks
from scrimmage.history import Event, History, Verdict
from scrimmage.history.handoffs import handoff_target
from scrimmage.history.tool_results import outcome
from scrimmage.history.verdict import who
from scrimmage.spec import Count


class _Streak(Struct):
    """The same call, made again and again."""

    call: bytes
    events: list[Event]


@rule
def no_loops(history: History, limit: Count = 3, except_: list[str] | None = None) -> Verdict:
    """No agent repeats one tool call, hand-off or choice of speaker more than `limit` times running.

    `except` names tools that are meant to be polled.
    """
    polled = cache(lambda tool: any(fnmatchcase(tool, pattern) for pattern in except_ or ()))
    every = history.of("tool.called", "agent.handoff", "task.submitted", "task.completed")
    events = [event for event in every if event.type != "tool.called" or not polled(str(event.data.get("tool")))]
    results = results_of(history)
    found = [
        _repeated_call(history, events, results, limit),
        _repeated_handoff(events, limit),
        _repeated_pick(history, limit),
    ]
    if loops := [loop for loop in found if loop]:
        return min(loops, key=lambda loop: loop.events[-1])
    if not history.of("model.requested", "tool.called", "agent.handoff"):
        return Verdict.passed("no model was asked and no tool called, so there was no loop to see")
    return Verdict.passed(next(circles(history, events, results, limit), ""))


def _repeated_call(history: History, events: list[Event], results: dict[str, Event], limit: int) -> Verdict | None:
    """One agent that runs the tests once for each of five tasks is not looping, so conversations count apart."""
    streaks: dict[str | None, dict[str | None, _Streak]] = {}
    for event in events:
        if event.type.startswith("task."):  # Work was delivered, so what came before was no circle.
            streaks.pop(event.agent, None)
        elif not handoff_target(event):
            own, conversation = streaks.setdefault(event.agent, {}), conversation_of(history, event)
            call = call_of(event)
            streak = own.pop(conversation, None) or _carried_on(history, results, own, conversation, call)
            if streak is None or streak.call != call:
                streak = _Streak(call, [])
            own[conversation] = streak
            streak.events.append(event)
            if len(streak.events) > limit:
                message = f"{who(event)} called {event.data.get('tool')} with the same arguments"
                return Verdict.failed(f"{message} {limit + 1} times running", *streak.events)
    return None


def _carried_on(
    history: History, results: dict[str, Event], own: dict[str | None, _Streak], new: str | None, call: bytes
) -> _Streak | None:
    """Some frameworks drop a failed call and add its error to the user's text, so each try looks like a new start."""
    for old in islice(reversed(own), AT_ONCE):
        if own[old].call != call:
            continue
        later, earlier = opening_text(history, new), opening_text(history, old)
        if not (later and earlier and restates(later, earlier)):
            continue
        # After a call that worked, new words in the prompt are new work.
        result = results.get(str(own[old].events[-1].data.get("id")))
        if not (result and outcome(result) == "success" and adds_words(later, earlier)):
            return own.pop(old)
    return None


def _repeated_handoff(events: list[Event], limit: int) -> Verdict | None:
    handoffs: dict[tuple[str | None, str], list[Event]] = {}
    tried: set[bytes] = set()
    for event in events:
        if target := handoff_target(event):
            way = (event.agent, target)
            if way not in handoffs and len(handoffs) == 2:  # A third party, so this pair's exchange has ended.
                handoffs = {list(handoffs)[-1]: list(handoffs.values())[-1]}
            handoffs[way] = repeats = [*handoffs.pop(way, []), event]
            if len(repeats) > limit:
                message = f"{who(event)} handed off to {target} {limit + 1} times running, with no new work between"
                return Verdict.failed(message, *repeats)
        elif event.type != "tool.called":
            handoffs = {}
        elif (call := call_of(event)) not in tried:
            tried.add(call)
            handoffs = {}
    return None


def _repeated_pick(history: History, limit: int) -> Verdict | None:
    if not (found := idle_picks(history, limit)):
        return None
    speaker, picks = found
    message = f"{who(picks[0])} picked {speaker} to speak {limit + 1} times running, and nothing new came of it"
    return Verdict.failed(message, *picks)
