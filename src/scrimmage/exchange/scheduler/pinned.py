"""Releases in the order that a scenario pins."""

import math
from collections import Counter, deque
from collections.abc import Callable

from scrimmage.exchange.faults.plan import is_named
from scrimmage.exchange.scheduler.asks import alike, likeness, outline, says
from scrimmage.exchange.scheduler.choosing import Release, Wait
from scrimmage.exchange.scheduler.order import Order, Turn
from scrimmage.exchange.scheduler.queue import Line, Waiting
from scrimmage.exchange.wording import has

_MOST_UNNAMED = 500
"""Releases between two turns, so that an agent that polls cannot keep the others held for ever."""
_MOST_ADDED = 20
"""Of one agent's requests that the order lacks, for the same reason."""


class Pinned:
    """A `Chooser`. After a divergence, and after the last turn, everything goes in order of arrival."""

    def __init__(self, order: Order, line: Line, diverged: Callable[[int, str], None], recorded: bool = False) -> None:
        """A `recorded` order is Scrimmage's own, so the team must not time out for it."""
        self._recorded = recorded
        self._order, self._line, self._diverged = order, line, diverged
        self._turns = deque(order.turns)
        self._named = {(turn.agent, turn.board is not None) for turn in order.turns}
        self._worded = {(turn.agent, turn.asks) for turn in order.turns if turn.asks}
        self._following = True
        self._since, self._unnamed = 0.0, 0
        self._last: dict[str, str] = {}
        """For each agent, the `asks` of the latest turn that it met word for word."""
        self._added: Counter[str] = Counter()
        """By agent, the requests that an order with `asks` has no turn for."""
        self.doubts: list[str] = []
        """Changes in the team after which the turns may be out of step with it."""
        self._guessed: list[Turn] = []
        """The turns that went to a request which was only like theirs."""
        self.mistaken: list[Turn] = []
        """Those of them whose own request came later."""
        self.met = 0
        """How many turns went to a request."""

    @property
    def following(self) -> bool:
        """Whether turns are left, and the order has not been given up."""
        return bool(self._turns)

    def patience(self) -> float:
        if self._turns and not self._recorded:
            return math.inf
        return self._line.patience(self._order.max_hold)

    def choose(self, timers: bool) -> Release | Wait:
        line = self._line
        while self._turns and self._was_left_out(self._turns[0]):
            self.doubts.append(f"{describe_turn(self._turns.popleft())} was not asked for")
        if not self._turns:
            if self._order.whole and self._is_named(line.waiting[0]):
                self._diverge(f"the order had ended, but {_describe(line.waiting[0])} came")
            if self._following and self._has_pinned_words(line.waiting[0]):
                self._add(line.waiting[0])
            return Release(line.waiting[0])
        # It goes before any other, so that it becomes part of its agent's last turn, and the others keep their places.
        if added := next(filter(self._is_added, line.waiting), None):
            self._add(added)
            return Release(added)
        turn = self._turns[0]
        # Of two requests that have the turn's text, the longer would have had a text of its own.
        fitting = sorted((one for one in line.waiting if self._is_for(turn, one)), key=lambda one: len(one.texts))
        if fitting and line.held(fitting[0]) >= turn.wait:
            self._turns.popleft()
            self.met += 1
            if turn.asks and says(turn.asks, fitting[0].said):
                self._last[turn.agent] = turn.asks
            else:
                self._guessed.append(turn)
            self._since, self._unnamed = line.idle, 0
            return Release(fitting[0], {"stalled": turn.wait} if turn.wait else {})
        unnamed = [one for one in line.waiting if not self._is_named(one)]
        if unnamed and self._unnamed < _MOST_UNNAMED:
            self._unnamed += len(unnamed) < len(line.waiting)
            return Release(unnamed[0])
        if fitting:
            return Wait(turn.wait - line.held(fitting[0]))
        if (left := self._since + self._order.max_hold - line.idle) > 0:
            return Wait(left)
        waiting = ", ".join(map(_describe, line.waiting[:3]))
        self._diverge(f"{describe_turn(turn)} was due and did not come; waiting instead: {waiting}")
        return Release(line.waiting[0])

    def hung_up(self, one: Waiting) -> None:
        if turn := next((turn for turn in self._turns if turn.wait and self._is_for(turn, one)), None):
            self._turns.remove(turn)
            self._since = self._line.idle

    def finish(self) -> None:
        if self._turns:
            self._diverge(f"{describe_turn(self._turns[0])} was due, but the run ended")

    def _is_for(self, turn: Turn, one: Waiting) -> bool:
        if not fits(turn, one):
            return False
        if turn.asks is None or says(turn.asks, one.said):
            return True
        if self._has_pinned_words(one):  # Another turn's very words are no variation of this one's.
            return False
        last = self._last.get(turn.agent)
        if last and likeness(last, one.said) >= likeness(turn.asks, one.said):  # As "step 4" is, after "step 3".
            return False
        return alike(turn.asks, one.said)

    def _has_pinned_words(self, one: Waiting) -> bool:
        return any(says(asks, one.said) for agent, asks in self._worded if agent == one.point.agent)

    def _is_added(self, one: Waiting) -> bool:
        agent = one.point.agent
        if one.point.kind == "board" or self._added[agent] >= _MOST_ADDED:
            return False
        if not any(agent == named for named, _ in self._worded):
            return False
        turns = [turn for turn in self._turns if turn.agent == agent and not turn.board]
        possible = [*turns[:1], *(turn for turn in turns if turn.when or says(turn.asks, one.said))]
        return not any(self._is_for(turn, one) for turn in possible)

    def _add(self, one: Waiting) -> None:
        agent = one.point.agent
        self._added[agent] += 1
        self.mistaken += [turn for turn in self._guessed if fits(turn, one) and says(turn.asks, one.said)]
        # If it reads like a pinned request, then one of the turns may have gone to the wrong one.
        mistakable = any(alike(asks, one.said) for named, asks in self._worded if named == agent)
        if mistakable or self._added[agent] == _MOST_ADDED:
            self.doubts.append(f'{agent} also asked "{outline(one.said)}"')

    def _was_left_out(self, turn: Turn) -> bool:
        """Whether its agent has gone on to the request of a later turn."""
        own = [one for one in self._line.waiting if fits(turn, one)]
        if not turn.asks or turn.when or any(self._is_for(turn, one) for one in own):
            return False
        return any(says(later.asks, one.said) and fits(later, one) for one in own for later in self._turns)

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
    text = turn.when or turn.asks
    return f"a reply to {turn.agent}" + (f' for "{text}"' if text else "")


def fits(turn: Turn, one: Waiting) -> bool:
    """Whatever its `asks` says."""
    point = one.point
    return (
        is_named(point.agent, turn.agent)
        and turn.board == (point.label if point.kind == "board" else None)
        and has(one.texts, turn.when)
    )


def _describe(one: Waiting) -> str:
    point = one.point
    return f"{point.agent}'s {point.label}" if point.kind == "board" else f"{point.agent}'s request {point.call}"
