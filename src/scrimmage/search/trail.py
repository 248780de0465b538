"""The turns that a run under the turnstile took, as its history tells them."""

from collections.abc import Iterator

from msgspec import Struct, convert
from msgspec.structs import replace

from scrimmage.exchange.scheduler.asks import Request
from scrimmage.exchange.scheduler.order import Turn
from scrimmage.history import History


class Step(Struct, frozen=True):
    """One `observed.turn`."""

    seq: int
    agent: str
    kind: str
    call: int
    label: str
    site: str
    waiting: list[str]
    """The sites that were held, in order of arrival, its own included."""
    held: float = 0
    """Seconds for which it waited."""
    idle: float = 0
    """The part of them in which the team was quiet."""
    when: str | None = None
    stalled: float = 0
    """Seconds for which it was held, if that was as long as a reply may be."""
    hung_up: bool = False
    forced: bool = False
    """It had waited as long as it may, so there was no choice."""
    missed: list[str] = []
    """Sites that were here at this point of another run, and did not come now."""
    timers: bool = False
    late: bool = False
    """A thread that polls sent a request after the team had seemed quiet."""
    spins: bool = False
    hurried: bool = False
    """It went while the team was still at work, since a reply may wait only so long."""

    @property
    def passed(self) -> list[str]:
        """The sites that it overtook."""
        return [] if self.hung_up else self.waiting[: self.waiting.index(self.site)]

    def asks(self, names: dict[Request, str]) -> str | None:
        return None if self.kind == "board" else names.get((self.agent, self.call))

    @property
    def turn(self) -> Turn:
        return Turn(self.agent, self.label if self.kind == "board" else None, self.when, self.stalled)


class Trail(Struct, frozen=True):
    steps: list[Step]

    @classmethod
    def of(cls, history: History) -> "Trail":
        events = history.of("observed.turn")
        return cls([convert(event.data | {"seq": event.seq, "agent": event.agent}, Step) for event in events])

    @property
    def released(self) -> list[Step]:
        return [step for step in self.steps if not step.hung_up]

    @property
    def overtakers(self) -> dict[str, list[str]]:
        """For each site that was overtaken, those that did it, in order."""
        found: dict[str, list[str]] = {}
        for step in self.steps:
            for site in step.passed:
                found.setdefault(site, []).append(step.site)
        return found

    @property
    def delays(self) -> dict[str, str]:
        """These, with order of arrival for everything else, give this same trail. Each is one reordering."""
        return {site: others[-1] for site, others in self.overtakers.items()}

    @property
    def stalls(self) -> frozenset[str]:
        return frozenset(step.site for step in self.steps if step.stalled)

    @property
    def first_choice(self) -> list[str]:
        """The first sites that were held at the same time."""
        return next((step.waiting for step in self.steps if len(step.waiting) > 1), [])

    def turns(self) -> list[Turn]:
        return [step.turn for step in self._pinnable(len(self.steps))]

    def worded_turns(self, names: dict[Request, str]) -> list[Turn]:
        """The turns, each with what its request asks."""
        return [replace(step.turn, asks=step.asks(names)) for step in self._pinnable(len(self.steps))]

    def telling_turns(self) -> list[Turn]:
        """The turns up to where the rest is in order of arrival, and at least through the first choice."""
        odd = {*self.delays, *self.delays.values(), *self.stalls} or set(self.first_choice)
        end = max((place for place, step in enumerate(self.steps, 1) if step.site in odd), default=0)
        return [step.turn for step in self._pinnable(end)]

    def _pinnable(self, end: int) -> Iterator[Step]:
        # A client that left for another reason than the wait, such as a kill, will do so again without a turn.
        return (step for step in self.steps[:end] if step.stalled or not step.hung_up)
