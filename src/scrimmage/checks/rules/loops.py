"""Agents that go round in circles."""

from fnmatch import fnmatchcase
from functools import cache

import msgspec

from scrimmage.checks.registry import rule
from scrimmage.history import Event, History, Verdict
from scrimmage.history.handoffs import handoff_target
from scrimmage.history.words import who
from scrimmage.spec import Count

_canonical = msgspec.json.Encoder(order="sorted").encode


@rule
def no_loops(history: History, limit: Count = 3, except_: list[str] | None = None) -> Verdict:
    """No agent repeats one tool call, and no pair repeats a hand-off, more than `limit` times running.

    `except` names tools that are meant to be polled.
    """
    polled = cache(lambda tool: any(fnmatchcase(tool, pattern) for pattern in except_ or ()))
    streaks: dict[str | None, dict[object, tuple[bytes, list[Event]]]] = {}
    handoffs: dict[tuple[str | None, str], list[Event]] = {}
    tried: set[bytes] = set()
    for event in history.of("tool.called", "agent.handoff", "task.submitted", "task.completed"):
        tool = str(event.data.get("tool"))
        if event.type == "tool.called" and polled(tool):
            continue
        if target := handoff_target(event):
            way = (event.agent, target)
            if way not in handoffs and len(handoffs) == 2:  # A third party, so this pair's exchange has ended.
                handoffs = {list(handoffs)[-1]: list(handoffs.values())[-1]}
            handoffs[way] = repeats = [*handoffs.pop(way, []), event]
            if len(repeats) > limit:
                message = f"{who(event)} handed off to {target} {limit + 1} times running, with no new work between"
                return Verdict.failed(message, *repeats)
        elif event.type == "tool.called":
            call = _canonical([tool, event.data.get("args")])
            if call not in tried:
                tried.add(call)
                handoffs = {}
            own, conversation = streaks.setdefault(event.agent, {}), _conversation(event, history)
            if own.get(conversation, (None,))[0] != call:
                own[conversation] = call, []
            repeats = own[conversation][1]
            repeats.append(event)
            if len(repeats) > limit:
                message = f"{who(event)} called {tool} with the same arguments {limit + 1} times running"
                return Verdict.failed(message, *repeats)
        else:  # Work was delivered, so what came before was no circle.
            handoffs = {}
            streaks.pop(event.agent, None)
    return Verdict.passed()


def _conversation(call: Event, history: History) -> object:
    """One agent that runs the tests once for each of five tasks is not looping, so conversations count apart."""
    seq = call.data.get("request")
    request = history.at(seq) if isinstance(seq, int) else None
    return request and request.data.get("conversation")
