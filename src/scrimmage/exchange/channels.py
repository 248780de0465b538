"""The kinds of traffic that cross a team's boundary."""

from typing import Literal, NamedTuple


class Channel(NamedTuple):
    name: str
    """In the history, and the key by which a turn of a pinned order names an action on it."""
    noun: str
    """What one exchange is called in a sentence."""
    held: Literal["request", "reply"] | None
    """What waits for its turn. It is the request where answering changes something that others can see."""
    source: str
    """Of its events. A team's own log may have events of the same types."""
    arrival: str | None = None
    """The type of the event that records a request. It may have `action`, `text`, and the targets under the `aim`."""
    outcomes: tuple[str, ...] = ()
    """The types that record an outcome, an answer first. They have `request`, and may have `hung_up` and `fault`."""
    aim: str | None = None
    """The key of a fault that aims it at this channel, and at one of an exchange's `targets`."""


MODEL = Channel("model", "request", "reply", "gateway", "model.requested", ("model.replied", "model.failed"))
BOARD = Channel("board", "call", "request", "board")
MESSAGE = Channel("message", "message", None, "board", "message.sent", aim="to")

CHANNELS = [MODEL, BOARD, MESSAGE]
