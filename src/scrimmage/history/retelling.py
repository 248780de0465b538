"""Outcomes come of the real values, and words of the redacted ones.

Checks cut and quote text in many ways, so only words that never held a secret are sure to hold no part of one. So a
history that hides something is judged twice: restored, for what fails, and as it is stored, for what to say of it.
"""

from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


def retold(real: Iterable[T], told: list[T], key: Callable[[T], str], untold: Callable[[T], T]) -> list[T]:
    """For each `key` among the real findings, the told ones with that key, or else what `untold` makes of it."""
    findings = []
    for name, finding in {key(finding): finding for finding in real}.items():
        same = [other for other in told if key(other) == name]
        findings += same or [untold(finding)]
    return findings
