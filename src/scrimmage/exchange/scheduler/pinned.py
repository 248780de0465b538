"""Releases in the order that a scenario pins."""

import math
from collections import Counter, deque
from collections.abc import Callable
from functools import lru_cache

from scrimmage.exchange.asks import alike, likeness, outline, says
from scrimmage.exchange.channels import whose
from scrimmage.exchange.scheduler.choosing import Release, Wait
from scrimmage.exchange.scheduler.order import Order, Turn
from scrimmage.exchange.scheduler.queue import Held, Queue
from scrimmage.history.matching import named

_MOST_UNNAMED = 500
"""Releases between two turns, so that an agent that polls cannot keep the others held for ever."""
_MOST_ADDED = 20
"""Of one agent's requests that the order lacks, for the same reason."""
_MOST_SHOWN = 3


class Pinned:
    """A `Chooser`. After the last turn, everything goes in order of arrival.

    So it does after a divergence, but for a regression test. That keeps to its order among the requests that do come.
    """

    def __init__(
        self, order: Order, queue: Queue, diverged: Callable[[int, str], None], recorded: bool = False
    ) -> None:
        """A `recorded` order is Scrimmage's own, so the team must not time out for it."""
        self._order = order
        self._queue = queue
        self._diverged = diverged
        self._recorded = recorded
        self._turns = deque(order.turns)
        self._named = {(turn.channel.name, turn.agent) for turn in order.turns}
        self._worded = {(turn.channel.name, turn.agent, turn.asks) for turn in order.turns if turn.asks}
        self._given_up = False
        self._rest: list[Turn] = []
        """The turns that were left when a regression test's order was given up."""
        self._stand_in = lru_cache(maxsize=_MOST_UNNAMED)(self._nearest_turns)
        self._idle_at_last_turn = 0.0
        self._unnamed = 0
        self._last: dict[tuple[str, str], str] = {}
        """For each channel and agent, the `asks` of the latest turn that it met word for word."""
        self._added: Counter[str] = Counter()
        """By agent, the requests that an order with `asks` has no turn for."""
        self._guessed: list[Turn] = []
        """The turns that went to a request which was only like theirs."""
        self.mistaken: list[Turn] = []
        """Those of them whose own request came later."""
        self.doubts: list[str] = []
        """Changes in the team after which the turns may be out of step with it."""
        self.met = 0
        """How many turns went to a request."""

    @property
    def following(self) -> bool:
        """Whether turns are left, and the order has not been given up."""
        return bool(self._turns)

    def patience(self) -> float:
        if self._turns and not self._recorded:
            return math.inf
        if self._rest:  # The wait for the turn that did not come has used up their time.
            return self._order.max_hold
        return self._queue.patience(self._order.max_hold)

    def choose(self, timers: bool) -> Release | Wait:
        while self._turns and self._was_left_out(self._turns[0]):
            self.doubts.append(f"{self._turns.popleft()} was not asked for")
        if self._rest:
            return self._earliest()
        if not self._turns:
            return self._after_the_end(self._queue.waiting[0])
        # It goes before any other, so that it becomes part of its agent's last turn, and the others keep their places.
        for held in self._queue.waiting:
            if self._is_added(held):
                self._add(held)
                return Release(held)
        return self._towards(self._turns[0])

    def arrived(self, held: Held) -> None:
        pass

    def hung_up(self, held: Held) -> None:
        for turn in self._turns:
            if turn.wait and self._is_for(turn, held):
                self._turns.remove(turn)
                self._idle_at_last_turn = self._queue.idle
                return

    def finish(self) -> None:
        if self._turns:
            self._diverge(f"{self._turns[0]} was due, but the run ended")

    def _towards(self, turn: Turn) -> Release | Wait:
        queue = self._queue
        fitting = [held for held in queue.waiting if self._is_for(turn, held)]
        # Of two requests that have the turn's text, the longer would have had a text of its own.
        due = min(fitting, key=lambda held: len(held.exchange.texts), default=None)
        if due and queue.waited(due) >= turn.wait:
            return self._take_turn(due)
        unnamed = [held for held in queue.waiting if not self._is_named(held)]
        if unnamed and self._unnamed < _MOST_UNNAMED:
            if len(unnamed) < len(queue.waiting):
                self._unnamed += 1
            return Release(unnamed[0])
        if due:
            return Wait(turn.wait - queue.waited(due))
        left = self._idle_at_last_turn + self._order.max_hold - queue.idle
        if left > 0:
            return Wait(left)
        waiting = ", ".join(map(_describe, queue.waiting[:_MOST_SHOWN]))
        self._diverge(f"{turn} was due and did not come; waiting instead: {waiting}")
        return self._earliest()

    def _earliest(self) -> Release:
        """The one whose turn would have come first. One that has no turn goes at once, but only so many times."""
        waiting = self._queue.waiting
        if not self._rest or any(held.starved for held in waiting):
            return Release(waiting[0])
        left = {turn: place for place, turn in reversed(list(enumerate(self._rest)))}
        places = {
            held: min((left[turn] for turn in self._stand_in(held) if turn in left), default=-1) for held in waiting
        }
        held = min(waiting, key=places.__getitem__)
        if places[held] >= 0:
            held.foreseen = True
            del self._rest[places[held]]
        return Release(held)

    def _nearest_turns(self, held: Held) -> list[Turn]:
        """Those whose words are most like the request's. Work may have fallen to another agent than its turn names."""
        exchange = held.exchange
        turns = (turn for turn in self._rest if (turn.channel, turn.action) == (exchange.channel, exchange.action))
        scores = {turn: (_closeness(turn, held), named(turn.agent, held.agent)) for turn in turns}
        best = max(scores.values(), default=None)
        return [turn for turn, score in scores.items() if score == best and (score[0] or (not turn.asks and score[1]))]

    def _take_turn(self, held: Held) -> Release:
        turn = self._turns.popleft()
        self.met += 1
        if turn.asks and says(turn.asks, held.said):
            self._last[turn.channel.name, turn.agent] = turn.asks
        else:
            self._guessed.append(turn)
        self._idle_at_last_turn = self._queue.idle
        self._unnamed = 0
        return Release(held, stalled=turn.wait)

    def _after_the_end(self, held: Held) -> Release:
        if self._order.whole and self._is_named(held):
            self._diverge(f"the order had ended, but {_describe(held)} came")
        if not self._given_up and self._has_pinned_words(held):
            self._add(held)
        return Release(held)

    def _is_for(self, turn: Turn, held: Held) -> bool:
        if not turn.fits(held.exchange):
            return False
        if turn.asks is None or says(turn.asks, held.said):
            return True
        if self._has_pinned_words(held):  # Another turn's very words are no variation of this one's.
            return False
        last = self._last.get((turn.channel.name, turn.agent))
        if last and likeness(last, held.said) >= likeness(turn.asks, held.said):  # As "step 4" is, after "step 3".
            return False
        return alike(turn.asks, held.said)

    def _pinned_words(self, held: Held) -> list[str]:
        """What the order's turns ask, of those that are its agent's."""
        return [asks for channel, agent, asks in self._worded if (channel, agent) == held.asker]

    def _has_pinned_words(self, held: Held) -> bool:
        return any(says(asks, held.said) for asks in self._pinned_words(held))

    def _is_added(self, held: Held) -> bool:
        """Whether the team has gained this request since its order was pinned."""
        if self._added[held.agent] >= _MOST_ADDED or not self._pinned_words(held):
            return False
        turns = [turn for turn in self._turns if (turn.channel.name, turn.agent) == held.asker]
        possible = turns[:1] + [turn for turn in turns if turn.when or says(turn.asks, held.said)]
        return not any(self._is_for(turn, held) for turn in possible)

    def _add(self, held: Held) -> None:
        self._added[held.agent] += 1
        self.mistaken += [turn for turn in self._guessed if turn.fits(held.exchange) and says(turn.asks, held.said)]
        # If it reads like a pinned request, then one of the turns may have gone to the wrong one.
        mistakable = any(alike(asks, held.said) for asks in self._pinned_words(held))
        if mistakable or self._added[held.agent] == _MOST_ADDED:
            self.doubts.append(f'{held.agent} also asked "{outline(held.said)}"')

    def _was_left_out(self, turn: Turn) -> bool:
        """Whether its agent has gone on to the request of a later turn."""
        own = [held for held in self._queue.waiting if turn.fits(held.exchange)]
        if not turn.asks or turn.when or any(self._is_for(turn, held) for held in own):
            return False
        return any(says(later.asks, held.said) and later.fits(held.exchange) for held in own for later in self._turns)

    def _is_named(self, held: Held) -> bool:
        own_channel = held.exchange.channel.name
        return any(channel == own_channel and named(agent, held.agent) for channel, agent in self._named)

    def _diverge(self, message: str) -> None:
        if not self._given_up:
            self._diverged(len(self._order.turns) - len(self._turns) + 1, message)
        self._given_up = True
        if self._recorded and not self._order.whole:
            self._rest = list(self._turns)
        self._turns.clear()


def _closeness(turn: Turn, held: Held) -> float:
    """0 unless they are alike. Of two turns that a request fits, the one that says more is closer."""
    return likeness(turn.asks, held.said) * len(turn.asks) if turn.asks else 0


def _describe(held: Held) -> str:
    exchange = held.exchange
    what = exchange.action or f"{exchange.channel.noun} {exchange.number}"
    return f"{whose(held.agent)} {what}"
