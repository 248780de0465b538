"""Simpler sets of choices to try for a failure. It knows nothing of what a choice does."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from scrimmage.exchange.choices import Choice
from scrimmage.exchange.scheduler.order import STALL

FAULT = "fault"
"""The kind of choice whose value is a `Fault`."""

_HEAVIEST = (FAULT, STALL)
"""A cause with one less of these is simpler, however many choices of lighter kinds it has."""


def size(cause: Sequence[Choice]) -> tuple[int, ...]:
    kinds = [choice.kind for choice in cause]
    heavy = [kinds.count(kind) for kind in _HEAVIEST]
    return *heavy, len(cause), sum(len(choice.milder) for choice in cause)


def simpler(cause: list[Choice], kept: Sequence[Choice] = ()) -> Iterator[list[Choice]]:
    """Boldest first. None lacks a choice that is in `kept`."""
    bare = [replace(choice, milder=[]) for choice in cause]
    for candidate in _candidates(cause, bare, kept):
        if candidate != bare:
            yield candidate


def _candidates(cause: list[Choice], bare: list[Choice], kept: Sequence[Choice]) -> Iterator[list[Choice]]:
    yield [choice for choice in bare if choice in kept]
    yield [choice for choice in bare if choice.kind == FAULT]
    for kind in dict.fromkeys([*_HEAVIEST, *(choice.kind for choice in bare)]):
        for part in _parts([choice for choice in bare if choice.kind == kind and choice not in kept]):
            yield [choice for choice in bare if choice not in part]
    for place, choice in enumerate(cause):
        for value in _spread(choice.milder):
            yield [*bare[:place], replace(bare[place], value=value), *bare[place + 1 :]]


def _parts(choices: list[Choice]) -> Iterator[list[Choice]]:
    """All of them, then each half, each quarter, and so on down to each one."""
    length = len(choices)
    while length:
        for start in reversed(range(0, len(choices), length)):
            yield choices[start : start + length]
        length //= 2


def _spread(milder: list[object]) -> list[object]:
    """The mildest, those half and three quarters of the way to the value, and the nearest to it."""
    count = len(milder) + 1
    places = {1, count // 2, count * 3 // 4, count - 1} - {0, count}
    return [milder[place - 1] for place in sorted(places)]
