"""A step that did not go as the scenario says."""

from typing import Any

SHOWN_CHARACTERS = 2000


class StepFailed(Exception):
    def __init__(self, message: str, *events: int, **details: Any) -> None:
        """`details` are further fields of `Failure`."""
        super().__init__(message)
        self.message = message
        self.events = list(events)
        self.details = details
        self.step = ""
        """The innermost step that it passed through."""


def last_lines(text: str) -> str:
    """The end of a sentence that quotes a process's output."""
    return f"; its last lines:\n{text}" if text else ""
