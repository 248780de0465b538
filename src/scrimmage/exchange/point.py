"""A moment at which Scrimmage can hold an agent back."""

from collections.abc import Awaitable, Callable
from typing import Literal

from msgspec import Struct


class Point(Struct, frozen=True):
    """A model's reply that is about to be sent, or a board call that is about to be applied."""

    agent: str
    kind: Literal["model", "board"]
    call: int
    """Counts this agent's points of this kind from 1."""
    label: str = ""
    """The board tool's name, or the start of the latest user text."""
    port: int | None = None
    """The client's end of the connection, which leads to its process."""
    hung_up: Callable[[], Awaitable[None]] | None = None
    """Returns when the client has gone."""


Gate = Callable[[Point], Awaitable[None]]
"""Returns when the point may go ahead."""


class Courier(Struct, frozen=True):
    """Offered to the board when message faults are planned."""

    copies: Callable[[str, list[str]], int]
    """Takes a message's sender and recipients, and says how often to deliver it: 0, 1 or 2. Ask once a message."""
