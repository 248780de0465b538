"""How the board says no."""

from collections.abc import Collection
from typing import Literal

from scrimmage.spec import nearest

Kind = Literal["invalid", "role", "unknown", "conflict"]

REFUSED = "Refused by the board:"
"""Starts the text of a refusal, so that it can be told from a result whatever a client wraps round it."""


class Refused(Exception):
    """A call that changed nothing."""

    def __init__(self, reason: str, kind: Kind = "conflict", task: str | None = None, recorded: bool = False) -> None:
        super().__init__(f"{REFUSED} {reason}")
        self.reason = reason
        self.kind = kind
        self.task = task
        self.recorded = recorded


def no_such(noun: str, name: str, known: Collection[str]) -> Refused:
    hint = f"; {nearest(name, known)}" if len(known) <= 50 else ""
    return Refused(f'no {noun} is called "{name}"{hint}', "unknown")
