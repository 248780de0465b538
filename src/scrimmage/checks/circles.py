"""Rounds of several moves that come again and again. Honest work may look like that, so they only warn."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from scrimmage.checks.repetition import call_of, conversation_of
from scrimmage.history import Event, History
from scrimmage.history.fields import request_of
from scrimmage.history.handoffs import handoff_target
from scrimmage.history.verdict import who
from scrimmage.text.words import listing

_LONGEST_ROUND = 6


def circles(history: History, events: list[Event], results: dict[str, Event], limit: int) -> Iterator[str]:
    """`events` are the tool calls that count, the hand-offs and the deliveries of work."""
    yield from _of_calls(history, events, results, limit)
    yield from _of_handoffs(events, limit)
    yield from _of_questions(history, limit)


def _of_calls(history: History, events: list[Event], results: dict[str, Event], limit: int) -> Iterator[str]:
    talks: dict[str | None, dict[str | None, list[Event]]] = defaultdict(lambda: defaultdict(list))
    finished: list[list[Event]] = []
    for event in events:
        if event.type.startswith("task."):
            finished += talks.pop(event.agent, {}).values()
        elif not handoff_target(event):
            talks[event.agent][conversation_of(history, event)].append(event)
    for calls in finished + [calls for own in talks.values() for calls in own.values()]:
        if len(calls) <= limit:
            continue
        returned = [results.get(str(call.data.get("id")), call).data.get("result") for call in calls]
        moves = list(zip(map(call_of, calls), returned, strict=True))
        if found := _round_in(moves, limit):
            tools = listing([str(call.data.get("tool")) for call in calls[found]])
            yield f"{who(calls[0])} called {tools} {limit + 1} times running, with the same arguments and results"


def _of_handoffs(events: list[Event], limit: int) -> Iterator[str]:
    if not any(map(handoff_target, events)):
        return
    moves = [(event.agent, event.task, handoff_target(event) or call_of(event)) for event in events]
    found = _round_in(moves, limit)
    if found and (targets := list(filter(None, map(handoff_target, events[found])))):
        yield f"the turn went to {listing(targets)} {limit + 1} times running, with no new work between"


def _of_questions(history: History, limit: int) -> Iterator[str]:
    """An agent asks the very same thing again, though it was answered."""
    latest: dict[str | None, tuple[Hashable, int]] = {}
    for reply in history.of("model.replied", "task.submitted", "task.completed", "step.started"):
        request = request_of(history, reply)
        if not (request and request.data.get("messages") and reply.data.get("text")) or reply.data.get("fault"):
            latest.clear()
            continue
        move = (request.data.get("system"), request.data.get("messages"), reply.data["text"])
        earlier, times = latest.get(reply.agent, (None, 0))
        latest[reply.agent] = (move, times + 1 if move == earlier else 1)
        if move != earlier and earlier is not None:  # Whatever the others repeated, it got someone further.
            latest = {reply.agent: latest[reply.agent]}
        if latest[reply.agent][1] > limit:
            yield f"{who(reply)} sent the same request {limit + 1} times running, and got the same answer"


def _round_in(moves: Sequence[Hashable], limit: int) -> slice | None:
    """The place of the first round that comes more than `limit` times running."""
    for length in range(1, _LONGEST_ROUND + 1):
        echoes = 0
        for at in range(length, len(moves)):
            echoes = echoes + 1 if moves[at] == moves[at - length] else 0
            if echoes >= length * limit:
                return slice(at + 1 - length, at + 1)
    return None
