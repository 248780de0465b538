"""Releases in the order that a scenario pins."""

from collections import deque
from collections.abc import Callable

from scrimmage.chaos.choosing import Release, Wait
from scrimmage.chaos.line import Line, Waiting
from scrimmage.chaos.order import Order, Turn
from scrimmage.chaos.plan import is_named
from scrimmage.chaos.wording import has

_MOST_UNNAMED = 500
"""Releases between two turns, so that an agent that polls cannot keep the others held for ever."""


class Pinned:
    """A `Chooser`. After a divergence, and after the last turn, everything goes in order of arrival."""

    def __init__(self, order: Order, line: Line, diverged: Callable[[int, str], None]) -> None:
        self._order, self._line, self._diverged = order, line, diverged
        self._turns = deque(order.turns)
        self._named = {(turn.agent, turn.board is not None) for turn in order.turns}
        self._following = True
        self._since, self._unnamed = 0.0, 0

    def choose(self, timers: bool) -> Release | Wait:
        line = self._line
        if not self._turns:
            if self._order.whole and self._is_named(line.waiting[0]):
                self._diverge(f"the order had ended, but {_describe(line.waiting[0])} came")
            return Release(line.waiting[0])
        turn = self._turns[0]
        # Of two requests that have the turn's text, the longer would have had a text of its own.
        fitting = sorted((one for one in line.waiting if _fits(turn, one)), key=lambda one: len(one.texts))
        if fitting and line.held(fitting[0]) >= turn.wait:
            self._turns.popleft()
            self._since, self._unnamed = line.clock, 0
            return Release(fitting[0], {"stalled": turn.wait} if turn.wait else {})
        unnamed = [one for one in line.waiting if not self._is_named(one)]
        if unnamed and self._unnamed < _MOST_UNNAMED:
            self._unnamed += len(unnamed) < len(line.waiting)
            return Release(unnamed[0])
        if fitting:
            return Wait(turn.wait - line.held(fitting[0]))
        if (left := self._since + self._order.max_hold - line.clock) > 0:
            return Wait(left)
        waiting = ", ".join(map(_describe, line.waiting[:3]))
        self._diverge(f"{describe_turn(turn)} was due and did not come; waiting instead: {waiting}")
        return Release(line.waiting[0])

    def hung_up(self, one: Waiting) -> None:
        if turn := next((turn for turn in self._turns if turn.wait and _fits(turn, one)), None):
            self._turns.remove(turn)
            self._since = self._line.clock

    def finish(self) -> None:
        if self._turns:
            self._diverge(f"{describe_turn(self._turns[0])} was due, but the run ended")

    def _is_named(self, one: Waiting) -> bool:
        board = one.point.kind == "board"
        return any(board == on_board and is_named(one.point.agent, agent) for agent, on_board in self._named)

    def _diverge(self, message: str) -> None:
        if self._following:
            self._diverged(len(self._order.turns) - len(self._turns) + 1, message)
        self._following = False
        self._turns.clear()


def describe_turn(turn: Turn) -> str:
    if turn.board:
        return f"{turn.agent}'s {turn.board}"
    return f"a reply to {turn.agent}" + (f' for "{turn.when}"' if turn.when else "")


def _fits(turn: Turn, one: Waiting) -> bool:
    point = one.point
    return (
        is_named(point.agent, turn.agent)
        and turn.board == (point.label if point.kind == "board" else None)
        and has(one.texts, turn.when)
    )


def _describe(one: Waiting) -> str:
    point = one.point
    return f"{point.agent}'s {point.label}" if point.kind == "board" else f"{point.agent}'s request {point.call}"
