"""The kinds of traffic that cross a team's boundary."""

from typing import Literal, NamedTuple


class Channel(NamedTuple):
    name: str
    """In the history, and the key by which a turn of a pinned order names an action on it."""
    noun: str
    """What one exchange is called in a sentence."""
    arrival: str | None
    """The type of the event that says one has arrived."""
    source: str
    """Of that event. A team's own log may have events of the same type."""
    held: Literal["request", "reply"] | None
    """What waits for its turn. It is the request where answering changes something that others can see."""
    aim: str | None = None
    """The key of a fault that aims it at this channel, and at one of an exchange's `targets`."""


MODEL = Channel("model", "request", arrival="model.requested", source="gateway", held="reply")
BOARD = Channel("board", "call", arrival=None, source="board", held="request")
MESSAGE = Channel("message", "message", arrival="message.sent", source="board", held=None, aim="to")

CHANNELS = [MODEL, BOARD, MESSAGE]
