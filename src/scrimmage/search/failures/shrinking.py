"""Smaller sets of choices to try for a failure. It knows nothing of what a choice does."""

from collections.abc import Iterator, Sequence

from scrimmage.exchange.choices import Choice


def simpler(cause: list[Choice], kept: Sequence[Choice] = ()) -> Iterator[list[Choice]]:
    """Boldest first. None lacks a choice that is in `kept`."""
    for part in _parts([choice for choice in cause if choice not in kept]):
        yield [choice for choice in cause if choice not in part]


def _parts(choices: list[Choice]) -> Iterator[list[Choice]]:
    """All of them, then each half, each quarter, and so on down to each one."""
    length = len(choices)
    while length:
        for start in reversed(range(0, len(choices), length)):
            yield choices[start : start + length]
        length //= 2
