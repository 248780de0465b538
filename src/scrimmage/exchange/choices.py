"""The one source of a run's luck, and the record of all that was decided for it."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple
from zlib import crc32

from msgspec import Struct

if TYPE_CHECKING:
    from random import Random

REPLY = "reply"
"""The kind of choice whose value is a move of the improvising model."""

_SPREAD = 0x9E3779B97F4A7C15
"""Odd, and near 2**64 over the golden ratio, so that a product with it fills all the bits."""


class Choice(Struct, frozen=True, omit_defaults=True):
    """One decision that set a run apart from the plainest, in which all goes well and in order of arrival."""

    kind: str
    site: str
    """Where it was made. It is the same in every run that gets there, whatever else that run does."""
    value: Any
    by_seed: bool = False
    """The seed alone makes it again, so a run cannot do without it."""


class AgentMove(NamedTuple):
    """A move of the improvising model, and the agent for which it makes it."""

    agent: str
    move: str


class TourPlan(Struct, frozen=True):
    """Guides the improvising model's tour. Unlike a choice, a move of the plan is made wherever it first can be."""

    wanted: list[AgentMove] = []
    """These come first, however bold they are."""
    shunned: list[AgentMove] = []
    also: Literal["tools", "agents", "nothing"] = "tools"
    """What else it visits: each tool and each agent, or only each agent."""


class Choices:
    def __init__(self, seed: int = 1, given: Iterable[Choice] = ()) -> None:
        """`given` are for this run to make, as when a failure is shrunk."""
        self._seed = seed
        self._given = list(given)
        self._made: dict[tuple[str, str], Choice] = {}

    @property
    def made(self) -> list[Choice]:
        return list(self._made.values())

    def random(self, *key: object) -> "Random":
        """Numbers that follow from the seed and the key, so no draw depends on which others came before it."""
        from random import Random  # Most runs draw nothing.

        # Stored scenarios rely on what their seeds draw, so this spelling must stay.
        return Random(" ".join(map(str, [self._seed, *key])) if key else self._seed)

    def number(self, key: str) -> int:
        """Sixty-four bits that follow from the seed and the key. One draw is much cheaper this way than by `random`."""
        return (crc32(f"{self._seed} {key}".encode(errors="replace")) + 1) * _SPREAD % 2**64

    def given(self, kind: str) -> dict[str, Any]:
        """By site. At any other, the run is free."""
        return {choice.site: choice.value for choice in self._given if choice.kind == kind}

    def record(self, kind: str, site: str, value: Any, by_seed: bool = False) -> None:
        """A further value at the same site goes beyond the one before it, and takes its place."""
        self._made[kind, site] = Choice(kind, site, value, by_seed)
