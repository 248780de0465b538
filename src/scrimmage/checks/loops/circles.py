"""Rounds of several moves that come again and again. Honest work may look like that, so they only warn."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from scrimmage.checks.loops.moves import Move
from scrimmage.history import History
from scrimmage.history.payload import in_order
from scrimmage.history.payloads.models import ModelReplied, ModelRequested
from scrimmage.history.payloads.stack import StepStarted
from scrimmage.history.payloads.work import TaskCompleted, TaskSubmitted
from scrimmage.history.verdict import who
from scrimmage.history.views import ToolUse, model_calls_by_request
from scrimmage.text.words import listing

_LONGEST_ROUND = 6


def circles(history: History, moves: list[Move], limit: int) -> Iterator[str]:
    yield from _of_calls(moves, limit)
    yield from _of_handoffs(moves, limit)
    yield from _of_questions(history, limit)


def _of_calls(moves: list[Move], limit: int) -> Iterator[str]:
    for stretch in _stretches(moves):
        if len(stretch) <= limit:
            continue
        uses = [move.use for move in stretch if move.use]
        turns = [(move.signature, _result(use)) for move, use in zip(stretch, uses, strict=True)]
        if found := _round_in(turns, limit):
            tools = listing([use.call.tool for use in uses[found]])
            yield f"{who(uses[0].event)} called {tools} {limit + 1} times running, with the same arguments and results"


def _stretches(moves: list[Move]) -> Iterator[list[Move]]:
    """The tool calls of one conversation, up to its agent's next delivery of work."""
    ongoing: dict[str | None, dict[str | None, list[Move]]] = defaultdict(dict)
    for move in moves:
        agent = move.event.agent
        if move.use:
            ongoing[agent].setdefault(move.conversation, []).append(move)
        elif not move.target and agent in ongoing:
            yield from ongoing.pop(agent).values()
    for conversations in ongoing.values():
        yield from conversations.values()


def _result(use: ToolUse) -> object:
    """A team's own log may hold a call and its result in one record."""
    return use.result.result if use.result else use.event.get("result")


def _of_handoffs(moves: list[Move], limit: int) -> Iterator[str]:
    if not any(move.target for move in moves):
        return
    turns = [(move.event.agent, move.event.task, move.target or move.signature) for move in moves]
    found = _round_in(turns, limit)
    if found is None:
        return
    if targets := [move.target for move in moves[found] if move.target]:
        yield f"the turn went to {listing(targets)} {limit + 1} times running, with no new work between"


def _of_questions(history: History, limit: int) -> Iterator[str]:
    """An agent asks the very same thing again, though it was answered."""
    asked = Counter(request.messages for request in ModelRequested.all(history) if request.messages)
    if max(asked.values(), default=0) <= limit:
        return
    calls = model_calls_by_request(history)
    streaks: dict[str | None, tuple[object, int]] = {}
    for event, reply in in_order(history, ModelReplied, TaskSubmitted, TaskCompleted, StepStarted):
        if not isinstance(reply, ModelReplied) or reply.fault or not reply.text:
            streaks.clear()
            continue
        call = calls.get(reply.request)
        if call is None or not call.request.messages:
            streaks.clear()
            continue
        exchange = (call.request.system, call.request.messages, reply.text)
        earlier, times = streaks.get(event.agent, (exchange, 0))
        if exchange != earlier:  # Whatever the others repeated, it got someone further.
            streaks.clear()
            times = 0
        streaks[event.agent] = (exchange, times + 1)
        if times + 1 > limit:
            yield f"{who(event)} sent the same request {limit + 1} times running, and got the same answer"


def _round_in(turns: Sequence[object], limit: int) -> slice | None:
    """The place of the first round that comes more than `limit` times running."""
    for length in range(1, _LONGEST_ROUND + 1):
        echoes = 0
        for at in range(length, len(turns)):
            if turns[at] != turns[at - length]:
                echoes = 0
                continue
            echoes += 1
            if echoes >= length * limit:
                return slice(at + 1 - length, at + 1)
    return None
