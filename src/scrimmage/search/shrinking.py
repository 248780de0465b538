"""Simpler causes to try for a failure."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from scrimmage.exchange.faults.fault import Fault
from scrimmage.search.trail import Trail

T = TypeVar("T")


class Cause(Struct, frozen=True):
    """All that sets a run apart from one with no fault in which replies go in order of arrival."""

    faults: list[Fault] = []
    stalls: frozenset[str] = frozenset()
    delays: dict[str, str] = {}


def size(faults: Sequence[Fault], trail: Trail) -> tuple[int, ...]:
    return len(faults), len(trail.stalls), len(trail.delays), sum(len(step.passed) for step in trail.steps)


def simpler(faults: list[Fault], trail: Trail, kept: Sequence[Fault]) -> Iterator[Cause]:
    """Boldest first. None lacks a fault that is in `kept`."""
    cause = Cause(faults, trail.stalls, trail.delays)
    needed = [fault for fault in faults if fault in kept]
    yield Cause(needed)
    yield Cause(faults)
    for rest in _without_parts([fault for fault in faults if fault not in kept]):
        yield replace(cause, faults=[fault for fault in faults if fault in kept or fault in rest])
    for stalls in _without_parts(sorted(cause.stalls)):
        yield replace(cause, stalls=frozenset(stalls))
    for delays in _without_parts(list(cause.delays.items())):
        yield replace(cause, delays=dict(delays))
    for site, overtakers in trail.overtakers.items():
        count = len(overtakers)
        for fewer in sorted({1, count // 2, count * 3 // 4, count - 1} - {0, count}):
            yield replace(cause, delays=cause.delays | {site: overtakers[fewer - 1]})


def _without_parts(items: list[T]) -> Iterator[list[T]]:
    """The list without all of it, without each half, each quarter, and so on down to single items."""
    length = len(items)
    while length:
        for start in reversed(range(0, len(items), length)):
            yield items[:start] + items[start + length :]
        length //= 2
