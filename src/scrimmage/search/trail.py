"""The turns that a run under the scheduler took, and the choices that it made, as its history tells them."""

from collections.abc import Iterator

from msgspec import Struct, convert
from msgspec.structs import replace

from scrimmage.exchange.arrivals import Key
from scrimmage.exchange.channels import BOARD
from scrimmage.exchange.choices import Choice
from scrimmage.exchange.scheduler.order import AFTER, STALL, Turn
from scrimmage.history import History
from scrimmage.history.payloads.exchange import ObservedTurn
from scrimmage.history.payloads.run import RunFinished


class Passage(Struct, frozen=True):
    """One exchange's leaving of the queue."""

    seq: int
    agent: str
    turn: ObservedTurn

    @property
    def action(self) -> str:
        if self.turn.kind == BOARD.name:  # The first release stored it only as the label.
            return self.turn.action or self.turn.label
        return self.turn.action or ""

    def asks(self, names: dict[Key, str]) -> str | None:
        return names.get((self.turn.kind, self.agent, self.turn.call))

    def pinned(self) -> Turn:
        return Turn.on(self.turn.kind, self.agent, self.action, when=self.turn.when, wait=self.turn.stalled or 0)


class Trail(Struct, frozen=True):
    passages: list[Passage]
    choices: list[Choice]

    @classmethod
    def of(cls, history: History) -> "Trail":
        passages = [Passage(event.seq, event.agent or "", turn) for event, turn in ObservedTurn.each(history)]
        finished = RunFinished.latest(history)
        return cls(passages, convert(finished.choices if finished else [], list[Choice]))

    @property
    def observed(self) -> list[ObservedTurn]:
        return [passage.turn for passage in self.passages]

    @property
    def spins(self) -> bool:
        return any(turn.spins for turn in self.observed)

    @property
    def reorderings(self) -> list[Choice]:
        """These, with order of arrival for everything else, give this same order."""
        return [choice for choice in self.choices if choice.kind == AFTER]

    @property
    def odd_sites(self) -> set[str]:
        """Those that were stalled, were overtaken, or overtook."""
        sites = {choice.site for choice in self.choices if choice.kind in (AFTER, STALL)}
        return sites | {choice.value for choice in self.reorderings}

    @property
    def first_choice(self) -> list[str]:
        """The first sites that were held at the same time."""
        return next((turn.waiting for turn in self.observed if len(turn.waiting) > 1), [])

    def turns(self) -> list[Turn]:
        return [passage.pinned() for passage in _pinnable(self.passages)]

    def worded_turns(self, names: dict[Key, str]) -> list[Turn]:
        """The turns, each with what its request asks."""
        return [replace(passage.pinned(), asks=passage.asks(names)) for passage in _pinnable(self.passages)]

    def telling_turns(self) -> list[Turn]:
        """The turns up to where the rest is in order of arrival, and at least through the first choice."""
        odd = self.odd_sites or set(self.first_choice)
        end = max((place for place, turn in enumerate(self.observed, 1) if turn.site in odd), default=0)
        return [passage.pinned() for passage in _pinnable(self.passages[:end])]


def _pinnable(passages: list[Passage]) -> Iterator[Passage]:
    # A client that left for another reason than the wait, such as a kill, will do so again without a turn.
    return (passage for passage in passages if passage.turn.stalled or not passage.turn.hung_up)
